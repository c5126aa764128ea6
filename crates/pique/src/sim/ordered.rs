//! [`Sim`], through which the ordered phases change the world, one thing at a time.

use pique_core::source::Span;
use pique_core::{AgentId, Tick};
use pique_perception::Surroundings;

use super::output::{ObserverHint, Output, Warnings};
use super::query::SimView;
use super::setup::Setup;
use super::state::{Credit, InstanceHandle, Minds, Pending, State};
use crate::api::{Event, EventKind};
use crate::pack::Content;

/// An ordered step prefetches for no more than this many items of the next job, since the cache would not keep more.
pub(crate) const MAX_PREFETCHED: usize = 24;

/// The whole world, for changing in order.
///
/// An ordered phase needs all of it, because any change may queue a hook, and a hook can run any action.
pub(crate) struct Sim<'a> {
    pub setup: &'a Setup,
    pub content: &'a Content,
    pub state: &'a mut State,
    pub minds: &'a mut Minds,
    pub pending: &'a mut Pending,
    pub out: &'a mut Output,
    /// The game's own line of sight, light and sound routes, while it lends them for a step.
    pub host: Option<&'a dyn Surroundings>,
}

impl Sim<'_> {
    pub fn view(&self) -> SimView<'_> {
        SimView::new(self.setup, self.state, self.host)
    }

    /// A view, with the list that takes the warnings of any expression that is evaluated in it.
    pub fn view_and_warnings(&mut self) -> (SimView<'_>, &mut Warnings) {
        (SimView::new(self.setup, self.state, self.host), &mut self.out.warnings)
    }

    /// A view, with the minds, which are no part of it.
    pub fn view_and_minds(&mut self) -> (SimView<'_>, &mut Minds) {
        (SimView::new(self.setup, self.state, self.host), self.minds)
    }

    /// Prefetches what making or answering a request of the agent in a slot reads.
    #[inline]
    pub fn prefetch_for_request(&self, slot: usize) {
        self.state.agents.prefetch(slot);
        self.state.bodies.prefetch(slot);
        self.minds.prefetch(slot);
    }

    /// The tick that comes this many seconds from now.
    pub fn after(&self, seconds: f64) -> Tick {
        self.view().after(seconds)
    }

    /// Reports an event, and queues it for the game's behaviour if the instance has one. A signal only comes from its
    /// instance, and is not about it.
    pub fn emit(&mut self, agent: Option<AgentId>, handle: Option<InstanceHandle>, kind: EventKind) {
        let instance = handle.and_then(|handle| self.state.instances.get(handle));
        let event = Event {
            tick: self.state.tick,
            time: self.setup.rate.seconds(self.state.tick),
            agent: agent.map(|id| self.view().agent_ref(id)),
            interest: instance.map(|instance| self.view().interest_ref(instance)),
            kind,
        };
        if let Some(instance) = instance
            && let Some(handle) = handle
            && self.content.behaviours[instance.version.index()].is_some()
            && event.about_interest().is_some()
        {
            self.pending.queue_behaviour_event(instance.version, handle, event.clone());
        }
        self.out.events.push(event);
    }

    /// Leaves a hint for the observers. With no observers, it is not even worked out.
    pub fn hint_observers(&mut self, hint: impl FnOnce(&Self) -> Option<ObserverHint>) {
        if !self.state.observers.is_empty()
            && let Some(hint) = hint(self)
        {
            self.out.hints.push((self.out.events.len() as u32, hint));
        }
    }

    /// Reports a mistake in the pack that the tick has run past.
    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.out.warnings.add(span, message);
    }

    /// Makes changes that count as the doing of the activations in `credit`, whichever action is running.
    pub fn with_credit<T>(&mut self, credit: Credit, change: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.pending.replace_credit(credit);
        let result = change(self);
        self.pending.replace_credit(outer);
        result
    }
}
