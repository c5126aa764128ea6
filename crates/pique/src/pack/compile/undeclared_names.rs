//! Checks the names that have no declaration: labels, cues, situations, doors, lights and regions.

use std::collections::BTreeSet;

use pique_core::Problems;
use pique_core::action::{Mention, MentionKind};
use pique_core::source::{Severity, Text};
use pique_interest::Definition;

use crate::pack::Plan;

/// Returns the names of one kind among some mentions.
fn names_of(mentions: &[Mention], kind: MentionKind) -> impl Iterator<Item = &str> {
    mentions.iter().filter(move |mention| mention.0 == kind).map(|mention| mention.1.as_str())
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
/// game may label an instance or name a door itself.
pub(super) fn check_all(
    shared: &[Mention],
    scenarios: &[(Plan, Vec<Mention>)],
    interests: &[Definition],
    situations: &BTreeSet<&str>,
    problems: &mut Problems,
) {
    let mut all_labels: BTreeSet<&str> = names_of(shared, MentionKind::GivenLabel).collect();
    for (plan, own) in scenarios {
        let labels: BTreeSet<&str> =
            names_of(shared, MentionKind::GivenLabel).chain(names_of(own, MentionKind::GivenLabel)).collect();
        check(own, &labels, &[plan], Severity::Error, problems);
        all_labels.extend(labels);
    }
    let plans: Vec<&Plan> = scenarios.iter().map(|(plan, _)| plan).collect();
    check(shared, &all_labels, &plans, Severity::Warning, problems);

    let everywhere = || scenarios.iter().map(|(_, own)| &own[..]).chain([shared]);
    let cues: BTreeSet<&str> = everywhere().flat_map(|mentions| names_of(mentions, MentionKind::GivenCue)).collect();
    let awaited = interests.iter().flat_map(|interest| &interest.roles).filter_map(|role| role.wait_for.as_ref());
    let awaited = awaited.map(|(cue, _)| ("cue", cue, &cues));
    // Raising a situation that has no rules is harmless, and a game may leave its hooks in place for a later pack.
    let raised = everywhere().flatten().filter(|mention| mention.0 == MentionKind::Situation);
    for (kind, name, known) in awaited.chain(raised.map(|(_, name)| ("situation", name, situations))) {
        if !known.contains(name.as_str()) {
            report_unknown(kind, name, known, Severity::Warning, problems);
        }
    }
}
