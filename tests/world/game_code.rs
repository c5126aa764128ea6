//! A game's own code does what the same steps do in data, and a pack that declares it loads without it.

use std::sync::{Arc, Mutex};

use pique::{
    AgentSpec, Command, Extensions, FactOwner, InterestSpec, Invocation, Kind, Pack, Settings, Task, TaskRun,
    TaskStatus, Value, World,
};
use serde::Deserialize;

use crate::common::*;

fn feed(agent: pique::AgentId, how: u8, context: pique::ActionContext) -> Command {
    match how {
        0 => Command::SetTag(agent, "Fed".into(), true),
        1 => Command::SetFact(FactOwner::Agent(agent), "meals".into(), 1.0.into()),
        _ => Command::RunNamed("Feed".into(), context),
    }
}

struct Eat;

impl Task for Eat {
    type Parameters = u8;

    fn tick(&self, how: &u8, run: &mut TaskRun<'_>) -> TaskStatus {
        run.commands.push(feed(run.agent.id(), *how, pique::ActionContext::agent(run.agent.id())));
        TaskStatus::Succeeded
    }
}

#[test]
fn what_the_games_code_changes_does_not_eject_the_participant_who_called_it() {
    let mut extensions = Extensions::default();
    extensions.task("Eat", Eat).action("Mark", |call: &Invocation<'_, u8>, _, commands| {
        commands.push(feed(call.context.agent.unwrap(), *call.parameters, call.context));
    });
    let hook = |step: &str| format!("interact: (seconds: 1), on_interact: [{step}]");
    for how in 0..3 {
        for role in [
            hook(&format!(r#"Call("Mark", {how})"#)),
            hook(&format!(r#"Later(Call("Mark", {how}))"#)),
            r#"tree: "T""#.to_owned(),
        ] {
            let text = format!(
                r#"[Tags(["Fed"]), Facts({{"meals": 0}}), Archetype(name: "N"), Action(name: "Feed", run: [AddTag("Fed")]),
                Tree(name: "T", run: Sequence([Task(Call("Eat", {how})), Wait(1)])),
                Interest(name: "Meal", senses: [Nearby(range: 5)], eligible: (forbids: ["Fed"], when: "self.meals < 1"), roles: [(name: "Eater", {role})])]"#
            );
            let mut world =
                World::new(&Pack::from_files([("p.ron", text)], &extensions).unwrap(), Settings::default()).unwrap();
            for x in [0.0, 20.0] {
                world.spawn_agent(AgentSpec::new("N", [x, 0.0, 0.0])).unwrap();
                world.spawn_interest(InterestSpec::new("Meal", [x, 0.0, 1.0])).unwrap();
            }
            assert_eq!(of_kind(&run_ticks(&mut world, 90), "completed").len(), 2, "{how}: {role}");
            assert!(world.view().agents().all(|agent| agent.has_tag("Fed") || agent.fact("meals") == Some(1.0.into())));
        }
    }
}

#[test]
fn the_games_action_can_read_a_removed_source_and_run_actions_for_it() {
    let (mut extensions, read) = (Extensions::default(), Arc::new(Mutex::new(Vec::new())));
    let log = read.clone();
    extensions.action("Loot", move |call: &Invocation<'_, ()>, world, commands| {
        log.lock().unwrap().push(world.interest(call.context.source.unwrap()).and_then(|chest| chest.fact("gold")));
        commands.push(Command::RunNamed("Count".into(), call.context));
    });
    let text = r#"[Archetype(name: "N"), Action(name: "Count", run: [If("source.gold == 7", Signal("seven"))]),
        Interest(name: "Chest", facts: {"gold": 7}, senses: [Nearby(range: 5)], on_complete: [Call("Loot", ()), Later(Call("Loot", ())), After(1, Call("Loot", ()))])]"#;
    let mut world =
        World::new(&Pack::from_files([("p.ron", text)], &extensions).unwrap(), Settings::default()).unwrap();
    world.spawn_agent(AgentSpec::new("N", [0.0; 3])).unwrap();
    world.spawn_interest(InterestSpec::new("Chest", [1.0, 0.0, 0.0])).unwrap();
    assert_eq!(of_kind(&run_ticks(&mut world, 60), "signal").len(), 3);
    assert_eq!(*read.lock().unwrap(), vec![Some(Value::Number(7.0)); 3]);
}

#[derive(Deserialize)]
#[allow(dead_code, reason = "only the shape matters")]
enum Element {
    Fire,
    Mixed(Box<Element>, Box<Element>),
}

#[derive(Deserialize)]
#[allow(dead_code, reason = "only the shape matters")]
struct Hurt {
    damage: f32,
    #[serde(default)]
    times: u8,
    element: Option<Element>,
    #[serde(default)]
    at: Vec<(String, i32)>,
}

fn game() -> Extensions {
    let mut extensions = Extensions::default();
    extensions.action("Hurt", |_: &Invocation<'_, Hurt>, _, _| {}).task("Eat", Eat);
    extensions.function("depth", &[Kind::Agent, Kind::Text], |_| 9.0).condition("is_night", &[], |_| true);
    extensions
}

fn load(declarations: &str, definitions: &str, extensions: &Extensions) -> Result<Pack, String> {
    Pack::from_files([("game.ron", declarations), ("p.ron", &format!("[{definitions}]"))], extensions)
        .map_err(|error| error.to_string())
}

#[test]
fn exported_declarations_accept_and_refuse_the_parameters_that_the_game_does() {
    let declarations = game().declarations();
    for (parameters, is_valid) in [
        ("(damage: 3)", true),
        (r#"Hurt(damage: 0.5, times: 2, element: Mixed(Fire, Fire), at: [("head", -1)])"#, true),
        ("(damage: 1, element: None)", true),
        ("(damage: 1, element: Some(Fire))", true),
        ("()", false),
        ("3", false),
        ("(times: 2)", false),
        (r#"(damage: "much")"#, false),
        ("(damage: 1, times: -1)", false),
        ("(damage: 1, element: Fier)", false),
        (r#"(damage: 1, at: [("head")])"#, false),
        (r#"(damage: 1, at: [("head", 0.5)])"#, false),
    ] {
        let action = format!(r#"Action(name: "A", run: [Call("Hurt", {parameters})])"#);
        for extensions in [game(), Extensions::default()] {
            let loaded = load(&declarations, &action, &extensions);
            assert_eq!(loaded.is_ok(), is_valid, "{parameters}: {loaded:?}\n{declarations}");
            assert!(loaded.err().is_none_or(|error| error.contains("p.ron:1:")));
        }
    }
    let error =
        load(&declarations, r#"Action(name: "A", run: [Call("Hurt", (damage: 1, tims: 2))])"#, &Extensions::default());
    assert!(error.unwrap_err().contains("`times`"));
}

#[test]
fn stand_ins_run_and_are_reported_until_the_game_registers_its_code() {
    let declarations = r#"[Extensions([Task(name: "Eat", parameters: Count, seconds: 2), Action(name: "Hurt"),
        Function(name: "depth", arguments: [Agent, Text], gives: 4), Function(name: "is_night", gives: true)])]"#;
    let definitions = r#"Tags(["Fed"]), Archetype(name: "N", tree: "T"), Tree(name: "T", run: Sequence([Task(Call("Eat", 0)),
        Task(Do([Call("Hurt", (damage: 1)), If("is_night() and depth(self, 'a') == 4", Signal("stand-in"))])), Wait(99)]))"#;
    let signals = |pack: &Pack| {
        let mut world = World::new(pack, Settings::default()).unwrap();
        world.start_recording();
        world.spawn_agent(AgentSpec::new("N", [0.0; 3])).unwrap();
        let ticks: Vec<u64> = of_kind(&run_ticks(&mut world, 90), "signal").iter().map(|event| event.tick).collect();
        check_save_and_replay(pack, &mut world);
        ticks
    };
    let without = load(declarations, definitions, &Extensions::default()).unwrap();
    assert_eq!(without.warnings().iter().filter(|warning| warning.message.contains("a stand-in")).count(), 4);
    assert_eq!(signals(&without), [60]);
    let with = load(declarations, definitions, &game()).unwrap();
    assert!(with.warnings().is_empty() && signals(&with).is_empty());
    let stale = load(&declarations.replace("[Agent, Text]", "[Agent]"), definitions, &game()).unwrap();
    assert!(stale.warnings()[0].message.contains("other types"));
}

#[test]
fn a_newtype_is_declared_so_that_the_games_spelling_loads_and_a_nonzero_field_leaves_others_required() {
    #[derive(Deserialize)]
    struct Id(u32);
    #[derive(Deserialize)]
    struct Give {
        item: Id,
        count: std::num::NonZeroU32,
    }
    let mut extensions = Extensions::default();
    extensions.action("Give", |call: &Invocation<'_, Give>, _, _| {
        assert!(call.parameters.item.0 < call.parameters.count.get())
    });
    for (parameters, loads) in [("(item: Id(3), count: 5)", true), ("(count: 5)", false)] {
        let text = format!(r#"[Action(name: "A", run: [Call("Give", {parameters})])]"#);
        for known in [&extensions, &Extensions::default()] {
            let files = [("p.ron", text.clone()), ("game.ron", extensions.declarations())];
            assert_eq!(Pack::from_files(files, known).is_ok(), loads, "{parameters}");
        }
    }
}
