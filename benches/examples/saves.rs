//! Measures the size of a save of the city, and the time to save, load, snapshot and restore it.
//!
//! `cargo run --release -p pique-bench --example saves`.

use std::time::Instant;

use pique::{Save, World};
use pique_bench::City;

const SIZES: [u32; 2] = if cfg!(debug_assertions) { [100, 200] } else { [1000, 100_000] };

/// Returns the median time of five runs, in milliseconds, and the result of the last run.
fn timed<T>(mut run: impl FnMut() -> T) -> (f64, T) {
    let mut time_one = || {
        let start = Instant::now();
        let result = run();
        (start.elapsed().as_secs_f64() * 1e3, result)
    };
    let mut times = [(); 4].map(|()| time_one().0).to_vec();
    let (last, result) = time_one();
    times.push(last);
    times.sort_by(f64::total_cmp);
    (times[2], result)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!(
        "{:>8}{:>12}{:>10}{:>10}{:>14}{:>13}",
        "agents", "bytes", "save, ms", "load, ms", "snapshot, ms", "restore, ms"
    );
    for agents in SIZES {
        let pack = City::of(agents).pack()?;
        let scenario = pack.scenario("bench")?;
        let mut world = World::from_scenario(scenario, scenario.settings())?;
        (0..300).for_each(|_| world.step());
        let (saving, save) = timed(|| world.save());
        let (loading, loaded) = timed(|| World::load(&pack, &Save::from_bytes(save.as_bytes())?, save.settings()));
        let (copying, snapshot) = timed(|| world.snapshot());
        let (restoring, restored) = timed(|| world.restore(&snapshot));
        assert_eq!(restored.and(loaded)?.state_hash(), world.state_hash());
        println!(
            "{agents:>8}{:>12}{saving:>10.2}{loading:>10.2}{copying:>14.2}{restoring:>13.2}",
            save.as_bytes().len()
        );
    }
    Ok(())
}
