//! `pique test`.

use std::io::Write;
use std::path::PathBuf;

use pique::{Scenario, Threads, Verdict, World};

use crate::check::counted;
use crate::progress::Progress;
use crate::report::{RunFaults, plain};
use crate::{Failure, ThreadCount, load};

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
    let mut told = Ok(());
    for scenario in scenarios {
        let verdicts = judge(scenario, threads.clone())?;
        let failures: Vec<_> =
            verdicts.iter().filter_map(|verdict| Some((&verdict.location, verdict.failure.as_ref()?))).collect();
        failed += usize::from(!failures.is_empty());
        let word = if failures.is_empty() { "ok  " } else { "FAIL" };
        let mut text = format!("{word} {} ({})\n", plain(scenario.name()), counted(verdicts.len(), "expectation"));
        for (location, failure) in failures {
            let place = location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
            text += &format!("     {}\n", plain(&format!("{place}{failure}")));
        }
        // A reader that has gone must not turn a failure into a success, so the tests go on.
        told = told.and(std::io::stdout().write_all(text.as_bytes()));
    }
    let note = if scenarios.is_empty() { "this pack has no scenario\n" } else { "" };
    told = told.and(writeln!(std::io::stdout(), "{note}{} passed, {failed} failed", scenarios.len() - failed));
    if failed > 0 { Err(Failure::Reported) } else { Ok(told?) }
}

fn judge(scenario: &Scenario, threads: Threads) -> Result<Vec<Verdict>, Failure> {
    let mut settings = scenario.settings();
    settings.threads = threads;
    let mut world = World::from_scenario(scenario, settings)?;
    let last = world.tick_at(scenario.seconds());
    let (mut judge, mut faults, mut progress) =
        (scenario.judge(), RunFaults::default(), Progress::new(scenario.name(), last, true));
    while world.tick() <= last {
        let seconds = world.view().time();
        world.step();
        judge.observe(&world);
        faults.show_new(world.diagnostics(), seconds);
        progress.advance();
    }
    Ok(judge.verdicts())
}
