//! A game adds a task and a condition to its trees: `cargo run -p pique-examples --example own_task`.

use pique::{
    AgentSpec, Argument, Command, Extensions, FactOwner, Kind, Pack, Settings, Task, TaskRun, TaskStatus, World,
};

const PACK: &str = r#"[
    Facts({"arrows": 0}),
    Archetype(name: "Archer", tree: "Archer"),
    Tree(name: "Archer", repeat: true, states: [
        (name: "Shoot", when: "self.arrows > 0 and on_the_wall(self)", tasks: [
            Do([Say("Loose!"), Set("self.arrows", "self.arrows - 1")]),
            Wait(2),
        ]),
        (name: "Fletch", tasks: [Call("Fletch", (strokes: 3))]),
    ]),
]"#;

struct Fletch;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Fletching {
    strokes: u64,
}

impl Task for Fletch {
    type Parameters = Fletching;

    fn tick(&self, fletching: &Fletching, run: &mut TaskRun<'_>) -> TaskStatus {
        // A task keeps its state in `run.memory`, so that the state is saved, replayed and safe across threads.
        run.memory[0] += 1;
        if run.memory[0] <= fletching.strokes {
            return TaskStatus::Sleeping(0.5);
        }
        run.commands.push(Command::SetFact(FactOwner::Agent(run.agent.id()), "arrows".into(), 2.0.into()));
        TaskStatus::Succeeded
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut extensions = Extensions::default();
    extensions.task("Fletch", Fletch).condition(
        "on_the_wall",
        &[Kind::Agent],
        |arguments| matches!(arguments, [Argument::Agent(agent)] if agent.position()[1] > 3.0),
    );

    let mut world = World::new(&Pack::from_files([("archer.ron", PACK)], &extensions)?, Settings::default())?;
    world.spawn_agent(AgentSpec::new("Archer", [0.0, 5.0, 0.0]).name("Ada"))?;
    world.spawn_agent(AgentSpec::new("Archer", [4.0, 0.0, 0.0]).name("Ben"))?;
    for _ in 0..10 * 30 {
        world.step();
        world.events().iter().for_each(|event| println!("{:5.2} s  {event}", event.time));
    }
    Ok(())
}
