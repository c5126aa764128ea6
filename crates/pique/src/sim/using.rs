//! Seats that are asked for rather than offered: a player's `Use`, and casting forced by the game.

use pique_core::{AgentId, Handle};

use super::agent::{BODY, UNDECIDED};
use super::{Sim, stage};
use crate::{EventKind, LeaveReason, Refusal};

impl Sim<'_> {
    /// Gives an agent a seat, in the role named or else in the first that will have it. Priority plays no part.
    pub fn use_instance(&mut self, id: AgentId, handle: Handle, role: Option<&str>) -> Result<(), Refusal> {
        let state_left = self.state.agents[id.index()].tree_priority.filter(|&priority| priority != UNDECIDED);
        let result = self.try_to_use(id, handle, role);
        let activation = self.state.instances.get(handle).and_then(|instance| instance.activation);
        match (result, &mut self.state.agents[id.index()].parts[BODY]) {
            (Err(reason), _) => self.emit(Some(id), Some(handle), EventKind::Refused { reason }),
            // Or the state that it was taken from would take it straight back.
            (Ok(()), Some(part)) if Some(part.activation) == activation => {
                part.priority = part.priority.max(state_left.unwrap_or(i32::MIN))
            }
            (Ok(()), _) => {}
        }
        result
    }

    fn try_to_use(&mut self, id: AgentId, handle: Handle, wanted: Option<&str>) -> Result<(), Refusal> {
        let (stage, faults) = (stage!(self), &mut self.out.faults);
        let (pairing, instance) = stage.pair(id, handle).zip(stage.state.live(handle)).ok_or(Refusal::Ineligible)?;
        if pairing.takes_part() {
            return Ok(());
        }
        let (definition, is_player) = (&self.content.interests[instance.edition.index()], pairing.agent.is_player);
        let fitted = pairing.roles_fitted(faults);
        let is_wanted =
            |&role: &usize| fitted >> role & 1 == 1 && wanted.is_none_or(|name| definition.roles[role].name == name);
        let roles: Vec<usize> = (0..definition.roles.len()).filter(is_wanted).collect();
        let reach = self.content.archetypes[pairing.agent.archetype.index()].reach;
        if roles.is_empty() {
            return Err(Refusal::Ineligible);
        } else if is_player && stage.position(id).distance(instance.position) > reach {
            return Err(Refusal::OutOfReach);
        } else if pairing.has_used() {
            return Err(Refusal::AlreadyUsed);
        }
        let old_role_ends = |who| if who == id && is_player { LeaveReason::Quit } else { LeaveReason::Interrupted };
        let openings = stage.openings(handle, definition);

        let Some((activation, group)) =
            instance.activation.and_then(|handle| Some((handle, stage.state.activations.get(handle)?)))
        else {
            if instance.ready_at > stage.state.tick {
                return Err(Refusal::CoolingDown);
            }
            let others: Vec<_> = stage.applicants(handle, faults).filter(|other| other.id != id).collect();
            let with_others = roles.into_iter().find_map(|role| {
                let mut rest = openings.clone();
                (rest[role].needed, rest[role].seats) = (rest[role].needed.saturating_sub(1), rest[role].seats - 1);
                let mut cast = stage.choose(handle, &rest, &others, faults)?;
                cast.insert(cast.partition_point(|&(other, _)| other < role), (role, id));
                Some(cast)
            });
            self.seat(handle, &with_others.ok_or(Refusal::NoQuorum)?, old_role_ends);
            return Ok(());
        };
        let displaceable = |role: usize| {
            group.members[role].iter().rev().filter(|_| is_player).find_map(|&member| {
                let agent = stage.state.agent(member).filter(|agent| !agent.is_player)?;
                let layer = agent.layer_in(activation)?;
                agent.parts[layer]
                    .as_ref()
                    .is_some_and(|part| !part.has_interacted && !part.is_finished)
                    .then_some((member, layer))
            })
        };
        let seat_in = |role: usize| {
            if openings[role].seats > 0 { Some((role, None)) } else { Some((role, Some(displaceable(role)?))) }
        };
        let (role, displaced) = roles.into_iter().find_map(seat_in).ok_or(Refusal::Occupied)?;
        displaced.into_iter().for_each(|(member, layer)| _ = self.leave(member, layer, LeaveReason::Displaced));
        if self.seat(handle, &[(role, id)], old_role_ends).is_none() {
            self.mend(activation, LeaveReason::Displaced);
        }
        Ok(())
    }
}
