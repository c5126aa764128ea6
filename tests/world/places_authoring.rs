//! What an author of places meets: errors, `why`, Tiled maps, and what observers are told.

use pique::{Pack, Question, Viewpoint, World};

use crate::common::{failures, fixture, of_kind, pack, run_until, world_of};
use crate::people_authoring::explains;

fn world_at(name: &str, seconds: f64) -> World {
    let mut world = world_of(fixture("places").scenario(name).unwrap());
    run_until(&mut world, seconds);
    world
}

#[test]
fn why_explains_each_block() {
    let world = world_at("allies_who_choose_at_once_get_points_apart", 1.0);
    explains(&world, "Abe", Question::Place, "(13.0, 0.0, 6.0): it scores 0.00 and is 9.1 m away, so it was chosen");
    explains(&world, "Abe", Question::Place, "but another scores higher");
    explains(&world, "Bo", Question::Place, "(13.0, 0.0, 6.0): Abe had reserved a point within 1 m of it");
    let world = world_at("a_query_fails_when_no_point_can_be_reached", 0.5);
    explains(&world, "Abe", Question::Movement, "no point of its `Best` could be chosen");
    explains(&world, "Abe", Question::Place, "chose none: it tried 49 points, 49 had no route");
    explains(
        &world_at("a_key_that_is_lost_on_the_way_opens_nothing", 2.5),
        "Abe",
        Question::Movement,
        "lacks the key `Key`",
    );
    let world = world_at("one_crosses_at_a_time_from_either_side", 2.5);
    explains(&world, "Abe", Question::Movement, "crossing the link `ladder`");
    explains(&world, "Cy", Question::Movement, "waiting for its turn on the link `ladder`");

    for (fields, cause) in [
        (
            r#"links: [(name: "rope", from: (4, 0, 1), to: (6, 0, 1), requires: ["Nimble"])], obstacles: [Wall(from: (5, 0, 0), to: (5.1, 0, 2))]"#,
            "the link `rope` requires `Nimble`",
        ),
        (r#"interests: [(interest: "Crate", at: (5, 0, 1))]"#, "an instance's obstacle is in the way"),
    ] {
        let pack = pack(&format!(
            r#"[Tags(["Nimble"]), Archetype(name: "A"), Interest(name: "Crate", obstacle: (size: (1, 1, 3))), Scenario(name: "s", seconds: 1,
                level: Open(size: (9, 2)), agents: [(name: "Abe", archetype: "A", at: (1, 0, 1), patrol: [(8, 0, 1)])], {fields})]"#
        ));
        let mut world = world_of(&pack.scenarios()[0]);
        run_until(&mut world, 0.5);
        explains(&world, "Abe", Question::Movement, cause);
    }
}

#[test]
fn an_obstacle_that_fills_a_locked_closet_pushes_nobody_through_its_door() {
    let pack = pack(
        r#"[Archetype(name: "A"), Interest(name: "Crate", obstacle: (size: (1, 1, 2))), Scenario(name: "s", seconds: 1,
            level: Open(size: (9, 2)), doors: [(name: "d", from: (1, 0, 0), to: (1, 0, 2), locked: true)],
            agents: [(name: "Abe", archetype: "A", at: (0.5, 0, 1))], interests: [(interest: "Crate", at: (0.5, 0, 1))])]"#,
    );
    let mut world = world_of(&pack.scenarios()[0]);
    world.step();
    assert!(format!("{:?}", world.diagnostics()).contains("`Abe` is shut in"));
    run_until(&mut world, 1.0);
    assert!(world.view().agent_named("Abe").unwrap().position()[0] < 1.0);
}

#[test]
fn someone_whom_an_obstacle_moves_off_his_post_goes_back_when_it_has_gone() {
    let pack = pack(
        r#"[Archetype(name: "A"), Interest(name: "Crate", lifespan: 2, obstacle: (size: (2, 1, 2))), Scenario(name: "s", seconds: 9,
            level: Open(size: (9, 9)), agents: [(name: "Abe", archetype: "A", at: (4, 0, 4))],
            script: [(time: 1, at: (4, 0, 4), run: [Spawn(interest: "Crate")])])]"#,
    );
    let mut world = world_of(&pack.scenarios()[0]);
    let distances = [2.0, 9.0].map(|seconds| {
        run_until(&mut world, seconds);
        glam::Vec3::from(world.view().agent_named("Abe").unwrap().position()).distance(glam::vec3(4.0, 0.0, 4.0))
    });
    assert!(distances[0] > 1.29 && distances[1] < 0.01, "{distances:?}");
}

#[test]
fn a_mistake_is_named() {
    let goal = |goal: &str| format!(r#"Tree(name: "T", tasks: [GoTo(to: {goal})])"#);
    let scenario = |fields: &str| format!(r#"Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)), {fields})"#);
    for (text, words) in [
        (goal("Best(around: Post, radius: 0)"), "`radius`"),
        (goal("Best(around: Post, radius: 100, spacing: 0.1)"), "`spacing`"),
        (goal("Best(around: Best(around: Post, radius: 1), radius: 1)"), "`around` another `Best`"),
        (goal(r#"Best(around: Post, radius: 1, score: "line(self, here)")"#), "wrong type"),
        (goal(r#"Best(around: Post, radius: 1, when: "line(self, here, true)")"#), "wrong type"),
        (goal(r#"Best(around: Post, radius: 1, when: "route(self) > 1")"#), "route(self, source)"),
        (r#"Interest(name: "I", obstacle: (kind: Wall, size: (1, 0, 1)))"#.to_owned(), "each length of `size`"),
        (r#"Interest(name: "I", light: (range: 3, angle: 400))"#.to_owned(), "`angle`"),
        (scenario(r#"doors: [(name: "d", from: (1, 0, 1), to: (2, 0, 1), key: "Kee")]"#), "unknown tag `Kee`"),
        (scenario(r#"links: [(name: "l", from: (1, 0, 1), to: (1, 0, 1))]"#), "the same place"),
        (scenario(r#"links: [(name: "l", from: (1, 0, 1), to: (30, 0, 1))]"#), "no floor to stand on"),
    ] {
        let error = Pack::from_ron(&format!("[{text}]")).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

/// Loads a pack whose one scenario is on a Tiled map of 16 by 8 m, with these objects.
fn with_map(objects: &str, fields: &str) -> Pack {
    let folder = tempfile::tempdir().unwrap();
    let map = format!(
        r#"<map version="1.10" orientation="orthogonal" width="16" height="8" tilewidth="10" tileheight="10" infinite="0">
        <objectgroup id="1" name="things">{objects}</objectgroup></map>"#
    );
    let text = format!(
        r#"[Tags(["Key"]), Archetype(name: "A"), Scenario(name: "s", seconds: 20, level: File(path: "a.tmx"), {fields})]"#
    );
    std::fs::write(folder.path().join("a.tmx"), map).unwrap();
    std::fs::write(folder.path().join("pack.ron"), text).unwrap();
    Pack::load(folder.path()).unwrap()
}

#[test]
fn a_tiled_map_places_keys_links_regions_and_hooks_and_a_replay_keeps_them() {
    let pack = with_map(
        r#"<object id="1" type="wall" x="100" y="0" width="2" height="80"/>
        <object id="2" name="gate" type="door" x="50" y="0"><polyline points="0,0 0,80"/><properties>
          <property name="locked" type="bool" value="true"/><property name="key" value="Key"/>
          <property name="on_open" value="Signal(&quot;creak&quot;)"/><property name="on_close" value="[Signal(&quot;click&quot;)]"/></properties></object>
        <object id="3" name="stile" type="link" x="95" y="40"><polyline points="0,0 12,0"/><properties>
          <property name="seconds" type="float" value="3"/><property name="requires" value="Key"/><property name="animation" value="climb"/></properties></object>
        <object id="4" name="garden" type="region" x="110" y="0" width="50" height="80"/>"#,
        r#"agents: [(name: "Abe", archetype: "A", at: (1, 0, 4), tags: ["Key"])],
        script: [(agent: "Abe", run: [MoveTo(to: (14, 0, 4))]), (every: 1, agent: "Abe", run: [If("inside(self, 'garden')", Signal("in"))])],
        expect: [InOrder([(event: "signal", name: "creak"), (event: "signal", name: "click"), (event: "animated", animation: "climb"),
            (event: "crossed", name: "stile", after: 8.9), (event: "signal", name: "in")]), Never(event: "signal", name: "in", before: 9)]"#,
    );
    assert_eq!(pack.warnings(), []);
    let scenario = &pack.scenarios()[0];
    let (mut world, mut judge, mut events) = (world_of(scenario), scenario.judge(), Vec::new());
    world.start_recording();
    while world.tick() <= world.tick_at(scenario.seconds()) {
        world.step();
        judge.observe(&world);
        events.extend_from_slice(world.events());
    }
    assert_eq!(failures(scenario, &judge, &events), "");
    let replay = pique::Replay::from_bytes(world.stop_recording().unwrap().as_bytes()).unwrap();
    let mut playback = replay.play(pique::Threads::none()).unwrap();
    while playback.step().unwrap() {}
    assert_eq!(playback.world().state_hash(), world.state_hash());
}

#[test]
fn a_map_that_uses_those_names_for_something_else_loads_with_warnings() {
    let pack = with_map(
        r#"<object id="1" type="link" x="10" y="10" width="5" height="5"/><object id="2" type="region" x="10" y="10" width="5" height="5"/>
        <object id="3" type="door" x="50" y="0"><polyline points="0,0 0,80"/><properties>
          <property name="key" value="brass"/><property name="on_open" value="play_sound"/></properties></object>"#,
        "",
    );
    let warnings = format!("{:?}", pack.warnings());
    for words in [
        "a line of two points",
        "must have a name",
        "the tag `brass`",
        "the `on_open` of the level's object 3 is ignored",
    ] {
        assert!(warnings.contains(words), "{warnings}");
    }
}

#[test]
fn only_a_side_that_sees_an_agent_is_told_that_it_has_crossed() {
    let pack = pack(
        r#"[Archetype(name: "Guard"), Archetype(name: "Thief", player: true), Scenario(name: "s", seconds: 4, level: Open(size: (20, 9)),
            obstacles: [Wall(from: (10, 0, 0), to: (10.2, 0, 9))], links: [(name: "l", from: (9.5, 0, 4), to: (10.7, 0, 4))],
            agents: [(name: "Abe", archetype: "Guard", at: (9, 0, 4), patrol: [(12, 0, 4)]), (name: "Tam", archetype: "Thief", at: (2, 0, 4))])]"#,
    );
    let mut world = world_of(&pack.scenarios()[0]);
    let observers = ["Guard", "Thief"].map(|side| world.add_observer(Viewpoint::Faction(side.into())).unwrap());
    let (mut replicas, mut told) = ([(); 2].map(|()| pique::Replica::default()), [0, 0]);
    for _ in 0..120 {
        world.step();
        for side in 0..2 {
            let Some(update) = world.update_for(observers[side]).unwrap() else { continue };
            replicas[side].apply(update).unwrap();
            told[side] += of_kind(replicas[side].events(), "crossed").len();
        }
    }
    assert_eq!(told, [1, 0]);
}

#[test]
fn an_unknown_name_in_a_maps_door_hook_is_only_a_warning() {
    for (hook, expected) in [
        ("OpenDoor(&quot;gaet&quot;)", "unknown door `gaet`"),
        ("OpenDoor(&quot;gaet&quot;), AddTag(&quot;None&quot;)", "is ignored"),
    ] {
        let door = format!(
            r#"<object id="3" name="gate" type="door" x="50" y="0"><polyline points="0,0 0,80"/>
            <properties><property name="on_open" value="{hook}"/></properties></object>"#
        );
        let pack = with_map(&door, "");
        assert!(pack.warnings().len() == 1 && pack.warnings()[0].message.contains(expected), "{:?}", pack.warnings());
    }
}

#[test]
fn each_link_of_a_map_has_a_name_of_its_own() {
    let link = |id: u32| {
        format!(
            r#"<object id="{id}" name="ladder" type="link" x="{id}0" y="10"><polyline points="0,0 0,20"/></object>"#
        )
    };
    let pack = with_map(&(link(1) + &link(9)), "");
    let mut world = world_of(&pack.scenarios()[0]);
    let abe = world.spawn_agent(pique::AgentSpec::new("A", [9.0, 0.0, 1.0]).body(pique::Body::Host)).unwrap();
    world.enter_link(abe, "ladder@9").unwrap();
}
