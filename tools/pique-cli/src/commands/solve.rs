//! `pique solve` searches for a way for a player to cause an event, and prints the plan.

use std::io::Write;
use std::path::PathBuf;

use pique_demo::text::{count_noun, escape_controls};
use pique_experiments::choose_scenario;
use pique_experiments::solve::{self, DEFAULT_BUDGET, NoSolution, Request, Solution};

use super::arguments::{check_file_paths, parse_seconds};
use crate::failure::Failure;
use crate::output::write_file;
use crate::packs::load;
use crate::progress::Progress;
use crate::report;
use crate::threads::ThreadCount;

#[derive(clap::Args)]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// The scenario; it may be left out if the pack has only one
    scenario: Option<String>,
    /// The player
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// The event to cause, such as `(event: "completed", interest: "Loot")`
    #[arg(long, value_name = "PATTERN")]
    goal: String,
    /// An event that must not happen. It can be repeated [default: any `saw` whose target is the player]
    #[arg(long, value_name = "PATTERN")]
    avoid: Vec<String>,
    /// Write a replay of the solution
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write the solution's route as a table, which the inspector can draw over the level
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The work that the search may do, in millions of units. A unit is about one agent for one tick
    #[arg(long, value_name = "MILLIONS", default_value_t = DEFAULT_BUDGET, value_parser = parse_budget)]
    budget: f64,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Allow this much time in place of the scenario's
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    until: Option<f64>,
    #[command(flatten)]
    threads: ThreadCount,
}

fn parse_budget(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|budget| (0.001..=1e9).contains(budget))
        .ok_or("it must be a number from 0.001 to 1000000000")
}

pub fn solve(options: &Options) -> Result<(), Failure> {
    check_file_paths(&[("--record", options.record.as_ref()), ("--csv", options.csv.as_ref())])?;
    let pack = load(&options.pack)?;
    let scenario = choose_scenario(&pack, options.scenario.as_deref())?;
    let (agent, goal, avoid) = (options.agent.clone(), options.goal.clone(), options.avoid.clone());
    let request = Request { agent, goal, avoid, seed: options.seed, until: options.until, budget: options.budget };
    let total = options.budget.ceil();
    let mut progress = Progress::of("work", scenario.name(), total as u64, true);
    let on_progress = move |share: f64| progress.set((share.min(1.0) * total) as u64);
    let answer = solve::solve(&pack, scenario, &request, options.threads.count(), on_progress)?;
    let effort =
        format!("{}, and {:.1} million units of work", count_noun(answer.attempts as usize, "attempt"), answer.work);
    let lines = match &answer.outcome {
        Ok(solution) => plan_in_words(solution, &options.agent, &effort),
        Err(no_solution) => no_solution_in_words(no_solution, options.until.unwrap_or(scenario.seconds()), &effort),
    };
    let text: String = lines.iter().map(|line| escape_controls(line) + "\n").collect();
    let written = std::io::stdout().write_all(text.as_bytes());
    if let Some(warning) = &answer.warning {
        report::line(&format!("warning: the scenario has a warning even if the player does nothing: {warning}"));
    }
    // A closed pipe counts as success, so it must not hide that there is no solution.
    let solution = answer.outcome.map_err(|_| Failure::Reported)?;
    // The plan has been printed first, so that a file which cannot be written does not lose a long search.
    options.record.iter().try_for_each(|path| solution.replay.write(path))?;
    options.csv.iter().try_for_each(|path| write_file(path, solution.to_csv()?))?;
    Ok(written?)
}

fn plan_in_words(Solution { legs, goal, .. }: &Solution, agent: &str, effort: &str) -> Vec<String> {
    let mut lines = vec![format!("{agent} can do it in {:.1} s. The search took {effort}.", goal.time), String::new()];
    lines.extend(legs.iter().map(|leg| format!("{:7.1} s  {}", leg.time, leg.words)));
    lines.push(format!("{:7.1} s  Goal: {goal}", goal.time));
    lines
}

fn no_solution_in_words(
    NoSolution { places, findings, failures }: &NoSolution,
    seconds: f64,
    effort: &str,
) -> Vec<String> {
    let mut lines = vec![
        format!("No solution was found within the budget, after {effort}."),
        format!(
            "There may still be one. A larger `--budget`, or more time than {seconds} s with `--until`, may find it."
        ),
        String::new(),
        format!("How far the search got: it reached {}.", count_noun(*places, "place")),
    ];
    lines.extend(findings.iter().cloned());
    for (count, event) in failures {
        lines.push(format!("{} ended like this: {event}.", count_noun(*count as usize, "attempt")));
    }
    lines
}
