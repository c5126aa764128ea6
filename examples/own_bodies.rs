//! A game that moves its own bodies and has its own line of sight: `cargo run -p pique-examples --example own_bodies`.

use pique::{AgentSpec, Body, InterestSpec, Outcome, Pack, RequestKind, Settings, Surroundings, World};

/// Stands in for a physics engine: one wall, along x = 20.
struct Physics;

impl Surroundings for Physics {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        (from[0] < 20.0) == (to[0] < 20.0)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pack = Pack::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../content/demo"))?;
    let mut settings = Settings::default();
    settings.bodies = Body::Host;
    let mut world = World::new(&pack, settings)?;

    // This game's guard runs on a rail along X.
    let (mut x, mut facing, mut walk) = (15.0, 0.0, None);
    let guard = world.spawn_agent(AgentSpec::new("Watchman", [x, 0.0, 0.0]).name("Wil"))?;
    world.spawn_interest(InterestSpec::new("Glass", [19.0, 0.0, 0.0]).label("in view"))?;
    world.spawn_interest(InterestSpec::new("Glass", [21.0, 0.0, 0.0]).label("behind the wall"))?;

    for _ in 0..10 * 30 {
        world.set_pose(guard, [x, 0.0, 0.0], facing)?;
        world.step_with(&Physics);
        world.events().iter().for_each(|event| println!("{:5.2} s  {event}", event.time));

        for request in world.requests().to_vec() {
            match request.kind {
                RequestKind::Move { to, within, speed, .. } => walk = Some((request.ticket, to[0], within, speed)),
                RequestKind::Face { facing: wanted, .. } => facing = wanted,
                RequestKind::Withdraw => walk = walk.filter(|&(ticket, ..)| ticket != request.ticket),
                _ => world.answer(request.ticket, Outcome::Done),
            }
        }
        if let Some((ticket, goal, within, speed)) = walk {
            facing = if goal < x { 180.0 } else { 0.0 };
            x += (goal - x).clamp(-speed / 30.0, speed / 30.0);
            if (goal - x).abs() <= within {
                world.answer(ticket, Outcome::Done);
                walk = None;
            }
        }
    }
    Ok(())
}
