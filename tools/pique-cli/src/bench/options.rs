//! The options of `pique bench`.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use pique_bench::{Case, Shard};

const EXAMPLES: &str = "\
A list is values with commas between them, and every combination is run. Beside each run goes the floor: a bare loop that
moves as many agents and rebuilds a grid of them. Use a release build.

Examples:
  pique bench --agents 1000,10000,100000 --threads 1,2 --svg scaling.svg
  pique bench --case town --agents 200,2000,20000
  pique bench --case packed --agents 1250,2500,5000
  pique bench content/city village
  pique bench --seeds 1,2,3,4 --shard 2/4 --json > 2.json
  pique bench --merge 1.json 2.json 3.json 4.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A pack's folder, to time one of its scenarios in place of the city
    #[arg(conflicts_with_all = ["agents", "case", "map"])]
    pub(super) pack: Option<PathBuf>,
    /// The scenario; it may be left out if the pack has only one
    pub(super) scenario: Option<String>,
    /// The city, the town, or an awkward variation of one. Run it at several sizes to see how its cost grows
    #[arg(long, value_parser = case())]
    pub(super) case: Option<Case>,
    /// How many agents live in the city [default: 10000; the town 2000; fewer in some cases]
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = value_parser!(u32).range(1..=10_000_000))]
    pub(super) agents: Vec<u32>,
    /// Threads to run on; the results are the same for any number [default: one for each core]
    #[arg(long, value_name = "N,..", value_delimiter = ',', value_parser = value_parser!(u32).range(1..=1024))]
    pub(super) threads: Vec<u32>,
    /// Seeds to run with [default: 0, or the scenario's]
    #[arg(long, alias = "seed", value_name = "N,..", value_delimiter = ',')]
    pub(super) seeds: Vec<u64>,
    /// Whether bodies keep out of each other [default: off,on; on in the town; or the scenario's]
    #[arg(long, value_name = "off|on,..", value_delimiter = ',', value_parser = switch(), hide_possible_values = true)]
    pub(super) avoidance: Vec<bool>,
    /// Also run with levels of detail, and report that on lines of its own
    #[arg(long)]
    pub(super) detail: bool,
    /// How many ticks to time [default: 300; 200 in the town; or the rest of the scenario]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(super) ticks: Option<u32>,
    /// How many ticks to run first [default: 600, which is one leg of a walk; 300 in the town; 0 for a scenario]
    #[arg(long, value_name = "N")]
    pub(super) warm_up: Option<u32>,
    /// A level file to use in place of the rooms
    #[arg(long, value_name = "FILE")]
    pub(super) map: Option<PathBuf>,
    /// Print JSON in place of a table
    #[arg(long)]
    pub(super) json: bool,
    /// Draw the median tick against the agents, or against the threads if only they vary
    #[arg(long, value_name = "FILE", conflicts_with = "shard")]
    pub(super) svg: Option<PathBuf>,
    /// Do only every Nth run, starting with run I, which is from 1 to N
    #[arg(long, value_name = "I/N")]
    pub(super) shard: Option<Shard>,
    /// Run nothing, and report on the JSON of all the shards of one sweep
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = [
        "pack", "case", "agents", "threads", "seeds", "avoidance", "detail", "ticks", "warm_up", "map", "shard",
    ])]
    pub(super) merge: Vec<PathBuf>,
    /// Compare the city with its targets, avoidance off, at 100000 agents, a tenth of that, and ten times that
    #[arg(long, conflicts_with_all = ["pack", "case", "threads", "seeds", "avoidance", "detail", "map", "svg", "shard", "merge"])]
    pub(super) targets: bool,
}

fn case() -> impl TypedValueParser<Value = Case> {
    let named = |name: String| Case::ALL.iter().find(|case| case.1 == name).map(|case| case.0).unwrap_or_default();
    PossibleValuesParser::new(Case::ALL.map(|(_, name, _, help)| PossibleValue::new(name).help(help))).map(named)
}

fn switch() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["off", "on"]).map(|text| text == "on")
}
