//! Every command except `pique bench`. The benchmark-only build leaves this module out.

mod arguments;
mod check;
mod client;
mod diagnostic_log;
mod graph;
mod heatmap;
mod inspect;
mod lines;
mod new;
mod play;
mod reference;
mod run;
mod solve;
mod stream;
mod sweep;
mod talk;
mod test;
mod trace;
mod why;

use std::io::Write;
use std::path::PathBuf;

use clap::{CommandFactory, Subcommand};

use crate::Arguments;
use crate::failure::Failure;

#[derive(Subcommand)]
pub enum Command {
    /// Run a bundled scenario, and print what happened
    Demo,
    /// Run one of a pack's scenarios, and print what happened
    Run(run::Options),
    /// Play a recorded run with no game, and check that it comes out the same
    Replay(run::ReplayOptions),
    /// Serve a page on which to watch, question, edit and play a scenario, or to watch a replay
    Inspect(inspect::Options),
    /// Run every scenario of a pack against its `expect`
    Test(test::Options),
    /// Report every error and warning in a pack, and draw a level as it was understood
    Check(check::Options),
    /// Draw a pack's chains and trees, as DOT or Mermaid
    Graph(graph::Options),
    /// Write a starter pack
    New {
        /// A folder that is empty, or does not exist yet
        folder: PathBuf,
        /// Build on a library that comes with Pique
        #[arg(long, value_name = "LIBRARY")]
        with: Option<new::Library>,
    },
    /// Print every line that a pack can speak, as CSV for recording and translation
    Lines {
        /// The pack's folder
        pack: PathBuf,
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
    /// Run a scenario for many seeds and values, and count events
    Sweep(sweep::Options),
    /// Draw how much each place is watched, where agents walk, or where an event happens
    Heatmap(heatmap::Options),
    /// Search for a way for a player to cause an event without being seen
    Solve(solve::Options),
}

pub fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Demo => run::demo(),
        Command::Run(options) => run::run(&options),
        Command::Replay(options) => run::replay(&options),
        Command::Inspect(options) => inspect::inspect(&options),
        Command::Test(options) => test::test(&options),
        Command::Check(options) => check::check(&options),
        Command::Graph(options) => graph::graph(&options),
        Command::New { folder, with } => new::new(&folder, with),
        Command::Lines { pack } => lines::lines(&pack),
        Command::Reference => reference::reference(),
        Command::Completions { shell } => completions(shell),
        Command::Why(options) => why::why(&options),
        Command::Talk(options) => talk::talk(&options),
        Command::Sweep(options) => sweep::sweep(&options),
        Command::Heatmap(options) => heatmap::heatmap(&options),
        Command::Solve(options) => solve::solve(&options),
    }
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    // The script is buffered because clap panics if it cannot write, for example to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "pique", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
