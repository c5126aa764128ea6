//! The `pique` command.

mod bench;
mod check;
mod client;
mod graph;
mod inspect;
mod new;
mod play;
mod progress;
mod reference;
mod report;
mod run;
mod talk;
mod test;
mod why;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use pique::{Pack, Threads};

/// Runs, tests, checks and measures packs of NPC behaviour.
#[derive(Parser)]
#[command(
    name = "pique",
    version,
    after_help = "Exit status: 0 for success, 1 for bad content or a failed expectation, 2 for a wrong call."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a bundled scenario, and tell what happened
    Demo,
    /// Run one of a pack's scenarios, and tell what happened
    Run(run::Options),
    /// Play a recorded run with no game, and check that it comes out the same
    Replay(run::ReplayOptions),
    /// Serve a page on which to watch, question, edit and play a scenario, or to watch a replay
    Inspect(inspect::Options),
    /// Run every scenario of a pack against its `expect`
    Test(test::Options),
    /// Report every error and warning in a pack
    Check(check::Options),
    /// Draw a pack's chains and trees, as DOT or Mermaid
    Graph(graph::Options),
    /// Write a starter pack
    New {
        /// A folder that is empty, or does not exist yet
        folder: PathBuf,
    },
    /// Print every field of a pack, with its type, default and meaning
    Reference,
    /// Print a script that completes this command in a shell
    Completions {
        /// The shell that will run it
        shell: clap_complete::Shell,
    },
    /// Say why an agent is, or is not, in an interest or a state, or which rule it would answer with
    Why(why::Options),
    /// Play a conversation script
    Talk(talk::Options),
    /// Time the benchmark city, or a scenario of your own
    Bench(bench::Options),
}

/// Why a command did not succeed.
enum Failure {
    /// Bad content or a failed expectation, which has been reported already.
    Reported,
    Content(String),
    Call(String),
    /// Whoever was reading the output has stopped, as `head` does.
    ReaderGone,
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::ReaderGone,
            _ => Self::Content(format!("cannot write the output: {error}")),
        }
    }
}

impl From<pique::Error> for Failure {
    fn from(error: pique::Error) -> Self {
        match error {
            pique::Error::File(_) | pique::Error::Level(_) | pique::Error::Diverged { .. } => {
                Self::Content(error.to_string())
            }
            _ => Self::Call(error.to_string()),
        }
    }
}

impl From<pique::LoadError> for Failure {
    fn from(error: pique::LoadError) -> Self {
        report::all(&error.diagnostics);
        Self::Reported
    }
}

/// Loads a pack, and shows its warnings.
fn load(path: &Path) -> Result<Pack, Failure> {
    let pack = Pack::load(path)?;
    report::all(pack.warnings());
    Ok(pack)
}

/// Refuses to write output under a name that a pack would read, since that may be a designer's file.
fn spare_packs(path: &Path) -> Result<(), Failure> {
    match pique::tooling::is_pack_file(path) {
        true => Err(Failure::Call(format!(
            "`{}` is named like one of a pack's files, so it is not written",
            path.display()
        ))),
        false => Ok(()),
    }
}

/// How many threads to use.
#[derive(clap::Args, Default)]
struct ThreadCount {
    /// Threads to run on; the results are the same for any number [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    threads: Option<u32>,
}

impl ThreadCount {
    fn count(&self) -> u32 {
        self.threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, |cores| cores.get().min(1024) as u32))
    }

    fn start(&self) -> Result<Threads, Failure> {
        Ok(Threads::count(self.count())?)
    }
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // clap panics if it cannot write, as into a pipe that has closed.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "pique", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Demo => run::demo(),
        Command::Run(options) => run::run(&options),
        Command::Replay(options) => run::replay(&options),
        Command::Inspect(options) => inspect::inspect(&options),
        Command::Test(options) => test::test(&options),
        Command::Check(options) => check::check(&options),
        Command::Graph(options) => graph::graph(&options),
        Command::New { folder } => new::new(&folder),
        Command::Reference => reference::reference(),
        Command::Completions { shell } => completions(shell),
        Command::Why(options) => why::why(&options),
        Command::Talk(options) => talk::talk(&options),
        Command::Bench(options) => bench::bench(&options),
    };
    let (status, message) = match result {
        Ok(()) | Err(Failure::ReaderGone) => (0, None),
        Err(Failure::Reported) => (1, None),
        Err(Failure::Content(message)) => (1, Some(message)),
        Err(Failure::Call(message)) => (2, Some(message)),
    };
    message.into_iter().for_each(|message| report::line(&format!("error: {message}")));
    ExitCode::from(status)
}
