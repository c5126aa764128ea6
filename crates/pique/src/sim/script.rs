//! Plays a scenario: peoples the world, and runs its cues.

use glam::Vec3;
use pique_core::{AgentId, Random, TagSet, key_of};
use pique_perception::SpatialIndex;

use super::{Context, NewAgent, NewInstance, Route, Sim};
use crate::Body;
use crate::pack::{Crowd, Cue, Plan};

/// Scattered interests and cues fall where a body of the usual size could stand.
const USUAL_RADIUS: f32 = 0.3;
/// When this many members of a crowd in a row find no clear place, the level is full, and the rest do not look.
const FULL_AFTER_MISSES: u32 = 32;

impl Sim<'_> {
    pub fn populate(&mut self, plan: &Plan) {
        let is_hosted = self.setup.settings.bodies == Body::Host;
        for (name, viewpoint) in &plan.observers {
            self.state.observers.add(viewpoint.clone(), Some(name.clone()), (0, 0));
        }
        for agent in &plan.agents {
            self.spawn_agent(NewAgent {
                name: Some(agent.name.clone()),
                archetype: agent.archetype,
                position: agent.at,
                facing: agent.facing,
                tags: agent.tags.clone(),
                facts: agent.facts.clone(),
                route: if agent.patrol.is_empty() { Route::None } else { Route::Patrol(agent.patrol[..].into()) },
                is_hosted,
            });
        }
        self.reserve_agents(plan.crowds.iter().map(|crowd| crowd.count as usize).sum());
        plan.crowds.iter().for_each(|crowd| self.spawn_crowd(plan, crowd, is_hosted));
        // The plan has put each after its owner, and has checked all else that could be refused.
        plan.dependents.iter().for_each(|dependent| _ = self.add_dependent(dependent.clone()));
        let mut placed = std::collections::BTreeMap::<_, u64>::new();
        for interest in &plan.interests {
            let stream =
                self.stage().stream(None, key_of(self.content.interests[interest.definition.index()].name.as_str()));
            let places = (0..interest.count).map(|_| {
                interest.at.unwrap_or_else(|| {
                    let count = placed.entry(interest.definition).or_default();
                    *count += 1;
                    scatter(plan, USUAL_RADIUS, &mut stream.keyed(*count))
                })
            });
            let mut places: Vec<Vec3> = places.collect();
            sort_by_place(&mut places, |&place| place);
            for position in places {
                self.spawn_instance(NewInstance::plain(
                    interest.definition,
                    position,
                    interest.label.clone(),
                    &interest.overrides,
                ));
            }
        }
        // The hooks of what was placed run once everything is there.
        self.settle();
        self.schedule_cues(plan);
    }

    pub fn schedule_cues(&mut self, plan: &Plan) {
        let next_run = |(cue, index): (&Cue, u32)| Some((cue.next_run(self.state.tick, self.setup.rate)?, index));
        self.state.cues = plan.script.iter().zip(0..).filter_map(next_run).collect();
    }

    fn spawn_crowd(&mut self, plan: &Plan, crowd: &Crowd, is_hosted: bool) {
        let (kind, radius) = (
            &self.content.names.archetypes[crowd.archetype.index()],
            self.content.archetypes[crowd.archetype.index()].radius,
        );
        let names = || (crowd.first..crowd.first + crowd.count).map(|index| format!("{kind}#{index}"));
        let (stage, mut misses_in_a_row, mut taken) = (self.stage(), 0, SpatialIndex::new(4.0 * radius));
        let poses = names().zip(0..).map(|(name, index)| {
            let mut random = stage.stream(None, key_of(&name));
            // A few tries find most members a place where nobody stands yet.
            let is_clear = |&place: &Vec3| {
                let mut is_clear = true;
                taken.within(place, 2.0 * radius, 1, |_, _| is_clear = false);
                stage.agents_near(place, radius + stage.content.widest_radius, u32::MAX, |other| {
                    is_clear &=
                        stage.position(other).distance(place) > radius + stage.state.bodies.radius(other.slot());
                });
                is_clear
            };
            let tries = if misses_in_a_row < FULL_AFTER_MISSES { 8 } else { 0 };
            let clear = (0..tries).map(|_| scatter(plan, radius, &mut random)).find(is_clear);
            misses_in_a_row = if clear.is_some() { 0 } else { misses_in_a_row + 1 };
            let position = clear.unwrap_or_else(|| scatter(plan, radius, &mut random));
            taken.set(index, position, 1);
            (position, random.unit() as f32 * 360.0)
        });
        let mut poses: Vec<(Vec3, f32)> = poses.collect();
        sort_by_place(&mut poses, |pose| pose.0);
        for (name, (position, facing)) in names().zip(poses) {
            self.spawn_agent(NewAgent {
                position,
                facing,
                name: Some(name.into()),
                archetype: crowd.archetype,
                tags: TagSet::default(),
                facts: Vec::new(),
                route: if crowd.wander > 0.0 { Route::Wander(crowd.wander) } else { Route::None },
                is_hosted,
            });
        }
    }

    /// Runs the cues that are due, in the order written.
    pub(super) fn run_cues(&mut self) {
        let (Some(plan), now) = (self.setup.plan.as_deref(), self.state.tick) else { return };
        while let Some((_, index)) = self.state.cues.first().copied().filter(|&(tick, _)| tick <= now) {
            self.state.cues.pop_first();
            let cue = &plan.script[index as usize];
            self.state.cues.extend(cue.next_run(now + 1, self.setup.rate).map(|next| (next, index)));
            let mut random = self.stage().stream(None, key_of("cue")).keyed(cue.key).keyed(now);
            let setup = self.setup;
            for agent in cue
                .agents
                .iter()
                .filter_map(|&id| setup.planned(id))
                .map(Some)
                .chain((!cue.is_for_agents).then_some(None))
            {
                for _ in 0..cue.anywhere.unwrap_or(1) {
                    let at = cue.anywhere.map(|_| scatter(plan, USUAL_RADIUS, &mut random)).or(cue.at);
                    self.run_cue(cue, agent, at);
                }
            }
        }
    }

    fn run_cue(&mut self, cue: &Cue, agent: Option<AgentId>, at: Option<Vec3>) {
        // A despawned agent's body keeps its last position until its slot is used again.
        let is_in_slot = |id: &AgentId| self.state.in_slot(*id).is_some();
        let position = at.or(agent.filter(is_in_slot).map(|id| self.stage().position(id))).unwrap_or_default();
        self.raise(
            &cue.steps,
            Context {
                agent,
                cause: agent,
                target: cue.target.and_then(|id| self.setup.planned(id)),
                ..Context::at(position)
            },
        );
        self.settle();
    }
}

fn scatter(plan: &Plan, radius: f32, random: &mut Random) -> Vec3 {
    let level = &plan.level.0;
    level.random_standable(radius, random).or_else(|| level.random_standable(0.01, random)).unwrap_or(level.bounds().0)
}

/// Puts a large number of things in Z-order, so that neighbours in the world are neighbours in memory. A few fit in the
/// cache anyway, and each keeps the place that its own name gives it, whatever is added.
fn sort_by_place<T>(things: &mut [T], place: impl Fn(&T) -> Vec3) {
    const FEW: usize = 512;
    const CELL: f32 = 4.0;
    let spread = |metres: f32| {
        let cell = ((metres + pique_core::MAX_METRES as f32) / CELL) as u64;
        (0..20).fold(0, |bits, bit| bits | (cell >> bit & 1) << (2 * bit))
    };
    if things.len() > FEW {
        things.sort_by_cached_key(|thing| spread(place(thing).x) | spread(place(thing).z) << 1);
    }
}
