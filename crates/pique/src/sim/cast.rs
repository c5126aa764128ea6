//! The Cast phase: retargeting, and then who takes which role.

use pique_core::source::Problem;
use pique_core::{AgentId, Handle};
use pique_interest::{Candidate, Definition, Opening, Prefer, cast};

use smallvec::SmallVec;

use super::eligibility::layer_of;
use super::{Sim, Stage, note, stage};
use crate::{InterestId, LeaveReason, RemoveReason};

/// Instances in one job of the search for candidates.
const JOB_SIZE: usize = 64;
/// Neighbouring slots that are polled in the same tick.
const POLLED_TOGETHER: usize = 256;

pub(super) type Openings = SmallVec<[Opening; 4]>;
/// Pairs of a role and the agent who is to take it.
pub(super) type Chosen = SmallVec<[(usize, AgentId); 8]>;

/// The buffers of the search for vacancies.
#[derive(Default)]
pub(super) struct Search {
    jobs: Vec<(Vec<Vacancy>, Vec<Problem>)>,
    vacancies: Vec<Vacancy>,
}

/// An agent who could take some of an instance's roles.
#[derive(Clone, Copy)]
pub(super) struct Applicant {
    pub id: AgentId,
    pub roles: u64,
    pub distance: f32,
}

/// An instance with a seat that someone could take. They sort in the order in which they are settled.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Vacancy {
    priority: std::cmp::Reverse<i32>,
    /// The bits of a distance, which order as the distance does.
    nearest: u32,
    id: InterestId,
    handle: Handle,
}

impl Stage<'_> {
    /// Those who know of an instance and could take a role in it now, by id.
    pub(super) fn applicants(self, handle: Handle, faults: &mut Vec<Problem>) -> impl Iterator<Item = Applicant> {
        self.state.live(handle).into_iter().flat_map(|instance| &instance.aware).filter_map(move |&id| {
            let roles = self.pair(id, handle)?.roles_open(faults);
            (roles != 0).then(|| Applicant {
                id,
                roles,
                distance: self.position(id).distance(self.last_known(id, handle)),
            })
        })
    }

    /// The empty seats of each role. Only a dormant instance needs any filled.
    pub(super) fn openings(self, handle: Handle, definition: &Definition) -> Openings {
        let group =
            self.state.instances.get(handle).and_then(|instance| self.state.activations.get(instance.activation?));
        let openings = definition.roles.iter().enumerate().map(|(index, role)| match group {
            None => Opening { needed: role.min, seats: role.max },
            Some(group) => Opening { needed: 0, seats: role.max.saturating_sub(group.members[index].len() as u32) },
        });
        openings.collect()
    }

    /// Fills the openings from the applicants, each role by its `prefer`. Ties go to the nearer, and then the lower id.
    pub(super) fn choose(
        self,
        handle: Handle,
        openings: &[Opening],
        applicants: &[Applicant],
        faults: &mut Vec<Problem>,
    ) -> Option<Chosen> {
        let roles = &self.definition(self.state.instances.get(handle)?).roles;
        let candidates: SmallVec<[Candidate; 16]> =
            applicants.iter().map(|applicant| Candidate { roles: applicant.roles }).collect();
        let chosen = cast(openings, &candidates, |role, order| {
            order.sort_unstable_by_key(|&who| (applicants[who].distance.to_bits(), applicants[who].id));
            if let Prefer::Highest(score) = &roles[role].prefer {
                let mut score_of = |who: usize| self.pair(applicants[who].id, handle)?.reader().value(score, faults);
                // Adding zero makes the two zeros one.
                let mut scored: Vec<_> =
                    order.iter().map(|&who| (score_of(who).unwrap_or(f64::MIN) + 0.0, who)).collect();
                scored.sort_by(|left, right| right.0.total_cmp(&left.0));
                order.iter_mut().zip(scored).for_each(|(place, (_, who))| *place = who);
            }
        });
        Some(chosen?.into_iter().map(|(role, who)| (role, applicants[who].id)).collect())
    }

    /// The promotions that bring every role back to `min_to_continue`. `None` if there are none, or nobody is left.
    pub(super) fn refill(self, activation: Handle, faults: &mut Vec<Problem>) -> Option<Chosen> {
        let group = self.state.activations.get(activation).filter(|group| group.everyone().next().is_some())?;
        let instance = self.state.instances.get(group.instance)?;
        let roles = &self.definition(instance).roles;
        let held = |role: usize| group.members[role].len() as u32;
        let is_short = |role: usize| held(role) < roles[role].min_to_continue;
        if !(0..roles.len()).any(is_short) {
            return Some(Chosen::new());
        }
        // A role that has members to spare needs some to stay, and that is cast as a need like any other.
        let kept = |role: usize| roles[role].min.max(roles[role].min_to_continue);
        let has_spare = |role: usize| held(role) > kept(role);
        let needed =
            |role| if has_spare(role) { kept(role) } else { roles[role].min_to_continue.saturating_sub(held(role)) };
        let openings: Vec<_> =
            (0..roles.len()).map(|role| Opening { needed: needed(role), seats: needed(role) }).collect();
        let mut applicants = Vec::new();
        for own in (0..roles.len()).filter(|&role| has_spare(role)) {
            for pairing in group.members[own].iter().filter_map(|&id| self.pair(id, group.instance)) {
                let part = pairing.agent.parts[layer_of(&roles[own])].as_deref()?;
                let is_open = |&role: &usize| {
                    let layer = layer_of(&roles[role]);
                    is_short(role)
                        && (layer == layer_of(&roles[own])
                            || pairing.takes_roles() && pairing.agent.claim(layer, self.state.tick).is_none())
                        && self.fits_role(pairing.id, part, role, faults)
                };
                let open = (0..roles.len()).filter(is_open).fold(0, |open, role| open | 1 << role);
                let distance = self.position(pairing.id).distance(instance.position);
                applicants.push(Applicant { id: pairing.id, roles: open | 1 << own, distance });
            }
        }
        let mut chosen = self.choose(group.instance, &openings, &applicants, faults)?;
        chosen.retain(|&mut (role, _)| is_short(role));
        Some(chosen)
    }

    fn vacancy(self, handle: Handle, faults: &mut Vec<Problem>) -> Option<Vacancy> {
        let instance = self.state.live(handle).filter(|instance| !instance.aware.is_empty())?;
        let definition = self.definition(instance);
        let needed = match instance.activation.and_then(|activation| self.state.activations.get(activation)) {
            Some(group)
                if group
                    .members
                    .iter()
                    .zip(&definition.roles)
                    .all(|(members, role)| members.len() >= role.max as usize) =>
            {
                return None;
            }
            None if instance.ready_at > self.state.tick => return None,
            // The first applicant starts the wait of `gather`, whether or not there is a quorum.
            None if definition.gather == 0.0 => definition.roles.iter().map(|role| u64::from(role.min)).sum(),
            _ => 0,
        };
        let distances = self.applicants(handle, faults).map(|applicant| applicant.distance.to_bits());
        let (count, nearest) =
            distances.fold((0, u32::MAX), |(count, nearest), distance| (count + 1, nearest.min(distance)));
        let priority = std::cmp::Reverse(self.priority(instance));
        (count >= needed.max(1)).then_some(Vacancy { priority, nearest, id: instance.id, handle })
    }
}

impl Sim<'_> {
    pub(super) fn cast(&mut self) {
        self.retarget_to_newer();
        let mut unsettled = std::mem::take(&mut self.state.unsettled);
        self.state.freed.sort_unstable();
        self.state.freed.dedup();
        for id in self.state.freed.drain(..) {
            let known = self.state.percepts[id.index()].noticed_things();
            unsettled.extend(known.map(|thing| thing.subject));
        }
        unsettled.sort_unstable();
        unsettled.dedup();

        // An expression may come true with no event to say so, so every instance is also polled once in each look period.
        let (stage, period) = (stage!(self), self.setup.look_period() as usize);
        let blocks = self.state.instances.parts().0.len().div_ceil(POLLED_TOGETHER);
        let polled = ((self.state.tick % period as u64) as usize..blocks).step_by(period);
        let count = polled.len().max(unsettled.len().div_ceil(JOB_SIZE));
        let Search { mut jobs, mut vacancies } = std::mem::take(&mut self.scratch.casting);
        jobs.resize_with(jobs.len().max(count), Default::default);
        self.setup.workers.each(jobs[..count].iter_mut().enumerate(), |(job, (found, faults))| {
            let slots = polled
                .clone()
                .nth(job)
                .into_iter()
                .flat_map(|block| block * POLLED_TOGETHER..(block + 1) * POLLED_TOGETHER);
            let polled = slots.filter_map(|slot| Some(stage.state.instances.at(slot as u32)?.0));
            let handles = unsettled.chunks(JOB_SIZE).nth(job).unwrap_or_default().iter().copied().chain(polled);
            found.extend(handles.filter_map(|handle| stage.vacancy(handle, faults)));
        });
        unsettled.clear();
        self.state.unsettled = unsettled;

        for (found, faults) in &mut jobs[..count] {
            vacancies.append(found);
            faults.drain(..).for_each(|fault| note(&mut self.out.faults, fault));
        }
        vacancies.sort_unstable();
        vacancies.dedup();
        for vacancy in vacancies.drain(..) {
            self.fill(vacancy.handle);
            self.settle();
        }
        self.scratch.casting = Search { jobs, vacancies };
        self.expire();
        self.settle();
    }

    fn retarget_to_newer(&mut self) {
        let mut offers = std::mem::take(&mut self.state.newer);
        let state = &*self.state;
        offers.sort_by_key(|&(activation, to)| {
            (state.live(to).map(|to| to.id), state.activations.get(activation).map(|it| it.serial))
        });
        for (activation, to) in offers {
            let current = self.subject_of(activation).and_then(|(handle, _)| self.state.live(handle));
            let is_taken =
                current.zip(self.state.live(to)).is_some_and(|(from, to)| to.activation.is_none() && to.id > from.id);
            if let Some(from) = is_taken.then(|| self.retarget(activation, to)).flatten() {
                self.remove_instance(from, RemoveReason::Superseded);
            }
        }
        self.settle();
    }

    /// Casts one instance. Its applicants are found afresh, since an earlier cast may have taken some.
    fn fill(&mut self, handle: Handle) -> Option<()> {
        let instance = self.state.live(handle)?;
        let definition = &self.content.interests[instance.edition.index()];
        if instance.activation.is_none()
            && (instance.ready_at > self.state.tick || self.is_gathering(handle, definition))
        {
            return None;
        }
        let (stage, faults) = (stage!(self), &mut self.out.faults);
        let applicants: SmallVec<[Applicant; 16]> = stage.applicants(handle, faults).collect();
        let chosen = stage.choose(handle, &stage.openings(handle, definition), &applicants, faults)?;
        self.seat(handle, &chosen, |_| LeaveReason::Interrupted)
    }

    /// Starts the wait of `gather` if it has not begun, and says whether it is still running.
    pub(super) fn is_gathering(&mut self, handle: Handle, definition: &Definition) -> bool {
        let ends_at = self.after(definition.gather);
        let Some(instance) = self.state.instances.get_mut(handle).filter(|_| definition.gather > 0.0) else {
            return false;
        };
        let is_starting = instance.gathered_at.is_none();
        let ends_at = *instance.gathered_at.get_or_insert(ends_at);
        if is_starting {
            self.reconsider_at(ends_at, handle);
        }
        self.state.tick < ends_at
    }
}
