//! Archetypes and scenarios inherit with `extends`, and crowds and interests are scattered over a region.

use pique::{Pack, World};

use crate::common::{of_kind, pack, run_until, world_of};

fn start(pack: &Pack, scenario: &str) -> World {
    let mut world = world_of(pack.scenario(scenario).unwrap());
    world.step();
    world
}

fn error_of(text: &str) -> String {
    let error = Pack::from_ron(text).unwrap_err();
    assert_eq!(error.diagnostics.len(), 1, "{error}");
    error.to_string()
}

#[test]
fn an_archetype_takes_what_it_does_not_write_and_stays_on_its_bases_side() {
    let pack = pack(
        r#"[Tags(["Armed", "Proud"]), Facts({"rank": 0}),
        Archetype(name: "Captain", extends: "Sergeant", tags: ["Proud"]),
        Archetype(name: "Sergeant", extends: "Soldier", facts: {"rank": 2}, speed: 2),
        Archetype(name: "Soldier", tags: ["Armed"], speed: 1, sight: (range: 0)),
        Archetype(name: "Rebel", extends: "Soldier", faction: "Rebels", tags: [], sight: ()),
        Scenario(name: "s", seconds: 2, level: Open(size: (20, 9)), avoidance: false, agents: [
            (name: "C", archetype: "Captain", at: (1, 0, 1), patrol: [(19, 0, 1)]),
            (name: "R", archetype: "Rebel", at: (12, 0, 2), facing: 180)])]"#,
    );
    let mut world = world_of(pack.scenario("s").unwrap());
    let events = run_until(&mut world, 2.0);
    let [captain, rebel] = [0, 1].map(|index| world.view().agents().nth(index).unwrap());
    assert_eq!((captain.faction(), rebel.faction()), ("Soldier", "Rebels"));
    assert_eq!([captain.has_tag("Proud"), captain.has_tag("Armed"), rebel.has_tag("Armed")], [true, false, false]);
    assert_eq!((captain.fact("rank"), rebel.fact("rank")), (Some(2.0.into()), Some(0.0.into())));
    assert!((captain.position()[0] - 5.0).abs() < 0.2, "{:?}", captain.position());
    let seers: Vec<_> = of_kind(&events, "saw").iter().map(|it| it.agent.as_ref().unwrap().name.as_str()).collect();
    assert_eq!(seers, ["R"]);
}

#[test]
fn a_pack_extends_what_a_used_pack_has_even_under_the_same_name() {
    let library = r#"[Tags(["Armed"]), Facts({"rank": 0}), Archetype(name: "Base", faction: "Watch"),
        Archetype(name: "Guard", extends: "Base", tags: ["Armed"]),
        Scenario(name: "yard", extends: "bare", agents: [(name: "Abe", archetype: "Guard", at: (1, 0, 1))]),
        Scenario(name: "bare", seconds: 7, level: File(path: "yard.map")), Scenario(name: "broken", extends: "nothing")]"#;
    let own = r#"[Pack(uses: ["lib"]), Archetype(name: "Guard", extends: "Guard", replaces: true, facts: {"rank": 3}),
        Scenario(name: "late", extends: "yard", seed: 9), Scenario(name: "yard", extends: "yard", seconds: 2)]"#;
    let folder = tempfile::tempdir().unwrap();
    let map = "type octile\nheight 2\nwidth 2\nmap\n..\n..\n";
    let own = own.replace(r#""lib""#, r#""../lib""#);
    for (path, text) in [("lib/pack.ron", library), ("lib/yard.map", map), ("game/pack.ron", &own)] {
        std::fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(path), text).unwrap();
    }
    let pack = Pack::load(folder.path().join("game")).unwrap();
    let late = pack.scenario("late").unwrap();
    assert_eq!((pack.scenarios().len(), late.seconds(), late.settings().seed), (2, 2.0, 9));
    let world = start(&pack, "late");
    let abe = world.view().agents().next().unwrap();
    assert_eq!((abe.faction(), abe.has_tag("Armed"), abe.fact("rank")), ("Watch", true, Some(3.0.into())));
}

#[test]
fn a_mistake_in_extends_or_in_a_region_is_one_error_that_names_it() {
    let yard = r#"Archetype(name: "A"), Interest(name: "I"), Scenario(name: "yard", seconds: 1, level: Grid(rows: ["..##"]),
        regions: [(name: "Wall", from: (2.5, 0, 0), to: (4, 0, 1)), (name: "Far", from: (50, 0, 0), to: (60, 0, 1))])"#;
    for (more, words) in [
        (r#"Scenario(name: "s", extends: "yrad")"#, "did you mean `yard`"),
        (r#"Scenario(name: "s", extends: "s")"#, "scenarios extend each other in a cycle"),
        (r#"Scenario(name: "s", seconds: 1)"#, "the field `level` is missing"),
        (r#"Archetype(name: "B", extends: "C"), Archetype(name: "C", extends: "B")"#, "archetypes extend each other"),
        (r#"Archetype(name: "B", extends: "Z")"#, "unknown archetype `Z`"),
        (r#"Scenario(name: "s", extends: "yard", crowds: [(archetype: "A", count: 1, region: "Wal")])"#, "mean `Wall`"),
        (r#"Scenario(name: "s", extends: "yard", crowds: [(archetype: "A", count: 1, region: "Wall")])"#, "no floor"),
        (r#"Scenario(name: "s", extends: "yard", interests: [(interest: "I", count: 1, region: "Far")])"#, "no floor"),
    ] {
        let error = error_of(&format!("[{yard}, {more}]"));
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn crowds_and_interests_fill_their_region_evenly_and_keep_out_of_its_walls() {
    let pack = pack(
        r#"[Archetype(name: "A", radius: 0.1), Interest(name: "I"), Scenario(name: "s", seconds: 0, avoidance: false,
        level: Open(size: (400, 400)), obstacles: [Wall(from: (14, 0, 0), to: (16, 0, 400))],
        regions: [(name: "Hall", from: (20, 0, 30), to: (10, 0, -5))],
        crowds: [(archetype: "A", count: 300, region: "Hall")], interests: [(interest: "I", count: 300, region: "Hall")])]"#,
    );
    let world = start(&pack, "s");
    let agents: Vec<_> = world.view().agents().map(|it| it.position()).collect();
    for points in [agents, world.view().interests().map(|it| it.position()).collect()] {
        let mut quarters = [0; 4];
        for [x, _, z] in points {
            assert!(((10.0..14.0).contains(&x) || (16.0..=20.0).contains(&x)) && (0.0..=30.0).contains(&z), "{x}, {z}");
            quarters[usize::from(x > 15.0) + 2 * usize::from(z > 15.0)] += 1;
        }
        assert!(quarters.iter().all(|count| (50..100).contains(count)), "{quarters:?}");
    }
}
