//! Finds the instances that have a role which someone could take, and fills them, the most urgent first.

use std::cmp::Reverse;

use pique_core::Tick;
use smallvec::SmallVec;

use super::choosing::{Applicant, applicants, choose_agents, openings};
use super::join::admit_agents;
use crate::api::{InterestId, LeaveReason};
use crate::sim::actions::flush_hooks;
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::SimView;
use crate::sim::state::{ClaimQueue, InstanceHandle, Percepts, Timer};

const INSTANCES_PER_JOB: usize = 64;
/// This many neighbouring slots are polled in the same tick.
const POLL_BLOCK: usize = 256;
/// The end of a longer wait is found by polling, because a timer would probably outlive the instance.
const LONGEST_TIMER_SECONDS: f64 = 600.0;

/// An instance with a role that someone could take. Vacancies sort in the order in which they are filled.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Vacancy {
    priority: Reverse<i32>,
    /// The bits of the nearest applicant's distance, which sort as the distance does.
    nearest: u32,
    id: InterestId,
    handle: InstanceHandle,
}

/// The input and the outputs of the search for vacancies.
#[derive(Default)]
pub(crate) struct VacancySearch {
    /// The instances for which something has changed.
    changed: Vec<InstanceHandle>,
    jobs: Vec<(Vec<Vacancy>, Warnings)>,
    found: Vec<Vacancy>,
}

impl VacancySearch {
    /// Lists the queued instances, and all those that a newly freed agent remembers.
    pub fn collect_changed_instances(&mut self, queue: &mut ClaimQueue, percepts: &Percepts) {
        self.changed.clear();
        self.changed.extend(queue.drain_instances());
        for id in queue.drain_freed_agents() {
            self.changed.extend(percepts[id].noticed_interests().map(|contact| contact.subject));
        }
        self.changed.sort_unstable();
        self.changed.dedup();
    }
}

/// Searches for vacancies in parallel.
pub(crate) fn find_vacancies(view: SimView<'_>, VacancySearch { changed, jobs, .. }: &mut VacancySearch) {
    // A condition may come true with no event to say so, so every instance is also polled once in each look period.
    let (instances, period) = (&view.state.instances, view.setup.look_period());
    let blocks = instances.slot_count().div_ceil(POLL_BLOCK);
    let polled_blocks = ((view.state.tick % period) as usize..blocks).step_by(period as usize);
    let count = polled_blocks.len().max(changed.len().div_ceil(INSTANCES_PER_JOB));
    jobs.resize_with(jobs.len().max(count), Default::default);
    view.setup.workers.each(jobs[..count].iter_mut().enumerate(), |(job, (found, warnings))| {
        let slots = polled_blocks.clone().nth(job).map_or(0..0, |block| block * POLL_BLOCK..(block + 1) * POLL_BLOCK);
        let polled = slots.filter_map(|slot| Some(instances.at_slot(slot as u32)?.0));
        let handles = changed.chunks(INSTANCES_PER_JOB).nth(job).unwrap_or_default().iter().copied().chain(polled);
        found.extend(handles.filter_map(|handle| vacancy(view, handle, warnings)));
    });
}

fn vacancy(view: SimView<'_>, handle: InstanceHandle, warnings: &mut Warnings) -> Option<Vacancy> {
    let instance = view.state.instances.live(handle).filter(|instance| !instance.known_by.is_empty())?;
    let definition = view.definition(instance);
    let needed = match view.state.activation_of(instance) {
        Some(activation) => {
            let mut roles = activation.members.iter().zip(&definition.roles);
            if roles.all(|(members, role)| members.len() >= role.max as usize) {
                return None;
            }
            1
        }
        None if instance.is_cooling_down(view.state.tick) => return None,
        None if definition.gather == 0.0 => definition.roles.iter().map(|role| u64::from(role.min)).sum(),
        // The first applicant starts the wait of `gather`, whether or not there is a quorum.
        None => 1,
    };
    let distances = applicants(view, handle, warnings).map(|applicant| applicant.distance.to_bits());
    let (count, nearest) = distances.fold((0, u32::MAX), |(count, nearest), it| (count + 1, nearest.min(it)));
    let priority = Reverse(instance.effective_priority(view.content));
    (count >= needed.max(1)).then_some(Vacancy { priority, nearest, id: instance.id, handle })
}

/// Fills the vacancies that the search has found, one instance at a time.
pub(crate) fn fill_vacancies(sim: &mut Sim<'_>, VacancySearch { jobs, found, .. }: &mut VacancySearch) {
    for (of_job, warnings) in jobs {
        found.append(of_job);
        sim.out.warnings.append(warnings);
    }
    found.sort_unstable();
    found.dedup();
    for vacancy in found.drain(..) {
        fill(sim, vacancy.handle);
        flush_hooks(sim);
    }
}

/// The applicants are found afresh, since an instance that was filled earlier may have taken some.
fn fill(sim: &mut Sim<'_>, handle: InstanceHandle) {
    let Some(instance) = sim.state.instances.live(handle) else { return };
    let (is_dormant, is_cooling_down) = (instance.activation.is_none(), instance.is_cooling_down(sim.state.tick));
    if is_cooling_down || is_dormant && wait_to_gather(sim, handle) {
        return;
    }
    let (view, warnings) = sim.view_and_warnings();
    let Some(instance) = view.state.instances.live(handle) else { return };
    let applicants: SmallVec<[Applicant; 16]> = applicants(view, handle, warnings).collect();
    if let Some(chosen) = choose_agents(view, handle, &openings(view, instance), &applicants, warnings) {
        admit_agents(sim, handle, &chosen, &|_| LeaveReason::Interrupted);
    }
}

/// Starts an instance's wait of `gather`, unless it has none or has begun it. Says whether the wait is still running.
pub(crate) fn wait_to_gather(sim: &mut Sim<'_>, handle: InstanceHandle) -> bool {
    let Some(instance) = sim.state.instances.get(handle) else { return false };
    let seconds = instance.played_definition(sim.content).gather;
    if seconds <= 0.0 {
        return false;
    }
    let ends_at = instance.gather_ends_at.unwrap_or_else(|| sim.after(seconds));
    if instance.gather_ends_at.is_none() {
        sim.state.instances.start_gathering(handle, ends_at);
        reconsider_at(sim, ends_at, handle);
    }
    sim.state.tick < ends_at
}

/// Has the Claim phase look at an instance again at a later tick.
pub(crate) fn reconsider_at(sim: &mut Sim<'_>, tick: Tick, handle: InstanceHandle) {
    if tick < sim.after(LONGEST_TIMER_SECONDS) {
        sim.state.timers.set(tick, Timer::Reconsider(handle));
    }
}
