//! The solver: an automatic playtester that looks for a way to cause one event without causing others.
//!
//! It plays the real simulation, so it needs no model of the guards. The search keeps an `archive` of the moments that it
//! has reached, by place and by what the player had done. Again and again it restores one of them, and plays an
//! `attempt` from there: a few random moves, and then a dash toward one of its `targets`. Whatever is new goes into the
//! archive. A plan that works is made shorter by `simplify`, and is then played from the start, to record it.
//!
//! Attempts run in parallel, in rounds of a fixed size, and are merged in order. So the threads do not affect the result.

mod archive;
mod attempt;
mod cells;
mod plan;
mod report;
mod simplify;
mod snapshots;
mod targets;

use std::sync::{Mutex, PoisonError};

use pique::{Error, Pack, Replay, Scenario, Snapshot, World, inspect};
use pique_core::Random;
use pique_core::source::write_ron;
use rayon::prelude::*;

pub use report::{Leg, NoSolution};

use crate::pack_texts::{PackTexts, without_location};
use crate::pattern::Pattern;
use crate::player::Player;
use archive::Archive;
use plan::Step;
use targets::Hints;

/// The default budget, in millions of units of work. A unit is about one agent for one tick.
pub const DEFAULT_BUDGET: f64 = 50.0;
/// The attempts in one round.
const ROUND: usize = 32;
/// A plan that has been found may take this share of the budget, on top of it, to be made shorter.
const SIMPLIFYING_SHARE: f64 = 0.15;

pub struct Request {
    pub agent: String,
    /// The pattern of the event to cause.
    pub goal: String,
    /// The patterns of the events to avoid. With none, that is any `saw` whose target is the player.
    pub avoid: Vec<String>,
    pub seed: Option<u64>,
    pub until: Option<f64>,
    /// The work that the search may do, in millions of units.
    pub budget: f64,
}

pub struct Solution {
    pub legs: Vec<Leg>,
    /// The event that matched the goal.
    pub goal: pique::Event,
    pub replay: Replay,
    player: pique::AgentId,
}

pub struct Answer {
    pub outcome: Result<Solution, NoSolution>,
    /// The first diagnostic of a run in which the player does nothing, which shows that the pack itself goes wrong.
    pub warning: Option<String>,
    pub attempts: u64,
    /// The work that the search did, in millions of units.
    pub work: f64,
}

/// What the search is asked, which every attempt shares.
struct Problem {
    player: Player,
    goal: Pattern,
    avoid: Vec<Pattern>,
    /// The last tick that may be run.
    last_tick: u64,
    hints: Hints,
    /// The world before its first tick. It is never stepped.
    start: World,
    /// Worlds that no thread is using now.
    spare_worlds: Mutex<Vec<World>>,
}

impl Problem {
    fn new(pack: &Pack, scenario: &Scenario, request: &Request) -> Result<Self, Error> {
        let start = crate::start_world(scenario, request.seed)?;
        let (player, texts) = (Player::named(&start, &request.agent)?, PackTexts::new(pack, scenario));
        let compile = |what: &str, text: &str| Pattern::without_observer(what, text, &texts, &start.settings().level);
        let unseen = [format!("(event: \"saw\", target: {})", write_ron(&request.agent))];
        let avoid = if request.avoid.is_empty() { &unseen[..] } else { &request.avoid };
        let goal = compile("the goal", &request.goal)?;
        Ok(Self {
            avoid: avoid.iter().map(|text| compile("the event to avoid", text)).collect::<Result<_, _>>()?,
            last_tick: start.tick_at(request.until.unwrap_or(scenario.seconds())),
            hints: Hints::new(&start, player, &goal),
            spare_worlds: Mutex::default(),
            player,
            goal,
            start,
        })
    }

    /// Has the player wait until the time is up or some work is spent, and returns the first diagnostic.
    fn first_warning(&self, mut world: World, work: u64) -> Option<String> {
        let ticks = work / (inspect::population(&world) as u64 + plan::WORK_OF_EMPTY_TICK);
        let mut game = plan::Playthrough::new(self, &mut world, None);
        for _ in 0..ticks {
            // The wait may end early, such as when the player is seen.
            let has_ended = game.play(&Step { order: plan::Order::Wait { is_crouching: false }, ticks: 1 }).is_err();
            let warning = game.world.diagnostics().first().map(without_location);
            if has_ended || warning.is_some() {
                return warning;
            }
        }
        None
    }

    /// Lends a world that has been restored to a snapshot.
    fn with_world<T>(&self, snapshot: &Snapshot, play: impl FnOnce(&mut World) -> T) -> Result<T, Error> {
        let spares = || self.spare_worlds.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = spares().pop();
        let world = spare.or_else(|| inspect::twin(&self.start));
        let mut world = world.ok_or_else(|| Error::BadValue("the world cannot be copied".to_owned()))?;
        world.restore(snapshot)?;
        let result = play(&mut world);
        spares().push(world);
        Ok(result)
    }
}

/// Searches until it finds a plan or has spent its budget. `on_progress` is given the share of the budget that is spent.
pub fn solve(
    pack: &Pack,
    scenario: &Scenario,
    request: &Request,
    threads: u32,
    mut on_progress: impl FnMut(f64) + Send,
) -> Result<Answer, Error> {
    let problem = Problem::new(pack, scenario, request)?;
    let budget = (request.budget * 1e6) as u64;
    crate::thread_pool(threads)?.install(|| {
        let (mut archive, mut random) = (Archive::new(&problem), Random::new(0));
        let (mut work, mut attempts, mut found) = (0, 0, None::<Vec<Step>>);
        while found.is_none() && work < budget {
            // No round may spend much more than is left, however large the world is.
            let work_limit = (budget - work).max(budget / 8) / ROUND as u64;
            let starts: Vec<_> = (0..ROUND).map(|_| archive.choose_start(&mut random, work_limit)).collect();
            let results: Vec<_> =
                starts.par_iter().with_max_len(1).map(|start| attempt::play(&problem, &archive, start)).collect();
            for (start, result) in starts.iter().zip(results) {
                let result = result?;
                (work, attempts) = (work + result.work, attempts + 1);
                let plan = archive.merge(start, result, &mut random);
                found = found.into_iter().chain(plan).min_by_key(|plan| plan::ticks_of(plan));
            }
            on_progress(work as f64 / budget as f64);
        }
        let outcome = match found {
            Some(plan) => {
                let plan = simplify::simplify(&problem, plan, (budget as f64 * SIMPLIFYING_SHARE) as u64)?;
                Ok(report::record(&problem, crate::start_world(scenario, request.seed)?, &plan)?)
            }
            None => Err(report::no_solution(&problem, &archive)?),
        };
        let warning = problem.first_warning(crate::start_world(scenario, request.seed)?, budget / 20);
        Ok(Answer { outcome, warning, attempts, work: work as f64 / 1e6 })
    })
}
