//! A player and an NPC want the same pump: `cargo run -p pique-examples --example shared_use`.

use pique::{AgentSpec, Error, InterestSpec, Pack, World};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pack = Pack::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../content/stealth"))?;
    // This scenario's level is a dark yard, so Ida does not see who it is.
    let mut world = World::new(&pack, pack.scenario("hand_pump")?.settings())?;
    let pump = world.spawn_interest(InterestSpec::new("HandPump", [7.0, 0.0, 5.0]))?;
    world.spawn_agent(AgentSpec::new("Civilian", [2.0, 0.0, 5.0]).name("Ida"))?;
    let player = world.spawn_agent(AgentSpec::new("Thief", [8.5, 0.0, 5.0]).name("Wren"))?;

    for tick in 0..14 * 30 {
        // The player presses Use twice: while Ida is still on her way, and once she has begun.
        if [30, 270].contains(&tick) {
            match world.use_interest(player, pump, None) {
                Err(Error::Refused(reason)) => println!("         the prompt says: {}", reason.name()),
                other => other?,
            }
        }
        world.step();
        world.events().iter().for_each(|event| println!("{:5.2} s  {event}", event.time));
    }
    Ok(())
}
