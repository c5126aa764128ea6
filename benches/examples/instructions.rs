//! The ticks whose instructions `.ci/instructions` counts. The argument is `city`, which is the default, or `town`.

use pique::{Threads, World};
use pique_bench::{Case, City};

/// callgrind counts what runs inside this function, which it finds by name.
#[inline(never)]
fn counted_ticks(world: &mut World, ticks: u32) {
    (0..ticks).for_each(|_| world.step());
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (case, agents) = match std::env::args().nth(1).as_deref() {
        None | Some("city") => (Case::City, 2000),
        Some("town") => (Case::Town, 1000),
        Some(other) => return Err(format!("`{other}` is not a case here: give `city` or `town`").into()),
    };
    let (agents, ticks) = if cfg!(debug_assertions) { (50, 10) } else { (agents, 300) };
    let scenario = City { agents, map: None, case }.scenario()?;
    let mut settings = scenario.settings();
    (settings.threads, settings.avoidance) = (Threads::none(), case == Case::Town);
    let mut world = World::from_scenario(&scenario, settings)?;
    (0..ticks).for_each(|_| world.step());
    counted_ticks(&mut world, ticks);
    println!("{:016x}", world.state_hash());
    Ok(())
}
