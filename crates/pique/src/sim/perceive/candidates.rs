//! Finds who looks in this tick, what each has nearby, and what may be within its cones.
//!
//! In a large world most of what this reads is far from the processor. So it works through all of a job's lookers one
//! stage at a time, and each stage prefetches what the next will read.

use std::ops::Range;

use glam::Vec3Swizzles;
use pique_core::{AgentId, prefetch, prefetch_list};
use pique_perception::Viewer;

use super::detail::wanted_detail;
use super::job::{SenseEvent, SenseJob};
use crate::api::{Detail, Sense};
use crate::pack::Factions;
use crate::sim::query::SimView;
use crate::sim::query::schedule::due_blocks;
use crate::sim::state::{AgentMemory, LARGE_CROWD, Probe};

/// One job's lookers, and what they have to glance at.
#[derive(Default)]
pub(super) struct Sightings {
    lookers: Vec<Looker>,
    probes: Vec<Probe>,
    /// The index of a looker with the slot of each thing that may be in its range, in no order.
    hits: Vec<(u32, u32, Kind)>,
    /// The slots of those that may be in view, sorted by looker.
    candidates: Vec<(u32, Kind)>,
    /// The lookers whose roles have to be checked.
    participants: Vec<AgentId>,
}

#[derive(Clone, Copy)]
struct Looker {
    slot: u32,
    /// A look that the ray budget has put off feels nothing, since that takes no ray and has been done already.
    feels: bool,
    /// The index at which the looker's candidates end. They start where the previous looker's end.
    end: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Agent,
    VisibleInstance,
    NearbyInstance,
}

impl Sightings {
    /// Lists the lookers among a job's slots who have something to glance at or to lose sight of. It also makes the checks
    /// that no ray budget can put off, and adds what is nearby to the job.
    pub fn gather(&mut self, view: SimView<'_>, slots: Range<usize>, job: &mut SenseJob) {
        let is_large = view.state.agents.slot_count() > LARGE_CROWD;
        let prefetch_roles = |participants: &[AgentId], depth| {
            participants.iter().filter(|_| is_large).for_each(|&id| view.prefetch_role(id, depth));
        };
        if is_large {
            prefetch_blocks(view, slots.clone());
        }
        self.list_lookers(view, slots, job);
        prefetch_roles(&self.participants, 0);
        if is_large {
            view.state.spatial.prefetch_looks(&self.probes, false);
            prefetch_roles(&self.participants, 1);
            view.state.spatial.prefetch_looks(&self.probes, true);
        }
        prefetch_roles(&self.participants, 2);
        self.find_hits(view, is_large);
        prefetch_roles(&self.participants, 3);
        self.keep_hits_in_view(view, job);
        self.sort_by_looker(view, is_large);
        for id in self.participants.drain(..) {
            let mut roles = view.state.agents[id].held_roles();
            if roles.any(|(_, held)| !view.still_fits(id, held, &mut job.warnings) || view.has_lost_touch(id, held)) {
                job.events.push(SenseEvent::Ineligible(id));
            }
        }
    }

    /// Each looker's slot, with its candidates.
    pub fn by_looker(&self) -> impl Iterator<Item = (usize, &[(u32, Kind)])> {
        let mut first = 0;
        self.lookers.iter().map(move |&Looker { slot, end, .. }| {
            (slot as usize, &self.candidates[std::mem::replace(&mut first, end as usize)..end as usize])
        })
    }

    fn list_lookers(&mut self, view: SimView<'_>, slots: Range<usize>, job: &mut SenseJob) {
        let (state, summaries) = (view.state, view.state.agents.summaries());
        self.lookers.clear();
        for block in due_blocks(slots.clone(), state.tick, view.setup.look_period()) {
            let (is_full_check, has_ranges) = (block.is_full_check(), view.setup.settings.detail_ranges.is_some());
            for (slot, agent) in block.slots.clone().zip(&summaries[block.slots.clone()]).filter(|it| it.1.is_awake()) {
                let id = agent.id(slot);
                if is_full_check
                    && (has_ranges || agent.detail != Detail::Full)
                    && wanted_detail(view, id, &state.agents[id]) != agent.detail
                {
                    job.events.push(SenseEvent::DetailChanged(id));
                }
                if block.looks_at(agent.detail) {
                    self.lookers.push(Looker { slot: slot as u32, feels: true, end: 0 });
                    if agent.has_role_to_check {
                        self.participants.push(id);
                    }
                }
            }
        }
        if state.sense_queue.has_overdue_looks() {
            let overdue = state.sense_queue.overdue_slots(slots).filter(|&slot| summaries[slot].is_awake());
            self.lookers.extend(overdue.map(|slot| Looker { slot: slot as u32, feels: false, end: 0 }));
            self.lookers.sort_unstable_by_key(|looker| (looker.slot, !looker.feels));
            self.lookers.dedup_by_key(|looker| looker.slot);
        }
        let positions = state.bodies.positions();
        self.probes.clear();
        self.probes.extend(self.lookers.iter().map(|&Looker { slot, .. }| {
            let agent = &summaries[slot as usize];
            Probe { point: positions[slot as usize].xz(), labels: if agent.is_player { 0 } else { agent.may_fit } }
        }));
    }

    fn find_hits(&mut self, view: SimView<'_>, is_large: bool) {
        let (state, summaries, positions) = (view.state, view.state.agents.summaries(), view.state.bodies.positions());
        let hits = &mut self.hits;
        hits.clear();
        state.spatial.noticeable_slots(&self.probes, |looker, slot, sense| {
            state.instances.prefetch_summary(slot);
            hits.push((looker, slot, if sense == Sense::Sight { Kind::VisibleInstance } else { Kind::NearbyInstance }));
        });
        let mut add_agent = |looker: u32, slot: u32| {
            prefetch(&positions[slot as usize]);
            hits.push((looker, slot, Kind::Agent));
        };
        for ((index, looker), probe) in (0..).zip(&self.lookers).zip(&mut self.probes) {
            let agent = &summaries[looker.slot as usize];
            let layers = view.content.factions.enemy_layers(agent.faction);
            probe.labels = layers.into();
            if let common @ 1.. = state.spatial.common_layers(layers) {
                let reach = view.content.archetypes[agent.archetype.index()].sight.reach();
                if is_large {
                    state.spatial.prefetch_agents_around(positions[looker.slot as usize], reach, common, true);
                }
                state
                    .spatial
                    .agent_slots_around(positions[looker.slot as usize], reach, common, |slot| add_agent(index, slot));
            }
        }
        state.spatial.rare_agent_slots(&self.probes, &mut add_agent);
        if state.relations.has_hostility() {
            for ((index, looker), probe) in (0..).zip(&self.lookers).zip(&self.probes) {
                let id = summaries[looker.slot as usize].id(looker.slot as usize);
                for (other, _) in state.relations.personal_enemies(id) {
                    if probe.labels & u64::from(Factions::layer(summaries[other.index()].faction)) == 0 {
                        add_agent(index, other.slot());
                    }
                }
            }
        }
    }

    /// Keeps the hits that pass the quick test of range and cone, and counts them in each looker's `end`.
    fn keep_hits_in_view(&mut self, view: SimView<'_>, job: &mut SenseJob) {
        let (state, summaries, positions) = (view.state, view.state.agents.summaries(), view.state.bodies.positions());
        let (hits, lookers, facings, mut kept) = (&mut self.hits[..], &mut self.lookers[..], state.bodies.facings(), 0);
        for index in 0..hits.len() {
            let (looker, other, kind) = hits[index];
            let Looker { slot, feels, end } = &mut lookers[looker as usize];
            let (slot, agent, here) = (*slot as usize, &summaries[*slot as usize], positions[*slot as usize]);
            let position = if kind == Kind::Agent {
                positions[other as usize]
            } else {
                let Some(instance) = state.instances.summary_at(other) else { continue };
                if kind == Kind::NearbyInstance {
                    if *feels
                        && instance.is_nearby(here)
                        && view.can_perceive((agent.id(slot), agent), instance, Sense::Nearby, &mut job.warnings)
                    {
                        job.felt.push((agent.id(slot), instance.handle, Sense::Nearby));
                    }
                    continue;
                }
                instance.position
            };
            let viewer = Viewer::new(here, [facings[slot].x, 0.0, facings[slot].y]);
            let may_see = view.content.archetypes[agent.archetype.index()].sight.may_see(&viewer, position);
            hits[kept] = hits[index];
            kept += usize::from(may_see);
            *end += u32::from(may_see);
        }
        self.hits.truncate(kept);
    }

    /// Turns the hits into each looker's candidates, and keeps the lookers who still have a reason to look.
    fn sort_by_looker(&mut self, view: SimView<'_>, is_large: bool) {
        let (percepts, mut total) = (&view.state.percepts, 0);
        for looker in &mut self.lookers {
            total += std::mem::replace(&mut looker.end, total);
        }
        self.candidates.resize(self.hits.len(), (0, Kind::Agent));
        for &(looker, other, kind) in &self.hits {
            let end = &mut self.lookers[looker as usize].end;
            self.candidates[*end as usize] = (other, kind);
            *end += 1;
            if is_large {
                prefetch_target(view, other, kind);
            }
        }
        let (lookers, mut first, mut kept) = (&mut self.lookers[..], 0, 0);
        for index in 0..lookers.len() {
            let Looker { slot, end, .. } = lookers[index];
            lookers[kept] = lookers[index];
            kept += usize::from((std::mem::replace(&mut first, end) < end) | percepts.may_be_watching(slot as usize));
        }
        self.lookers.truncate(kept);
        if is_large {
            let memories = self.lookers.iter().map(|looker| percepts.at_slot(looker.slot as usize));
            memories.for_each(AgentMemory::prefetch);
            for (slot, _) in
                self.by_looker().filter(|&(slot, targets)| !targets.is_empty() && percepts.may_be_watching(slot))
            {
                prefetch_list(percepts.at_slot(slot).enemies.contacts());
                percepts.at_slot(slot).interests.prefetch_watched();
            }
        }
    }
}

fn prefetch_blocks(view: SimView<'_>, slots: Range<usize>) {
    for block in due_blocks(slots, view.state.tick, view.setup.look_period()) {
        prefetch_list(&view.state.agents.summaries()[block.slots.clone()]);
        prefetch_list(&view.state.bodies.positions()[block.slots.clone()]);
        prefetch_list(&view.state.bodies.facings()[block.slots]);
    }
}

#[inline(always)]
fn prefetch_target(view: SimView<'_>, slot: u32, kind: Kind) {
    if kind == Kind::Agent {
        prefetch(&view.state.agents.summaries()[slot as usize].life);
        prefetch(&view.state.bodies.velocities()[slot as usize]);
    } else {
        view.state.instances.prefetch(slot);
    }
}
