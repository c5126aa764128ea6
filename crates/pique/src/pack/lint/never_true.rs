//! Warns of expressions that ask about someone who is never there, or that can never be true.

use std::collections::BTreeSet;

use pique_core::action::{SelfStep, Step, Steps, WorldStep};
use pique_core::expression::{Expression, Party, Property, Read, Variable, Who};
use pique_core::source::Problem;
use pique_core::{Problems, TagSet};
use pique_interest::{Definition, Eligibility, Prefer};
use pique_voice::rules::Trigger;

use super::graph::hooks_of;
use crate::pack::{Archetype, Pack};

/// What is known of the place where an expression is written.
#[derive(Clone, Copy, Default)]
struct Place {
    /// If there is never a target, this says why, and what to do about it.
    lacks_target: Option<(&'static str, &'static str)>,
    /// Whether the place is known not to be a reply, which alone has a `subject`.
    lacks_subject: bool,
    /// Whether the target is known never to be self's enemy.
    has_friendly_target: bool,
}

/// What the actions of a whole pack can do.
#[derive(Default)]
struct Abilities {
    /// The interests that something spawns with `attach`.
    attached: BTreeSet<usize>,
    picks_up: bool,
    /// The tags that an agent can have without its archetype having them.
    added_tags: TagSet,
    makes_enemies: bool,
}

impl Abilities {
    fn record(&mut self, step: &Step) {
        match step {
            Step::OnWorld(WorldStep::Spawn(spawn)) if spawn.attach => {
                _ = self.attached.insert(spawn.definition.index())
            }
            Step::OnSelf(SelfStep::PickUp) => self.picks_up = true,
            Step::OnSelf(SelfStep::SetTag(tag, true)) => self.added_tags.set(*tag, true),
            Step::OnSelf(SelfStep::TreatAsEnemy(_)) => self.makes_enemies = true,
            _ => {}
        }
    }
}

struct Checker<'a> {
    pack: &'a Pack,
    abilities: Abilities,
    /// Whether no agent can be another's enemy.
    is_peaceful: bool,
    problems: &'a mut Problems,
}

impl Pack {
    pub(super) fn warn_of_never_true(&self, problems: &mut Problems) {
        let (content, mut abilities) =
            (&*self.content, Abilities { added_tags: self.lint_hints.game_tags.clone(), ..Abilities::default() });
        self.all_steps().into_iter().for_each(|step| abilities.record(step));
        let of_roles = content.interests.iter().flat_map(|interest| &interest.roles).map(|role| &role.tags);
        let of_agents = self.scenarios.iter().flat_map(|scenario| &scenario.plan.agents).map(|agent| &agent.tags);
        of_roles.chain(of_agents).flat_map(TagSet::iter).for_each(|tag| abilities.added_tags.set(tag, true));
        let mut checker = Checker { pack: self, abilities, is_peaceful: false, problems };
        checker.is_peaceful = !checker.may_be_enemies(|_| true, |_| true);
        for (index, interest) in content.interests.iter().enumerate() {
            checker.interest(index, interest);
        }
        content.actions.iter().chain(&content.tree_actions).for_each(|steps| checker.steps(steps, Place::default()));
        self.lint_hints
            .tree_expressions
            .iter()
            .for_each(|it| checker.expression(it, Place { lacks_subject: true, ..Place::default() }));
        for situation in &content.situations {
            let lacks_target = (situation.trigger == Trigger::AlertChanged.key())
                .then_some(("a change of alert has none", "use `enemy` or `ally`, for the nearest one"));
            let place = Place {
                lacks_target,
                lacks_subject: situation.trigger == Trigger::Named(&situation.name).key() || lacks_target.is_some(),
                has_friendly_target: false,
            };
            for rule in &situation.rules {
                rule.when.iter().for_each(|when| checker.reads(when, place));
                checker.steps(&rule.run, place);
            }
        }
        for cue in self.scenarios.iter().flat_map(|scenario| &scenario.plan.script) {
            let lacks_target = cue.target.is_none().then_some(("this cue names none", "give the cue a `target`"));
            checker.steps(&cue.steps, Place { lacks_target, lacks_subject: true, has_friendly_target: false });
        }
    }
}

/// Whether an interest can be the source of a `PickUp`, in a pack that has one somewhere. That takes a tree, a
/// conversation or a hook, which may run it directly or through a named action or a rule.
fn may_run_pick_up(interest: &Definition) -> bool {
    interest.conversation.is_some()
        || interest.roles.iter().any(|role| role.tree.is_some())
        || hooks_of(interest).iter().any(|(_, steps)| steps.iter().next().is_some())
}

impl Checker<'_> {
    /// Whether any viewer could have any other as an enemy. A pack with no scenario leaves its cast open.
    fn may_be_enemies(&self, is_viewer: impl Fn(&Archetype) -> bool, is_other: impl Fn(&Archetype) -> bool) -> bool {
        let content = &self.pack.content;
        let factions = |passes: &dyn Fn(&Archetype) -> bool| {
            BTreeSet::from_iter(content.archetypes.iter().filter(|it| passes(it)).map(|it| it.faction))
        };
        let others = factions(&is_other);
        self.abilities.makes_enemies
            || self.pack.scenarios.is_empty()
            || factions(&is_viewer)
                .iter()
                .any(|&own| others.iter().any(|&other| content.factions.are_enemies(own, other)))
    }

    fn interest(&mut self, index: usize, interest: &Definition) {
        let may_be_attached = self.abilities.attached.contains(&index)
            || self.abilities.picks_up && may_run_pick_up(interest)
            || self.pack.lint_hints.game_spawns.contains(interest.name.as_str())
            || self.pack.lint_hints.bases.contains(interest.name.as_str())
            || self.pack.scenarios.is_empty();
        let fits = |tests: &Eligibility, it: &Archetype| {
            let wants_player =
                tests.when.as_ref().is_some_and(|when| when.requires(&Read::Property(Who::Own, Property::Player)));
            // A tag that no archetype has must come from the game.
            let is_given = |tag| {
                self.abilities.added_tags.contains(tag)
                    || !self.pack.content.archetypes.iter().any(|other| other.tags.contains(tag))
            };
            tests.requires.iter().all(|tag| it.tags.contains(tag) || is_given(tag))
                && (tests.factions.is_empty() || tests.factions.contains(&it.faction))
                && (it.is_player || !wants_player)
        };
        let is_user = |it: &Archetype| interest.users.include(it.is_player) && fits(&interest.eligible, it);
        let place = Place {
            lacks_target: (!may_be_attached && interest.on_agents.is_none()).then_some((
                "it is whoever an instance is attached to, and nothing attaches this interest",
                "use `on_agents` or `attach`; or `enemy` or `ally`, for the nearest one",
            )),
            lacks_subject: true,
            has_friendly_target: (interest.on_agents.as_ref())
                .is_some_and(|carriers| !may_be_attached && !self.may_be_enemies(is_user, |it| fits(carriers, it))),
        };
        let mut expressions: Vec<&Expression> = interest.eligible.when.iter().chain(&interest.score).collect();
        for role in &interest.roles {
            let phases = [&role.react, &role.interact, &role.conclude].into_iter().flatten();
            expressions.extend(role.eligible.when.iter().chain(phases.filter_map(|phase| phase.until.as_ref())));
            expressions.extend(if let Prefer::Highest(score) = &role.prefer { Some(score) } else { None });
        }
        expressions.into_iter().for_each(|expression| self.expression(expression, place));
        if let Some(when) = interest.on_agents.as_ref().and_then(|tests| tests.when.as_ref()) {
            self.expression(when, Place { has_friendly_target: true, ..place });
        }
        hooks_of(interest).into_iter().for_each(|(_, steps)| self.steps(steps, place));
    }

    fn steps(&mut self, steps: &Steps, place: Place) {
        for step in steps.iter() {
            step.expressions().into_iter().for_each(|expression| self.expression(expression, place));
            if let Step::Set(variable @ (Variable::Agent(..) | Variable::Opinion(_)), _, value) = step {
                self.read(&Read::Fact(variable.clone()), value, place);
            }
            let keeps_self = !matches!(step, Step::OnTarget(_) | Step::InRadius(..));
            let inner_place = Place { has_friendly_target: place.has_friendly_target && keeps_self, ..place };
            step.children().into_iter().for_each(|inner| self.steps(inner, inner_place));
        }
    }

    fn expression(&mut self, expression: &Expression, place: Place) {
        if expression.contradicts_itself() {
            self.warn(
                expression,
                "this can never be true: it has a test and its opposite".to_owned(),
                "use `or`, or take one out",
            );
        }
        self.reads(expression, place);
    }

    fn reads(&mut self, expression: &Expression, place: Place) {
        let is_guarded =
            expression.reads().iter().any(|read| matches!(read, Read::Present(Party::Agent(Who::Subject))));
        for read in expression.reads() {
            self.read(read, expression, Place { lacks_subject: place.lacks_subject && !is_guarded, ..place });
        }
    }

    fn read(&mut self, read: &Read, expression: &Expression, place: Place) {
        if let Some((why, help)) = place.lacks_target.filter(|_| read.agents().any(|who| who == Who::Target)) {
            self.warn(expression, format!("there is never a `target` here: {why}"), help);
        } else if place.lacks_subject && read.agents().any(|who| who == Who::Subject) {
            self.warn(expression, "there is never a `subject` here: only a reply has one".to_owned(), "use `target`");
        } else if let Read::Sees(from, to) | Read::Remembers(from, to) = read
            && (self.is_peaceful
                || from == to
                || matches!((from, to), (Who::Own, Who::Ally))
                || place.has_friendly_target && matches!((from, to), (Who::Own, Who::Target)))
        {
            let name = if matches!(read, Read::Sees(..)) { "sees" } else { "remembers" };
            let message = format!("this `{name}` can never be true: it is only for enemies, and these two never are");
            self.warn(expression, message, "use `in_view`, which works for anyone");
        }
    }

    fn warn(&mut self, expression: &Expression, message: String, help: &str) {
        let problem = Problem::warning(expression.span(), message).with_help(help);
        if self.pack.content.is_own(expression.span()) && !self.problems.0.contains(&problem) {
            self.problems.push(problem);
        }
    }
}
