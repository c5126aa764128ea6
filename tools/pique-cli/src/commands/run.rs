//! `pique run`, `pique replay` and `pique demo` play a scenario or a recording, and print what happened.

use std::io::Write;
use std::path::PathBuf;

use pique::{Pack, Replay, Save, Scenario, World};

use pique_experiments::choose_scenario;

use super::play::{Output, play};
use crate::failure::Failure;
use crate::packs::load;
use crate::report;
use crate::threads::ThreadCount;

#[derive(clap::Args, Default)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// The scenario; it may be left out if the pack has only one, or with `--load`
    scenario: Option<String>,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Go on from a save
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// Write a replay of the run
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write the run as one web page, to be shared
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    threads: ThreadCount,
}

#[derive(clap::Args)]
pub struct ReplayOptions {
    /// The replay
    file: PathBuf,
    /// Play it with this pack in place of the one that it holds, to find the first tick that differs
    #[arg(long, value_name = "PACK")]
    pack: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    threads: ThreadCount,
}

pub fn demo() -> Result<(), Failure> {
    run_pack(&pique_demo::pack()?, &Options::default())?;
    Ok(writeln!(std::io::stdout(), "{}", pique_demo::EPILOGUE)?)
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let written = [("--record", options.record.as_ref()), ("--html", options.html.as_ref())];
    options.output.check_files(("--load", options.load.as_ref()), &written)?;
    run_pack(&load(&options.pack)?, options)
}

/// Returns the scenario that a save was made from, after checking that the options agree with the save.
fn saved_scenario<'a>(pack: &'a Pack, save: &Save, options: &Options) -> Result<&'a Scenario, Failure> {
    let fail = |cause: String| Err(Failure::Content(format!("cannot load this save: {cause}")));
    let (seed, asked) = (save.settings().seed, options.scenario.as_deref());
    match save.scenario() {
        _ if options.seed.is_some_and(|other| other != seed) => {
            Err(Failure::Usage(format!("a save goes on with its own seed, which is {seed}")))
        }
        None => fail("it is of a game's own world, which has no scenario".to_owned()),
        Some(name) if asked.is_some_and(|asked| asked != name) => fail(format!("it is of the scenario `{name}`")),
        Some(name) => pack.scenario(name).or_else(|_| fail(format!("the pack has no scenario `{name}`"))),
    }
}

fn run_pack(pack: &Pack, options: &Options) -> Result<(), Failure> {
    let save = options.load.as_ref().map(Save::read).transpose()?;
    let scenario = match &save {
        Some(save) => saved_scenario(pack, save, options)?,
        None => choose_scenario(pack, options.scenario.as_deref())?,
    };
    let mut settings = scenario.settings();
    (settings.seed, settings.threads) = (options.seed.unwrap_or(settings.seed), options.threads.start()?);
    let mut world = match &save {
        Some(save) => World::load(pack, save, settings)?,
        None => World::from_scenario(scenario, settings)?,
    };
    if options.record.is_some() {
        world.start_recording();
    }
    let last = world.tick_at(options.output.until.unwrap_or(scenario.seconds()));
    match &options.html {
        Some(path) => super::inspect::export_html(&mut world, scenario.name(), last, &options.output, path)?,
        None => play(&mut world, scenario.name(), last, &options.output, options.record.is_some())?,
    }
    if let (Some(path), Some(replay)) = (&options.record, world.stop_recording()) {
        replay.write(path)?;
    }
    Ok(())
}

pub fn replay(options: &ReplayOptions) -> Result<(), Failure> {
    options.output.check_files(("FILE", Some(&options.file)), &[])?;
    let (replay, threads) = (Replay::read(&options.file)?, options.threads.start()?);
    let mut playback = match &options.pack {
        Some(path) => {
            let pack = Pack::load_with(path, &replay.extensions()?)?;
            report::all(pack.warnings());
            replay.play_with(&pack, threads)?
        }
        None => replay.play(threads)?,
    };
    let last = options.output.until.map_or(replay.ticks().end, |until| playback.world().tick_at(until));
    // The exit status says whether the replay matched, so it is played to its end.
    play(&mut playback, &options.file.to_string_lossy(), last, &options.output, true)
}
