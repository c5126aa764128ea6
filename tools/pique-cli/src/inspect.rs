//! `pique inspect`, and `pique run --html`.

use std::io::Write;
use std::path::{Path, PathBuf};

use pique::{Replay, World};
use pique_inspector::{Inspector, SharedPage};

use crate::play::{Output, Source, play};
use crate::run::choose_scenario;
use crate::{Failure, ThreadCount, load};

#[derive(clap::Args)]
pub struct Options {
    /// The pack's folder, or a replay
    #[arg(required_unless_present = "replay", conflicts_with = "replay")]
    pack: Option<PathBuf>,
    /// The scenario to start with [default: the first]
    scenario: Option<String>,
    /// Open a replay
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// Listen at this port of 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    threads: ThreadCount,
}

pub fn inspect(options: &Options) -> Result<(), Failure> {
    let is_ron = |path: &Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("ron"));
    match (&options.pack, &options.replay) {
        (Some(path), _) if !path.is_file() || is_ron(path) => scenario(path, options),
        (Some(path), _) | (None, Some(path)) if options.scenario.is_none() => replay(path, options),
        _ => Err(Failure::Call("a replay has no scenario to choose".to_owned())),
    }
}

fn scenario(path: &Path, options: &Options) -> Result<(), Failure> {
    let pack = load(path)?;
    let name = options.scenario.as_deref().or(pack.scenarios().first().map(pique::Scenario::name));
    let (scenario, threads) = (choose_scenario(&pack, name)?, options.threads.start()?);
    let mut inspector = listen(options)?;
    inspector.edit_pack(path, &pack)?;
    announce(&inspector)?;
    Ok(inspector.run_scenario(scenario, threads)?)
}

fn replay(path: &Path, options: &Options) -> Result<(), Failure> {
    let replay = Replay::read(path)?;
    let (playback, inspector) = (replay.play(options.threads.start()?)?, listen(options)?);
    announce(&inspector)?;
    let title = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(inspector.run_replay(&title, playback, replay.ticks().end)?)
}

fn listen(options: &Options) -> Result<Inspector, Failure> {
    let port = options.port.unwrap_or(0);
    Inspector::serve(port).map_err(|error| Failure::Content(format!("cannot listen at port {port}: {error}")))
}

/// The address has standard output to itself, so that a script can read it.
fn announce(inspector: &Inspector) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{}", inspector.url())?;
    crate::report::line("Open that address in a browser. Ctrl+C stops the inspector.");
    Ok(())
}

struct Filmed<'a>(&'a mut World, SharedPage);

impl Source for Filmed<'_> {
    fn world(&self) -> &World {
        self.0
    }

    fn step(&mut self) -> Result<bool, pique::Error> {
        self.0.step();
        self.1.note(self.0);
        Ok(true)
    }
}

/// Plays a world as [`play`] does, and writes the run as a page.
pub fn share(world: &mut World, title: &str, last: u64, output: &Output, path: &Path) -> Result<(), Failure> {
    let page = SharedPage::new(title, world);
    let mut filmed = Filmed(world, page);
    play(&mut filmed, title, last, output)?;
    let written = filmed.1.finish(filmed.0).and_then(|html| std::fs::write(path, html));
    written.map_err(|error| Failure::Content(format!("cannot write `{}`: {error}", path.display())))
}
