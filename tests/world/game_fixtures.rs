//! The doors, lights, links and regions that a game owns.

use pique::{
    ActionContext, AgentSpec, Body, DoorSpec, DoorState, Error, Event, FixtureKind, LightSpec, LinkSpec, Pack, Refusal,
    World,
};

use crate::common::*;

fn run(pack: &Pack, world: &mut World, actions: &str, context: ActionContext) {
    world.run(&pack.compile_actions(actions).unwrap(), context).unwrap();
}

fn sentences(events: &[Event], kinds: &[&str]) -> Vec<String> {
    events.iter().filter(|event| kinds.contains(&event.kind.name())).map(ToString::to_string).collect()
}

#[test]
fn a_door_changes_only_when_the_game_reports_it_and_then_as_the_doing_of_whoever_asked() {
    let (pack, mut world) = stealth_world(r#"Action(name: "Slam", run: [Signal("slam")])"#, Body::BuiltIn);
    world.start_recording();
    world.spawn_agent(AgentSpec::new("Guard", [0.0; 3]).name("Abe")).unwrap();
    let wren = world.spawn_agent(AgentSpec::new("Thief", [-50.0, 0.0, 0.0]).name("Wren")).unwrap();
    world.add_door(DoorSpec::new("cellar", [4.0, 0.0, 0.0]).on_open("DoorOpened").on_close("Slam")).unwrap();
    world.set_door("cellar", true, Some(wren)).unwrap();
    let kinds = ["door", "door_requested", "signal"];
    let asked = ["The door cellar is now open, by Wren's hand", "Abe asks for the door cellar to be shut"];
    assert_eq!(sentences(&run_ticks(&mut world, 200), &kinds), asked);
    assert_eq!(world.view().door_state("cellar"), Some(DoorState::Open));

    check_save_and_replay(&pack, &mut world);
    world.reload(&pack).unwrap();
    world.set_door_state("cellar", DoorState::Shut, None).unwrap();
    assert_eq!(
        sentences(&run_ticks(&mut world, 1), &kinds),
        ["The door cellar is now shut, by Abe's hand", "Abe signals slam"]
    );
}

#[test]
fn what_is_bound_to_a_door_goes_when_the_door_shuts_or_is_removed() {
    let (pack, mut world) = stealth_world("", Body::BuiltIn);
    world.start_recording();
    let wren = world.spawn_agent(AgentSpec::new("Thief", [0.0; 3])).unwrap();
    for name in ["north", "south"] {
        world.add_door(DoorSpec::new(name, [4.0, 0.0, 0.0]).on_open("DoorOpened")).unwrap();
        world.set_door(name, true, Some(wren)).unwrap();
    }
    check_save_and_replay(&pack, &mut world);
    world.reload(&pack).unwrap();
    assert_eq!(world.view().interests().count(), 2);
    world.set_door("north", false, None).unwrap();
    assert_eq!(world.view().interests().count(), 1);
    world.remove_fixture(FixtureKind::Door, "south").unwrap();
    assert_eq!((world.view().interests().count(), world.view().door_state("south")), (0, None));
}

#[test]
fn an_action_asks_only_for_a_change_and_one_that_is_never_made_is_reported() {
    let (pack, mut world) = stealth_world("", Body::BuiltIn);
    world.add_door(DoorSpec::new("vault", [0.0; 3]).state(DoorState::Locked)).unwrap();
    world.add_light(LightSpec::new("near", [1.0, 0.0, 0.0])).unwrap();
    world.add_light(LightSpec::new("far", [9.0, 0.0, 0.0])).unwrap();
    let actions = r#"[CloseDoor("vault"), LockDoor("vault"), LightOn("far"), UnlockDoor("vault"), UnlockDoor("vault"), LightOff("$nearest")]"#;
    run(&pack, &mut world, actions, ActionContext::default());
    let asked = sentences(&run_ticks(&mut world, 1), &["door_requested", "light_requested"]);
    assert_eq!(asked, ["The world asks for the door vault to be shut", "The world asks for the light near to be off"]);
    world.set_light("near", false, None).unwrap();
    assert_eq!(world.view().is_light_on("near"), Some(false));
    let expected = "warning: the game was asked for the door `vault` to be shut, and has not reported that it is\n";
    assert_eq!(diagnostics_of(&mut world, 31 * 30), expected);
}

#[test]
fn an_action_on_a_door_or_a_light_that_is_not_there_gives_a_diagnostic() {
    let (pack, mut world) = stealth_world("", Body::BuiltIn);
    world.add_door(DoorSpec::new("cellar", [0.0; 3])).unwrap();
    for (action, cause) in [
        (r#"OpenDoor("celar")"#, "unknown door `celar`: did you mean `cellar`?"),
        (r#"CloseDoor("$owner")"#, "it runs for no door"),
        (r#"LightOn("torch")"#, "unknown light `torch`"),
        (r#"LightOn("$nearest")"#, "neither the level nor the game has any light"),
    ] {
        run(&pack, &mut world, &format!("[{action}]"), ActionContext::default());
        assert!(diagnostics_of(&mut world, 1).contains(cause), "{action}");
    }
    assert!(matches!(world.add_door(DoorSpec::new("attic", [0.0; 3]).on_open("Creak")), Err(Error::Unknown { .. })));
    assert!(matches!(world.add_light(LightSpec::new("$nearest", [0.0; 3])), Err(Error::BadValue(_))));
    assert!(matches!(world.remove_fixture(FixtureKind::Region, "cellar"), Err(Error::Unknown { .. })));
}

#[test]
fn the_same_calls_change_a_levels_doors_and_lights_whose_names_the_game_cannot_take() {
    let pack = pack(
        r#"[Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)), lights: [(name: "lamp", at: (1, 2, 1), range: 3)],
        doors: [(name: "gate", from: (4, 0, 1), to: (4, 0, 2))])]"#,
    );
    let mut world = world_of(&pack.scenarios()[0]);
    for state in
        [DoorState::Open, DoorState::Locked, DoorState::Shut, DoorState::Locked, DoorState::Open, DoorState::Shut]
    {
        world.set_door_state("gate", state, None).unwrap();
        assert_eq!(world.view().door_state("gate"), Some(state));
    }
    world.set_light("lamp", false, None).unwrap();
    assert_eq!(world.view().is_light_on("lamp"), Some(false));
    assert!(world.add_door(DoorSpec::new("gate", [0.0; 3])).unwrap_err().to_string().contains("is the level's"));
}

#[test]
fn a_link_takes_one_agent_at_a_time_who_has_its_tag_and_is_at_its_start() {
    let (pack, mut world) = stealth_world("", Body::Host);
    world.start_recording();
    world.add_link(LinkSpec::new("drop", [0.0, 5.0, 0.0], [1.0, 0.0, 0.0]).requires("Guard").one_way()).unwrap();
    let mut spawn = |archetype, at: [f32; 3]| world.spawn_agent(AgentSpec::new(archetype, at)).unwrap();
    let [first, second] = [(); 2].map(|()| spawn("Guard", [0.0, 5.0, 0.0]));
    let (civilian, below, far) =
        (spawn("Civilian", [0.0, 5.0, 0.0]), spawn("Guard", [1.0, 0.0, 0.0]), spawn("Guard", [-9.0, 5.0, 0.0]));
    world.enter_link(first, "drop").unwrap();
    check_save_and_replay(&pack, &mut world);
    let refusals = [Refusal::Occupied, Refusal::Ineligible, Refusal::Ineligible, Refusal::OutOfReach];
    assert_eq!(
        [second, civilian, below, far].map(|id| world.enter_link(id, "drop")),
        refusals.map(|it| Err(Error::Refused(it)))
    );
    world.leave_link(first).unwrap();
    assert_eq!(of_kind(&run_ticks(&mut world, 1), "crossed").len(), 1);
    world.enter_link(second, "drop").unwrap();
    world.despawn(second).unwrap();
    world.enter_link(first, "drop").unwrap();
}

#[test]
fn a_load_asks_once_more_for_a_door_that_has_not_been_reported() {
    let (pack, mut world) = stealth_world("", Body::Host);
    world.add_door(DoorSpec::new("gate", [0.0; 3])).unwrap();
    world.run(&pack.compile_actions(r#"[LockDoor("gate")]"#).unwrap(), Default::default()).unwrap();
    for _ in 0..2 {
        let mut loaded = pique::World::load(&pack, &world.save(), world.settings().clone()).unwrap();
        assert_eq!(of_kind(&run_ticks(&mut loaded, 3), "door_requested").len(), 1);
        world.step();
    }
}

#[test]
fn a_misspelt_region_gives_a_diagnostic() {
    let (_, mut world) =
        stealth_world(r#"Action(name: "X", run: [If("inside(self, 'Yard')", Signal("in"))])"#, Body::Host);
    for name in ["Yard", "Ballroom", "yard"] {
        world.set_region(name, [0.0; 3], [9.0; 3]).unwrap();
        world.step();
        assert_eq!(world.diagnostics().len(), usize::from(name == "yard"), "{name}");
    }
}
