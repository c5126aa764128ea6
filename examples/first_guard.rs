//! A guard hears a noise, and goes to look: `cargo run -p pique-examples --example first_guard`.

use pique::{AgentSpec, EventKind, InterestSpec, Pack, Settings, World};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pack = Pack::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../content/demo"))?;
    let mut world = World::new(&pack, Settings::default())?;
    let guard = world.spawn_agent(AgentSpec::new("Watchman", [2.0, 0.0, 2.0]).name("Wil"))?;
    world.spawn_interest(InterestSpec::new("Smash", [9.0, 0.0, 5.0]))?;

    // A game does this once in each fixed update, 30 times a second.
    for _ in 0..20 * 30 {
        world.step();
        for event in world.events() {
            match &event.kind {
                EventKind::Said { text, .. } => println!("{:5.2} s  subtitle: {text}", event.time),
                _ => println!("{:5.2} s  {event}", event.time),
            }
        }
    }
    let guard = world.view().agent(guard).ok_or("the guard has gone")?;
    println!("{} is at {:?}, and is {}", guard.name(), guard.position(), guard.alert());
    Ok(())
}
