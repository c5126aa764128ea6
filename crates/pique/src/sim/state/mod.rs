//! The stores: one struct for each kind of state.
//!
//! A store's fields are private, and it keeps its own indices up to date. It lends whole records out only
//! for reading. A part that no index depends on, such as a role assignment or a post, can be borrowed through a `_mut`
//! method. Stores use ordered maps and sets throughout, so that no result depends on a hasher.

mod action_queue;
mod activations;
mod agent;
mod agents;
mod areas;
mod batched_touch;
mod circle_grid;
mod claim_queue;
mod context;
mod dependents;
mod dialogue;
mod environment;
mod facts;
mod families;
mod game_fixtures;
mod host_speeds;
mod instance;
mod instances;
mod known_enemies;
mod known_instances;
mod link_walks;
mod minds;
mod mission;
mod observers;
mod obstacles_and_lights;
mod on_agents;
mod own_changes;
mod pending;
mod percepts;
mod places;
mod ray_batch;
mod relations;
mod requests;
mod rows;
mod rule_context;
mod seen_map;
mod sense_queue;
mod spatial;
mod store;
mod summary;
mod tickets;
mod timers;
mod turns;

use glam::Vec2;
use pique_core::{Handle, Tick};
use pique_level::{Bodies, DoorId, DoorState};

pub(crate) use action_queue::{ActionQueue, ActionRun, Chain, Frame, Precondition, SavedActionQueue};
pub(crate) use activations::{Activation, Activations, SavedActivations};
pub(crate) use agent::{Agent, Layer, Life, Post, RoleAssignment, Route, Speech, UNDECIDED};
pub(crate) use agents::{Agents, SavedAgents};
pub(crate) use areas::{AbsentArea, AbsentAreas, SavedAbsentAreas};
pub(crate) use batched_touch::BatchedTouch;
pub(crate) use circle_grid::Probe;
pub(crate) use claim_queue::{ClaimQueue, SavedClaimQueue};
pub(crate) use context::{Context, Credit, Lineage, Parent};
pub(crate) use dependents::{Dependents, SavedDependents};
pub(crate) use dialogue::{ActiveConversation, Dialogue, RecentLine, ReplyOffer, ReplyStage, SavedDialogue, Turn};
pub(crate) use environment::{ClosingDoor, Environment, SavedEnvironment, door_state_name, light_state_name};
pub(crate) use facts::{SavedWorldFacts, WorldFacts};
pub(crate) use families::{Families, SavedFamilies};
pub(crate) use game_fixtures::{
    FixtureRequest, GameDoor, GameFixtures, GameLight, GameLink, SavedGameFixtures, is_games_door,
};
pub(crate) use host_speeds::{HostSpeed, HostSpeeds, SavedHostSpeeds};
pub(crate) use instance::{BackOff, Echo, Instance, Owner};
pub(crate) use instances::{Instances, SavedInstances, Trail};
pub(crate) use known_enemies::KnownEnemies;
pub(crate) use known_instances::{KnownInstances, SavedContact};
pub(crate) use link_walks::{Destination, LinkStage, LinkWalk, LinkWalks, SavedLinkWalks};
pub(crate) use minds::{Mind, Minds, RoleRun, SavedMinds, Sleep, Sleepers};
pub(crate) use mission::{MissionProgress, MissionResult, SavedMissionProgress};
pub(crate) use observers::{JoinedAt, ObserverChange, Observers, SavedObservers};
pub(crate) use obstacles_and_lights::{Lamp, ObstaclesAndLights, SavedObstaclesAndLights};
pub(crate) use on_agents::{OnAgents, SavedOnAgents};
pub(crate) use own_changes::{Changed, OwnChange, OwnChanges};
pub(crate) use pending::{CommandOrigin, Pending};
pub(crate) use percepts::{AgentMemory, Percepts, PerceptsChunk, SavedPercepts};
pub(crate) use places::{BatchedQuery, LineKey, Places, QueryReport, QueryRequest, Reservation, SavedPlaces, Verdict};
pub(crate) use ray_batch::RayBatch;
pub(crate) use relations::{Pair, Relations, SavedRelations};
pub(crate) use requests::{OpenRequests, SavedOpenRequests};
pub(crate) use rule_context::{LineRedaction, LineVersion, MAX_RULE_DEPTH, RuleContext};
pub(crate) use seen_map::{CELLS_PER_TILE, FloorCell, SavedSeenMap, SeenMap, SeenTile};
pub(crate) use sense_queue::{LookTarget, Looks, SavedSenseQueue, SenseQueue, SoundSource};
pub(crate) use spatial::{DRIFT, Spatial, TOUCH_MARGIN};
pub(crate) use summary::{AgentSummary, InstanceSummary};
pub(crate) use tickets::{BackgroundWalk, BodyTickets, FailedWalk, OpenTicket, TicketResult, WalkFailure};
pub(crate) use timers::{SavedTimers, Timer, Timers};
pub(crate) use turns::{BodyTurn, SavedTurns, Turns};

use crate::api::{Counters, InterestId, Subject};

pub(crate) type InstanceHandle = Handle<Instance>;
pub(crate) type ActivationHandle = Handle<Activation>;
pub(crate) type FamilyHandle = Handle<pique_interest::Family>;

/// The agents in one job of a parallel phase. It is fixed, so that results do not depend on the number of threads.
pub(crate) const AGENTS_PER_JOB: usize = 512;

/// This many neighbouring slots look, and are offered roles, in the same tick. Larger blocks would put all of a small
/// crowd into one tick.
pub(crate) const AGENTS_PER_BLOCK: usize = 32;

/// With more agents than this, what a phase reads is seldom still in the processor's nearer caches, so prefetching pays.
pub(crate) const LARGE_CROWD: usize = 4096;

/// Everything that decides what a world does next, apart from the [`Minds`], which Think writes while it reads this.
///
/// `save/layout.rs` names every field, so a new one does not compile until it is saved or marked as derived there.
#[derive(Clone, Default)]
pub(crate) struct State {
    /// The tick that is running, or between steps the next to run.
    pub tick: Tick,
    pub serials: Serials,
    pub counters: Counters,
    pub timers: Timers,
    pub facts: WorldFacts,
    pub environment: Environment,
    pub game_fixtures: GameFixtures,
    pub absent_areas: AbsentAreas,
    pub mission: MissionProgress,
    pub spatial: Spatial,
    pub obstacles_and_lights: ObstaclesAndLights,
    pub seen: SeenMap,

    pub agents: Agents,
    pub bodies: Bodies,
    pub host_speeds: HostSpeeds,
    pub percepts: Percepts,
    pub turns: Turns,
    pub link_walks: LinkWalks,
    pub places: Places,
    pub relations: Relations,
    pub on_agents: OnAgents,
    pub open_requests: OpenRequests,
    pub dependents: Dependents,

    pub instances: Instances,
    pub activations: Activations,
    pub families: Families,

    pub sense_queue: SenseQueue,
    pub claim_queue: ClaimQueue,
    pub actions: ActionQueue,
    pub dialogue: Dialogue,
    pub observers: Observers,
}

impl State {
    /// With `batch_rays`, the simulation's rays that wait for the game to cast them.
    pub fn batched_rays(&self) -> impl Iterator<Item = pique_perception::Ray> + '_ {
        self.sense_queue.batched_rays().chain(self.seen.batches().chain(self.places.batches()).flat_map(RayBatch::rays))
    }

    /// Takes one answer for each of [`State::batched_rays`].
    pub fn answer_batched_rays(&mut self, answers: &mut impl Iterator<Item = Option<f32>>) {
        self.sense_queue.answer_batched_rays(answers);
        self.seen.batches_mut().chain(self.places.batches_mut()).for_each(|batch| batch.answer(answers));
    }

    /// The state of one of the level's doors, or of the game's.
    pub fn door(&self, door: DoorId) -> Option<DoorState> {
        if is_games_door(door) { Some(self.game_fixtures.door(door)?.state) } else { self.environment.door(door) }
    }

    /// Whether an agent, an instance or a dependent is still in the world.
    pub fn contains(&self, subject: Subject) -> bool {
        subject_exists(subject, &self.agents, &self.instances, &self.dependents)
    }

    /// The activation that is running on an instance.
    pub fn activation_of(&self, instance: &Instance) -> Option<&Activation> {
        self.activations.get(instance.activation?)
    }

    /// The ids of the instances that have an activation, removed ones included.
    pub fn played_instances(&self) -> impl Iterator<Item = InterestId> + '_ {
        self.activations.iter().filter_map(|(_, activation)| Some(self.instances.get(activation.instance)?.id))
    }

    /// Drops the texts and the points that no fact holds any more, once there are enough of them.
    pub fn free_unused_texts(&mut self) {
        let holders = self.agents.slot_count() + self.instances.stored_count() + self.relations.opinion_codes().len();
        if !self.facts.has_many_new_texts(holders) {
            return;
        }
        let of_agents = self.agents.iter_even_if_gone().flat_map(|agent| &agent.facts);
        let of_instances = self.instances.iter_stored().flat_map(|(_, instance)| &instance.facts);
        let of_changes: Vec<f64> = self.codes_in_own_changes().collect();
        self.facts
            .keep_texts(of_agents.chain(of_instances).copied().chain(of_changes).chain(self.relations.opinion_codes()));
    }

    /// The values before and after each change that a running activation has made.
    pub fn codes_in_own_changes(&self) -> impl Iterator<Item = f64> + '_ {
        let roles = self.agents.iter_even_if_gone().flat_map(Agent::held_roles).map(|(_, held)| &held.own_changes);
        let changes = roles.chain(self.activations.iter().map(|(_, activation)| &activation.own_changes));
        changes.flat_map(|changes| &changes.0).flat_map(|change| [change.before, change.after])
    }

    /// The instance that an activation is running on. It may have been removed.
    pub fn instance_of(&self, activation: ActivationHandle) -> Option<(InstanceHandle, &Instance)> {
        let handle = self.activations.get(activation)?.instance;
        Some((handle, self.instances.get(handle)?))
    }
}

/// [`State::contains`], for a caller that is changing one of the other stores.
pub(crate) fn subject_exists(
    subject: Subject,
    agents: &Agents,
    instances: &Instances,
    dependents: &Dependents,
) -> bool {
    match subject {
        Subject::Agent(id) => agents.exists(id),
        Subject::Interest(id) => instances.handle_of(id).is_some(),
        Subject::Dependent(id) => dependents.get(id).is_some(),
    }
}

store::store! {
    /// Numbers activations, role assignments and delayed actions in the order in which they began. Ties are broken by
    /// these numbers, because slots depend on what else there has been.
    pub(crate) struct Serials, saved as SavedSerials {
        saved {
            last: u64,
        }
    }
}

impl Serials {
    pub fn next(&mut self) -> u64 {
        self.last += 1;
        self.last
    }
}

/// The unit vector over X and Z of a facing in degrees.
pub(crate) fn direction(degrees: f32) -> Vec2 {
    let (sine, cosine) = libm::sincos(f64::from(degrees).to_radians());
    Vec2::new(cosine as f32, sine as f32)
}

/// The facing in degrees, from 0 to 360, of a vector over X and Z.
pub(crate) fn degrees(direction: Vec2) -> f32 {
    (libm::atan2f(direction.y, direction.x).to_degrees() + 360.0) % 360.0
}
