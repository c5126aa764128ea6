//! Builds the tables that give each declared name an id.

use std::collections::BTreeSet;

use pique_core::expression::MAX_ARGUMENTS;
use pique_core::source::{Span, Text};
use pique_core::{Facts, Kind, MAX_SECONDS, Names, Problems, Vocabulary};
use pique_interest::InterestSource;

use super::extends::extend_interests;
use super::merge::{MergedDefinitions, check_fact_names, facts_of};
use crate::pack::Extensions;
use crate::pack::content::AlertLevel;
use crate::pack::schema::AlertSource;

/// Builds the vocabulary and the alert levels. This also applies `extends` to `interests`, because an interest inherits
/// the names of its base's facts and roles.
pub(super) fn build(
    all: &MergedDefinitions,
    interests: &mut [InterestSource],
    levels: Option<(Vec<AlertSource>, Span)>,
    extensions: &Extensions,
    problems: &mut Problems,
) -> (Vocabulary, Vec<AlertLevel>) {
    let interest_names: Names = all.interests.names().collect();
    extend_interests(interests, &interest_names, problems);
    let interest_facts = interests.iter().map(|interest| {
        let (entries, mut facts) = (interest.facts().cloned().unwrap_or_default(), Facts::default());
        check_fact_names(&entries, problems);
        entries.0.into_iter().for_each(|(name, value)| facts.declare(&name, value.value));
        facts
    });
    let interest_facts = interest_facts.collect();
    for (signature, _) in
        extensions.functions.iter().filter(|(signature, _)| signature.parameters.len() > MAX_ARGUMENTS)
    {
        problems.error(
            Span::NOWHERE,
            format!("the game's function `{}` takes more than {MAX_ARGUMENTS} arguments", signature.name),
        );
    }
    for (signature, _) in extensions.functions.iter() {
        let takes_unsupported = signature.parameters.iter().any(|kind| matches!(kind, Kind::Interest | Kind::Point));
        if takes_unsupported {
            problems.error(
                Span::NOWHERE,
                format!("the game's function `{}` cannot take an instance or a point", signature.name),
            );
        }
    }
    let of_archetypes = all.archetypes.values().map(|entry| entry.source.faction_name().as_str());
    let factions: BTreeSet<&str> = of_archetypes.chain(all.factions.names()).collect();
    let (alert_names, alerts) = alert_levels(levels, problems);
    let names = Vocabulary {
        tags: all.tags.iter().map(String::as_str).collect(),
        alerts: alert_names,
        archetypes: all.archetypes.names().collect(),
        factions: factions.into_iter().collect(),
        interests: interest_names,
        roles: interests.iter().flat_map(InterestSource::role_names).collect(),
        actions: all.actions.names().collect(),
        agent_facts: facts_of(&all.agent_facts),
        world_facts: facts_of(&all.world_facts),
        opinions: facts_of(&all.opinions),
        interest_facts,
        functions: extensions.functions.iter().map(|(signature, _)| signature.clone()).collect(),
    };
    (names, alerts)
}

fn alert_levels(written: Option<(Vec<AlertSource>, Span)>, problems: &mut Problems) -> (Names, Vec<AlertLevel>) {
    let defaults = [("Idle", None), ("Suspicious", Some(15.0)), ("Searching", Some(30.0)), ("Combat", Some(60.0))];
    let defaults = defaults.map(|(name, decay): (&str, Option<f64>)| AlertSource {
        name: Text::from(name),
        decay: decay.map(Into::into),
        acuity: None,
    });
    let (levels, span) = written.unwrap_or((defaults.into(), Span::NOWHERE));
    if levels.is_empty() {
        problems.error(span, "`Alerts` needs at least one level");
    }
    problems.distinct("alert level", levels.iter().map(|level| &level.name));
    let compiled = levels.iter().map(|level| AlertLevel {
        decay: level.decay.as_ref().map(|decay| problems.within("`decay`", decay, 0.0..=MAX_SECONDS)),
        acuity: problems.within_or("`acuity`", &level.acuity, 0.0..=1000.0, 1.0) as f32,
    });
    let compiled = compiled.collect();
    (levels.iter().map(|level| level.name.as_str()).collect(), compiled)
}
