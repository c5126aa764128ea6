//! A game with its own walls, door, torch and bodies, and no Pique level: `cargo run -p pique-examples --example own_level`.
//!
//! `docs/integration.md` builds this program step by step.

#![allow(clippy::disallowed_methods, reason = "a game's own maths need not be the same on every target")]

use pique::{
    AgentId, AgentSpec, Body, DoorSpec, DoorState, Error, EventKind, InterestSpec, LightSpec, Outcome, Pack,
    RequestKind, Settings, Surroundings, Ticket, World,
};

const RATE: f32 = 30.0;
const DOOR: [f32; 3] = [10.0, 0.0, 5.0];
const TORCH: [f32; 3] = [4.0, 0.0, 9.0];

/// This stands in for an engine's scene: a wall along x = 10 with a door in it, and a torch.
struct Scene {
    is_door_open: bool,
    is_torch_lit: bool,
}

impl Surroundings for Scene {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let z = from[2] + (to[2] - from[2]) * (DOOR[0] - from[0]) / (to[0] - from[0]);
        (from[0] <= DOOR[0]) == (to[0] <= DOOR[0]) || self.is_door_open && (z - DOOR[2]).abs() < 0.5
    }

    fn light(&self, at: [f32; 3]) -> f32 {
        let is_near_torch = (at[0] - TORCH[0]).hypot(at[2] - TORCH[2]) < 5.0;
        if self.is_torch_lit && is_near_torch { 1.0 } else { 0.3 }
    }
}

/// This stands in for an engine's character, which here walks in straight lines.
struct Character {
    agent: AgentId,
    position: [f32; 3],
    facing: f32,
    /// The ticket, the goal, the distance that counts as arriving, and the speed.
    walk: Option<(Ticket, [f32; 3], f32, f32)>,
}

impl Character {
    fn spawn(world: &mut World, archetype: &str, name: &str, position: [f32; 3]) -> Result<Self, Error> {
        let agent = world.spawn_agent(AgentSpec::new(archetype, position).name(name))?;
        Ok(Self { agent, position, facing: 0.0, walk: None })
    }

    fn start(&mut self, world: &mut World, ticket: Ticket, request: RequestKind) {
        match request {
            RequestKind::Move { to, within, speed, .. } => self.walk = Some((ticket, to, within, speed)),
            RequestKind::Face { facing, .. } => self.facing = facing,
            RequestKind::Teleport { to, .. } => self.position = to,
            RequestKind::Withdraw => self.walk = self.walk.filter(|walk| walk.0 != ticket),
            // These end by themselves when their time is up.
            RequestKind::Speak { .. } | RequestKind::Animate { seconds: Some(_), .. } => {}
            _ => world.answer(ticket, Outcome::Done),
        }
    }

    fn walk(&mut self, world: &mut World) {
        let Some((ticket, goal, within, speed)) = self.walk else { return };
        let (x, z) = (goal[0] - self.position[0], goal[2] - self.position[2]);
        if x.hypot(z) <= within + 0.01 {
            self.walk = None;
            return world.answer(ticket, Outcome::Done);
        }
        let share = (speed / RATE / x.hypot(z)).min(1.0);
        self.position = [self.position[0] + x * share, 0.0, self.position[2] + z * share];
        self.facing = z.atan2(x).to_degrees();
    }
}

/// Runs the game for a number of seconds.
fn play(world: &mut World, scene: &mut Scene, characters: &mut [Character], seconds: f32) -> Result<(), Error> {
    for _ in 0..(seconds * RATE) as u32 {
        world.set_poses(characters.iter().map(|it| (it.agent, it.position, it.facing)))?;
        world.step_with(scene);
        world.diagnostics().iter().for_each(|diagnostic| eprintln!("{diagnostic}"));

        for request in world.requests().to_vec() {
            if let Some(character) = characters.iter_mut().find(|it| it.agent == request.ticket.agent()) {
                character.start(world, request.ticket, request.kind);
            }
        }
        characters.iter_mut().for_each(|character| character.walk(world));

        for event in world.events().to_vec() {
            println!("{:5.2} s  {event}", event.time);
            match event.kind {
                EventKind::DoorRequested { name, state, .. } => {
                    let state = DoorState::from_name(&state).unwrap_or_default();
                    scene.is_door_open = state == DoorState::Open;
                    world.set_door_state(&name, state, None)?;
                }
                EventKind::LightRequested { name, state, .. } => {
                    scene.is_torch_lit = state == "on";
                    world.set_light(&name, scene.is_torch_lit, None)?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pack = Pack::from_ron(r#"[Pack(uses: ["pique:stealth"])]"#)?;
    let mut settings = Settings::default();
    (settings.rate, settings.bodies) = (RATE.into(), Body::Host);
    let mut world = World::new(&pack, settings)?;

    let mut scene = Scene { is_door_open: false, is_torch_lit: true };
    let guard = Character::spawn(&mut world, "Guard", "Abe", [5.0, 0.0, 5.0])?;
    let thief = Character::spawn(&mut world, "Thief", "Wren", [10.6, 0.0, 3.5])?;
    let (wren, mut characters) = (thief.agent, [guard, thief]);

    world.add_door(DoorSpec::new("cellar", DOOR).on_open("DoorOpened"))?;
    world.add_light(LightSpec::new("torch", TORCH))?;
    let torch = world.spawn_interest(InterestSpec::new("Torch", TORCH))?;

    // The player opens the door from the far side, and leaves it open.
    scene.is_door_open = true;
    world.set_door_state("cellar", DoorState::Open, Some(wren))?;
    play(&mut world, &mut scene, &mut characters, 12.0)?;
    assert!(!scene.is_door_open, "the guard has shut the door");

    // She gets to the torch behind his back, is offered a prompt, and puts it out.
    characters[1].position = [3.2, 0.0, 9.0];
    play(&mut world, &mut scene, &mut characters, 0.1)?;
    assert_eq!(world.ask_with(&scene).usable_nearby(wren)?, [torch]);
    world.use_interest(wren, torch, None)?;
    play(&mut world, &mut scene, &mut characters, 0.7)?;
    assert!(!scene.is_torch_lit, "she has put the torch out");

    characters[1].position = [12.0, 0.0, 1.0];
    play(&mut world, &mut scene, &mut characters, 12.0)?;
    assert!(scene.is_torch_lit, "the guard has lit it again");
    Ok(())
}

#[test]
fn the_guard_shuts_the_games_door_and_lights_its_torch() {
    main().unwrap();
}

#[test]
fn each_step_of_the_guide_is_a_part_of_this_program() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let program = words(include_str!("own_level.rs"));
    let steps: Vec<_> = include_str!("../docs/integration.md").split("```rust,ignore").skip(1).collect();
    assert!(steps.len() > 5);
    for step in steps {
        let step = words(step.split("```").next().unwrap());
        assert!(program.contains(&step), "{step}");
    }
}
