//! The store of what one Sense phase leaves for the next: sounds, looks that have no rays yet, and what earlier looks had in view.

use std::collections::BTreeMap;

use pique_core::{AgentId, TagId, Tick};
use pique_perception::{Glance, Ray};

use super::store::store;
use super::{BatchedTouch, InstanceHandle};
use crate::api::InterestId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SoundSource {
    Instance(InstanceHandle),
    /// An agent passes on what it knows to its allies within this many metres, by the `Tell` action.
    Tell(AgentId, f32),
    /// The same, to its allies who have this tag, by the `Radio` action. A patch to the pack may have removed the tag.
    Radio(AgentId, Option<TagId>),
}

/// What an agent looks at. An instance sorts by its id, because its slot depends on what else there has been.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LookTarget {
    Agent(AgentId),
    Interest(InterestId, InstanceHandle),
}

/// The planned looks of one job's agents. A look is made of glances, one for each target within range and cone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Looks {
    /// Each agent that looks, with the index at which its glances end. They start where the previous agent's end.
    pub lookers: Vec<(AgentId, u32)>,
    pub glances: Vec<(LookTarget, Glance)>,
    /// For each ray in order, the light at its end, or `None` if it is blocked.
    pub ray_results: Vec<Option<f32>>,
}

impl Looks {
    pub fn rays(&self) -> impl Iterator<Item = Ray> + '_ {
        self.glances.iter().flat_map(|(_, glance)| glance.rays())
    }

    /// Each agent that looks, with its glances.
    pub fn by_looker(&self) -> impl Iterator<Item = (AgentId, &[(LookTarget, Glance)])> {
        let starts = [0].into_iter().chain(self.lookers.iter().map(|&(_, end)| end));
        self.lookers.iter().zip(starts).map(|(&(id, end), start)| (id, &self.glances[start as usize..end as usize]))
    }

    pub fn retain_lookers(&mut self, keeps: impl Fn(AgentId) -> bool) {
        let mut kept = Self::default();
        for (id, glances) in self.by_looker().filter(|&(id, _)| keeps(id)) {
            kept.glances.extend_from_slice(glances);
            kept.lookers.push((id, kept.glances.len() as u32));
        }
        *self = kept;
    }

    /// Takes one agent's look out, with the answers to its rays.
    fn forget_looker(&mut self, id: AgentId) {
        let rays =
            |glances: &[(LookTarget, Glance)]| glances.iter().map(|(_, glance)| glance.rays().len()).sum::<usize>();
        let mut answers = std::mem::take(&mut self.ray_results).into_iter();
        let mut kept = Vec::new();
        for (looker, glances) in self.by_looker() {
            kept.extend(answers.by_ref().take(rays(glances)).filter(|_| looker != id));
        }
        self.retain_lookers(|looker| looker != id);
        self.ray_results = kept;
    }

    pub fn clear(&mut self) {
        self.lookers.clear();
        self.glances.clear();
        self.ray_results.clear();
    }
}

store! {
    pub(crate) struct SenseQueue, saved as SavedSenseQueue {
        saved {
            /// The sounds made since Sense last ran.
            sounds: Vec<SoundSource>,
            /// The agents whose looks the ray budget has put off, by slot, each with the tick at which it was due.
            overdue_looks: BTreeMap<u32, Tick>,
            /// With `batch_rays`, each job's looks that wait for the game to cast their rays.
            batched_looks: Vec<Looks>,
            /// Whether the game lent its own surroundings for the last step. They cannot be asked between steps.
            host_lent_surroundings: bool,
            /// With `batch_rays`, the tests of touch that wait for the game to cast their rays, in the order of slots.
            batched_touches: Vec<BatchedTouch>,
            /// How often each chain of sounds has branched, and the tick until which that is remembered.
            sound_chains: BTreeMap<u64, (u64, Tick)>,
            /// With `batch_rays`, the looks for `in_view` that wait for the game to cast their rays.
            batched_views: Vec<Looks>,
            /// What each agent had in view at the last of those looks that was answered, sorted.
            in_view: BTreeMap<AgentId, Vec<LookTarget>>,
        }
    }
}

impl SenseQueue {
    pub fn add_sound(&mut self, sound: SoundSource) {
        self.sounds.push(sound);
    }

    pub fn sounds(&self) -> &[SoundSource] {
        &self.sounds
    }

    pub fn clear_sounds(&mut self) {
        self.sounds.clear();
    }

    pub fn has_overdue_looks(&self) -> bool {
        !self.overdue_looks.is_empty()
    }

    /// The tick at which an agent's look was due, if the ray budget has put it off.
    pub fn look_overdue_since(&self, id: AgentId) -> Option<Tick> {
        self.overdue_looks.get(&id.slot()).copied()
    }

    /// The slots in a range whose looks the ray budget has put off, in order.
    pub fn overdue_slots(&self, slots: std::ops::Range<usize>) -> impl Iterator<Item = usize> + '_ {
        self.overdue_looks.range(slots.start as u32..slots.end as u32).map(|(&slot, _)| slot as usize)
    }

    /// Replaces the overdue looks with these slots and ticks.
    pub fn set_overdue_looks(&mut self, looks: impl Iterator<Item = (u32, Tick)>) {
        self.overdue_looks = looks.collect();
    }

    pub fn drop_overdue_look(&mut self, id: AgentId) {
        self.overdue_looks.remove(&id.slot());
    }

    /// Keeps each job's new looks for the game to cast, and gives the job its last looks back, with the answers.
    pub fn swap_batched_looks<'a>(&mut self, jobs: impl ExactSizeIterator<Item = &'a mut Looks>) {
        self.batched_looks.resize_with(jobs.len(), Looks::default);
        for (new, answered) in jobs.zip(&mut self.batched_looks) {
            std::mem::swap(new, answered);
        }
    }

    pub fn batched_rays(&self) -> impl Iterator<Item = Ray> + '_ {
        self.batched_looks
            .iter()
            .chain(&self.batched_views)
            .flat_map(Looks::rays)
            .chain(self.batched_touches.iter().flat_map(BatchedTouch::rays))
    }

    /// Takes one answer for each of [`SenseQueue::batched_rays`].
    pub fn answer_batched_rays(&mut self, answers: &mut impl Iterator<Item = Option<f32>>) {
        for looks in self.batched_looks.iter_mut().chain(&mut self.batched_views) {
            looks.ray_results = answers.take(looks.rays().count()).collect();
        }
        for touch in &mut self.batched_touches {
            touch.answers = answers.take(touch.rays().len()).map(|light| light.is_some()).collect();
        }
    }

    /// Records what the answered looks for `in_view` have shown, and keeps the next ones for the game to cast.
    pub fn exchange_batched_views(&mut self, next: Looks) {
        for looks in std::mem::replace(&mut self.batched_views, vec![next]) {
            let mut lights = looks.ray_results.iter().copied();
            for (id, glances) in looks.by_looker() {
                let shows = |glance: &Glance, lights: Vec<_>| glance.rate(lights) > 0.0;
                let seen = glances.iter().filter(|(_, it)| shows(it, lights.by_ref().take(it.rays().len()).collect()));
                self.in_view.insert(id, seen.map(|(target, _)| *target).collect());
            }
        }
    }

    pub fn had_in_view(&self, id: AgentId, target: LookTarget) -> bool {
        self.in_view.get(&id).is_some_and(|seen| seen.binary_search(&target).is_ok())
    }

    pub fn forget_view(&mut self, id: AgentId) {
        self.in_view.remove(&id);
        self.batched_views.iter_mut().for_each(|looks| looks.forget_looker(id));
    }

    pub fn ask_touch(&mut self, touch: BatchedTouch) {
        self.batched_touches.push(touch);
    }

    /// The result of the test that a run of a role's tree asked for in the last tick.
    pub fn touch_answer(&self, id: AgentId, run_serial: u64) -> Option<bool> {
        let first = self.batched_touches.partition_point(|touch| touch.agent.slot() < id.slot());
        let mut own = self.batched_touches[first..].iter().take_while(|touch| touch.agent == id);
        own.find(|touch| touch.run_serial == run_serial).map(BatchedTouch::is_clear)
    }

    pub fn drop_batched_touches(&mut self) {
        self.batched_touches.clear();
    }

    /// Gives how often a chain of sounds has branched, counting this spawn if it `is_branch`.
    pub fn count_branches(&mut self, chain: u64, is_branch: bool, now: Tick, remember_until: Tick) -> u64 {
        let count = self.sound_chains.get(&chain).map_or(0, |entry| entry.0).saturating_add(is_branch.into());
        if is_branch
            && self.sound_chains.insert(chain, (count, remember_until)).is_none()
            && self.sound_chains.len().is_power_of_two()
        {
            self.sound_chains.retain(|_, entry| entry.1 >= now);
        }
        count
    }

    pub fn drop_batched_looks(&mut self) {
        self.batched_looks.clear();
        self.batched_views.clear();
        if !self.host_lent_surroundings {
            self.in_view.clear();
        }
        self.drop_batched_touches();
    }

    pub fn host_lent_surroundings(&self) -> bool {
        self.host_lent_surroundings
    }

    pub fn set_host_lent_surroundings(&mut self, is_lent: bool) {
        self.host_lent_surroundings = is_lent;
    }
}
