//! The `pique` command. The doc comments on clap's types, here and in each command's file, are the text of `--help`.

mod bench;
#[cfg(feature = "full")]
mod commands;
mod failure;
mod output;
mod packs;
mod progress;
mod report;
mod threads;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Failure;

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
    #[cfg(feature = "full")]
    #[command(flatten)]
    Other(commands::Command),
    /// Time the benchmark city, or a scenario of your own
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        #[cfg(feature = "full")]
        Command::Other(command) => commands::run(command),
        Command::Bench(options) => bench::bench(&options),
    };
    let (status, message) = match result {
        Ok(()) | Err(Failure::BrokenPipe) => (0, None),
        Err(Failure::Reported) => (1, None),
        Err(Failure::Content(message)) => (1, Some(message)),
        Err(Failure::Usage(message)) => (2, Some(message)),
    };
    if let Some(message) = message {
        report::line(&format!("error: {message}"));
    }
    ExitCode::from(status)
}
