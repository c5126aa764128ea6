//! Fills vacancies, the most urgent first. Among equal priorities, each agent gets the one that it scores highest, and
//! then the one that is nearest by route.
//!
//! The offers of one priority are taken from the best down. An instance is filled from the applicants who have no
//! better offer still open, and is filled again if others then fail to get theirs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pique_core::AgentId;
use smallvec::SmallVec;

use super::choosing::{choose_agents, openings};
use super::join::admit_agents;
use super::queues::queue_the_rest;
use super::routes::{Applicant, RouteBudget};
use super::vacancies::{Offer, VacancySearch, has_room, wait_to_gather};
use crate::api::{InterestId, LeaveReason};
use crate::sim::actions::flush_hooks;
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::InstanceHandle;

/// Fills the vacancies that the search has found.
pub(crate) fn fill_vacancies(sim: &mut Sim<'_>, search: &mut VacancySearch) {
    let (view, warnings) = sim.view_and_warnings();
    let (offers, mut budget) = (search.collect_offers(view, warnings), RouteBudget::default());
    for offers in offers.chunk_by_mut(|first, second| first.priority == second.priority) {
        Round::new(offers, &mut budget).run(sim);
        // A free seat anywhere is better than a place in a line, so the queues come last.
        if sim.content.has_queues {
            queue_the_rest(sim, offers, &mut budget);
        }
    }
}

/// The filling of the vacancies of one priority.
struct Round<'a> {
    /// The offers, sorted by agent and then by instance.
    offers: &'a mut [Offer],
    /// The instances, sorted by id.
    vacancies: Vec<Vacancy>,
    budget: &'a mut RouteBudget,
}

struct Vacancy {
    id: InterestId,
    offer_count: u32,
    /// Whether the instance may take anyone else in this round.
    is_open: bool,
}

impl<'a> Round<'a> {
    fn new(offers: &'a mut [Offer], budget: &'a mut RouteBudget) -> Self {
        let mut ids: Vec<u64> = offers.iter().map(|offer| offer.instance.0).collect();
        ids.sort_unstable();
        let vacancy = |same: &[u64]| Vacancy { id: InterestId(same[0]), offer_count: same.len() as u32, is_open: true };
        Self { offers, vacancies: ids.chunk_by(u64::eq).map(vacancy).collect(), budget }
    }

    fn run(mut self, sim: &mut Sim<'_>) {
        if let [Vacancy { .. }] = self.vacancies[..] {
            self.fill(sim, 0);
            return flush_hooks(sim);
        }
        let mut queue: BinaryHeap<_> = (0..self.offers.len()).map(|index| Reverse((self.rank(index), index))).collect();
        while let Some(Reverse((rank, index))) = queue.pop() {
            if !self.is_open(index) {
                continue;
            }
            if !is_still_free(sim, self.offers[index]) {
                self.offers[index].is_tried = true;
                continue;
            }
            if self.vacancies[self.vacancy_of(index)].offer_count > 1 || self.rivals(index).next().is_some() {
                self.measure(sim.view(), index);
            }
            if self.rank(index) > rank {
                queue.push(Reverse((self.rank(index), index)));
            } else {
                self.fill(sim, index);
                flush_hooks(sim);
            }
        }
    }

    /// The bits of a distance sort as the distance does.
    fn rank(&self, index: usize) -> (u64, u32, InterestId) {
        let offer = &self.offers[index];
        (offer.score_rank, offer.applicant.distance.to_bits(), offer.instance)
    }

    fn vacancy_of(&self, index: usize) -> usize {
        self.vacancies.partition_point(|vacancy| vacancy.id < self.offers[index].instance)
    }

    fn is_open(&self, index: usize) -> bool {
        !self.offers[index].is_tried && self.vacancies[self.vacancy_of(index)].is_open
    }

    fn offers_to(&self, id: AgentId) -> std::ops::Range<usize> {
        let first = self.offers.partition_point(|offer| offer.applicant.id < id);
        first..first + self.offers[first..].partition_point(|offer| offer.applicant.id == id)
    }

    /// The other open offers to the same agent.
    fn rivals(&self, index: usize) -> impl Iterator<Item = usize> {
        self.offers_to(self.offers[index].applicant.id).filter(move |&other| other != index && self.is_open(other))
    }

    fn measure(&mut self, view: SimView<'_>, index: usize) {
        let offer = &mut self.offers[index];
        offer.applicant.measure(view, offer.handle, self.budget);
    }

    /// Whether an offer's agent has another that is better. Routes are measured from the nearest, and only until that
    /// is known.
    fn has_better_rival(&mut self, view: SimView<'_>, index: usize) -> bool {
        while let Some(rival) = self.rivals(index).min_by_key(|&rival| self.rank(rival)) {
            let nearer = if self.rank(rival) < self.rank(index) { rival } else { index };
            if self.offers[nearer].applicant.is_measured {
                return nearer == rival;
            }
            self.measure(view, nearer);
        }
        false
    }

    /// Fills the instance of an offer. Its applicants are found afresh, since an instance that was filled earlier may
    /// have taken some.
    fn fill(&mut self, sim: &mut Sim<'_>, index: usize) {
        let (Offer { handle, instance: id, .. }, vacancy) = (self.offers[index], self.vacancy_of(index));
        self.offers[index].is_tried = true;
        if !is_ready_to_fill(sim, handle) {
            self.vacancies[vacancy].is_open = false;
            return;
        }
        let (view, warnings) = sim.view_and_warnings();
        let Some(instance) = view.state.instances.live(handle) else { return };
        let (mut willing, mut elsewhere) = (SmallVec::<[Applicant; 16]>::new(), SmallVec::<[Applicant; 16]>::new());
        for &knower in &instance.known_by {
            let Some(roles @ 1..) = view.candidate(knower, handle).map(|it| it.claimable_roles(warnings)) else {
                continue;
            };
            let Some(offer) = self.offers_to(knower).find(|&offer| self.offers[offer].instance == id) else {
                willing.push(Applicant::new(view, knower, handle, roles));
                continue;
            };
            if self.is_open(offer) && self.has_better_rival(view, offer) {
                elsewhere.push(Applicant { roles, ..self.offers[offer].applicant });
            } else {
                self.offers[offer].is_tried = true;
                willing.push(Applicant { roles, ..self.offers[offer].applicant });
            }
        }
        let openings = openings(view, instance);
        let chosen = choose_agents(view, handle, &openings, &mut willing, self.budget, warnings);
        self.vacancies[vacancy].is_open = !elsewhere.is_empty()
            && (chosen.is_some() || {
                // There is no point in waiting for the others if they could not make up the numbers either.
                willing.extend(elsewhere);
                choose_agents(view, handle, &openings, &mut willing, &mut { RouteBudget::NONE }, warnings).is_some()
            });
        if let Some(chosen) = chosen {
            admit_agents(sim, handle, &chosen, &|_| LeaveReason::Interrupted);
            let instance = sim.state.instances.live(handle);
            self.vacancies[vacancy].is_open &= instance.is_some_and(|instance| has_room(sim.view(), instance));
        }
    }
}

/// Whether an agent can still take up an offer, if it has joined something since the search.
fn is_still_free(sim: &mut Sim<'_>, offer: Offer) -> bool {
    let (view, warnings) = sim.view_and_warnings();
    view.candidate(offer.applicant.id, offer.handle).is_some_and(|candidate| {
        candidate.agent.claimable_from.iter().all(|&tick| tick <= view.state.tick)
            || candidate.claimable_roles(warnings) != 0
    })
}

/// Whether an instance can take agents now. This starts the wait of `gather`.
fn is_ready_to_fill(sim: &mut Sim<'_>, handle: InstanceHandle) -> bool {
    let Some(instance) = sim.state.instances.live(handle) else { return false };
    let (is_dormant, is_cooling_down) = (instance.activation.is_none(), instance.is_cooling_down(sim.state.tick));
    !(is_cooling_down || is_dormant && wait_to_gather(sim, handle))
}
