//! The breaks, the selection and the filter. They are kept here, so that they outlast a reload and every tab has the same.

use pique::{AgentId, World};
use serde::{Deserialize, Serialize};

use crate::filter::Filter;

const MAX_BREAKS: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SubjectKind {
    Agent,
    Interest,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    kind: SubjectKind,
    id: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Break {
    filter: Filter,
    /// The scenario in which the filter's agent or instance is, if it has one. In any other, the break does nothing.
    scenario: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ViewChange {
    Select(Option<Selection>),
    /// Sets the filter, and whether its subject follows the selection.
    Filter(Filter, bool),
    AddBreak(Filter),
    RemoveBreak(Break),
}

#[derive(Default, Serialize)]
pub struct View {
    selection: Option<Selection>,
    filter: Filter,
    is_of_selection: bool,
    breaks: Vec<Break>,
}

impl View {
    pub fn change(&mut self, change: ViewChange, scenario: &str) -> Result<(), &'static str> {
        match change {
            ViewChange::Select(selection) => self.selection = selection,
            ViewChange::Filter(filter, is_of_selection) => {
                (self.filter, self.is_of_selection) = (filter, is_of_selection)
            }
            ViewChange::AddBreak(_) if self.breaks.len() >= MAX_BREAKS => return Err("there may be at most 64 breaks"),
            ViewChange::AddBreak(filter) => {
                let new = Break { scenario: filter.agent.or(filter.interest).map(|_| scenario.to_owned()), filter };
                self.breaks.retain(|old| *old != new);
                self.breaks.push(new);
            }
            ViewChange::RemoveBreak(old) => self.breaks.retain(|it| *it != old),
        }
        Ok(())
    }

    pub fn set_breaks(&mut self, filters: Vec<Filter>, scenario: &str) -> Result<(), &'static str> {
        self.breaks.clear();
        filters.into_iter().try_for_each(|filter| self.change(ViewChange::AddBreak(filter), scenario))
    }

    pub fn breaks_in(&self, scenario: &str) -> impl Iterator<Item = &Filter> {
        self.breaks.iter().filter(move |it| it.scenario.as_ref().is_none_or(|own| own == scenario)).map(|it| &it.filter)
    }

    pub fn rename_scenario(&mut self, old: &str, new: &str) {
        self.breaks
            .iter_mut()
            .filter_map(|it| it.scenario.as_mut())
            .filter(|it| *it == old)
            .for_each(|it| *it = new.to_owned());
    }

    /// Fits the view to a scenario that has just started. An edit may have given its agents other numbers.
    pub fn on_start(&mut self, world: &World, scenario: &str, is_same_scenario: bool) {
        if !is_same_scenario {
            (self.selection, self.filter.agent, self.filter.interest, self.filter.subject) = Default::default();
        }
        let breaks = self.breaks.iter_mut().filter(|it| it.scenario.as_deref() == Some(scenario));
        for filter in breaks.map(|it| &mut it.filter).chain([&mut self.filter]) {
            if let (Some(id), Some(name)) = (&mut filter.agent, &filter.subject)
                && world.view().agent(AgentId::from_bits(*id)).is_none_or(|agent| agent.name() != name)
            {
                *id = world.view().agent_named(name).map_or(*id, |agent| agent.id().to_bits());
            }
        }
    }
}
