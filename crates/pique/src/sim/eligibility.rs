//! Who may notice an instance, take a role in it, and keep that role.

use pique_core::source::Problem;
use pique_core::{AgentId, AlertId, FactId, Handle, TagId};
use pique_interest::{Definition, Eligibility, Reuse, Role, Standing};

use super::agent::{BODY, Part};
use super::instance::Activation;
use super::scope::{Cast, Reader};
use super::{Agent, Context, Instance, Life, Sim, Stage};
use crate::{AgentView, InterestView, LeaveReason, Sense};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Tag(TagId),
    Alert,
    KnockedOut,
    Fact(FactId),
    WorldFact(FactId),
    SourceFact(FactId),
}

/// A change made by an activation's own actions, which must not eject its participants.
///
/// A participant stays if it would be eligible had these changes not been made. Once something else writes the same
/// thing, the value is no longer `after`, and the record stops applying.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OwnChange {
    pub subject: Subject,
    pub before: f64,
    pub after: f64,
}

impl OwnChange {
    fn accounts_for(&self, now: f64) -> bool {
        // A raised alert decays, and that is still the activation's own doing.
        now == self.after || (self.subject == Subject::Alert && (self.before..self.after).contains(&now))
    }
}

/// The value that something would have without the activation's own changes.
pub(super) fn undone<'a>(changes: impl IntoIterator<Item = &'a OwnChange>, subject: Subject, now: f64) -> f64 {
    changes
        .into_iter()
        .find(|change| change.subject == subject && change.accounts_for(now))
        .map_or(now, |change| change.before)
}

/// Notes a write: as the activation's own, or as one from outside that takes the place of any such.
fn record(changes: &mut Vec<OwnChange>, is_own: bool, subject: Subject, before: f64, after: f64) {
    let before = undone(&*changes, subject, before);
    changes.retain(|change| change.subject != subject);
    if is_own {
        changes.push(OwnChange { subject, before, after });
    }
}

/// A tenure, with everything that it leads to.
#[derive(Clone, Copy)]
pub(crate) struct Casting<'a> {
    pub activation: &'a Activation,
    pub handle: Handle,
    pub instance: &'a Instance,
    pub definition: &'a Definition,
    pub role: &'a Role,
}

/// One agent held against one instance.
#[derive(Clone, Copy)]
pub(super) struct Pairing<'a> {
    pub stage: Stage<'a>,
    pub id: AgentId,
    pub agent: &'a Agent,
    pub handle: Handle,
    pub instance: &'a Instance,
    pub definition: &'a Definition,
}

impl<'a> Stage<'a> {
    pub fn casting(self, part: &Part) -> Option<Casting<'a>> {
        let activation = self.state.activations.get(part.activation)?;
        let instance = self.state.instances.get(activation.instance)?;
        let definition = self.definition(instance);
        Some(Casting {
            activation,
            handle: activation.instance,
            instance,
            definition,
            role: &definition.roles[part.role as usize],
        })
    }

    /// `None` unless the agent is awake and the instance is still in its slot.
    pub(super) fn pair(self, id: AgentId, handle: Handle) -> Option<Pairing<'a>> {
        let (agent, instance) =
            (self.state.agent(id).filter(|agent| agent.life == Life::Awake)?, self.state.instances.get(handle)?);
        Some(Pairing { stage: self, id, agent, handle, instance, definition: self.definition(instance) })
    }

    /// Whether a participant still meets `eligible`.
    pub(super) fn still_fits(self, id: AgentId, part: &Part, faults: &mut Vec<Problem>) -> bool {
        self.fits_role(id, part, part.role as usize, faults)
    }

    /// Whether a participant meets the tests of one of its activation's roles, that activation's own changes aside.
    pub(super) fn fits_role(self, id: AgentId, part: &Part, role: usize, faults: &mut Vec<Problem>) -> bool {
        let Some((casting, pairing)) =
            self.casting(part).and_then(|casting| Some((casting, self.pair(id, casting.handle)?)))
        else {
            return true;
        };
        let tests = [&casting.definition.eligible, &casting.definition.roles[role].eligible];
        let fits_without_own_changes = |tests: &Eligibility, faults: &mut Vec<Problem>| {
            let (agent, changes) = (pairing.agent, &part.own_changes[..]);
            let mut tags = agent.tags.clone();
            for change in changes {
                if let Subject::Tag(tag) = change.subject {
                    tags.set(tag, undone(changes, change.subject, agent.tags.contains(tag).into()) != 0.0);
                }
            }
            let alert = AlertId(undone(changes, Subject::Alert, agent.alert.0.into()) as u32);
            let mut reader = pairing.reader();
            reader.undo = [changes, &casting.activation.own_changes];
            tests.admits(Standing { tags: &tags, alert, ..agent.standing() }, |when| reader.holds(when, faults))
        };
        pairing.game_admits()
            && tests.into_iter().all(|tests| pairing.passes(tests, faults) || fits_without_own_changes(tests, faults))
    }
}

impl<'a> Pairing<'a> {
    pub fn reader(self) -> Reader<'a> {
        let cast = Cast {
            own: Some(self.id),
            target: self.instance.owning_agent(),
            source: Some(self.handle),
            here: self.instance.position,
        };
        Reader::new(self.stage, cast)
    }

    fn passes(self, tests: &Eligibility, faults: &mut Vec<Problem>) -> bool {
        tests.admits(self.agent.standing(), |when| self.reader().holds(when, faults))
    }

    pub fn game_admits(self) -> bool {
        self.stage.content.behaviours[self.instance.edition.index()].as_ref().is_none_or(|bound| {
            let agent = AgentView::new(self.stage, self.id);
            agent.is_some_and(|agent| {
                let admits = || bound.admits(agent, InterestView::new(self.stage, self.instance));
                self.stage.setup.tape.consult(|| crate::replay::Question::Admits(self.id, self.instance.id), admits)
            })
        })
    }

    fn meets_interest(self, faults: &mut Vec<Problem>) -> bool {
        self.definition.users.include(self.agent.is_player)
            && self.passes(&self.definition.eligible, faults)
            && self.game_admits()
    }

    /// A bit for each role whose tests it meets, together with the interest's.
    pub fn roles_fitted(self, faults: &mut Vec<Problem>) -> u64 {
        if !self.meets_interest(faults) {
            return 0;
        }
        let takes_roles = self.takes_roles();
        let fits = |role: &Role| (takes_roles || role.overlay) && self.passes(&role.eligible, faults);
        self.definition.roles.iter().map(fits).zip(0..).fold(0, |roles, (fits, role)| roles | u64::from(fits) << role)
    }

    /// Whether its tree has a state for roles that take the body.
    pub fn takes_roles(self) -> bool {
        self.stage.content.tree_of(self.agent).interest_state.is_some()
    }

    pub fn takes_part(self) -> bool {
        self.instance.activation.is_some_and(|activation| self.agent.layer_in(activation).is_some())
    }

    pub fn has_used(self) -> bool {
        self.definition.reuse == Reuse::OncePerAgent && self.instance.used_by.contains(&self.id)
    }

    fn is_its_own(self) -> bool {
        self.instance.cause == Some(self.id) || self.instance.owning_agent() == Some(self.id)
    }

    /// Whether the instance is something that it has not caused, used, followed or met in another form.
    pub fn is_news(self) -> bool {
        let (state, instance) = (self.stage.state, self.instance);
        let family = instance.family.filter(|_| !instance.is_root).and_then(|family| state.families.get(family));
        let trail = self.definition.trail_gap.and_then(|_| state.trails.get(&(instance.definition, instance.cause)));
        !self.is_its_own()
            && !self.has_used()
            && !family.is_some_and(|family| family.hides(self.id, instance.id.0))
            && !trail.is_some_and(|trail| trail.followed_by.contains(&self.id))
    }

    /// Whether one of its senses takes the instance in. A standing stimulus is felt even when it is old news.
    pub fn senses(self, sense: Sense, faults: &mut Vec<Problem>) -> bool {
        if self.agent.is_player && !matches!(sense, Sense::Touch | Sense::Notified) {
            return false;
        }
        self.takes_part()
            || self.is_news() && self.roles_fitted(faults) != 0
            || self.definition.alert.is_some() && !self.is_its_own() && self.meets_interest(faults)
    }

    /// Whether the instance counts for it only while it is touching.
    pub fn needs_touch(self) -> bool {
        let senses = &self.definition.senses;
        self.agent.is_player
            || senses.touch.is_some() && senses.sight.is_none() && senses.sound.is_none() && senses.nearby.is_none()
    }

    /// A bit for each role with an empty seat that could take it now, of its own accord.
    pub fn roles_open(self, faults: &mut Vec<Problem>) -> u64 {
        let (stage, instance) = (self.stage, self.instance);
        let activation = instance.activation.and_then(|activation| stage.state.activations.get(activation));
        let is_open = |(index, role): &(usize, &Role)| {
            let claim = self.agent.claim(layer_of(role), stage.state.tick);
            claim.is_none_or(|claim| role.interrupts && stage.priority(instance) > claim)
                && self.agent.castable_from[layer_of(role)] <= stage.state.tick
                && activation.is_none_or(|activation| activation.members[*index].len() < role.max as usize)
        };
        let open =
            self.definition.roles.iter().enumerate().filter(is_open).fold(0, |roles, (index, _)| roles | 1 << index);
        let is_offered = open != 0
            && !self.takes_part()
            && instance.back_offs.get(&self.id).is_none_or(|back_off| back_off.until <= stage.state.tick)
            && (!self.needs_touch() || stage.is_felt(instance, Sense::Touch, stage.position(self.id)))
            && self.is_news();
        if is_offered { open & self.roles_fitted(faults) } else { 0 }
    }
}

pub(crate) fn layer_of(role: &Role) -> usize {
    if role.overlay { super::agent::OVERLAY } else { BODY }
}

impl Sim<'_> {
    /// Notes a change to an agent for each role that it holds, and has it checked before the tick ends.
    pub(super) fn note_change(&mut self, id: AgentId, by: &Context, subject: Subject, before: f64, after: f64) {
        let mut has_role = false;
        for part in self.state.agents[id.index()].parts.iter_mut().flatten() {
            record(&mut part.own_changes, by.is_credited_to(part.activation), subject, before, after);
            has_role = true;
        }
        if has_role {
            self.state.to_recheck.push(id);
        }
        // It is also the target of whatever rides on it.
        let ridden = self.state.riders_of(id).filter_map(|rider| self.state.instances.get(rider)?.activation);
        for handle in ridden.collect::<Vec<_>>() {
            if let Some(activation) = self.state.activations.get_mut(handle) {
                record(&mut activation.own_changes, by.is_credited_to(handle), subject, before, after);
            }
        }
    }

    /// Notes a change to the world's or an instance's facts for each of the activations that it may concern.
    pub(super) fn note_shared_change(
        &mut self,
        concerned: &[Option<Handle>],
        by: &Context,
        subject: Subject,
        before: f64,
        after: f64,
    ) {
        for (index, &handle) in concerned.iter().enumerate() {
            let Some(handle) = handle.filter(|_| !concerned[..index].contains(&handle)) else { continue };
            if let Some(activation) = self.state.activations.get_mut(handle) {
                record(&mut activation.own_changes, by.is_credited_to(handle), subject, before, after);
            }
        }
    }

    /// Ejects an agent from each role whose tests it no longer meets.
    pub(super) fn recheck(&mut self, id: AgentId) {
        for layer in 0..2 {
            let part = self.state.agent(id).and_then(|agent| agent.parts[layer].as_ref());
            if part.is_some_and(|part| !super::stage!(self).still_fits(id, part, &mut self.out.faults)) {
                self.drop_out(id, layer, LeaveReason::Ineligible);
            }
        }
    }
}
