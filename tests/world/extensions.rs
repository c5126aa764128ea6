//! A game's own actions, functions, tasks and behaviours are checked at load, and run like the built-in ones.

use std::sync::{Arc, Mutex};

use pique::{
    AgentSpec, AgentView, Argument, Behaviour, Command, Event, Extensions, FactOwner, InterestSpec, InterestView,
    Invocation, Kind, Pack, Settings, Task, TaskRun, TaskStatus, Value, View, World,
};

use crate::common::{of_kind, run_until};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Amount {
    amount: u32,
}

type Log = Arc<Mutex<Vec<String>>>;

struct Count(Log);

impl Task for Count {
    type Parameters = Amount;

    fn tick(&self, parameters: &Amount, run: &mut TaskRun<'_>) -> TaskStatus {
        run.memory[0] += 1;
        if run.memory[0] < parameters.amount.into() { TaskStatus::Running } else { TaskStatus::Succeeded }
    }

    fn exit(&self, _: &Amount, run: &mut TaskRun<'_>) {
        self.0.lock().unwrap().push(format!("{} counted {}", run.agent.name(), run.memory[0]));
    }
}

struct Guest;

impl Behaviour for Guest {
    type Parameters = String;

    fn admits(&self, name: &String, agent: AgentView<'_>, _: InterestView<'_>) -> bool {
        agent.name() == name
    }

    fn on_event(&self, _: &String, event: &Event, _: View<'_>, commands: &mut Vec<Command>) {
        commands.push(Command::SetFact(FactOwner::World, "last".into(), event.kind.name().into()));
    }
}

fn load(definitions: &str) -> (Result<Pack, pique::LoadError>, Log) {
    let (log, mut extensions) = (Log::default(), Extensions::default());
    let batches = log.clone();
    extensions.batch_action("Pay", move |batch: &[Invocation<'_, Amount>], _, _| {
        batches
            .lock()
            .unwrap()
            .push(format!("{:?}", batch.iter().map(|call| call.parameters.amount).collect::<Vec<_>>()));
    });
    extensions.condition("initial", &[Kind::Agent, Kind::Text], |arguments| {
        matches!(arguments, [Argument::Agent(agent), Argument::Text(letter)] if !letter.is_empty() && agent.name().starts_with(letter))
    });
    extensions.task("Count", Count(log.clone())).behaviour("Guest", Guest);
    (Pack::from_files([("a.ron", format!("[Archetype(name: \"A\"),\n{definitions}]"))], &extensions), log)
}

fn party(pack: &Pack) -> World {
    let mut world = World::new(pack, Settings::default()).unwrap();
    for (name, x) in [("Al", 0.0), ("Bea", 2.0)] {
        world.spawn_agent(AgentSpec::new("A", [x, 0.0, 0.0]).name(name)).unwrap();
    }
    world.spawn_interest(InterestSpec::new("I", [0.0; 3])).unwrap();
    world
}

#[test]
fn later_calls_come_as_one_batch_and_others_alone() {
    let (pack, log) = load(
        r#"Interest(name: "I", on_spawn: [InRadius(5, Later(Call("Pay", (amount: 2)))), Call("Pay", (amount: 1)), Later(Call("Pay", (amount: 3)))])"#,
    );
    party(&pack.unwrap()).step();
    assert_eq!(*log.lock().unwrap(), ["[1]", "[2, 2, 3]"]);
}

#[test]
fn parameters_and_arguments_are_checked_at_load() {
    for (action, expected) in [
        (r#"Call("Pay", (amont: 1))"#, "a.ron:2:38: error: unknown field `amont` (did you mean `amount`?)"),
        (r#"Call("Pya", ())"#, "a.ron:2:30: error: unknown game action `Pya` (did you mean `Pay`?)"),
        (r#"If("initial(self, 1)", Leave)"#, "a.ron:2:43: error: wrong type: expected text, but this is a number"),
    ] {
        assert_eq!(load(&format!("Action(name: \"X\", run: [{action}])")).0.unwrap_err().to_string(), expected);
    }
}

#[test]
fn a_games_function_gets_its_arguments() {
    let (pack, _) = load(r#"Interest(name: "I", senses: [Nearby(range: 5)], eligible: (when: "initial(self, 'B')"))"#);
    let events = run_until(&mut party(&pack.unwrap()), 1.0);
    assert_eq!(of_kind(&events, "joined")[0].to_string(), "Bea joins I #1 as User");
}

#[test]
fn a_games_task_exits_once_however_it_ends() {
    let (pack, log) = load(
        r#"Tree(name: "T", tasks: [Call("Count", (amount: 9))]),
           Interest(name: "I", senses: [Nearby(range: 5)], roles: [(name: "R", max: 2, tree: "T")])"#,
    );
    let mut world = party(&pack.unwrap());
    (0..4).for_each(|_| world.step());
    world.despawn(world.view().agent_named("Al").unwrap().id()).unwrap();
    assert_eq!(of_kind(&run_until(&mut world, 1.0), "completed").len(), 1);
    assert_eq!(*log.lock().unwrap(), ["Al counted 4", "Bea counted 9"]);
}

#[test]
fn a_behaviour_picks_its_guests_and_hears_its_events_and_data_is_read_back() {
    let (pack, _) = load(
        r#"WorldFacts({"last": ""}), Interest(name: "I", senses: [Nearby(range: 5)], behaviour: ("Guest", "Bea"), data: (amount: 7))"#,
    );
    let pack = pack.unwrap();
    let mut world = party(&pack);
    assert_eq!(of_kind(&run_until(&mut world, 1.0), "joined")[0].to_string(), "Bea joins I #1 as User");
    assert_eq!(world.view().fact("last"), Some(Value::from("removed")));
    assert_eq!(pack.data::<Amount>("I").unwrap().unwrap().amount, 7);
}
