//! Environments for reinforcement learning, in which each learner steers a player.
//!
//! A [`Batch`] holds any number of worlds of one scenario, and steps them all in one call. Python's single, vectorised
//! and multi-player environments are each a thin layer over it.

mod actions;
mod observation;

use pique::{Error, EventKind, Pack, Replay, Scenario, World};
use pique_core::Random;
use pique_core::source::write_ron;
use rayon::prelude::*;

use crate::pack_texts::PackTexts;
use crate::pattern::Pattern;
use crate::player::Player;
use actions::{Action, Controller};
use observation::ObservationScales;
pub use observation::observation_names;

/// In a pattern, this text stands for the name of the player whose reward is being worked out.
const OWN_NAME: &str = "\"$agent\"";
const MAX_WORLDS: usize = 1 << 16;

pub struct Request {
    /// The names of the players.
    pub agents: Vec<String>,
    /// Each pattern, with the reward for every event that matches it.
    pub rewards: Vec<(String, f32)>,
    /// The patterns of the events that end a player's episode.
    pub terminate_on: Vec<String>,
    /// The seconds for which an action lasts.
    pub step_seconds: f64,
    /// The time at which an episode is cut off, in place of the scenario's.
    pub until: Option<f64>,
    pub worlds: usize,
    pub threads: u32,
    /// Whether a world whose episode has ended starts another with its next step.
    pub restarts: bool,
    /// Whether each episode is recorded as a replay.
    pub records: bool,
}

struct PlayerRules {
    player: Player,
    rewards: Vec<(Pattern, f32)>,
    terminate_on: Vec<Pattern>,
}

/// What all the worlds of a batch share.
struct Rules {
    scenario: Scenario,
    players: Vec<PlayerRules>,
    actions: Vec<(String, Action)>,
    scales: ObservationScales,
    ticks_per_step: u64,
    last_tick: u64,
    restarts: bool,
    records: bool,
}

/// How one step came out for one player.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub reward: f32,
    pub is_terminated: bool,
    pub is_truncated: bool,
}

struct Episode {
    world: World,
    controllers: Vec<Controller>,
    outcomes: Vec<Outcome>,
    /// The seeds of later episodes come from this.
    seeds: Random,
    /// The first mistake in the pack that the world has gone past, until it is taken.
    warning: Option<String>,
}

pub struct Batch {
    rules: Rules,
    episodes: Vec<Episode>,
    /// With one thread, the worlds are stepped on the caller's.
    pool: Option<rayon::ThreadPool>,
}

impl Batch {
    pub fn new(pack: &Pack, scenario: &Scenario, request: &Request) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::BadValue(cause.to_owned()));
        crate::check_seconds("`until`", request.until)?;
        if !(request.step_seconds > 0.0 && request.step_seconds <= 60.0) {
            return refuse("`step_seconds` must be above 0, and at most 60");
        }
        if !(1..=MAX_WORLDS).contains(&request.worlds) {
            return refuse(&format!("the number of worlds must be from 1 to {MAX_WORLDS}"));
        }
        if request.rewards.iter().any(|(_, reward)| !reward.is_finite()) {
            return refuse("a reward must be a finite number");
        }
        let agents = &request.agents;
        if agents.is_empty() || (0..agents.len()).any(|index| agents[..index].contains(&agents[index])) {
            return refuse("an environment needs at least one player, and each can be named only once");
        }
        let (world, texts) = (crate::start_world(scenario, None)?, PackTexts::new(pack, scenario));
        let players = agents.iter().map(|name| {
            let player = Player::named(&world, name)?;
            let compile = |what, text: &String| {
                Pattern::without_observer(
                    what,
                    &text.replace(OWN_NAME, &write_ron(name)),
                    &texts,
                    &world.settings().level,
                )
            };
            let rewards = request.rewards.iter().map(|(text, reward)| Ok((compile("the reward", text)?, *reward)));
            let terminate_on = request.terminate_on.iter().map(|text| compile("the pattern to terminate on", text));
            Ok(PlayerRules {
                player,
                rewards: rewards.collect::<Result<_, Error>>()?,
                terminate_on: terminate_on.collect::<Result<_, _>>()?,
            })
        });
        let last_tick = world.tick_at(request.until.unwrap_or(scenario.seconds()));
        let rules = Rules {
            scenario: scenario.clone(),
            players: players.collect::<Result<_, Error>>()?,
            actions: actions::available(&world),
            scales: ObservationScales::new(pack, &world, last_tick),
            ticks_per_step: world.tick_at(request.step_seconds).max(1),
            last_tick,
            restarts: request.restarts,
            records: request.records,
        };
        let episodes =
            (0..request.worlds as u64).map(|index| Episode::new(&rules, world.settings().seed.wrapping_add(index)));
        let pool = (request.threads != 1).then(|| crate::thread_pool(request.threads)).transpose()?;
        Ok(Self { episodes: episodes.collect::<Result<_, _>>()?, rules, pool })
    }

    pub fn action_names(&self) -> impl Iterator<Item = &str> {
        self.rules.actions.iter().map(|(name, _)| name.as_str())
    }

    /// The numbers of worlds, of players in each, and of values in each player's observation.
    pub fn shape(&self) -> [usize; 3] {
        [self.episodes.len(), self.rules.players.len(), observation::SIZE]
    }

    /// Starts a new episode in one world. With no seed, it takes the next of the stream that the last seed began.
    pub fn reset(&mut self, world: usize, seed: Option<u64>) -> Result<(), Error> {
        let episode =
            self.episodes.get_mut(world).ok_or_else(|| Error::BadValue(format!("there is no world {world}")))?;
        *episode = Episode::new(&self.rules, seed.unwrap_or_else(|| episode.seeds.bits()))?;
        Ok(())
    }

    /// Returns every player's observation, world by world.
    pub fn observe(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.shape().iter().product()];
        let chunks = values.chunks_mut(self.rules.players.len() * observation::SIZE);
        self.episodes.iter().zip(chunks).for_each(|(episode, values)| episode.observe(&self.rules, values));
        values
    }

    /// Takes one action for each player, world by world, and returns the observations that follow.
    pub fn step(&mut self, actions: &[i64]) -> Result<Vec<f32>, Error> {
        let ([worlds, players, size], rules) = (self.shape(), &self.rules);
        if actions.len() != worlds * players {
            return Err(Error::BadValue(format!("a step takes {} actions, not {}", worlds * players, actions.len())));
        }
        if let Some(wrong) = actions.iter().find(|&&action| !(0..rules.actions.len() as i64).contains(&action)) {
            return Err(Error::BadValue(format!(
                "there is no action {wrong}: they are from 0 to {}",
                rules.actions.len() - 1
            )));
        }
        let mut values = vec![0.0; worlds * players * size];
        let step = |((episode, actions), values): ((&mut Episode, &[i64]), &mut [f32])| {
            episode.step(rules, actions).map(|()| episode.observe(rules, values))
        };
        let episodes = &mut self.episodes;
        match &self.pool {
            Some(pool) => pool.install(|| {
                episodes
                    .par_iter_mut()
                    .zip(actions.par_chunks(players))
                    .zip(values.par_chunks_mut(players * size))
                    .try_for_each(step)
            }),
            None => episodes
                .iter_mut()
                .zip(actions.chunks(players))
                .zip(values.chunks_mut(players * size))
                .try_for_each(step),
        }?;
        Ok(values)
    }

    /// How the last step came out for each player, world by world.
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        self.episodes.iter().flat_map(|episode| episode.outcomes.iter().copied())
    }

    /// Takes the warnings that the worlds have given since the last call.
    pub fn take_warnings(&mut self) -> impl Iterator<Item = String> {
        self.episodes.iter_mut().filter_map(|episode| episode.warning.take())
    }

    /// The recording of the first world's episode so far, if episodes are recorded.
    pub fn replay(&self) -> Option<Replay> {
        self.episodes.first()?.world.recording()
    }
}

impl Episode {
    fn new(rules: &Rules, seed: u64) -> Result<Self, Error> {
        let mut world = crate::start_world(&rules.scenario, Some(seed))?;
        if rules.records {
            world.start_recording();
        }
        let controllers = rules.players.iter().map(|it| Controller::new(it.player)).collect();
        Ok(Self {
            world,
            controllers,
            outcomes: vec![Outcome::default(); rules.players.len()],
            seeds: Random::new(seed),
            warning: None,
        })
    }

    fn observe(&self, rules: &Rules, values: &mut [f32]) {
        for (it, values) in rules.players.iter().zip(values.chunks_mut(observation::SIZE)) {
            rules.scales.observe(&self.world, it.player, values);
        }
    }

    fn is_over(&self) -> bool {
        self.outcomes.iter().all(|it| it.is_terminated || it.is_truncated)
    }

    fn step(&mut self, rules: &Rules, actions: &[i64]) -> Result<(), Error> {
        if rules.restarts && self.is_over() {
            *self = Self::new(rules, self.seeds.bits())?;
            return Ok(());
        }
        self.outcomes.iter_mut().for_each(|outcome| outcome.reward = 0.0);
        for tick in 0..rules.ticks_per_step {
            if self.is_over() {
                break;
            }
            for ((controller, outcome), &action) in self.controllers.iter_mut().zip(&self.outcomes).zip(actions) {
                let action = if outcome.is_terminated { &Action::Wait } else { &rules.actions[action as usize].1 };
                controller.before_tick(&mut self.world, action, tick);
            }
            self.world.step();
            let world = &self.world;
            if self.warning.is_none() {
                self.warning = world.diagnostics().first().map(ToString::to_string);
            }
            for (it, outcome) in
                rules.players.iter().zip(&mut self.outcomes).filter(|(_, outcome)| !outcome.is_terminated)
            {
                outcome.reward += it
                    .rewards
                    .iter()
                    .map(|(pattern, reward)| pattern.matches_in(world).count() as f32 * reward)
                    .sum::<f32>();
                outcome.is_terminated = it.player.awake(world).is_none()
                    || it.terminate_on.iter().any(|pattern| pattern.matches_in(world).next().is_some())
                    || world
                        .events()
                        .iter()
                        .any(|it| matches!(it.kind, EventKind::MissionWon { .. } | EventKind::MissionLost { .. }));
                outcome.is_truncated = !outcome.is_terminated && world.tick() > rules.last_tick;
            }
        }
        Ok(())
    }
}
