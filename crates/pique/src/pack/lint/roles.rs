//! Warns of roles that no archetype can ever fill.

use pique_core::action::{SelfStep, Step};
use pique_core::source::Problem;
use pique_core::{Problems, TagId, TagSet};
use pique_interest::{Definition, Role};

use crate::pack::{Archetype, Pack};

/// The tags that something in the pack, or the game, can add or remove.
struct TagChanges {
    added: TagSet,
    removed: TagSet,
    /// How many roles give each tag, by the tag's index.
    held: Vec<usize>,
}

impl TagChanges {
    fn record(&mut self, step: &Step) {
        match *step {
            Step::OnSelf(SelfStep::SetTag(tag, true)) => self.added.set(tag, true),
            Step::OnSelf(SelfStep::SetTag(tag, false)) => self.removed.set(tag, true),
            _ => {}
        }
    }
}

/// The reason that an archetype cannot fill a role, from the broadest cause to the narrowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Users,
    Faction,
    MissingTag(TagId),
    ForbiddenTag(TagId),
    Tree,
}

impl Pack {
    pub(super) fn warn_of_unfilled(&self, is_reached: &[bool], problems: &mut Problems) {
        let content = &self.content;
        let tags = &self.lint_hints.game_tags;
        let mut changes =
            TagChanges { added: tags.clone(), removed: tags.clone(), held: vec![0; content.names.tags.len()] };
        self.all_steps().into_iter().for_each(|step| changes.record(step));
        for tag in content.interests.iter().flat_map(|interest| &interest.roles).flat_map(|role| role.tags.iter()) {
            changes.held[tag.index()] += 1;
        }
        let mut starting: Vec<TagSet> = content.archetypes.iter().map(|archetype| archetype.tags.clone()).collect();
        for agent in self.scenarios.iter().flat_map(|scenario| &scenario.plan.agents) {
            starting[agent.archetype.index()].extend(agent.tags.iter());
        }
        for (interest, &is_reached) in content.interests.iter().zip(is_reached) {
            let is_template = !is_reached && self.lint_hints.bases.contains(interest.name.as_str());
            for role in interest.roles.iter().filter(|_| content.is_own(interest.span) && !is_template) {
                let obstacles = (content.archetypes.iter().zip(&starting).enumerate())
                    .map(|(index, (it, tags))| Some((self.obstacle(interest, role, it, tags, &changes)?, index)));
                // A pack with no archetype gets no warning, because it is a library for other packs' agents.
                if let Some((obstacle, nearest)) =
                    obstacles.collect::<Option<Vec<_>>>().and_then(|obstacles| obstacles.into_iter().max())
                {
                    let message = format!("no archetype can fill the role `{}` of `{}`", role.name, interest.name);
                    let span = if content.is_own(role.span) { role.span } else { interest.span };
                    problems.push(Problem::warning(span, message).with_help(self.explain(obstacle, nearest, interest)));
                }
            }
        }
    }

    fn obstacle(
        &self,
        interest: &Definition,
        role: &Role,
        archetype: &Archetype,
        tags: &TagSet,
        changes: &TagChanges,
    ) -> Option<Obstacle> {
        let tests = [&interest.eligible, &role.eligible];
        // A role gives its tags only once it is filled, so they cannot help to fill it.
        let is_given_by_role = |tag: TagId| changes.held[tag.index()] > usize::from(role.tags.contains(tag));
        let lacks = |&tag: &TagId| !tags.contains(tag) && !changes.added.contains(tag) && !is_given_by_role(tag);
        let keeps = |&tag: &TagId| archetype.tags.contains(tag) && !changes.removed.contains(tag);
        let takes_roles = || self.content.trees[archetype.tree as usize].interest_state.is_some();
        if !interest.users.include(archetype.is_player) {
            return Some(Obstacle::Users);
        }
        if tests.iter().any(|test| !test.factions.is_empty() && !test.factions.contains(&archetype.faction)) {
            return Some(Obstacle::Faction);
        }
        (tests.iter().flat_map(|test| test.requires.iter()).find(lacks).map(Obstacle::MissingTag))
            .or_else(|| tests.iter().flat_map(|test| test.forbids.iter()).find(keeps).map(Obstacle::ForbiddenTag))
            .or_else(|| (!role.overlay && !takes_roles()).then_some(Obstacle::Tree))
    }

    fn explain(&self, obstacle: Obstacle, archetype: usize, interest: &Definition) -> String {
        let (names, if_the_game) = (&self.content.names, "If the game does, say");
        let name = &names.archetypes[archetype];
        match obstacle {
            Obstacle::Users => format!("it has `users: {:?}`, and no archetype is of that kind", interest.users),
            Obstacle::Faction => format!("`{name}` is in none of its `factions`"),
            Obstacle::MissingTag(tag) => {
                let tag = &names.tags[tag.index()];
                format!("nothing gives `{name}` the tag `{tag}`. {if_the_game} `Pack(game_tags: [{tag:?}])`")
            }
            Obstacle::ForbiddenTag(tag) => {
                let tag = &names.tags[tag.index()];
                format!("nothing takes the tag `{tag}` from `{name}`. {if_the_game} `Pack(game_tags: [{tag:?}])`")
            }
            Obstacle::Tree => format!("the tree of `{name}` has no `UseInterest`"),
        }
    }
}
