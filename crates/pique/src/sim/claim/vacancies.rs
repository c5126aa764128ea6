//! Finds the instances that have a role which someone could take.

use std::cmp::Reverse;

use pique_core::{AgentId, Tick, prefetch, prefetch_list};
use smallvec::SmallVec;

use super::choosing::application;
use super::routes::Applicant;
use crate::api::InterestId;
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::schedule::{due_blocks, is_due, slots_of_job};
use crate::sim::query::{ShortList, SimView};
use crate::sim::state::{
    AGENTS_PER_JOB, AgentSummary, ClaimQueue, Instance, InstanceHandle, InstanceSummary, LARGE_CROWD, Timer,
};

const INSTANCES_PER_JOB: usize = 32;
/// The end of a longer wait is found by polling, because a timer would probably outlive the instance.
const LONGEST_TIMER_SECONDS: f64 = 600.0;

/// One applicant for an instance that has a vacancy.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub priority: i32,
    pub instance: InterestId,
    pub handle: InstanceHandle,
    pub applicant: Applicant,
    /// The applicant's `score` for the instance, as a number that is lowest for the highest score.
    pub score_rank: u64,
    /// Whether the instance has been filled with this applicant among those considered.
    pub is_tried: bool,
}

/// The input and the outputs of the search for vacancies.
#[derive(Default)]
pub(crate) struct VacancySearch {
    /// The instances for which something has changed.
    changed: Vec<InstanceHandle>,
    /// The agents for whom something has changed, sorted.
    queued_agents: Vec<AgentId>,
    /// The tick from which each agent has to be polled, which is borrowed from the queue for the search.
    next_polls: Vec<u32>,
    /// For each job of the poll, the instances in which one of its agents could claim a role.
    polls: Vec<(Vec<InstanceHandle>, Warnings)>,
    /// The instances whose applicants have been listed, sorted.
    searched: Vec<InstanceHandle>,
    jobs: Vec<(Vec<Offer>, Warnings)>,
    offers: Vec<Offer>,
}

impl VacancySearch {
    pub fn take_queued(&mut self, queue: &mut ClaimQueue) {
        self.changed.clear();
        self.changed.extend(queue.drain_instances());
        self.changed.sort_unstable();
        self.queued_agents.clear();
        self.queued_agents.extend(queue.drain_agents());
        queue.swap_next_polls(&mut self.next_polls);
    }

    pub fn return_next_polls(&mut self, queue: &mut ClaimQueue) {
        queue.swap_next_polls(&mut self.next_polls);
    }

    /// Gathers what the jobs have found, sorted by priority from the highest, then by agent, and then by instance.
    pub(super) fn collect_offers(&mut self, view: SimView<'_>, warnings: &mut Warnings) -> &mut [Offer] {
        self.offers.clear();
        for (_, warnings_of_job) in &mut self.polls {
            warnings.append(warnings_of_job);
        }
        for (of_job, warnings_of_job) in &mut self.jobs {
            self.offers.append(of_job);
            warnings.append(warnings_of_job);
        }
        if view.state.agents.slot_count() > LARGE_CROWD {
            prefetch_for_filling(view, &self.offers[..self.offers.len().min(512)]);
        }
        self.add_rivals_of_polled(view, warnings);
        self.offers.sort_unstable_by_key(|offer| (Reverse(offer.priority), offer.applicant.id, offer.instance));
        &mut self.offers
    }

    /// A condition can come true for many agents at once, and they are polled in different ticks. So whoever applies
    /// for something that another's poll has found is polled too, since he may know of something nearer.
    fn add_rivals_of_polled(&mut self, view: SimView<'_>, warnings: &mut Warnings) {
        let mut unpolled = ShortList::new();
        for &Offer { handle, applicant: Applicant { id, .. }, .. } in &self.offers {
            if !is_due(id.index(), view.state.tick, view.setup.look_period())
                && self.changed.binary_search(&handle).is_err()
                && self.queued_agents.binary_search(&id).is_err()
            {
                unpolled.push(id);
            }
        }
        unpolled.sort_unstable();
        unpolled.dedup();
        let rivals = &mut self.changed;
        rivals.clear();
        for id in unpolled {
            poll_agent(view, id.index(), rivals, warnings);
        }
        rivals.sort_unstable();
        rivals.dedup();
        for &handle in rivals.iter().filter(|handle| self.searched.binary_search(handle).is_err()) {
            add_offers(view, handle, &mut self.offers, warnings);
        }
    }
}

/// Searches for vacancies in parallel: first for the instances that anyone wants, and then for all who want those.
pub(crate) fn find_vacancies(view: SimView<'_>, search: &mut VacancySearch) {
    let VacancySearch { changed, queued_agents, next_polls, polls, searched, jobs, .. } = search;
    let (now, period, slot_count) = (view.state.tick, view.setup.look_period(), view.state.agents.slot_count());
    polls.resize_with(slot_count.div_ceil(AGENTS_PER_JOB), Default::default);
    next_polls.resize(slot_count, 0);
    let poll_jobs = polls.iter_mut().zip(next_polls.chunks_mut(AGENTS_PER_JOB)).enumerate();
    view.setup.workers.each(poll_jobs, |(job, ((wanted, warnings), next_polls))| {
        let (slots, mut due) = (slots_of_job(job, slot_count), SmallVec::<[usize; 128]>::new());
        let may_want = |slot: &usize| Tick::from(next_polls[slot - slots.start]) <= now;
        // A condition may come true with no event to say so, so every agent is also polled once in each look period.
        due_blocks(slots.clone(), now, period)
            .for_each(|block| block.slots.filter(may_want).for_each(|it| due.push(it)));
        let queued = queued_agents[queued_agents.partition_point(|id| id.index() < slots.start)..].iter();
        let queued = queued.map(|id| id.index()).take_while(|&slot| slot < slots.end);
        due.extend(queued.filter(|slot| !is_due(*slot, now, period) && may_want(slot)));
        if slot_count > LARGE_CROWD {
            prefetch_polls(view, &due);
        }
        for slot in due {
            next_polls[slot - slots.start] = poll_agent(view, slot, wanted, warnings);
        }
    });
    searched.clone_from(changed);
    polls.iter_mut().for_each(|(wanted, _)| searched.append(wanted));
    searched.sort_unstable();
    searched.dedup();
    jobs.resize_with(jobs.len().max(searched.len().div_ceil(INSTANCES_PER_JOB)), Default::default);
    view.setup.workers.each(searched.chunks(INSTANCES_PER_JOB).zip(jobs), |(handles, (found, warnings))| {
        handles.iter().for_each(|&handle| add_offers(view, handle, found, warnings));
    });
}

/// Prefetches what the ordered filling reads, since the search may have run on another core.
fn prefetch_for_filling(view: SimView<'_>, offers: &[Offer]) {
    let state = view.state;
    for &Offer { handle, applicant: Applicant { id, .. }, .. } in offers {
        state.instances.prefetch_whole(handle.slot);
        state.agents.prefetch(id.index());
        state.percepts[id].prefetch();
        state.bodies.prefetch(id.index());
    }
    for offers in offers.chunk_by(|first, second| first.handle == second.handle) {
        offers.iter().for_each(|offer| state.percepts[offer.applicant.id].interests.prefetch_lists());
        for id in state.instances.get(offers[0].handle).iter().flat_map(|instance| &instance.known_by).take(32) {
            state.agents.prefetch(id.index());
        }
    }
}

fn prefetch_polls(view: SimView<'_>, slots: &[usize]) {
    let state = view.state;
    for &slot in slots {
        prefetch(&state.agents.summaries()[slot]);
        prefetch(&state.percepts.at_slot(slot).interests);
    }
    for &slot in slots {
        match state.percepts.at_slot(slot).interests.noticed() {
            few @ ([] | [_] | [_, _] | [_, _, _]) => {
                few.iter().for_each(|it| state.instances.prefetch_summary(it.slot))
            }
            many => prefetch_list(many),
        }
    }
}

/// Adds each instance that the agent in a slot knows of, and could claim a role in now. Gives the first tick at which
/// the summaries leave any of them possible.
#[inline(always)]
fn poll_agent(view: SimView<'_>, slot: usize, wanted: &mut Vec<InstanceHandle>, warnings: &mut Warnings) -> u32 {
    let (state, agent, mut earliest) = (view.state, &view.state.agents.summaries()[slot], u32::MAX);
    for &handle in state.percepts.at_slot(slot).interests.noticed() {
        let Some(instance) = state.instances.summary(handle) else { continue };
        earliest = earliest.min(if suits(agent, instance) { instance.opens_at } else { u32::MAX });
        if may_claim(agent, instance, state.tick) && can_claim(view, agent.id(slot), handle, warnings) {
            wanted.push(handle);
        }
    }
    earliest
}

/// Whether the summaries leave it possible that an agent can claim a role in an instance, once that has a vacancy.
#[inline]
fn suits(agent: &AgentSummary, instance: &InstanceSummary) -> bool {
    (instance.claim_priority >= agent.least_priority) & instance.is_in(agent.may_fit)
}

/// Whether the summaries leave it possible that an agent can claim a role in an instance.
#[inline]
fn may_claim(agent: &AgentSummary, instance: &InstanceSummary, now: Tick) -> bool {
    suits(agent, instance) & (Tick::from(instance.opens_at) <= now)
}

#[inline(never)]
fn can_claim(view: SimView<'_>, id: AgentId, handle: InstanceHandle, warnings: &mut Warnings) -> bool {
    view.candidate(id, handle).is_some_and(|it| may_fill(view, it.instance) && it.claimable_roles(warnings) != 0)
}

/// How many agents have to apply before an instance is worth trying to fill.
fn quorum(view: SimView<'_>, instance: &Instance) -> u64 {
    let definition = view.definition(instance);
    // The first applicant starts the wait of `gather`, whether or not there are enough.
    let needs_quorum = instance.activation.is_none() && instance.queue.is_none() && definition.gather == 0.0;
    if needs_quorum { definition.roles.iter().map(|role| u64::from(role.min)).sum() } else { 0 }
}

/// Whether an instance has a vacancy, and enough agents know of it.
fn may_fill(view: SimView<'_>, instance: &Instance) -> bool {
    // A mark that has outlived its time under a follower is not handed to the next one just before it expires.
    let is_spent_mark = instance.expires_at.is_some_and(|tick| tick <= view.state.tick)
        && instance.was_activated
        && view.definition(instance).trail_gap.is_some();
    !instance.is_cooling_down(view.state.tick)
        && instance.known_by.len() as u64 >= quorum(view, instance).max(1)
        && has_room(view, instance)
        && !is_spent_mark
}

/// Whether an instance is dormant, or has a role that is not full.
pub(super) fn has_room(view: SimView<'_>, instance: &Instance) -> bool {
    view.state.activation_of(instance).is_none_or(|activation| activation.has_room(view.definition(instance)))
}

/// Adds an offer for each of an instance's applicants, if it has a vacancy and there are enough of them.
fn add_offers(view: SimView<'_>, handle: InstanceHandle, offers: &mut Vec<Offer>, warnings: &mut Warnings) {
    let (instances, first) = (&view.state.instances, offers.len());
    let Some((instance, summary)) = instances.live(handle).zip(instances.summary(handle)) else { return };
    if !may_fill(view, instance) {
        return;
    }
    let priority = instance.effective_priority(view.content);
    if view.state.agents.slot_count() > LARGE_CROWD {
        for id in instance.known_by.iter().take(32) {
            prefetch(&view.state.agents.summaries()[id.index()]);
            prefetch(&view.state.percepts[*id].interests);
            view.state.agents.prefetch(id.index());
        }
    }
    for &id in &instance.known_by {
        if may_claim(&view.state.agents.summaries()[id.index()], summary, view.state.tick)
            && let Some(applicant) = application(view, id, handle, warnings)
        {
            let score_rank = score_rank(view, id, (handle, instance), warnings);
            offers.push(Offer { priority, instance: instance.id, handle, applicant, score_rank, is_tried: false });
        }
    }
    if ((offers.len() - first) as u64) < quorum(view, instance) {
        offers.truncate(first);
    }
}

/// A score that needs someone who is absent comes last.
fn score_rank(
    view: SimView<'_>,
    id: AgentId,
    (handle, instance): (InstanceHandle, &Instance),
    warnings: &mut Warnings,
) -> u64 {
    let value = |score| view.candidate(id, handle)?.evaluator().value(score, warnings);
    let score = view.definition(instance).score.as_ref().map_or(Some(0.0), value).unwrap_or(f64::MIN);
    // The bits of a number sort as it does once the sign has been dealt with. Adding 0.0 turns -0.0 into 0.0.
    let bits = (score + 0.0).to_bits();
    if score < 0.0 { bits } else { (u64::MAX >> 1) - bits }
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
