//! The store of what the game's bodies have been asked to do, so that it can be asked again after a load.
//!
//! It also holds the animations that built-in bodies are playing, for when the game takes such a body over.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use pique_core::{AgentId, Tick};

use super::store::store;
use super::{Agent, Mind};
use crate::api::{Request, RequestKind, Ticket};

store! {
    pub(crate) struct OpenRequests, saved as SavedOpenRequests {
        saved {
            /// Each request has its ticket's number. Those that are over are dropped only when the agent makes another.
            by_agent: BTreeMap<AgentId, Vec<(u32, RequestKind)>>,
        }
    }
}

impl OpenRequests {
    /// Whether one of an agent's tasks, or its line, still waits for the answer to a ticket.
    pub fn is_awaited(agent: &Agent, mind: &Mind, number: u32, now: Tick) -> bool {
        (agent.speech.ticket == number && now < agent.speech.until)
            || mind.tickets.open.iter().any(|ticket| ticket.number == number && ticket.result.is_none())
    }

    /// Adds a request, and drops the agent's earlier ones whose numbers fail `is_awaited`.
    pub fn add(&mut self, request: &Request, is_awaited: impl Fn(u32) -> bool) {
        let open = self.by_agent.entry(request.ticket.agent).or_default();
        open.retain(|&(earlier, _)| is_awaited(earlier));
        open.push((request.ticket.number, request.kind.clone()));
    }

    /// The requests of an agent's that are open, or were until lately, each with its ticket's number.
    pub fn of(&self, id: AgentId) -> &[(u32, RequestKind)] {
        self.by_agent.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, id: AgentId, number: u32) -> Option<&RequestKind> {
        self.of(id).iter().find(|request| request.0 == number).map(|request| &request.1)
    }

    pub fn remove(&mut self, id: AgentId, number: u32) {
        if let Entry::Occupied(mut open) = self.by_agent.entry(id) {
            open.get_mut().retain(|request| request.0 != number);
            if open.get().is_empty() {
                open.remove();
            }
        }
    }

    pub fn remove_agent(&mut self, id: AgentId) {
        self.by_agent.remove(&id);
    }

    pub fn iter(&self) -> impl Iterator<Item = Request> + '_ {
        self.by_agent.iter().flat_map(|(&agent, open)| {
            open.iter().map(move |(number, kind)| Request { ticket: Ticket::new(agent, *number), kind: kind.clone() })
        })
    }
}
