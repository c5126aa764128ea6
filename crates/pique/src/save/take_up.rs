//! Makes a world of what was read: works out all that follows from it, and ends what a patch has taken away.

use std::collections::BTreeSet;
use std::sync::Arc;

use pique_core::source::{Problem, Span};
use pique_core::{AgentId, Handle, Name};
use pique_statetree::Instance;

use crate::pack::CompiledTree;
use crate::pack::Plan;
use crate::sim::{Life, Sim};
use crate::{RemoveReason, Request, Ticket, Viewpoint};

/// What reading has found that is to be done once the world is whole.
#[derive(Default)]
pub(crate) struct Endings {
    pub(super) restarts: Vec<Restart>,
    /// The instances that were bound to a door that has gone.
    pub(super) orphans: Vec<Handle>,
    /// The texts that facts and trees hold.
    pub(super) texts: BTreeSet<Name>,
    /// How many archetypes and interests the pack has. Any more stand for those that it has lost.
    pub(super) own_counts: (usize, usize),
}

/// A running tree that cannot go on.
pub(super) struct Restart {
    pub agent: AgentId,
    /// That of its role, if it is not the agent's own tree.
    pub layer: Option<usize>,
    pub instance: Instance,
    /// The tree as it was, if that can be had.
    pub tree: Option<Arc<CompiledTree>>,
}

impl Sim<'_> {
    pub fn take_up(&mut self, endings: Endings) {
        endings.texts.iter().for_each(|text| self.keep_text(text));
        self.take_up_agents();
        self.take_up_instances();
        self.state.owned = self.state.dependents.iter().map(|(&id, dependent)| (dependent.owner, id)).collect();
        if let Some(plan) = self.setup.plan.as_deref() {
            self.schedule_cues(plan);
            self.follow_observers_of(plan);
        }
        for viewpoint in self.state.observers.feeds.keys() {
            if let Viewpoint::Faction(name) = viewpoint
                && !self.content.names.factions.contains(name)
            {
                let note = format!("the faction `{name}` is no longer in the pack, so its observers see nothing");
                self.out.faults.push(Problem::warning(Span::NOWHERE, note));
            }
        }
        self.end_what_has_gone(endings);
    }

    /// A scenario's observers are those that it lists now, and one that it has kept has the viewpoint that it has now.
    fn follow_observers_of(&mut self, plan: &Plan) {
        let (observers, now) = (&mut self.state.observers, (self.state.tick, self.out.events.len() as u32));
        let mut unlisted = observers.named.clone();
        for (name, viewpoint) in &plan.observers {
            let viewpoint = match viewpoint {
                Viewpoint::Agent(id) => self.setup.planned(*id).map(Viewpoint::Agent),
                other => Some(other.clone()),
            };
            match (unlisted.remove(name), viewpoint) {
                (None, Some(viewpoint)) => _ = observers.add(viewpoint, Some(name.clone()), now),
                (Some(id), Some(viewpoint)) if observers.members.get(&id).is_some_and(|old| old.0 != viewpoint) => {
                    observers.remove(id);
                    observers.seat(id, viewpoint, now);
                }
                _ => {}
            }
        }
        for (name, id) in unlisted {
            observers.remove(id);
            observers.named.remove(&name);
            let note = format!("the observer `{name}` is no longer in the scenario, so it has left");
            self.out.faults.push(Problem::warning(Span::NOWHERE, note));
        }
    }

    fn take_up_agents(&mut self) {
        for slot in 0..self.state.agents.len() as u32 {
            let Some((id, agent)) = self.state.agent_at(slot) else { continue };
            let (state, radius) = (&*self.state, self.content.archetypes[agent.archetype.index()].radius);
            self.index.set_agent(slot, self.state.bodies.positions()[id.index()], agent);
            let roles = agent.parts().filter_map(|(_, part)| {
                let instance = state.instances.get(state.activations.get(part.activation)?.instance)?;
                Some((
                    part.activation,
                    part.is_finished,
                    &self.content.interests[instance.edition.index()].roles[part.role as usize],
                ))
            });
            for (activation, is_finished, role) in roles.collect::<smallvec::SmallVec<[_; 2]>>() {
                self.state.agents[id.index()].tags.extend(role.tags.iter());
                if let Some(group) = self.state.activations.get_mut(activation).filter(|_| !is_finished) {
                    group.members_left += 1;
                    group.drivers_left += u32::from(role.drives);
                }
            }

            self.state.bodies.set_radius(slot, radius);
        }
    }

    fn take_up_instances(&mut self) {
        let instances = self.state.instances.iter().map(|(handle, it)| (handle, it.family, it.is_removed));
        for (handle, family, is_removed) in instances.collect::<Vec<_>>() {
            family.into_iter().for_each(|family| _ = self.hold_family(family));
            if !is_removed {
                self.file_instance(handle);
            }
            // A patch may have given it a lifespan, or taken that away.
            if self.state.live(handle).filter(|it| it.activation.is_none()).is_some_and(|instance| {
                instance.lifespan.or(self.stage().definition(instance).lifespan).is_some()
                    != instance.expires_at.is_some()
            }) {
                self.restart_lifespan(handle);
            }
        }
        self.state.trails.retain(|_, trail| !trail.marks.is_empty());
        let state = &*self.state;
        let frames = state.delayed.values().chain(&state.later).chain(state.carried.iter().flat_map(|it| &it.stack));
        frames.map(|frame| frame.context).collect::<Vec<_>>().iter().for_each(|context| self.pin(context));
    }

    fn end_what_has_gone(&mut self, Endings { restarts, orphans, own_counts: (archetypes, interests), .. }: Endings) {
        let events_before = self.out.events.len();
        let mut has_changed = !restarts.is_empty();
        restarts.into_iter().for_each(|restart| self.restart(restart));
        let state = &*self.state;
        let instances = state.by_id.values().filter_map(|&handle| Some((handle, state.live(handle)?.definition)));
        let gone: Vec<_> = instances.filter(|(_, definition)| definition.index() >= interests).collect();
        for name in gone.iter().map(|(_, kind)| &self.content.interests[kind.index()].name).collect::<BTreeSet<_>>() {
            let note = format!("the interest `{name}` is no longer in the pack, so its instances were removed");
            self.out.faults.push(Problem::warning(Span::NOWHERE, note));
        }
        gone.into_iter().for_each(|(handle, _)| self.remove_instance(handle, RemoveReason::Removed));
        orphans.into_iter().for_each(|handle| self.remove_instance(handle, RemoveReason::ParentEnded));
        for slot in 0..self.state.agents.len() as u32 {
            if let Some((id, _)) = self.state.agent_at(slot).filter(|(_, agent)| agent.archetype.index() >= archetypes)
            {
                self.despawn(id);
                has_changed = true;
            }
        }
        // Otherwise the world is exactly as it was saved, and must stay so.
        if has_changed || self.out.events.len() > events_before {
            self.settle();
        }
    }

    fn restart(&mut self, Restart { agent: id, layer, mut instance, tree }: Restart) {
        if self.state.agent(id).is_none_or(|agent| agent.life != Life::Awake) {
            return;
        }
        if let Some(old) = tree {
            self.stop_tree(id, layer, &old.tree, &mut instance);
        } else {
            // Nothing tells which requests were that tree's, so all the agent's trees start again.
            (0..2).for_each(|layer| self.stop_role_tree(id, layer));
            self.stop_main_tree(id);
            std::mem::take(&mut self.minds.minds[id.index()].will.tickets)
                .into_iter()
                .for_each(|open| self.withdraw(id, open));
        }
        if layer.is_none() {
            self.state.agents[id.index()].tree_priority = None;
            self.await_tree(id);
        }
        self.minds.rouse(id);
    }

    /// Issues again the requests that were reported before the save, and not answered.
    pub fn ask_again(&mut self) {
        let unreported: BTreeSet<Ticket> = self.out.requests.iter().map(|request| request.ticket).collect();
        let open = self.state.open_requests.iter().flat_map(|(&agent, open)| {
            open.iter()
                .map(move |(number, kind)| Request { ticket: Ticket { agent, number: *number }, kind: kind.clone() })
        });
        self.out.requests.splice(0..0, open.filter(|request| !unreported.contains(&request.ticket)));
    }
}
