//! A game adds an action and a function to its packs' language: `cargo run -p pique-examples --example own_action`.

use pique::{AgentSpec, Argument, Extensions, InterestSpec, Invocation, Kind, Pack, Settings, World};

const PACK: &str = r#"[
    Archetype(name: "Hero", player: true),
    Interest(
        name: "Mine",
        users: Anyone,
        senses: [Touch(range: 1)],
        on_complete: [InRadius(5, Later(Call("Hurt", (damage: 30)))), If("depth(self) > 2", Signal("cave_in"))],
    ),
]"#;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Hurt {
    damage: u32,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut extensions = Extensions::default();
    extensions.batch_action("Hurt", |batch: &[Invocation<'_, Hurt>], world, _commands| {
        println!("one batch of {}:", batch.len());
        for call in batch {
            let name = call.context.agent.and_then(|id| world.agent(id)).map_or("nobody", |agent| agent.name());
            println!("  {name} takes {} damage", call.parameters.damage);
        }
    });
    extensions.function("depth", &[Kind::Agent], |arguments| match arguments {
        [Argument::Agent(agent)] => -f64::from(agent.position()[1]),
        _ => 0.0,
    });

    let mut world = World::new(&Pack::from_files([("mine.ron", PACK)], &extensions)?, Settings::default())?;
    world.spawn_agent(AgentSpec::new("Hero", [0.0, -3.0, 0.0]).name("Ada"))?;
    world.spawn_agent(AgentSpec::new("Hero", [3.0, -3.0, 0.0]).name("Ben"))?;
    world.spawn_interest(InterestSpec::new("Mine", [0.5, -3.0, 0.0]))?;
    world.step();
    world.events().iter().for_each(|event| println!("{event}"));
    Ok(())
}
