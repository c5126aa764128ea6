//! Checks the names that have no declaration: labels, cues, situations, doors, lights and regions.

use std::collections::BTreeSet;

use pique_core::Problems;
use pique_core::action::{Mention, MentionKind};
use pique_core::source::{Severity, Text};
use pique_interest::Definition;

use crate::pack::Plan;

/// A compiled scenario, with the names that it mentions.
pub(super) struct ScenarioMentions {
    pub plan: Plan,
    pub mentions: Vec<Mention>,
    /// The mentions in the hooks of its level file's doors.
    pub in_level_file: Vec<Mention>,
}

impl ScenarioMentions {
    pub fn all(&self) -> impl Iterator<Item = &Mention> {
        self.mentions.iter().chain(&self.in_level_file)
    }
}

/// Returns the names of one kind among some mentions.
fn names_of<'a>(mentions: impl IntoIterator<Item = &'a Mention>, kind: MentionKind) -> impl Iterator<Item = &'a str> {
    mentions.into_iter().filter(move |mention| mention.0 == kind).map(|mention| mention.1.as_str())
}

fn report_unknown(kind: &str, name: &Text, known: &BTreeSet<&str>, severity: Severity, problems: &mut Problems) {
    problems.unknown(kind, name, known.iter().copied());
    if let Some(problem) = problems.0.last_mut() {
        problem.severity = severity;
    }
}

/// Checks each use of a name against the labels and the levels that could define it.
fn check(mentions: &[Mention], labels: &BTreeSet<&str>, plans: &[&Plan], severity: Severity, problems: &mut Problems) {
    let levels = || plans.iter().map(|plan| &plan.level.0);
    let doors: BTreeSet<&str> = levels().flat_map(|level| level.doors()).map(|door| door.name.as_str()).collect();
    let lights: BTreeSet<&str> = levels().flat_map(|level| level.lights()).map(|light| light.name.as_str()).collect();
    let regions: BTreeSet<&str> = plans.iter().flat_map(|plan| plan.regions.keys()).map(|name| name.as_str()).collect();
    for (kind, name) in mentions {
        let (kind, known) = match kind {
            MentionKind::Label => ("label", labels),
            MentionKind::Door => ("door", &doors),
            MentionKind::Light => ("light", &lights),
            MentionKind::Region => ("region", &regions),
            MentionKind::GivenLabel
            | MentionKind::GivenCue
            | MentionKind::Situation
            | MentionKind::InView
            | MentionKind::Unseen
            | MentionKind::Ally
            | MentionKind::Braces => continue,
        };
        // If the pack has no name of this kind at all, the game presumably supplies them.
        if !known.contains(name.as_str()) && (severity == Severity::Error || !known.is_empty()) {
            report_unknown(kind, name, known, severity, problems);
        }
    }
}

/// Checks the mentions in the definitions, which are `shared`, and those in each scenario.
///
/// A scenario is self-contained, so an unknown name in it is an error. In a definition it is only a warning, because a
/// game may label an instance or name a door itself. So is one in a level file, whose properties may be meant for the game.
pub(super) fn check_all(
    shared: &[Mention],
    scenarios: &[ScenarioMentions],
    interests: &[Definition],
    situations: &BTreeSet<&str>,
    problems: &mut Problems,
) {
    let mut all_labels: BTreeSet<&str> = names_of(shared, MentionKind::GivenLabel).collect();
    for scenario in scenarios {
        let labels: BTreeSet<&str> = names_of(shared.iter().chain(scenario.all()), MentionKind::GivenLabel).collect();
        check(&scenario.mentions, &labels, &[&scenario.plan], Severity::Error, problems);
        check(&scenario.in_level_file, &labels, &[&scenario.plan], Severity::Warning, problems);
        all_labels.extend(labels);
    }
    let plans: Vec<&Plan> = scenarios.iter().map(|it| &it.plan).collect();
    check(shared, &all_labels, &plans, Severity::Warning, problems);

    let everywhere = || scenarios.iter().flat_map(ScenarioMentions::all).chain(shared);
    let cues: BTreeSet<&str> = names_of(everywhere(), MentionKind::GivenCue).collect();
    let awaited = interests.iter().flat_map(|interest| &interest.roles).filter_map(|role| role.wait_for.as_ref());
    let awaited = awaited.map(|(cue, _)| ("cue", cue, &cues));
    // Raising a situation that has no rules is harmless, and a game may leave its hooks in place for a later pack.
    let raised = everywhere().filter(|mention| mention.0 == MentionKind::Situation);
    for (kind, name, known) in awaited.chain(raised.map(|(_, name)| ("situation", name, situations))) {
        if !known.contains(name.as_str()) {
            report_unknown(kind, name, known, Severity::Warning, problems);
        }
    }
}
