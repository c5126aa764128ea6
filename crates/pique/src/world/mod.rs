//! The world: handles in, one `step`, and ordered events out.

mod calls;
mod fixtures;
mod observers;
mod questions;
mod recorder;
mod saving;
mod streaming;
mod subscription;

use std::sync::Arc;

use crossbeam::channel::{Receiver, Sender, unbounded};
use pique_core::AgentId;
use pique_perception::{Ray, Surroundings};

pub use questions::WorldQueries;
pub(crate) use recorder::{Input, REPLAY_FORMAT, Recorder, StepCheck};
pub use saving::Snapshot;
pub use subscription::{Subscription, Topic};

use crate::api::{Body, Command, Counters, Diagnostic, Error, Event, Profile, Remote, Request, Settings, within};
use crate::observe::Feeds;
use crate::pack::{Content, Pack, Plan, Scenario};
use crate::sim::host::{AgentView, View};
use crate::sim::lifecycle;
use crate::sim::ordered::Sim;
use crate::sim::output::Output;
use crate::sim::query::SimView;
use crate::sim::setup::Setup;
use crate::sim::state::{Environment, Minds, Pending, State, WorldFacts};
use crate::sim::tick::{self, JobBuffers};

/// Up to this many agents, a step stays on the calling thread, unless one of its phases has a great deal to do.
const FEW_AGENTS: usize = 512;

/// Agents and interests, and everything that they are doing.
///
/// A call between steps takes effect at once, and its events come with those of the next step. A call that is refused
/// changes nothing.
pub struct World {
    setup: Arc<Setup>,
    state: State,
    minds: Minds,
    /// What each observer has been sent.
    feeds: Feeds,
    pending: Pending,
    buffers: JobBuffers,
    /// What the next step will report.
    unreported: Output,
    /// What the last step reported.
    reported: Output,
    diagnostics: Vec<Diagnostic>,
    profile: Profile,
    /// The commands that other threads have sent.
    mailbox: (Sender<Command>, Receiver<Command>),
    subscribers: subscription::Subscribers,
    pub(crate) recorder: Option<Recorder>,
}

impl World {
    /// An empty world.
    pub fn new(pack: &Pack, settings: Settings) -> Result<Self, Error> {
        Self::empty(pack.content.clone(), None, settings)
    }

    /// A world with a scenario's agents and interests in it, that runs its script. Its level is always the scenario's.
    pub fn from_scenario(scenario: &Scenario, settings: Settings) -> Result<Self, Error> {
        let settings = Settings { level: Some(scenario.plan.level.clone()), ..settings };
        let mut world = Self::empty(scenario.content.clone(), Some(scenario.plan.clone()), settings)?;
        world.change_between_steps(|sim| lifecycle::populate(sim, &scenario.plan));
        Ok(world)
    }

    fn empty(content: Arc<Content>, plan: Option<Arc<Plan>>, settings: Settings) -> Result<Self, Error> {
        let setup = Setup::new(content, plan, settings, Default::default())?;
        // The navmeshes are built now, or the first tick that needs one would have to wait for it.
        if let (Some(level), Some(plan), Body::BuiltIn) = (setup.level(), &setup.plan, setup.settings.bodies) {
            let of_agents = plan.agents.iter().map(|agent| agent.archetype);
            for archetype in of_agents.chain(plan.crowds.iter().map(|crowd| crowd.archetype)) {
                level.prepare(setup.content.archetypes[archetype.index()].radius).map_err(Error::Level)?;
            }
        }
        let (facts, environment) = (WorldFacts::new(&setup.content), Environment::new(setup.level()));
        Ok(Self { state: State { facts, environment, ..State::default() }, ..Self::blank(setup) })
    }

    /// A world in which every store is at its default, for the caller to fill.
    pub(crate) fn blank(setup: Setup) -> Self {
        Self {
            setup: setup.into(),
            state: State::default(),
            minds: Minds::default(),
            feeds: Feeds::default(),
            pending: Pending::default(),
            buffers: JobBuffers::default(),
            unreported: Output::default(),
            reported: Output::default(),
            diagnostics: Vec::new(),
            profile: Profile::default(),
            mailbox: unbounded(),
            subscribers: subscription::Subscribers::default(),
            recorder: None,
        }
    }

    /// Lends the simulation out, with the two things that the world keeps beside it.
    fn sim<'a>(&'a mut self, host: Option<&'a dyn Surroundings>) -> (Sim<'a>, &'a mut Feeds, &'a mut JobBuffers) {
        let Self { setup, state, minds, feeds, pending, buffers, unreported, .. } = self;
        (Sim { setup, content: &setup.content, state, minds, pending, out: unreported, host }, feeds, buffers)
    }

    /// Changes the simulation, and has the feeds follow any observers that have come or gone.
    fn change_between_steps<T>(&mut self, change: impl FnOnce(&mut Sim<'_>) -> T) -> T {
        let (mut sim, feeds, _) = self.sim(None);
        let result = change(&mut sim);
        feeds.follow(sim.state.observers.take_changes());
        result
    }

    pub(crate) fn sim_view(&self) -> SimView<'_> {
        SimView::new(&self.setup, &self.state, None)
    }

    #[cfg(feature = "unstable")]
    pub(crate) fn minds(&self) -> &Minds {
        &self.minds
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
        self.pending.queue_commands(sent, Default::default());

        let (mut sim, feeds, buffers) = self.sim(host);
        let (workers, is_small) = (&sim.setup.workers, sim.state.agents.slot_count() <= FEW_AGENTS);
        let mut run_tick = || {
            tick::run(&mut sim, buffers, &mut |view, output, joined_or_left| {
                feeds.follow(joined_or_left);
                feeds.publish(view, output);
            })
        };
        self.profile = if is_small { run_tick() } else { workers.enter(run_tick) };

        self.report();
        if let Some(commands) = recorded {
            self.record(|world| Input::Step {
                commands,
                is_lent: host.is_some(),
                check: world.step_check(None, REPLAY_FORMAT),
            });
        }
    }

    /// Makes the output of the tick that has just run available to the game.
    fn report(&mut self) {
        let Self { setup, state, unreported, reported, diagnostics, subscribers, .. } = self;
        std::mem::swap(unreported, reported);
        // A world's first tick reports everything that was placed, and the room for that is not needed again.
        if unreported.events.capacity() > 4096 + 8 * unreported.events.len().max(reported.events.len()) {
            unreported.events = Vec::new();
        }
        unreported.events.clear();
        unreported.requests.clear();
        diagnostics.clear();
        diagnostics.extend(reported.warnings.drain_sorted().map(|warning| setup.content.sources.diagnostic(warning)));
        // An instance that its own activation has removed still has events to come.
        let has_ended = |id| state.instances.handle_of(id).is_none() && !state.played_instances().any(|it| it == id);
        subscribers.publish(&reported.events, has_ended);
    }

    /// What happened in the last step, in order.
    pub fn events(&self) -> &[Event] {
        &self.reported.events
    }

    /// What the last step asked of the bodies that the game owns, in order.
    pub fn requests(&self) -> &[Request] {
        &self.reported.requests
    }

    /// The mistakes in the pack that the last step ran past, such as a division by zero.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// With [`Settings::batch_rays`], the rays to cast before the next step.
    pub fn rays(&self) -> impl Iterator<Item = Ray> + '_ {
        self.state.batched_rays().chain(self.feeds.batched_rays())
    }

    /// Answers [`World::rays`], in order: the light at each ray's end from 0 to 1, or `None` if it is blocked. Rays
    /// that get no answer before the next step count as blocked, apart from those that test touch.
    pub fn answer_rays(&mut self, answers: &[Option<f32>]) -> Result<(), Error> {
        let count = self.rays().count();
        if answers.len() != count {
            return Err(Error::BadValue(format!("there are {count} rays to answer, not {}", answers.len())));
        }
        answers.iter().flatten().try_for_each(|&light| within("a light", light, 0.0..=1.0).map(drop))?;
        self.record(|_| Input::Rays(answers.to_vec()));
        let view = self.sim_view();
        let lit =
            self.rays().zip(answers).map(|(ray, light)| light.map(|light| view.add_light_of_instances(light, ray.to)));
        let mut answers = lit.collect::<Vec<_>>().into_iter();
        self.state.answer_batched_rays(&mut answers);
        self.feeds.answer_batched_rays(&mut answers);
        Ok(())
    }

    /// A view for reading agents, interests and facts.
    pub fn view(&self) -> View<'_> {
        View::new(self.sim_view())
    }

    /// The settings that the world was made with.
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

    /// A handle for sending commands from other threads.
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
        slots.filter_map(|slot| self.view().agent(self.setup.scenario_agent(AgentId::new(slot, 0))?))
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("World").field("tick", &self.state.tick).finish_non_exhaustive()
    }
}
