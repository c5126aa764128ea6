//! `pique test` runs a pack's scenarios and checks their expectations.

use std::io::Write;
use std::path::PathBuf;

use pique::{Scenario, Threads, Verdict, World};
use pique_demo::text::{count_noun, escape_controls};

use super::diagnostic_log::DiagnosticLog;
use crate::failure::Failure;
use crate::packs::load;
use crate::progress::Progress;
use crate::threads::ThreadCount;

#[derive(clap::Args)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// Test only this scenario
    scenario: Option<String>,
    #[command(flatten)]
    threads: ThreadCount,
}

pub fn test(options: &Options) -> Result<(), Failure> {
    let (pack, threads) = (load(&options.pack)?, options.threads.start()?);
    let scenarios = match &options.scenario {
        Some(name) => std::slice::from_ref(pack.scenario(name)?),
        None => pack.scenarios(),
    };
    let mut failed = 0;
    let mut written = Ok(());
    for scenario in scenarios {
        let verdicts = judge(scenario, threads.clone())?;
        let failures: Vec<_> =
            verdicts.iter().filter_map(|verdict| Some((&verdict.location, verdict.failure.as_ref()?))).collect();
        failed += usize::from(!failures.is_empty());
        let word = if failures.is_empty() { "ok  " } else { "FAIL" };
        let mut text =
            format!("{word} {} ({})\n", escape_controls(scenario.name()), count_noun(verdicts.len(), "expectation"));
        for (location, failure) in failures {
            let place = location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
            text += &format!("     {}\n", escape_controls(&format!("{place}{failure}")));
        }
        // A closed pipe counts as success, so the tests go on after one, in case a later test fails.
        written = written.and(std::io::stdout().write_all(text.as_bytes()));
    }
    let note = if scenarios.is_empty() { "this pack has no scenario\n" } else { "" };
    written = written.and(writeln!(std::io::stdout(), "{note}{} passed, {failed} failed", scenarios.len() - failed));
    if failed > 0 { Err(Failure::Reported) } else { Ok(written?) }
}

fn judge(scenario: &Scenario, threads: Threads) -> Result<Vec<Verdict>, Failure> {
    let mut settings = scenario.settings();
    settings.threads = threads;
    let mut world = World::from_scenario(scenario, settings)?;
    let last = world.tick_at(scenario.seconds());
    let (mut judge, mut log, mut progress) =
        (scenario.judge(), DiagnosticLog::default(), Progress::new(scenario.name(), last, true));
    while world.tick() <= last {
        let seconds = world.view().time();
        world.step();
        judge.observe(&world);
        log.print_new(world.diagnostics(), seconds);
        progress.advance();
    }
    Ok(judge.verdicts())
}
