//! Experiments on a scenario with no game around it. The `pique` command and the Python package are both built on this
//! crate. It is not part of Pique's API.
//!
//! | Module | Answers |
//! | --- | --- |
//! | [`sweep`] | How often does an event happen, over many seeds and values of the pack's fields? |
//! | [`heatmap`] | Where in the level does it happen, and which places are watched? |
//! | [`solve`] | Can a player cause an event without causing another? |
//! | [`environment`] | What does a player perceive, and what do her actions earn? |
#![allow(missing_docs, reason = "this crate is internal")]

pub mod drawing;
pub mod environment;
pub mod heatmap;
mod level_source;
mod overrides;
mod pack_texts;
mod pattern;
mod player;
mod seeds;
pub mod solve;
pub mod statistics;
pub mod sweep;
pub mod table;

use pique::{Error, Scenario, Threads, World};
use pique_core::MAX_THREADS;

pub use overrides::split_values;
pub use pique_core::core_count;
pub use seeds::parse_seeds;

/// Returns the named scenario, or the pack's only scenario if no name is given.
pub fn choose_scenario<'a>(pack: &'a pique::Pack, name: Option<&str>) -> Result<&'a Scenario, Error> {
    match (name, pack.scenarios()) {
        (Some(name), _) => pack.scenario(name),
        (None, [only]) => Ok(only),
        (None, []) => Err(Error::File("this pack has no scenario to run".to_owned())),
        (None, several) => {
            let names: Vec<&str> = several.iter().map(Scenario::name).collect();
            Err(Error::BadValue(format!("this pack has several scenarios, so name one: {}", names.join(", "))))
        }
    }
}

/// Finds an agent by name. The error suggests the nearest name.
pub fn find_agent(world: &World, name: &str) -> Result<pique::AgentId, Error> {
    let names = || world.view().agents().map(pique::AgentView::name);
    world
        .view()
        .agent_named(name)
        .map(pique::AgentView::id)
        .ok_or_else(|| Error::BadValue(unknown("agent", name, names())))
}

/// Starts a world that stays on the calling thread, since experiments run whole worlds in parallel.
fn start_world(scenario: &Scenario, seed: Option<u64>) -> Result<World, Error> {
    let mut settings = scenario.settings();
    (settings.seed, settings.threads) = (seed.unwrap_or(settings.seed), Threads::none());
    World::from_scenario(scenario, settings)
}

fn thread_pool(threads: u32) -> Result<rayon::ThreadPool, Error> {
    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(Error::BadValue(format!("the number of threads must be from 1 to {MAX_THREADS}, not {threads}")));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build();
    pool.map_err(|error| Error::BadValue(format!("cannot start {threads} threads: {error}")))
}

pub fn check_seconds(what: &str, seconds: Option<f64>) -> Result<(), Error> {
    match seconds.filter(|seconds| !(0.0..=1e9).contains(seconds)) {
        Some(seconds) => Err(Error::BadValue(format!("{what} must be from 0 to 1000000000 seconds, not {seconds}"))),
        None => Ok(()),
    }
}

/// The message for a name that is not among the known ones.
fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let problem = pique_core::source::Problem::unknown(pique_core::source::Span::NOWHERE, kind, name, known);
    format!("{} ({})", problem.message, problem.help.unwrap_or_default())
}
