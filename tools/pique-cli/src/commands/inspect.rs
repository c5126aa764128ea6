//! `pique inspect` serves the inspector, and `pique run --html` exports a run as a web page.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use pique::{Replay, World};
use pique_experiments::choose_scenario;
use pique_inspector::{Inspector, SharedPage};

use super::play::{Output, Steppable, play};
use crate::failure::Failure;
use crate::output::{cannot_write, write_file};
use crate::packs::load;
use crate::threads::ThreadCount;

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
    /// Start in play mode, and from a terminal open the page in a browser
    #[arg(long, conflicts_with = "replay")]
    play: bool,
    #[command(flatten)]
    threads: ThreadCount,
}

pub fn inspect(options: &Options) -> Result<(), Failure> {
    let is_ron = |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"));
    match (&options.pack, &options.replay) {
        (Some(path), _) if !path.is_file() || is_ron(path) => inspect_scenario(path, options),
        (Some(path), _) | (None, Some(path)) if options.scenario.is_none() => inspect_replay(path, options),
        _ => Err(Failure::Usage("a replay has no scenario to choose".to_owned())),
    }
}

fn inspect_scenario(path: &Path, options: &Options) -> Result<(), Failure> {
    let pack = load(path)?;
    let name = options.scenario.as_deref().or(pack.scenarios().first().map(pique::Scenario::name));
    let (scenario, threads) = (choose_scenario(&pack, name)?, options.threads.start()?);
    let mut inspector = listen(options)?;
    inspector.edit_pack(path, &pack)?;
    print_url(&inspector, options)?;
    Ok(inspector.run_scenario(scenario, threads)?)
}

fn inspect_replay(path: &Path, options: &Options) -> Result<(), Failure> {
    let replay = Replay::read(path)?;
    let (playback, inspector) = (replay.play(options.threads.start()?)?, listen(options)?);
    print_url(&inspector, options)?;
    let title = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(inspector.run_replay(&title, playback, replay.ticks().end)?)
}

fn listen(options: &Options) -> Result<Inspector, Failure> {
    let port = options.port.unwrap_or(0);
    Inspector::serve(port).map_err(|error| Failure::Content(format!("cannot listen at port {port}: {error}")))
}

/// Prints only the URL to standard output, so that a script can read it.
fn print_url(inspector: &Inspector, options: &Options) -> std::io::Result<()> {
    let url = format!("{}{}", inspector.url(), if options.play { "#play" } else { "" });
    writeln!(std::io::stdout(), "{url}")?;
    if options.play && std::io::stdout().is_terminal() {
        // Where there is no browser, the message below says what to do.
        open::that_detached(&url).ok();
    }
    crate::report::line("Open that address in a browser. Ctrl+C stops the inspector.");
    Ok(())
}

/// A world that adds each of its steps to a web page.
struct PageRecorder<'a> {
    world: &'a mut World,
    page: SharedPage,
}

impl Steppable for PageRecorder<'_> {
    fn world(&self) -> &World {
        self.world
    }

    fn step(&mut self) -> Result<bool, pique::Error> {
        self.world.step();
        self.page.note(self.world);
        Ok(true)
    }
}

/// Plays a world as [`play`] does, and writes the run as a page.
pub fn export_html(world: &mut World, title: &str, last: u64, output: &Output, path: &Path) -> Result<(), Failure> {
    let page = SharedPage::new(title, world);
    let mut recorder = PageRecorder { world, page };
    play(&mut recorder, title, last, output, true)?;
    write_file(path, recorder.page.finish(recorder.world).map_err(|error| cannot_write(path, error))?)
}
