//! Finds the instances that have a role which someone could take.

use std::cmp::Reverse;

use pique_core::Tick;

use super::choosing::applicants;
use super::routes::Applicant;
use crate::api::InterestId;
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::SimView;
use crate::sim::state::{ClaimQueue, Instance, InstanceHandle, Percepts, Timer};

const INSTANCES_PER_JOB: usize = 64;
/// This many neighbouring slots are polled in the same tick.
const POLL_BLOCK: usize = 256;
/// The end of a longer wait is found by polling, because a timer would probably outlive the instance.
const LONGEST_TIMER_SECONDS: f64 = 600.0;

/// One applicant for an instance that has a vacancy.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub priority: i32,
    pub instance: InterestId,
    pub handle: InstanceHandle,
    pub applicant: Applicant,
    /// Whether the instance has been filled with this applicant among those considered.
    pub is_tried: bool,
}

/// The input and the outputs of the search for vacancies.
#[derive(Default)]
pub(crate) struct VacancySearch {
    /// The instances for which something has changed.
    changed: Vec<InstanceHandle>,
    jobs: Vec<(Vec<Offer>, Warnings)>,
    offers: Vec<Offer>,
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

    /// Gathers what the jobs have found, sorted by priority from the highest, then by agent, and then by instance.
    pub(super) fn collect_offers(&mut self, view: SimView<'_>, warnings: &mut Warnings) -> &mut [Offer] {
        self.offers.clear();
        for (of_job, warnings_of_job) in &mut self.jobs {
            self.offers.append(of_job);
            warnings.append(warnings_of_job);
        }
        if view.state.instances.slot_count() > POLL_BLOCK {
            self.add_rivals_of_polled(view, warnings);
        }
        let key = |offer: &Offer| (Reverse(offer.priority), offer.applicant.id, offer.instance);
        self.offers.sort_unstable_by_key(key);
        self.offers.dedup_by_key(|offer| key(offer));
        &mut self.offers
    }

    /// A condition can come true for many instances at once, and they are polled in different ticks. So whoever a poll
    /// has found is also offered the others of that priority that he knows of, one of which may be nearer.
    fn add_rivals_of_polled(&mut self, view: SimView<'_>, warnings: &mut Warnings) {
        let is_unchanged = |handle: &InstanceHandle| self.changed.binary_search(handle).is_err();
        let mut rivals = Vec::new();
        for offer in self.offers.iter().filter(|offer| is_unchanged(&offer.handle)) {
            let is_equal = |&handle: &InstanceHandle| {
                let priority = view.state.instances.live(handle).map(|it| it.effective_priority(view.content));
                handle != offer.handle && priority == Some(offer.priority)
            };
            let known = view.state.percepts[offer.applicant.id].noticed_interests().map(|contact| contact.subject);
            rivals.extend(known.filter(is_equal).filter(is_unchanged));
        }
        rivals.sort_unstable();
        rivals.dedup();
        for handle in rivals {
            add_offers(view, handle, &mut self.offers, warnings);
        }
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
        for handle in handles {
            add_offers(view, handle, found, warnings);
        }
    });
}

/// Whether an instance is dormant, or has a role that is not full.
pub(super) fn has_room(view: SimView<'_>, instance: &Instance) -> bool {
    view.state.activation_of(instance).is_none_or(|activation| {
        let mut roles = activation.members.iter().zip(&view.definition(instance).roles);
        roles.any(|(members, role)| members.len() < role.max as usize)
    })
}

/// Adds an offer for each of an instance's applicants, if it has a vacancy and there are enough of them.
fn add_offers(view: SimView<'_>, handle: InstanceHandle, offers: &mut Vec<Offer>, warnings: &mut Warnings) {
    let Some(instance) = view.state.instances.live(handle).filter(|instance| !instance.known_by.is_empty()) else {
        return;
    };
    // A mark that has outlived its time under a follower is not handed to the next one just before it expires.
    let is_spent_mark = instance.expires_at.is_some_and(|tick| tick <= view.state.tick)
        && instance.was_activated
        && view.definition(instance).trail_gap.is_some();
    if !has_room(view, instance) || instance.is_cooling_down(view.state.tick) || is_spent_mark {
        return;
    }
    let (definition, priority, first) =
        (view.definition(instance), instance.effective_priority(view.content), offers.len());
    let offer = |applicant| Offer { priority, instance: instance.id, handle, applicant, is_tried: false };
    offers.extend(applicants(view, handle, warnings).map(offer));
    // The first applicant starts the wait of `gather`, whether or not there is a quorum.
    let needs_quorum = instance.activation.is_none() && definition.gather == 0.0;
    if needs_quorum && ((offers.len() - first) as u64) < definition.roles.iter().map(|role| u64::from(role.min)).sum() {
        offers.truncate(first);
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
