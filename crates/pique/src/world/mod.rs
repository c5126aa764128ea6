//! The world: handles in, one `step`, and ordered events out.

mod calls;
mod obey;
mod observers;
mod recording;
mod saving;
mod subscription;
mod view;
mod why;

use std::sync::Arc;

use crossbeam::channel::{Receiver, Sender, unbounded};
use pique_core::AgentId;
use pique_level::LevelState;
use pique_perception::{Ray, Surroundings};

pub use saving::Snapshot;
pub use subscription::{Subscription, Topic};
pub use view::{AgentView, InterestView, View};

use crate::api::{Body, Command, Counters, Profile, Remote, Settings, within};
use crate::pack::Content;
use crate::pack::Plan;
use crate::replay::{Input, Recorder};
use crate::sim::{Indices, Minds, Output, Scratch, Setup, Sim, Stage, State};
use crate::{Diagnostic, Error, Event, Pack, Request, Scenario};

/// Below this many agents a step stays on the calling thread, unless one of its phases has a great deal to do.
const FEW_AGENTS: usize = 512;

/// Agents and interests, and everything that they are doing.
///
/// A call between steps takes effect at once, and its events come with those of the next step. A call that is refused
/// changes nothing.
pub struct World {
    setup: Arc<Setup>,
    state: State,
    pub(crate) minds: Minds,
    index: Indices,
    scratch: Scratch,
    /// What the next step will report, and what the last one did.
    pending: Output,
    reported: Output,
    diagnostics: Vec<Diagnostic>,
    profile: Profile,
    mailbox: (Sender<Command>, Receiver<Command>),
    subscribers: subscription::Subscribers,
    recorder: Option<Recorder>,
}

impl World {
    /// An empty world.
    pub fn new(pack: &Pack, settings: Settings) -> Result<Self, Error> {
        Self::set_up(pack.content.clone(), None, settings)
    }

    /// A world with a scenario's agents and interests in it, that runs its script. Its level is always the scenario's.
    pub fn from_scenario(scenario: &Scenario, settings: Settings) -> Result<Self, Error> {
        let settings = Settings { level: Some(scenario.plan.level.clone()), ..settings };
        let mut world = Self::set_up(scenario.content.clone(), Some(scenario.plan.clone()), settings)?;
        world.sim(None).populate(&scenario.plan);
        Ok(world)
    }

    fn set_up(content: Arc<Content>, plan: Option<Arc<Plan>>, settings: Settings) -> Result<Self, Error> {
        let setup = Setup::new(content, plan, settings, Default::default())?;
        // Or the first tick that needs a navmesh would wait for it.
        if let Some((level, plan)) =
            setup.level().zip(setup.plan.as_ref()).filter(|_| setup.settings.bodies == Body::BuiltIn)
        {
            let archetypes =
                plan.agents.iter().map(|agent| agent.archetype).chain(plan.crowds.iter().map(|crowd| crowd.archetype));
            archetypes.for_each(|archetype| level.prepare(setup.content.archetypes[archetype.index()].radius));
        }
        let state = State {
            facts: setup.content.names.world_facts.starting_codes(),
            level: setup.level().map(LevelState::new),
            ..State::default()
        };
        Ok(Self::assemble(setup, state, Minds::default(), Output::default()))
    }

    pub(crate) fn assemble(setup: Setup, state: State, minds: Minds, pending: Output) -> Self {
        let (index, scratch, reported, diagnostics, profile, subscribers, recorder) = Default::default();
        Self {
            setup: setup.into(),
            state,
            minds,
            index,
            scratch,
            pending,
            reported,
            diagnostics,
            profile,
            mailbox: unbounded(),
            subscribers,
            recorder,
        }
    }

    fn sim<'a>(&'a mut self, host: Option<&'a dyn Surroundings>) -> Sim<'a> {
        let Self { setup, state, minds, index, scratch, pending, .. } = self;
        Sim { setup, content: &setup.content, state, minds, index, out: pending, scratch, host }
    }

    /// Runs one tick. The first is tick 0.
    pub fn step(&mut self) {
        self.step_in(None);
    }

    /// Runs one tick with the game's own line of sight, light and sound routes, in place of the level's.
    pub fn step_with(&mut self, surroundings: &dyn Surroundings) {
        self.step_in(Some(surroundings));
    }

    fn step_in(&mut self, host: Option<&dyn Surroundings>) {
        let sent: Vec<Command> = self.mailbox.1.try_iter().take(self.mailbox.1.len()).collect();
        let recorded = self.recorder.is_some().then(|| sent.clone());
        self.scratch.commands.extend(sent);
        let (setup, is_small) = (self.setup.clone(), self.state.agents.len() <= FEW_AGENTS);
        let mut sim = self.sim(host);
        self.profile = if is_small { sim.tick() } else { setup.workers.enter(|| sim.tick()) };

        std::mem::swap(&mut self.pending, &mut self.reported);
        // A world's first tick reports everything that was placed, and the room for that is not needed again.
        if self.pending.events.capacity() > 4096 + 8 * self.pending.events.len().max(self.reported.events.len()) {
            self.pending.events = Vec::new();
        }
        self.pending.events.clear();
        self.pending.requests.clear();
        self.diagnostics.clear();
        self.reported.faults.sort();
        self.diagnostics.extend(self.reported.faults.drain(..).map(|fault| setup.content.sources.diagnostic(fault)));
        // An instance that its own activation removed has events yet to come.
        let state = &self.state;
        let is_played =
            |id| state.activations.iter().any(|(_, it)| state.instances.get(it.instance).is_some_and(|it| it.id == id));
        self.subscribers.publish(&self.reported.events, |id| !state.by_id.contains_key(&id) && !is_played(id));
        if let Some(commands) = recorded {
            self.record(|world| Input::Step { commands, is_lent: host.is_some(), check: world.check(None) });
        }
    }

    /// What happened in the last step, in order.
    pub fn events(&self) -> &[Event] {
        &self.reported.events
    }

    /// What the last step asked of the bodies that the game owns, in order.
    pub fn requests(&self) -> &[Request] {
        &self.reported.requests
    }

    /// The faults of the pack's that the last step went past, such as a division by zero.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// With [`Settings::batch_rays`], the rays to cast before the next step.
    pub fn rays(&self) -> impl Iterator<Item = Ray> + '_ {
        let of_observers = self.state.observers.feeds.values().flat_map(|feed| &feed.awaited.glances);
        self.state
            .pending_looks
            .iter()
            .flat_map(|looks| looks.rays())
            .chain(of_observers.flat_map(|(_, glance)| glance.rays()))
    }

    /// Answers [`World::rays`], in order: the light at each ray's end from 0 to 1, or `None` if it is blocked. Rays that
    /// get no answer before the next step count as blocked.
    pub fn answer_rays(&mut self, answers: &[Option<f32>]) -> Result<(), Error> {
        let count = self.rays().count();
        if answers.len() != count {
            return Err(Error::BadValue(format!("there are {count} rays to answer, not {}", answers.len())));
        }
        answers.iter().flatten().try_for_each(|&light| within("a light", light, 0.0..=1.0).map(drop))?;
        self.record(|_| Input::Rays(answers.to_vec()));
        let mut answers = answers.iter().copied();
        for looks in &mut self.state.pending_looks {
            looks.lights = answers.by_ref().take(looks.rays().count()).collect();
        }
        for awaited in self.state.observers.feeds.values_mut().map(|feed| &mut feed.awaited) {
            let count = awaited.glances.iter().map(|(_, glance)| glance.rays().len()).sum();
            awaited.lights = answers.by_ref().take(count).collect();
        }
        Ok(())
    }

    /// For reading agents, interests and facts.
    pub fn view(&self) -> View<'_> {
        View(Stage {
            setup: &self.setup,
            content: &self.setup.content,
            state: &self.state,
            index: &self.index,
            host: None,
        })
    }

    /// What it was set up with.
    pub fn settings(&self) -> &Settings {
        &self.setup.settings
    }

    /// The next tick to run, which is also how many have run.
    pub fn tick(&self) -> u64 {
        self.state.tick
    }

    /// The tick nearest to a time in seconds.
    pub fn tick_at(&self, seconds: f64) -> u64 {
        self.setup.rate.tick_at(seconds)
    }

    /// For sending commands from other threads.
    pub fn remote(&self) -> Remote {
        Remote(self.mailbox.0.clone())
    }

    /// The work done so far.
    pub fn counters(&self) -> Counters {
        let paths = self.state.bodies.path_counters();
        Counters {
            paths: paths.requests,
            path_searches: paths.searches,
            longest_path_wait: paths.longest_wait,
            ..self.state.counters
        }
    }

    /// With [`Settings::profile`], how long each phase of the last step took.
    pub fn profile(&self) -> Profile {
        self.profile
    }

    /// The agents that the world's scenario lists by name, and that still exist. Crowds are not among them.
    pub fn listed_agents(&self) -> impl Iterator<Item = AgentView<'_>> {
        let slots = 0..self.setup.plan.as_ref().map_or(0, |plan| plan.agents.len() as u32);
        slots.filter_map(|slot| self.view().agent(self.setup.planned(AgentId::new(slot, 0))?))
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("World").field("tick", &self.state.tick).finish_non_exhaustive()
    }
}
