//! `pique run`, `pique replay` and `pique demo`.

use std::io::Write;
use std::path::PathBuf;

use pique::{Extensions, Pack, Replay, Save, Scenario, World};

use crate::play::{Output, play};
use crate::{Failure, ThreadCount, load, report};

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
    let pack = Pack::from_files([("night_watch.ron", pique_demo::TEXT)], &Extensions::default())?;
    run_in(&pack, &Options::default())?;
    let source = "All of that came from one data file, content/demo/night_watch.ron.";
    Ok(writeln!(std::io::stdout(), "\n{source} Change it, and try `pique run content/demo`.")?)
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let written = [("--record", options.record.as_ref()), ("--html", options.html.as_ref())];
    options.output.check_files(("--load", options.load.as_ref()), &written)?;
    run_in(&load(&options.pack)?, options)
}

/// The scenario with a name, or else the only one.
pub fn choose_scenario<'a>(pack: &'a Pack, name: Option<&str>) -> Result<&'a Scenario, Failure> {
    match (name, pack.scenarios()) {
        (Some(name), _) => Ok(pack.scenario(name)?),
        (None, [only]) => Ok(only),
        (None, []) => Err(Failure::Content("this pack has no scenario to run".to_owned())),
        (None, several) => {
            let names: Vec<&str> = several.iter().map(Scenario::name).collect();
            Err(Failure::Call(format!("this pack has several scenarios, so name one: {}", names.join(", "))))
        }
    }
}

fn scenario_of<'a>(pack: &'a Pack, save: &Save, options: &Options) -> Result<&'a Scenario, Failure> {
    let refusal = |cause: String| Err(Failure::Content(format!("cannot load this save: {cause}")));
    let (seed, asked) = (save.settings().seed, options.scenario.as_deref());
    match save.scenario() {
        _ if options.seed.is_some_and(|other| other != seed) => {
            Err(Failure::Call(format!("a save goes on with its own seed, which is {seed}")))
        }
        None => refusal("it is of a game's own world, which has no scenario".to_owned()),
        Some(name) if asked.is_some_and(|asked| asked != name) => refusal(format!("it is of the scenario `{name}`")),
        Some(name) => pack.scenario(name).or_else(|_| refusal(format!("the pack has no scenario `{name}`"))),
    }
}

fn run_in(pack: &Pack, options: &Options) -> Result<(), Failure> {
    let save = options.load.as_ref().map(Save::read).transpose()?;
    let scenario = match &save {
        Some(save) => scenario_of(pack, save, options)?,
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
        Some(path) => crate::inspect::share(&mut world, scenario.name(), last, &options.output, path)?,
        None => play(&mut world, scenario.name(), last, &options.output)?,
    }
    Ok(options.record.iter().zip(world.stop_recording()).try_for_each(|(path, replay)| replay.write(path))?)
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
    play(&mut playback, &options.file.to_string_lossy(), last, &options.output)
}
