//! The life of an activation, and the one table of seats.
//!
//! Every way into a role is `join`, and every way out is `leave`. Neither runs an action: hooks are raised, and run
//! once the change is whole.

use pique_core::action::Steps;
use pique_core::{AgentId, Handle};
use pique_interest::{Definition, Phase, RETARGETED, Reuse};

use smallvec::{SmallVec, smallvec};

use super::agent::{BODY, Part};
use super::context::Parent;
use super::eligibility::layer_of;
use super::instance::Activation;
use super::state::Timer;
use super::{Channels, Context, Sim, stage};
use crate::{EventKind, LeaveReason, RemoveReason};

impl<'a> Sim<'a> {
    /// An activation's instance and definition.
    pub(super) fn subject_of(&self, activation: Handle) -> Option<(Handle, &'a Definition)> {
        let handle = self.state.activations.get(activation)?.instance;
        Some((handle, &self.content.interests[self.state.instances.get(handle)?.edition.index()]))
    }

    /// Gives each agent its role in an instance, which is activated if it is dormant.
    pub(super) fn seat(
        &mut self,
        handle: Handle,
        cast: &[(usize, AgentId)],
        old_role_ends: impl Fn(AgentId) -> LeaveReason,
    ) -> Option<()> {
        let instance = self.state.live(handle).filter(|_| !cast.is_empty())?;
        let (definition, running) = (&self.content.interests[instance.edition.index()], instance.activation);
        // Everyone leaves before anything is mended, or a role might be refilled with someone who is leaving too.
        let mut left: SmallVec<[(Handle, LeaveReason); 4]> = (cast.iter())
            .filter_map(|&(role, id)| {
                Some((self.leave(id, layer_of(&definition.roles[role]), old_role_ends(id))?, old_role_ends(id)))
            })
            .collect();
        left.dedup();
        left.into_iter().for_each(|(other, reason)| self.mend(other, reason));
        // Mending may have ended this instance's parent, or promoted one of the cast from an overlay.
        let layers = || cast.iter().map(|&(role, id)| (id, layer_of(&definition.roles[role])));
        while let Some((id, layer)) = layers().find(|&(id, layer)| self.state.agents[id.index()].parts[layer].is_some())
        {
            self.drop_out(id, layer, old_role_ends(id));
        }
        self.state.live(handle)?;
        let activation = running.or_else(|| self.activate(handle, definition))?;
        let hooks_from = self.scratch.raised.len();
        for &(role, id) in cast {
            self.join(id, activation, role);
        }
        if running.is_none() {
            let joins = self.scratch.raised.len() - hooks_from;
            self.raise_interest_hook(activation, &definition.hooks.on_activate);
            self.scratch.raised[hooks_from..].rotate_left(joins);
            self.start_talking(activation);
        }
        Some(())
    }

    fn activate(&mut self, handle: Handle, definition: &Definition) -> Option<Handle> {
        let serial = self.state.next_serial();
        let activation = self.state.activations.insert(Activation {
            instance: handle,
            serial,
            members: smallvec![SmallVec::new(); definition.roles.len()],
            lead: None,
            drivers_left: 0,
            members_left: 0,
            has_interacted: false,
            cues: Vec::new(),
            children: Vec::new(),
            is_done: false,
            own_changes: Vec::new(),
        });
        self.occupy(handle, activation)?;
        self.state.counters.activations += 1;
        self.emit(None, Some(handle), EventKind::Activated);
        Some(activation)
    }

    /// Ties an activation to a dormant instance. A root that has been used before starts a new family.
    fn occupy(&mut self, handle: Handle, activation: Handle) -> Option<()> {
        let instance = self.state.instances.get_mut(handle)?;
        (instance.activation, instance.gathered_at) = (Some(activation), None);
        let is_further = std::mem::replace(&mut instance.was_activated, true);
        if let Some(old) = instance.family.take_if(|_| instance.is_root && is_further) {
            self.release_family(old);
        }
        self.restart_lifespan(handle);
        Some(())
    }

    fn enter_family(&mut self, id: AgentId, handle: Handle) -> Option<()> {
        let (family, member) = (self.family_of(handle)?, self.state.instances.get(handle)?.id);
        self.state.families.get_mut(family)?.record(id, member.0);
        Some(())
    }

    pub(super) fn join(&mut self, id: AgentId, activation: Handle, role_index: usize) -> Option<()> {
        let (handle, definition) = self.subject_of(activation)?;
        let role = &definition.roles[role_index];
        self.know_of(id, handle);
        self.enter_family(id, handle);
        let (seat, place) = self.stage().choose_place(id, activation, role_index);
        let (tenure, priority) = (self.state.next_serial(), self.stage().priority(self.state.instances.get(handle)?));
        self.state.agents[id.index()].parts[layer_of(role)] = Some(Box::new(Part {
            activation,
            role: role_index as u32,
            seat,
            place,
            priority,
            protected_until: 0,
            protected_up_to: 0,
            tenure,
            run: tenure,
            awaits_on_join: !role.hooks.on_join.is_empty(),
            phase: None,
            has_opened: false,
            has_interacted: false,
            is_finished: false,
            trail_ended: false,
            own_changes: Vec::new(),
        }));
        let group = self.state.activations.get_mut(activation)?;
        group.members[role_index].push(id);
        group.members_left += 1;
        group.drivers_left += u32::from(role.drives);
        if group.members[..role_index].iter().all(SmallVec::is_empty)
            && group.lead.is_none_or(|(lead, _)| role_index as u32 <= lead)
        {
            group.lead = Some((role_index as u32, group.members[role_index][0]));
        }
        self.minds.rouse(id);
        self.emit(Some(id), Some(handle), EventKind::Joined { role: role.name.clone() });
        let context = self.role_context(id, activation, tenure);
        role.tags.iter().for_each(|tag| self.refresh_tag(id, tag, &context));
        self.raise_on_join(&role.hooks.on_join, context);
        self.occasion(id, pique_voice::rules::Trigger::Joined, |_| context);
        self.state.agents[id.index()].castable_from[layer_of(role)] = self.state.tick + 1;
        // It may have been eligible only through the role that it has just left.
        self.state.to_recheck.push(id);
        if definition.gives_way() {
            self.offer_newer(id, activation, handle);
        }
        Some(())
    }

    /// Offers an activation the newer instances that a joiner had perceived before it was cast.
    fn offer_newer(&mut self, id: AgentId, activation: Handle, handle: Handle) -> Option<()> {
        let (instances, own) = (&self.state.instances, self.state.instances.get(handle)?);
        let is_newer = |other: &super::Instance| {
            other.definition == own.definition && other.spawned_at > own.spawned_at && other.activation.is_none()
        };
        let known = self.state.percepts[id.index()].noticed_things().map(|thing| thing.subject);
        let newest = known
            .filter(|&other| instances.get(other).is_some_and(is_newer))
            .max_by_key(|&other| instances.get(other).map(|other| other.id))?;
        if self.stage().pair(id, newest)?.is_news() {
            self.state.newer.push((activation, newest));
        }
        Some(())
    }

    /// Takes an agent out of a role, and gives the activation, which the caller must mend or end.
    pub(super) fn leave(&mut self, id: AgentId, layer: usize, reason: LeaveReason) -> Option<Handle> {
        self.state.agents[id.index()].parts[layer].as_ref()?;
        self.stop_role_tree(id, layer);
        let part = self.state.agents[id.index()].parts[layer].take()?;
        let (handle, definition) = self.subject_of(part.activation)?;
        let role = &definition.roles[part.role as usize];
        let group = self.state.activations.get_mut(part.activation)?;
        let members = &mut group.members[part.role as usize];
        // An ending has emptied the list already.
        if let Some(place) = members.iter().position(|&member| member == id) {
            members.remove(place);
        }
        if group.lead == Some((part.role, id)) {
            group.lead = members.first().map(|&next| (part.role, next)).or(group.lead);
        }
        group.members_left -= u32::from(!part.is_finished);
        group.drivers_left -= u32::from(!part.is_finished && role.drives);
        self.stop_talking(id, part.activation);

        self.emit(Some(id), Some(handle), EventKind::Left { role: role.name.clone(), reason });
        let context = self.role_context(id, part.activation, part.tenure);
        role.tags.iter().for_each(|tag| self.refresh_tag(id, tag, &context));
        if !part.awaits_on_join {
            self.raise(&role.hooks.on_leave, context);
        }
        if layer == BODY {
            self.state.bodies.anchor(id.slot(), self.state.agents[id.index()].is_player);
            self.await_tree(id);
        }
        self.state.counters.interrupts += u64::from(reason == LeaveReason::Interrupted);
        self.remember_leaving(id, handle, definition, reason);
        self.minds.rouse(id);
        self.offer_again(id);
        Some(part.activation)
    }

    fn remember_leaving(
        &mut self,
        id: AgentId,
        handle: Handle,
        definition: &Definition,
        reason: LeaveReason,
    ) -> Option<()> {
        let (rate, now) = (self.setup.rate, self.state.tick);
        let instance = self.state.instances.get_mut(handle).filter(|instance| !instance.is_removed)?;
        // An instance may outlast any number of agents, so its lists drop the dead each time that they have doubled.
        if (instance.used_by.len() + instance.back_offs.len() + 1).is_power_of_two() {
            let exists = |id: &AgentId| self.state.agents[id.index()].generation == id.generation();
            instance.used_by.retain(exists);
            instance.back_offs.retain(|id, _| exists(id));
        }
        match reason {
            LeaveReason::Promoted => {}
            LeaveReason::Completed | LeaveReason::Despawned => {
                instance.back_offs.remove(&id);
                if reason == LeaveReason::Completed && definition.reuse == Reuse::OncePerAgent {
                    instance.used_by.insert(id);
                }
                if let Some(trail) = self.state.trails.get_mut(&(instance.definition, instance.cause)) {
                    trail.followed_by.insert(id);
                }
            }
            _ => {
                let back_off = instance.back_offs.entry(id).or_default();
                let mut wait = rate.ticks(definition.retry).max(1);
                if reason == LeaveReason::Unreachable {
                    wait = wait.saturating_mul(1 << back_off.times_unreachable.min(40));
                    back_off.times_unreachable += 1;
                }
                back_off.until = now.saturating_add(wait);
                self.reconsider_at(now.saturating_add(wait), handle);
            }
        }
        Some(())
    }

    /// Has Cast look at an instance at a later tick. Cast polls it too, so a distant
    /// time needs no timer, which would only outlive the instance.
    pub(super) fn reconsider_at(&mut self, tick: pique_core::Tick, handle: Handle) {
        if tick < self.after(600.0) {
            self.state.timers.insert((tick, Timer::Reconsider(handle)));
        }
    }

    /// Takes an agent out of a role, and settles what follows for the others.
    pub(super) fn drop_out(&mut self, id: AgentId, layer: usize, reason: LeaveReason) {
        if let Some(activation) = self.leave(id, layer, reason) {
            self.mend(activation, reason);
        }
    }

    /// After someone has left: refills the roles that are short, or cancels for the `reason` that he left.
    pub(super) fn mend(&mut self, activation: Handle, reason: LeaveReason) {
        if self.state.activations.get(activation).is_none_or(|group| group.is_done) {
            return self.end_activation(activation, None);
        }
        let Some(promotions) = stage!(self).refill(activation, &mut self.out.faults) else {
            return self.end_activation(activation, Some(reason));
        };
        for (role, id) in promotions {
            self.promote(id, activation, role);
        }
        if let Some(group) = self.state.activations.get_mut(activation) {
            group.lead = group.members.iter().zip(0..).find_map(|(members, role)| Some((role, *members.first()?)));
        }
        self.complete_if_done(activation);
    }

    /// What the activation did to the agent in its old role is still the activation's doing in the new one.
    fn promote(&mut self, id: AgentId, activation: Handle, role: usize) -> Option<()> {
        let agent = &self.state.agents[id.index()];
        let layer = agent.layer_in(activation)?;
        let earlier = agent.parts[layer].as_ref()?.own_changes.clone();
        self.leave(id, layer, LeaveReason::Promoted);
        self.join(id, activation, role);
        let agent = &mut self.state.agents[id.index()];
        agent.parts[agent.layer_in(activation)?].as_mut()?.own_changes.extend(earlier);
        Some(())
    }

    /// With nobody in a driving role, completion waits for everyone.
    pub(super) fn has_finished(&self, activation: Handle) -> bool {
        self.subject_of(activation).zip(self.state.activations.get(activation)).is_some_and(
            |((_, definition), group)| {
                let has_driver = definition
                    .roles
                    .iter()
                    .zip(&group.members)
                    .any(|(role, members)| role.drives && !members.is_empty());
                group.is_done || group.members_left == 0 || (has_driver && group.drivers_left == 0)
            },
        )
    }

    pub(super) fn complete_if_done(&mut self, activation: Handle) {
        if self.has_finished(activation) {
            self.end_activation(activation, None);
        }
    }

    /// Completes an activation, or cancels it for a reason.
    pub(super) fn end_activation(&mut self, activation: Handle, cancelled: Option<LeaveReason>) {
        let Some((handle, definition)) = self.subject_of(activation) else { return };
        let members = self
            .state
            .activations
            .get_mut(activation)
            .map(|group| group.members.iter_mut().flat_map(std::mem::take).collect());
        let members: SmallVec<[AgentId; 8]> = members.unwrap_or_default();
        for id in members {
            if let Some(layer) = self.state.agents[id.index()].layer_in(activation) {
                self.leave(
                    id,
                    layer,
                    if cancelled.is_some() { LeaveReason::Cancelled } else { LeaveReason::Completed },
                );
            }
        }
        self.emit(None, Some(handle), cancelled.map_or(EventKind::Completed, |reason| EventKind::Cancelled { reason }));
        self.state.counters.completions += u64::from(cancelled.is_none());
        let hooks = &definition.hooks;
        self.raise_interest_hook(activation, if cancelled.is_some() { &hooks.on_cancel } else { &hooks.on_complete });
        if self.state.activations.get(activation).is_some_and(|group| group.has_interacted) {
            self.raise_interest_hook(activation, &hooks.after_use);
        }
        let children = self.state.activations.remove(activation).map(|group| group.children);
        self.state.talking.remove(&activation);
        self.vacate(handle);
        children.into_iter().flatten().for_each(|child| self.remove_instance(child, RemoveReason::ParentEnded));
        match (cancelled, definition.reuse) {
            (None, Reuse::Never) => self.remove_instance(handle, RemoveReason::Consumed),
            (None, Reuse::After(seconds)) => {
                let ready_at = self.after(seconds);
                self.state.instances.get_mut(handle).into_iter().for_each(|instance| instance.ready_at = ready_at);
                self.reconsider_at(ready_at, handle);
            }
            (Some(_), _) if !definition.tangible => self.remove_instance(handle, RemoveReason::Cancelled),
            _ => {}
        }
    }

    /// Lets an instance fall dormant.
    fn vacate(&mut self, handle: Handle) {
        if let Some(instance) = self.state.instances.get_mut(handle) {
            instance.activation = None;
            if instance.is_removed { &mut self.state.dead_instances } else { &mut self.state.unsettled }.push(handle);
            let latest = instance.definition;
            self.set_edition(handle, latest);
            self.restart_lifespan(handle);
        }
    }

    /// Moves an activation to a dormant instance of the same definition, and gives the one that it left.
    pub(super) fn retarget(&mut self, activation: Handle, to: Handle) -> Option<Handle> {
        let (from, definition) = self.subject_of(activation)?;
        self.occupy(to, activation)?;
        self.set_edition(to, self.state.instances.get(from)?.edition);
        self.vacate(from);
        let group = self.state.activations.get_mut(activation)?;
        group.instance = to;
        let members: SmallVec<[AgentId; 8]> = group.everyone().collect();
        let (old, priority) =
            (self.state.instances.get(from)?.id, self.stage().priority(self.state.instances.get(to)?));
        self.emit(None, Some(to), EventKind::Retargeted { from: old });
        self.state.unsettled.push(to);
        for &id in &members {
            let layer = self.state.agents[id.index()].layer_in(activation)?;
            self.state.agents[id.index()].parts[layer].as_mut()?.place = None;
        }
        for id in members {
            self.know_of(id, to);
            self.enter_family(id, to);
            self.send_onward(id, activation, definition, priority);
        }
        Some(from)
    }

    /// Turns one participant toward its activation's new instance.
    fn send_onward(&mut self, id: AgentId, activation: Handle, definition: &Definition, priority: i32) -> Option<()> {
        let agent = &self.state.agents[id.index()];
        let layer = agent.layer_in(activation)?;
        let part = agent.parts[layer].as_ref()?;
        let (role, phase, was_finished) = (&definition.roles[part.role as usize], part.phase, part.is_finished);
        let goes_again =
            role.tree.is_none() && role.approach.is_some() && !agent.is_player && phase > Some(Phase::Converse);
        let (_, place) = self.stage().choose_place(id, activation, part.role as usize);
        if goes_again {
            self.stop_role_tree(id, layer);
            self.state.bodies.anchor(id.slot(), false);
            let group = self.state.activations.get_mut(activation)?;
            group.members_left += u32::from(was_finished);
            group.drivers_left += u32::from(was_finished && role.drives);
        }
        let run = self.state.next_serial();
        let part = self.state.agents[id.index()].parts[layer].as_mut()?;
        (part.place, part.priority, part.trail_ended) = (place, priority, false);
        if goes_again {
            (part.run, part.phase, part.protected_until) = (run, None, 0);
            (part.has_opened, part.has_interacted, part.is_finished) = (true, false, false);
        } else {
            self.face_interest(id, layer);
            self.send_to_role_tree(id, layer, RETARGETED);
        }
        self.minds.rouse(id);
        self.minds.notify(id, Channels::SOURCE.bits());
        Some(())
    }

    pub(super) fn notify_members(&mut self, activation: Handle, channels: u64) {
        self.state
            .activations
            .get(activation)
            .into_iter()
            .flat_map(Activation::everyone)
            .for_each(|id| self.minds.notify(id, channels));
    }

    /// The context of a role's hooks.
    pub(super) fn role_context(&mut self, id: AgentId, activation: Handle, tenure: u64) -> Context {
        Context { tenure: Some((id, tenure)), ..self.activation_context(id, activation) }
    }

    /// The context of an activation's own actions, with `id` as self.
    pub(super) fn activation_context(&mut self, id: AgentId, activation: Handle) -> Context {
        let base = self.subject_of(activation).map(|(handle, _)| self.instance_context(handle));
        let base = base.unwrap_or_else(|| Context::at(self.stage().position(id)));
        Context { agent: Some(id), parent: Parent::Activation(activation), activation: Some(activation), ..base }
    }

    fn raise_interest_hook(&mut self, activation: Handle, steps: &Steps) {
        if let Some((_, lead)) =
            self.state.activations.get(activation).and_then(|group| group.lead).filter(|_| !steps.is_empty())
        {
            let context = self.activation_context(lead, activation);
            self.raise(steps, context);
        }
    }
}
