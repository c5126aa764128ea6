//! A save, or a running world, continues under a patched pack. What was removed ends cleanly, and is reported.

use pique::{Event, Pack, World};

use crate::common::{lines, of_kind, pack, run_until, world_of};
use crate::saves::cut;

const BASE: &str = r#"[
    Tags(["Busy", "Watching"]), Facts({"cups": 0}),
    Archetype(name: "Guard"), Archetype(name: "Sentry", faction: "Guard", tree: "Watch"),
    Tree(name: "Watch", states: [(name: "On", tasks: [Do([AddTag("Watching")]), OnExit([RemoveTag("Watching"), Say("Off duty.")]), Wait(99)])]),
    Interest(name: "Stain"),
    Interest(name: "Urn", senses: [Nearby(range: 3)], reuse: After(1), roles: [(
        name: "Drinker", tags: ["Busy"], interact: (seconds: 4), on_leave: [Signal("left")],
        on_complete: [Say("Tea."), Set("self.cups", "self.cups + 1"), Spawn(interest: "Stain")],
    )]),
    Scenario(name: "s", seconds: 12, level: Open(size: (30, 30)),
        agents: [(name: "Abe", archetype: "Guard", at: (5, 0, 5)), (name: "Sam", archetype: "Sentry", at: (20, 0, 20))],
        interests: [(interest: "Urn", at: (6, 0, 5))],
        script: [(time: 1, agent: "Abe", run: [After(2, All([Spawn(interest: "Stain"), Signal("late")]))]), (time: 11, agent: "Sam", run: [Say("All's well.")])]),
]"#;

fn patched(edits: &[(&str, &str)]) -> Pack {
    pack(&edits.iter().fold(BASE.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    }))
}

/// The events after a patch at 2 s, the report, and the world at the end. A load and a reload must agree.
fn after(edits: &[(&str, &str)]) -> (Vec<Event>, Vec<String>, World) {
    let (mut world, new) = (world_of(&pack(BASE).scenarios()[0]), patched(edits));
    run_until(&mut world, 2.0);
    let loaded = cut(&new, &world);
    world.reload(&new).unwrap();
    // What the patch left in the world must itself survive a save.
    let outcomes = [cut(&new, &loaded), loaded, world].map(|mut world| {
        let mut events = run_until(&mut world, 2.04);
        let report: Vec<String> = world.diagnostics().iter().map(|diagnostic| diagnostic.message.clone()).collect();
        events.extend(run_until(&mut world, 12.0));
        (events, report, world)
    });
    let [twice, loaded, reloaded] = outcomes;
    assert_eq!((&loaded.0, &loaded.1, loaded.2.state_hash()), (&reloaded.0, &reloaded.1, reloaded.2.state_hash()));
    assert_eq!((&twice.0, twice.2.state_hash()), (&loaded.0, loaded.2.state_hash()));
    reloaded
}

fn event_lines(events: &[Event]) -> Vec<String> {
    events.iter().map(ToString::to_string).collect()
}

#[test]
fn definitions_that_are_added_reordered_or_reformatted_and_not_used_change_nothing() {
    let plain = after(&[]);
    let additions = r#"Tags(["Aaa"]), Facts({"aaa": 1}), WorldFacts({"aaa": 2}), Archetype(name: "Aaa", radius: 2, hearing: 9),
        Action(name: "Aaa"), Tree(name: "Aaa", tasks: [Wait(1)]), Interest(name: "Aaa"), Interest(name: "Stain"), Tags("#;
    let other = after(&[
        (r#"Interest(name: "Stain"),"#, ""),
        ("Tags(", additions),
        ("seconds: 4)", "seconds:\r\n4, /* long */)"),
        ("Wait(99)", "Wait( 99 )"),
    ]);
    assert_eq!((plain.0, plain.1, plain.2.state_hash()), (other.0, other.1, other.2.state_hash()));
}

#[test]
fn a_running_activation_finishes_on_its_old_definition_and_the_next_uses_the_new() {
    let (events, report, _) = after(&[
        ("seconds: 4", "seconds: 1"),
        ("Tea.", "Coffee."),
        (r#"roles: [("#, r#"roles: [(name: "Extra", min: 0), ("#),
    ]);
    let times: Vec<f64> = of_kind(&events, "completed").iter().map(|event| event.time.round()).collect();
    assert_eq!(
        (&times[..3], &lines(&events)[..2], report.len()),
        (&[4.0, 6.0, 8.0][..], &["Abe: Tea.", "Abe: Coffee."].map(String::from)[..], 0)
    );
}

#[test]
fn an_agent_whose_tree_has_changed_leaves_its_states_and_selects_again() {
    let (events, _, world) = after(&[(
        r#"Do([AddTag("Watching")]), OnExit([RemoveTag("Watching"), Say("Off duty.")])"#,
        r#"Do([Signal("new")])"#,
    )]);
    assert_eq!(event_lines(&events)[..3], ["Sam loses the tag Watching", "Sam says, \"Off duty.\"", "Sam signals new"]);
    assert!(!world.view().agent_named("Sam").unwrap().has_tag("Watching"));
    // An agent that is in a role keeps it.
    let tree = r#"Tree(name: "Default", repeat: true, states: [(name: "Idle", tasks: [HoldPost]), (name: "Use", tasks: [UseInterest])]), Tags("#;
    assert_eq!(after(&[("Tags(", tree)]).0, after(&[]).0);
}

#[test]
fn a_removed_interest_ends_through_its_own_hooks() {
    let (events, report, _) =
        after(&[(r#"Interest(name: "Urn""#, r#"Interest(name: "Pot""#), (r#"interest: "Urn""#, r#"interest: "Pot""#)]);
    let wanted = [
        "Abe leaves Urn #1: cancelled",
        "Abe loses the tag Busy",
        "Urn #1 is cancelled: removed",
        "Urn #1 is removed",
        "Abe signals left",
    ];
    assert_eq!(event_lines(&events)[..5], wanted);
    assert_eq!(report, ["the interest `Urn` is no longer in the pack, so its instances were removed"]);
}

#[test]
fn whatever_names_something_removed_goes_on_without_it() {
    let (events, report, world) = after(&[
        (r#"Interest(name: "Stain"),"#, ""),
        (r#", Spawn(interest: "Stain")"#, ""),
        (r#"Spawn(interest: "Stain"), "#, ""),
        (r#"{"cups": 0}"#, r#"{"cups": "none"}"#),
        (r#", Set("self.cups", "self.cups + 1")"#, ""),
    ]);
    assert!(event_lines(&events).contains(&"Abe signals late".to_owned()) && lines(&events)[0] == "Abe: Tea.");
    assert_eq!(
        (of_kind(&events, "spawned").len(), world.view().agent_named("Abe").unwrap().fact("cups")),
        (0, Some("none".into()))
    );
    for wanted in ["a running `Urn` was left out: unknown interest `Stain`", "a waiting action", "the fact `cups`"] {
        assert!(report.iter().any(|note| note.contains(wanted)), "{wanted}: {report:?}");
    }
}

#[test]
fn the_agents_of_a_removed_archetype_leave_their_roles_and_go_and_cues_follow_names() {
    let (events, report, world) = after(&[
        (r#"Archetype(name: "Guard"),"#, ""),
        (r#"(name: "Abe", archetype: "Guard", at: (5, 0, 5)), "#, ""),
        (r#"agent: "Abe", "#, ""),
    ]);
    assert_eq!(
        [&event_lines(&events)[0], &report[0]],
        [
            "Abe leaves Urn #1: despawned",
            "the archetype `Guard` is no longer in the pack, so its agents were despawned"
        ]
    );
    assert_eq!(
        (lines(&events), world.listed_agents().map(|it| it.name()).collect()),
        (vec!["Sam: All's well.".to_owned()], vec!["Sam"])
    );
}

#[test]
fn a_walker_finds_its_way_round_a_new_wall() {
    let text = |rows: &str| {
        format!(
            r#"[Archetype(name: "A"), Scenario(name: "s", seconds: 9, level: Grid(rows: [{rows}, "......."]),
        agents: [(name: "A", archetype: "A", at: (0.5, 0, 0.5))], script: [(agent: "A", run: [MoveTo(to: (6.5, 0, 0.5))])])]"#
        )
    };
    let mut world = world_of(&pack(&text(r#"".......", ".......""#)).scenarios()[0]);
    run_until(&mut world, 0.5);
    world.reload(&pack(&text(r#""...#...", "...#...""#))).unwrap();
    assert!(of_kind(&run_until(&mut world, 9.0), "arrived")[0].time > 5.0);
}

#[test]
fn a_scenarios_observers_are_those_that_it_now_lists() {
    let with = |observers: &str| patched(&[("interests: [", &format!("observers: [{observers}], interests: ["))]);
    let mut world = world_of(&with(r#"(name: "a", spectator: true), (name: "b", spectator: true)"#).scenarios()[0]);
    world.step();
    let [kept, dropped] = ["a", "b"].map(|name| world.observer_named(name).unwrap());
    world.reload(&with(r#"(name: "a", agent: "Sam")"#)).unwrap();
    world.step();
    assert_eq!(world.observed(kept).unwrap().map(|(_, it)| it.name().to_owned()).collect::<Vec<_>>(), ["Sam"]);
    assert!(world.update_for(dropped).is_err() && world.diagnostics()[0].message.contains("the observer `b`"));
}
