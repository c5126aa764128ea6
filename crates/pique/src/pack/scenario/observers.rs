//! Compiles a scenario's observers and dependents.

use pique_core::source::MAX_NESTING;
use pique_core::{Name, Problems};

use super::roster::{Roster, number_names};
use super::schema::{DependentSource, ScenarioSource};
use crate::api::{Dependent, DependentId, Orbit, Subject, Viewpoint};
use crate::pack::compile::CompileContext;

impl ScenarioSource {
    pub(super) fn viewpoints(&self, roster: &Roster<'_>, context: &mut CompileContext<'_>) -> Vec<(Name, Viewpoint)> {
        let (factions, problems) = (&context.names.factions, &mut context.problems);
        problems.distinct("observer", self.observers.iter().map(|observer| &observer.name));
        let observers = self.observers.iter().filter_map(|source| {
            let viewpoint = match (&source.faction, &source.agent, source.spectator) {
                (Some(name), None, false) => {
                    problems.find::<u32>("faction", factions, name).map(|_| Viewpoint::Faction(name.into()))
                }
                (None, Some(name), false) => roster.find(name, problems).map(Viewpoint::Agent),
                (None, None, true) => Some(Viewpoint::Spectator),
                _ => {
                    problems.error(source.name.span, "an observer has one of `faction`, `agent` and `spectator: true`");
                    None
                }
            };
            Some(((&source.name).into(), viewpoint?))
        });
        observers.collect()
    }

    /// Compiles the dependents, each after its owner. They take the world's first dependent ids in this order.
    pub(super) fn ordered_dependents(&self, roster: &Roster<'_>, problems: &mut Problems) -> Vec<Dependent> {
        problems.distinct("dependent", self.dependents.iter().map(|dependent| &dependent.name));
        let by_name = number_names(&mut self.dependents.iter().map(|source| source.name.as_str()));
        let depth = |source: &DependentSource| {
            let owner = |dependent: &&DependentSource| {
                by_name.get(dependent.owner.as_str()).map(|&index| &self.dependents[index as usize])
            };
            std::iter::successors(Some(source), owner).take(MAX_NESTING + 1).count()
        };
        let mut sources: Vec<_> = self.dependents.iter().map(|source| (depth(source), source)).collect();
        sources.sort_by_key(|(depth, _)| *depth);
        let numbers = number_names(&mut sources.iter().map(|(_, source)| source.name.as_str()));
        let compiled = sources.into_iter().filter_map(|(depth, source)| {
            if roster.contains(&source.name) {
                problems.error(source.name.span, format!("duplicate name `{}`: an agent has it", source.name.value));
            } else if depth > MAX_NESTING {
                let message =
                    format!("dependents own each other in a cycle, or deeper than the limit of {MAX_NESTING}");
                problems.error(source.owner.span, message);
            }
            let defaults = Orbit::default();
            let orbit = Orbit {
                radius: source.orbit.as_ref().map_or(defaults.radius, |metres| problems.metres("`orbit`", metres)),
                period: source.period.as_ref().map_or(defaults.period, |seconds| problems.seconds("`period`", seconds)),
                phase: problems.within_or("`phase`", &source.phase, -3600.0..=3600.0, defaults.phase.into()) as f32,
                height: source.height.as_ref().map_or(defaults.height, |metres| problems.metres("`height`", metres)),
            };
            let owner = match numbers.get(source.owner.as_str()) {
                Some(&number) => Subject::Dependent(DependentId(u64::from(number) + 1)),
                None => Subject::Agent(roster.find_among(&source.owner, "owner", numbers.keys().copied(), problems)?),
            };
            Some(Dependent { name: (&source.name).into(), owner, orbit })
        });
        compiled.collect()
    }
}
