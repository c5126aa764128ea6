//! The simulation: its state, and the phases of a tick.
//!
//! The ordered phases are methods of [`Sim`]. The parallel ones read the world through a [`Stage`], and each job writes
//! only its own agents' columns and its own list of results. Those lists are read in job order.

mod activation;
pub(crate) mod agent;
mod agents;
mod body;
mod cast;
mod commit;
pub(crate) mod context;
mod coverage;
mod dependents;
mod detail;
pub(crate) mod doors;
mod effects;
pub(crate) mod eligibility;
pub(crate) mod hearing;
pub(crate) mod host;
mod index;
pub(crate) mod instance;
mod instances;
pub(crate) mod mind;
mod moment;
mod phases;
mod places;
pub(crate) mod reaction;
pub(crate) mod replies;
mod scope;
mod script;
pub(crate) mod sense;
mod sensed;
mod sides;
mod situations;
mod speech;
pub(crate) mod state;
pub(crate) mod talking;
mod tasks;
mod think;
mod tick;
mod using;
mod waiting;
pub(crate) mod why;

use std::sync::Arc;

use glam::{Vec2, Vec3};
use pique_core::source::{Problem, Span};
use pique_core::{AgentId, Handle, Rate, Tick, Workers};
use pique_level::LevelView;
use pique_perception::{OpenAir, Surroundings};

pub(crate) use agent::{Agent, Life, NewAgent, Route};
pub(crate) use context::Context;
pub(crate) use doors::{light_name, state_name};
pub(crate) use index::Indices;
pub(crate) use instance::{Instance, Owner};
pub(crate) use instances::NewInstance;
pub(crate) use mind::Minds;
pub(crate) use moment::{Moment, Veil, Version};
pub(crate) use reaction::Frame;
pub(crate) use state::State;

use crate::api::within;
pub(crate) use crate::api::{Dependent, Detail, MAX_INSTANCES, Orbit, Region};
use crate::pack::{Channels, Content, Plan, wake_for};
use crate::replay::Tape;
use crate::{AgentRef, Error, Event, EventKind, InterestRef, Request, Settings};

/// Agents in one job of a parallel phase.
pub(crate) const JOB_SIZE: usize = 512;

/// A list of those near a point, who are seldom too many for the stack.
pub(crate) type Few<T> = smallvec::SmallVec<[T; 32]>;

/// What a world was made with. It never changes.
pub(crate) struct Setup {
    pub content: Arc<Content>,
    pub plan: Option<Arc<Plan>>,
    pub settings: Settings,
    pub rate: Rate,
    pub workers: Workers,
    /// After a load, the agent that stands for each of the scenario's whose slot holds somebody else, if any does.
    pub stand_ins: std::collections::BTreeMap<AgentId, Option<AgentId>>,
    /// Every question to the game's own code goes through it.
    pub tape: Arc<Tape>,
    /// Where the doors and lights are, once an observer has needed to know.
    pub fixtures: std::sync::OnceLock<crate::observe::Fixtures>,
}

impl Setup {
    pub fn new(
        content: Arc<Content>,
        plan: Option<Arc<Plan>>,
        settings: Settings,
        tape: Arc<Tape>,
    ) -> Result<Self, Error> {
        let rate = Rate::new(within("`rate`", settings.rate, Rate::RANGE)?).unwrap_or_default();
        within("`ticket_timeout`", settings.ticket_timeout, 0.001..=pique_core::MAX_SECONDS)?;
        if let Some([reduced, low]) = settings.detail_ranges {
            within("the range of full detail", reduced, 0.0..=pique_core::MAX_METRES)?;
            within("the range of reduced detail", low, reduced.into()..=pique_core::MAX_METRES)?;
        }
        let (stand_ins, fixtures) = Default::default();
        Ok(Self { content, plan, rate, workers: settings.threads.0.clone(), settings, stand_ins, tape, fixtures })
    }

    /// Ticks between one agent's looks: at most a fifth of a second, where the rate allows.
    fn look_period(&self) -> Tick {
        ((self.rate.per_second() / 5.0) as Tick).max(1)
    }

    /// The agent that the scenario means by a handle.
    pub fn planned(&self, id: AgentId) -> Option<AgentId> {
        self.stand_ins.get(&id).copied().unwrap_or(Some(id))
    }

    pub fn level(&self) -> Option<&pique_level::Level> {
        self.settings.level.as_ref().map(|level| &*level.0)
    }
}

/// What a tick has to tell the host.
#[derive(Clone, Default)]
pub(crate) struct Output {
    pub events: Vec<Event>,
    pub requests: Vec<Request>,
    pub faults: Vec<Problem>,
    /// What only observers need, each with the number of events that came before it.
    pub asides: Vec<(u32, Aside)>,
}

#[derive(Clone)]
pub(crate) enum Aside {
    /// An instance made a sound of this range.
    Sound(InterestRef, Vec3, f32),
    /// The next event is a line that depends on who else is there. It says whether that is its rule's first.
    Veiled(Arc<Veil>, bool),
}

/// Buffers that are empty between ticks, kept so that they are not allocated again.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Hooks that the last change set off. Nothing runs an action in the middle of a change.
    raised: Vec<Frame>,
    spare_frames: Vec<Frame>,
    stack: Vec<Frame>,
    /// The activations whose action is running. What it sets off is their own doing too.
    credited: [Option<Handle>; 2],
    lineage: context::Lineage,
    /// The moment of the rule whose action is running.
    moment: Option<Arc<Moment>>,
    /// Situations that the last change raised, each with its trigger.
    situations: Vec<(u64, Context)>,
    /// What the game's own code has asked for.
    pub commands: Vec<crate::Command>,
    doomed: std::collections::VecDeque<(Handle, crate::RemoveReason)>,
    /// Events that an interest's behaviour has yet to hear of.
    for_behaviours: Vec<(pique_core::DefinitionId, Event)>,

    sensing: Vec<sense::Job>,
    hearing: Vec<hearing::Job>,
    casting: cast::Search,
    thinking: Vec<think::Job>,
    drifted: Vec<Vec<u32>>,
}

impl Scratch {
    /// Drops what a runaway may have left over, and keeps the buffers.
    pub fn forget(&mut self) {
        self.commands.clear();
        self.for_behaviours.clear();
    }
}

/// The world, for reading.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub setup: &'a Setup,
    pub content: &'a Content,
    pub state: &'a State,
    pub index: &'a Indices,
    /// The game's own, while it lends them for a step.
    pub host: Option<&'a dyn Surroundings>,
}

/// The world, for changing in order.
pub(crate) struct Sim<'a> {
    pub setup: &'a Setup,
    pub content: &'a Content,
    pub state: &'a mut State,
    pub minds: &'a mut Minds,
    pub index: &'a mut Indices,
    pub out: &'a mut Output,
    pub scratch: &'a mut Scratch,
    pub host: Option<&'a dyn Surroundings>,
}

/// A [`Stage`] that leaves the minds, the output and the scratch of a [`Sim`] free to be borrowed.
macro_rules! stage {
    ($sim:expr) => {
        $crate::sim::Stage {
            setup: $sim.setup,
            content: $sim.content,
            state: $sim.state,
            index: $sim.index,
            host: $sim.host,
        }
    };
}
use stage;

impl<'a> Stage<'a> {
    pub fn level(self) -> Option<LevelView<'a>> {
        Some(self.setup.level()?.view(self.state.level.as_ref()?))
    }

    pub fn with_surroundings<T>(self, ask: impl FnOnce(&dyn Surroundings) -> T) -> T {
        match (self.host, self.level()) {
            (Some(host), _) if self.setup.tape.is_running() => ask(&self.setup.tape.over(host)),
            (Some(host), _) => ask(host),
            (None, Some(level)) => ask(&level),
            (None, None) => ask(&OpenAir),
        }
    }

    fn after(self, seconds: f64) -> Tick {
        self.setup.rate.after(self.state.tick, seconds)
    }

    pub fn position(self, agent: AgentId) -> Vec3 {
        self.state.bodies.positions()[agent.index()]
    }

    pub fn interest_ref(self, instance: &Instance) -> InterestRef {
        let (name, label) = (self.definition(instance).name.clone(), instance.labels.first().cloned());
        InterestRef { id: instance.id, name, label }
    }

    /// A random stream that belongs to one agent and one purpose.
    fn stream(self, agent: Option<&Agent>, purpose: u64) -> pique_core::Random {
        pique_core::Random::new(self.setup.settings.seed).keyed(agent.map_or(0, |agent| agent.key)).keyed(purpose)
    }
}

impl Sim<'_> {
    pub fn stage(&self) -> Stage<'_> {
        stage!(self)
    }

    fn after(&self, seconds: f64) -> Tick {
        self.stage().after(seconds)
    }

    fn agent_ref(&self, id: AgentId) -> AgentRef {
        AgentRef { id, name: self.state.agents[id.index()].name.clone() }
    }

    fn emit(&mut self, agent: Option<AgentId>, instance: Option<Handle>, kind: EventKind) {
        let instance = instance.and_then(|handle| self.state.instances.get(handle));
        let event = Event {
            tick: self.state.tick,
            time: self.setup.rate.seconds(self.state.tick),
            agent: agent.map(|id| self.agent_ref(id)),
            interest: instance.map(|instance| self.stage().interest_ref(instance)),
            kind,
        };
        if let Some(instance) = instance.filter(|instance| self.content.behaviours[instance.edition.index()].is_some())
        {
            self.scratch.for_behaviours.push((instance.edition, event.clone()));
        }
        self.out.events.push(event);
    }

    fn put_aside(&mut self, aside: impl FnOnce(Stage<'_>) -> Option<Aside>) {
        if !self.state.observers.is_empty() {
            self.out.asides.extend(aside(stage!(self)).map(|aside| (self.out.events.len() as u32, aside)));
        }
    }

    /// Reports a fault of the pack's that the run has gone past.
    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        note(&mut self.out.faults, Problem::warning(span, message));
    }
}

/// Adds a fault, unless it is a repeat. A thousand agents may meet the same one in a tick.
fn note(faults: &mut Vec<Problem>, fault: Problem) {
    const MOST_IN_A_TICK: usize = 64;
    if faults.len() < MOST_IN_A_TICK && !faults.contains(&fault) {
        faults.push(fault);
    }
}

/// The unit vector over X and Z of a facing in degrees.
pub(crate) fn direction(degrees: f32) -> Vec2 {
    let radians = f64::from(degrees).to_radians();
    Vec2::new(libm::cos(radians) as f32, libm::sin(radians) as f32)
}

/// The facing in degrees, from 0 to 360, of a vector over X and Z.
pub(crate) fn degrees(direction: Vec2) -> f32 {
    (libm::atan2f(direction.y, direction.x).to_degrees() + 360.0) % 360.0
}
