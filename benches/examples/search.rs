//! Measures how long four guards take to find a hiding intruder: as a team, and by wandering near where she was lost.
//!
//! The argument is the number of seeds, which is 200 by default.

use pique_bench::search::{LONGEST_SECONDS, Method, seconds_to_find};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seeds = std::env::args().nth(1).map_or(Ok(if cfg!(debug_assertions) { 1 } else { 200 }), |it| {
        it.parse::<std::num::NonZeroU64>().map(u64::from)
    })?;
    let mut medians = Vec::new();
    for method in [Method::Team, Method::Wandering] {
        let mut times = (0..seeds).map(|seed| seconds_to_find(method, seed)).collect::<Result<Vec<_>, _>>()?;
        times.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 2, 3].map(|quarter| times[times.len() * quarter / 4]);
        let missed = times.iter().filter(|&&seconds| seconds >= LONGEST_SECONDS).count();
        println!(
            "{method:?}: median {median:.0} s, quartiles {low:.0} and {high:.0} s, {missed} of {seeds} not found in {LONGEST_SECONDS} s"
        );
        medians.push(median);
    }
    println!("The team takes {:.2} of the time.", medians[0] / medians[1]);
    Ok(())
}
