//! A game serves the inspector on its own world. The argument is how many seconds it runs for:
//! `cargo run -p pique-examples --example inspected_game 600`. With a pack's folder after that, the game runs that pack's
//! first scenario.

use std::time::{Duration, Instant};

use pique::{AgentSpec, InterestSpec, Pack, Settings, World};
use pique_inspector::Inspector;

fn small_world(pack: &Pack) -> Result<World, pique::Error> {
    let mut world = World::new(pack, Settings::default())?;
    world.spawn_agent(AgentSpec::new("Watchman", [2.0, 0.0, 2.0]).name("Wil").wander(5.0))?;
    world.spawn_interest(InterestSpec::new("Smash", [9.0, 0.0, 5.0]))?;
    Ok(world)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let seconds: u64 = std::env::args().nth(1).map_or(Ok(1), |text| text.parse())?;
    let own_pack = std::env::args().nth(2);
    let path = own_pack.as_deref().unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../content/demo"));
    let pack = Pack::load(path)?;
    let mut world = match pack.scenarios().first().filter(|_| own_pack.is_some()) {
        Some(scenario) => World::from_scenario(scenario, scenario.settings())?,
        None => small_world(&pack)?,
    };

    let mut inspector = Inspector::serve(0)?;
    inspector.edit_pack(path, &pack)?;
    println!("The inspector is at {}", inspector.url());

    let start = Instant::now();
    while start.elapsed().as_secs() < seconds {
        // The page can pause the game's step, or have it run several times.
        inspector.update(&mut world, |world| {
            world.step();
            world.events().iter().for_each(|event| println!("{:5.2} s  {event}", event.time));
        });
        std::thread::sleep(Duration::from_secs(1) / 30);
    }
    Ok(())
}
