//! The Sense phase: sight, proximity and touch.
//!
//! A look is planned while the whole world can be read, its rays are shared out and cast, and then it is resolved into
//! the looker's own memory. When the game casts the rays, a step passes between the plan and the rest.

use glam::Vec3;
use pique_core::action::Stance;
use pique_core::source::Problem;
use pique_core::{AgentId, Handle, Tick};
use pique_perception::{Glance, Ray, RayClaim, Target, Viewer, share_rays};

use super::detail::TURNS_BETWEEN_CHECKS;
use super::sensed::{CROWDED_MEMORY, Note, Resolver};
use super::{Agent, Detail, Few, Instance, JOB_SIZE, Life, Sim, Stage, note, stage};
use crate::Sense;

/// Neighbouring slots that look in the same tick. Larger blocks would put all of a small, busy crowd into one tick.
const LOOK_BLOCK: usize = 32;
const EYE_SHARE_OF_HEIGHT: f32 = 0.92;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Enemy(AgentId),
    Thing(crate::InterestId, Handle),
}

/// The planned looks of one job's agents.
#[derive(Clone, Debug, Default)]
pub(crate) struct Looks {
    /// Each looker, with the end of its glances. They start where the last looker's end.
    pub lookers: Vec<(AgentId, u32)>,
    pub glances: Vec<(Subject, Glance)>,
    /// For each ray in order, the light at its end, or `None` if it is blocked.
    pub lights: Vec<Option<f32>>,
}

impl Looks {
    pub fn rays(&self) -> impl Iterator<Item = Ray> + '_ {
        self.glances.iter().flat_map(|(_, glance)| glance.rays())
    }

    pub fn each(&self) -> impl Iterator<Item = (AgentId, &[(Subject, Glance)])> {
        let starts = [0].into_iter().chain(self.lookers.iter().map(|&(_, end)| end));
        self.lookers.iter().zip(starts).map(|(&(id, end), start)| (id, &self.glances[start as usize..end as usize]))
    }

    fn retain(&mut self, keeps: impl Fn(AgentId) -> bool) {
        let mut kept = Self::default();
        for (id, glances) in self.each().filter(|&(id, _)| keeps(id)) {
            kept.glances.extend_from_slice(glances);
            kept.lookers.push((id, kept.glances.len() as u32));
        }
        *self = kept;
    }
}

#[derive(Default)]
pub(super) struct Job {
    pub looks: Looks,
    /// What was felt without a ray.
    pub felt: Vec<(AgentId, Handle, Sense)>,
    /// Those who may have something to forget, each with whether it goes over its whole memory.
    pub forgetful: Vec<(AgentId, bool)>,
    pub notes: Vec<Note>,
    faults: Vec<Problem>,
}

impl Sim<'_> {
    pub(super) fn sense(&mut self) {
        self.carry_riders();
        let mut jobs = std::mem::take(&mut self.scratch.sensing);
        jobs.resize_with(self.state.agents.len().div_ceil(JOB_SIZE), Job::default);
        let stage = stage!(self);
        self.setup.workers.each(jobs.iter_mut().enumerate(), |(index, job)| stage.plan(index * JOB_SIZE, job));
        if let Some(budget) = self.setup.settings.ray_budget {
            self.ration(&mut jobs, budget);
        }
        if self.setup.settings.batch_rays {
            self.state.pending_looks.resize_with(jobs.len(), Looks::default);
            jobs.iter_mut()
                .zip(&mut self.state.pending_looks)
                .for_each(|(job, pending)| std::mem::swap(&mut job.looks, pending));
        } else {
            let stage = stage!(self);
            self.setup.workers.each(jobs.iter_mut(), |job| stage.cast_rays(&mut job.looks));
        }
        self.state.counters.rays += jobs.iter().map(|job| job.looks.lights.len() as u64).sum::<u64>();

        let mut percepts = std::mem::take(&mut self.state.percepts);
        let resolver = Resolver(stage!(self));
        self.setup.workers.each(jobs.iter_mut().zip(percepts.chunks_mut(JOB_SIZE)), |(job, percepts)| {
            resolver.resolve(job, percepts)
        });
        self.state.percepts = percepts;

        self.hear();
        for job in &mut jobs {
            job.faults.drain(..).for_each(|fault| note(&mut self.out.faults, fault));
            job.notes.drain(..).for_each(|note| self.take_note(note));
        }
        self.scratch.sensing = jobs;
        self.settle();
    }

    /// Puts off the looks that the budget has no rays for. They are planned afresh, and keep their place in the queue.
    fn ration(&mut self, jobs: &mut [Job], budget: u32) {
        let (now, overdue) = (self.state.tick, std::mem::take(&mut self.state.overdue_looks));
        let claims = jobs.iter().flat_map(|job| job.looks.each()).filter(|(_, glances)| !glances.is_empty()).map(
            |(id, glances)| {
                let rays = glances.iter().map(|(_, glance)| glance.rays().len() as u32).sum();
                RayClaim::new(overdue.get(&id.slot()).copied().unwrap_or(now), id.slot(), rays)
            },
        );
        let mut claims: Vec<RayClaim> = claims.collect();
        let (granted, waiting) = share_rays(&mut claims, budget);
        let longest = &mut self.state.counters.longest_look_wait;
        *longest = granted.first().map_or(0, |oldest| now - oldest.due).max(*longest);
        self.state.overdue_looks = waiting.iter().map(|claim| (claim.viewer, claim.due)).collect();
        if !waiting.is_empty() {
            jobs.iter_mut().for_each(|job| job.looks.retain(|id| !self.state.overdue_looks.contains_key(&id.slot())));
        }
    }
}

impl Stage<'_> {
    fn plan(self, first_slot: usize, job: &mut Job) {
        let (period, end) = (self.setup.look_period(), self.state.agents.len().min(first_slot + JOB_SIZE));
        let (has_touchables, has_overdue) = (self.index.has_touchables(), !self.state.overdue_looks.is_empty());
        let mut around = Few::new();
        for block in (first_slot..end).step_by(LOOK_BLOCK) {
            let is_due = (block / LOOK_BLOCK) as Tick % period == self.state.tick % period;
            // Counting in the block spreads the rarer turns of a lower detail evenly.
            let turn = self.state.tick / period + (block / LOOK_BLOCK) as Tick;
            let is_check = turn.is_multiple_of(TURNS_BETWEEN_CHECKS);
            if !(is_due || has_touchables || has_overdue) {
                continue;
            }
            let agents = (block..end.min(block + LOOK_BLOCK)).filter_map(|slot| self.state.agent_at(slot as u32));
            for (id, agent) in agents.filter(|(_, agent)| agent.life == Life::Awake) {
                if has_touchables {
                    self.instances_reaching(self.position(id), Sense::Touch, &mut around);
                    self.feel(id, Sense::Touch, &around, job);
                }
                if is_due && is_check && self.detail_due(id, agent) != agent.detail {
                    job.notes.push(Note::Detail(id));
                }
                let is_due =
                    is_due && (agent.detail == Detail::Full || turn.is_multiple_of(agent.detail.factor().into()));
                if !(is_due || has_overdue && self.state.overdue_looks.contains_key(&id.slot())) {
                    continue;
                }
                self.instances_reaching(self.position(id), Sense::Nearby, &mut around);
                if is_due {
                    self.feel(id, Sense::Nearby, &around, job);
                    self.review(id, agent, is_check, job);
                }
                self.plan_look(id, agent, &around, job);
            }
        }
    }

    fn feel(self, id: AgentId, sense: Sense, around: &[(Handle, &Instance)], job: &mut Job) {
        for &(handle, _) in around.iter().filter(|(_, instance)| self.is_felt(instance, sense, self.position(id))) {
            if self.pair(id, handle).is_some_and(|pairing| pairing.senses(sense, &mut job.faults)) {
                job.felt.push((id, handle, sense));
                job.notes.extend((sense == Sense::Touch).then_some(Note::Reconsider(handle)));
            }
        }
    }

    /// What an agent does once in each look period, whatever the ray budget: forgets, and checks that it still fits its
    /// roles. Reading a whole memory is slow, so what has merely faded or gone waits for a thorough turn.
    fn review(self, id: AgentId, agent: &Agent, is_thorough: bool, job: &mut Job) {
        let percepts = &self.state.percepts[id.index()];
        let (enemies, things) = (percepts.enemies.contacts(), percepts.things.contacts());
        let may_let_go = agent.is_player || self.index.has_touchables();
        let is_forgetful = (is_thorough || percepts.may_be_watching)
            && enemies.iter().any(|enemy| self.forgets_enemy(agent, enemy, is_thorough))
            || (is_thorough || may_let_go)
                && things.iter().any(|thing| self.forgets_thing(id, agent, thing, is_thorough))
            || is_thorough && things.len() > CROWDED_MEMORY;
        job.forgetful.extend(is_forgetful.then_some((id, is_thorough)));
        if agent.parts().any(|(_, part)| !self.still_fits(id, part, &mut job.faults)) {
            job.notes.push(Note::Misfit(id));
        }
    }

    fn plan_look(self, id: AgentId, agent: &Agent, around: &[(Handle, &Instance)], job: &mut Job) {
        let (content, percepts, here) = (self.content, &self.state.percepts[id.index()], self.position(id));
        let sight = &content.archetypes[agent.archetype.index()].sight;
        let viewer = self.viewer(id, agent);
        let (glances, faults) = (&mut job.looks.glances, &mut job.faults);
        let first = glances.len();
        let enemy_layers = content.factions.enemy_layers(agent.faction);
        if enemy_layers != 0 {
            self.agents_where(
                here,
                sight.reach(),
                enemy_layers,
                |there| sight.may_see(&viewer, there),
                |other| {
                    let is_enemy = other != id && self.takes_for_enemy(agent, here, other);
                    let target = is_enemy.then(|| self.as_target(other, &self.state.agents[other.index()]));
                    let is_seen = percepts.may_be_watching && percepts.enemies.sees(other);
                    let glance = target.and_then(|target| sight.glance(&viewer, &target, is_seen));
                    glances.extend(glance.map(|glance| (Subject::Enemy(other), glance)));
                },
            );
        }
        // The index visits in an order of its own, and events must not show it.
        if glances.len() > first + 1 {
            glances[first..].sort_unstable_by_key(|(subject, _)| *subject);
        }
        let may_be_seen = |instance: &Instance| {
            self.definition(instance).senses.sight.is_some() & sight.may_see(&viewer, instance.position)
        };
        for &(handle, instance) in around.iter().filter(|(_, instance)| may_be_seen(instance)) {
            let target = self.as_thing(instance);
            let glance = sight.glance(&viewer, &target, percepts.may_be_watching && percepts.things.sees(handle));
            let glance =
                glance.filter(|_| self.pair(id, handle).is_some_and(|pairing| pairing.senses(Sense::Sight, faults)));
            glances.extend(glance.map(|glance| (Subject::Thing(instance.id, handle), glance)));
        }
        if glances.len() > first || percepts.may_be_watching && percepts.is_watching() {
            job.looks.lookers.push((id, glances.len() as u32));
        }
    }

    /// How tall an agent is as it now holds itself, and how easy that makes it to notice.
    fn silhouette(self, agent: &Agent) -> (f32, f32) {
        let (share, visibility) = match if agent.life == Life::Awake { agent.stance } else { Stance::Prone } {
            Stance::Crouching => (0.55, 0.6),
            Stance::Prone => (0.2, 0.5),
            _ => (1.0, 1.0),
        };
        (self.content.archetypes[agent.archetype.index()].height * share, visibility)
    }

    pub fn viewer(self, id: AgentId, agent: &Agent) -> Viewer {
        let facing = self.state.bodies.facings()[id.index()];
        let mut viewer = Viewer::new(self.position(id), [facing.x, 0.0, facing.y]);
        viewer.eye_height = self.silhouette(agent).0 * EYE_SHARE_OF_HEIGHT;
        viewer.acuity = agent.acuity * self.content.alerts[agent.alert.index()].acuity;
        viewer
    }

    pub(super) fn takes_for_enemy(self, viewer: &Agent, from: Vec3, id: AgentId) -> bool {
        let (other, factions) = (&self.state.agents[id.index()], &self.content.factions);
        factions.are_enemies(viewer.faction, other.faction)
            && !factions.is_fooled(viewer.faction, &viewer.tags, &other.tags, from.distance(self.position(id)))
    }

    pub fn as_target(self, id: AgentId, agent: &Agent) -> Target {
        let mut target = Target::person(self.position(id));
        (target.height, target.visibility) = self.silhouette(agent);
        target.speed = self.state.bodies.velocities()[id.index()].length();
        target
    }

    pub fn as_thing(self, instance: &Instance) -> Target {
        let (senses, mut target) = (&self.definition(instance).senses, Target::thing(instance.position));
        target.range = instance.reach(senses.sight).unwrap_or(f32::INFINITY);
        target.height = senses.height.unwrap_or(target.height);
        target.visibility *= senses.visibility.unwrap_or(1.0);
        target
    }

    fn cast_rays(self, Looks { glances, lights, .. }: &mut Looks) {
        self.with_surroundings(|surroundings| {
            for (_, glance) in glances {
                for ray in glance.rays() {
                    lights.push(surroundings.clear_line(ray.from, ray.to).then(|| surroundings.light(ray.to)));
                }
            }
        });
    }
}
