//! The store of agents.

use std::collections::BTreeSet;
use std::ops::Index;

use pique_core::action::Stance;
use pique_core::{AgentId, AlertId, FactId, TagId, Tick, key_of, prefetch};
use pique_voice::rules::AgentUsage;

use super::store::store;
use super::summary::Summaries;
use super::{ActivationHandle, Agent, AgentSummary, Layer, Life, Post, RoleAssignment, Route, Speech};
use crate::api::Detail;

store! {
    /// Every agent, by slot. Percepts, minds and bodies use the same slots.
    pub(crate) struct Agents, saved as SavedAgents {
        saved {
            records: Vec<Agent>,
            /// The slots that can be used again. The last one is used first.
            free_slots: Vec<u32>,
        }
        derived {
            /// [`Agents::refresh_summaries`] fills this in.
            summaries: Summaries<AgentSummary>,
            /// The hash of the name, and the `namesake`, of each agent that was given a name and has not despawned.
            /// [`Agents::register_name`] fills this in.
            names: BTreeSet<(u64, u32)>,
        }
    }
}

/// Gives whoever is in the handle's slot. Use [`Agents::get`] if the handle may be stale.
impl Index<AgentId> for Agents {
    type Output = Agent;

    fn index(&self, id: AgentId) -> &Agent {
        &self.records[id.index()]
    }
}

impl Agents {
    /// An agent that has not despawned.
    pub fn get(&self, id: AgentId) -> Option<&Agent> {
        self.get_even_if_gone(id).filter(|agent| agent.life != Life::Gone)
    }

    /// An agent that has not despawned and is not knocked out.
    pub fn awake(&self, id: AgentId) -> Option<&Agent> {
        self.get_even_if_gone(id).filter(|agent| agent.is_awake())
    }

    /// An agent that may have despawned, for as long as its slot has not been used again.
    pub fn get_even_if_gone(&self, id: AgentId) -> Option<&Agent> {
        self.records.get(id.index()).filter(|agent| agent.generation == id.generation())
    }

    pub fn exists(&self, id: AgentId) -> bool {
        self.get(id).is_some()
    }

    /// The agent in a slot, unless it has despawned.
    pub fn at_slot(&self, slot: u32) -> Option<(AgentId, &Agent)> {
        let agent = self.records.get(slot as usize).filter(|agent| agent.life != Life::Gone)?;
        Some((AgentId::new(slot, agent.generation), agent))
    }

    /// The agents that have not despawned, by slot.
    pub fn iter(&self) -> impl Iterator<Item = (AgentId, &Agent)> {
        (0..self.records.len() as u32).filter_map(|slot| self.at_slot(slot))
    }

    pub fn iter_even_if_gone(&self) -> impl Iterator<Item = &Agent> {
        self.records.iter()
    }

    /// How many slots there are, vacant ones included.
    pub fn slot_count(&self) -> usize {
        self.records.len()
    }

    /// Each slot's summary, as it was at the last [`Agents::refresh_summaries`].
    pub fn summaries(&self) -> &[AgentSummary] {
        self.summaries.values()
    }

    /// The summary of an agent that has not despawned.
    pub fn summary(&self, id: AgentId) -> Option<&AgentSummary> {
        self.summaries().get(id.index()).filter(|it| it.generation == id.generation() && it.life != Life::Gone)
    }

    /// Prefetches the whole record in a slot.
    #[inline]
    pub fn prefetch(&self, slot: usize) {
        let agent = &self.records[slot];
        prefetch(agent);
        prefetch(&agent.own_tags);
        prefetch(&agent.facts);
        prefetch(&agent.post);
        prefetch(&agent.walk_ticket);
        prefetch(&agent.freed_at);
    }

    /// Prefetches what an event about the agent in a slot reads.
    #[inline]
    pub fn prefetch_for_event(&self, slot: usize) {
        prefetch(&self.records[slot]);
        prefetch(&self.records[slot].name);
    }

    pub fn refresh_summaries(&mut self, mut summarise: impl FnMut(u32, &Agent) -> AgentSummary) {
        self.summaries.refresh(self.records.len(), |slot, _| summarise(slot, &self.records[slot as usize]));
    }

    pub fn reserve(&mut self, count: usize) {
        self.records.reserve_exact(count);
    }

    /// Puts an agent in a free slot, and sets its generation.
    pub fn insert(&mut self, mut agent: Agent) -> AgentId {
        let slot = self.free_slots.pop().unwrap_or(self.records.len() as u32);
        agent.generation = self.records.get(slot as usize).map_or(0, |gone| gone.generation.wrapping_add(1));
        let id = AgentId::new(slot, agent.generation);
        set_or_push(&mut self.records, id, agent);
        self.summaries.mark_stale(slot);
        id
    }

    /// Records a new or loaded agent's name. If another has the same name and `namesake`, this one gets the next number,
    /// so that the two do not make the same rolls.
    pub fn register_name(&mut self, id: AgentId) {
        let agent = &mut self.records[id.index()];
        let key = key_of(agent.name.as_str());
        if !agent.is_anonymous && !self.names.insert((key, agent.namesake)) {
            agent.namesake = self.names.range(..=(key, u32::MAX)).next_back().map_or(0, |last| last.1.wrapping_add(1));
            agent.random_key = Agent::random_key_of(&agent.name, agent.namesake);
            self.names.insert((key, agent.namesake));
        }
    }

    /// Undoes [`Agents::register_name`].
    pub fn unregister_name(&mut self, id: AgentId) {
        let agent = &self.records[id.index()];
        if !agent.is_anonymous {
            self.names.remove(&(key_of(agent.name.as_str()), agent.namesake));
        }
    }

    /// Lets the slot of a despawned agent be used again.
    pub fn free_slot(&mut self, slot: u32) {
        self.free_slots.push(slot);
    }

    fn record(&mut self, id: AgentId) -> &mut Agent {
        &mut self.records[id.index()]
    }

    /// Lends a record for a change that its summary may depend on.
    fn summarised_record(&mut self, id: AgentId) -> &mut Agent {
        self.summaries.mark_stale(id.slot());
        self.record(id)
    }

    pub fn set_life(&mut self, id: AgentId, life: Life) {
        self.summarised_record(id).life = life;
    }

    pub fn set_hosted(&mut self, id: AgentId, is_hosted: bool) {
        self.record(id).is_hosted = is_hosted;
    }

    /// Returns an agent's record for streaming, and leaves a placeholder that reserves its slot.
    pub fn take_out(&mut self, id: AgentId) -> Agent {
        let left = self.summarised_record(id);
        let taken = left.clone();
        (left.life, left.post.route) = (Life::Gone, Route::None);
        (left.facts, left.rule_uses, left.own_tags, left.tags) = Default::default();
        taken
    }

    /// Undoes [`Agents::take_out`].
    pub fn put_back(&mut self, id: AgentId, agent: Agent) {
        *self.summarised_record(id) = agent;
    }

    pub fn set_own_tag(&mut self, id: AgentId, tag: TagId, present: bool) {
        self.record(id).own_tags.set(tag, present);
    }

    /// Sets a tag in the set that combines the agent's own tags and its roles'.
    pub fn set_combined_tag(&mut self, id: AgentId, tag: TagId, present: bool) {
        self.summarised_record(id).tags.set(tag, present);
    }

    /// Sets a fact, and gives its old value.
    pub fn replace_fact(&mut self, id: AgentId, fact: FactId, code: f64) -> f64 {
        std::mem::replace(&mut self.record(id).facts[fact.index()], code)
    }

    pub fn set_alert(&mut self, id: AgentId, level: AlertId, decays_at: Tick) {
        let agent = if self[id].alert == level { self.record(id) } else { self.summarised_record(id) };
        (agent.alert, agent.alert_decays_at) = (level, decays_at);
    }

    pub fn set_stance(&mut self, id: AgentId, stance: Stance) {
        self.summarised_record(id).stance = stance;
    }

    pub fn set_acuity(&mut self, id: AgentId, acuity: f32) {
        self.summarised_record(id).acuity = acuity;
    }

    pub fn set_detail(&mut self, id: AgentId, detail: Detail) {
        self.summarised_record(id).detail = detail;
    }

    pub fn set_fixed_detail(&mut self, id: AgentId, detail: Option<Detail>) {
        self.record(id).fixed_detail = detail;
    }

    pub fn set_tree_priority(&mut self, id: AgentId, priority: Option<i32>) {
        self.summarised_record(id).tree_priority = priority;
    }

    pub fn set_freed_at(&mut self, id: AgentId, now: Tick) {
        self.record(id).freed_at = now;
    }

    /// Sets the ticket of the walk that the body is on, and gives the old one.
    pub fn replace_walk_ticket(&mut self, id: AgentId, ticket: Option<u32>) -> Option<u32> {
        std::mem::replace(&mut self.record(id).walk_ticket, ticket)
    }

    pub fn post_mut(&mut self, id: AgentId) -> &mut Post {
        &mut self.record(id).post
    }

    pub fn speech_mut(&mut self, id: AgentId) -> &mut Speech {
        &mut self.record(id).speech
    }

    pub fn rule_uses_mut(&mut self, id: AgentId) -> &mut AgentUsage {
        &mut self.record(id).rule_uses
    }

    /// Gives an agent a role. Only `claim::join` and the queues call this.
    pub fn set_role(&mut self, id: AgentId, layer: Layer, assignment: RoleAssignment, now: Tick) {
        let agent = self.summarised_record(id);
        (agent.roles[layer], agent.claimable_from[layer]) = (Some(Box::new(assignment)), now + 1);
    }

    /// Takes a role from an agent. Only `complete::leave` calls this.
    pub fn remove_role(&mut self, id: AgentId, layer: Layer) -> Option<Box<RoleAssignment>> {
        self.summarised_record(id).roles[layer].take()
    }

    pub fn role_mut(&mut self, id: AgentId, layer: Layer) -> Option<&mut RoleAssignment> {
        self.summarised_record(id).roles[layer].as_deref_mut()
    }

    /// The role that an agent holds in an activation.
    pub fn role_in_mut(&mut self, id: AgentId, activation: ActivationHandle) -> Option<&mut RoleAssignment> {
        self.held_roles_mut(id).find(|held| held.activation == activation)
    }

    pub fn held_roles_mut(&mut self, id: AgentId) -> impl Iterator<Item = &mut RoleAssignment> {
        self.summarised_record(id).roles.iter_mut().filter_map(|role| role.as_deref_mut())
    }
}

/// Writes an agent's entry in a list by slot. A new slot is always the next one.
pub(super) fn set_or_push<T>(list: &mut Vec<T>, id: AgentId, value: T) {
    match list.get_mut(id.index()) {
        Some(entry) => *entry = value,
        None => list.push(value),
    }
}
