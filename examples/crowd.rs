//! Two thousand townsfolk, on every core: `cargo run --release -p pique-examples --example crowd`.

use pique::{AgentSpec, InterestSpec, Level, Pack, Settings, World};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pack = Pack::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../content/city"))?;
    let mut settings = Settings::default();
    settings.level = Some(Level::open(200.0, 160.0)?);
    // Agents that are far from the player look and steer less often.
    settings.detail_ranges = Some([40.0, 100.0]);
    let mut world = World::new(&pack, settings)?;

    world.spawn_agent(AgentSpec::new("Visitor", [100.0, 0.0, 80.0]))?;
    for index in 0..2000_u16 {
        let home = [2.0 + 4.0 * f32::from(index % 50), 0.0, 2.0 + 4.0 * f32::from(index / 50)];
        world.spawn_agent(AgentSpec::new("Citizen", home).wander(20.0))?;
        if index % 12 == 0 {
            world.spawn_interest(InterestSpec::new(if index % 60 == 0 { "Dice" } else { "Chore" }, home))?;
        }
    }

    for second in 1..=5 {
        (0..30).for_each(|_| world.step());
        let busy = world.view().agents().filter(|agent| agent.roles().next().is_some()).count();
        println!("{second} s: {busy} are busy, and {} activities are done", world.counters().completions);
    }
    // The hash is the same on any number of threads.
    println!("state hash {:016x}", world.state_hash());
    Ok(())
}
