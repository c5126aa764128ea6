//! `Pack::lints` finds what can never happen, and keeps quiet about what a game or another pack may bring about.

use pique::Pack;

pub fn scenario(rest: &str) -> String {
    format!(r#"Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)), {rest})"#)
}

fn lints(definitions: &[&str]) -> Vec<String> {
    let pack = Pack::from_ron(&format!(r#"[Tags(["T"]), {}]"#, definitions.join(",\n"))).unwrap();
    assert_eq!(pack.warnings(), []);
    pack.lints().iter().map(|lint| format!("{} ({})", lint.message, lint.help.as_ref().unwrap())).collect()
}

#[track_caller]
pub fn warns(definitions: &[&str], words: &[&str]) {
    let told = lints(definitions);
    assert!(told.len() == words.len() && told.iter().zip(words).all(|(told, words)| told.contains(words)), "{told:#?}");
}

const LONE: &str = r#"Interest(name: "I")"#;
const SPAWN: &str = r#"[After(1, If("true", Spawn(interest: "I")))]"#;

#[test]
fn an_interest_that_nothing_spawns_is_named() {
    warns(&[LONE, &scenario("")], &[r#"the interest `I` (if the game does, say `Pack(game_spawns: ["I"])`)"#]);
    let parent = format!(r#"Interest(name: "J", on_cancel: {SPAWN})"#);
    warns(&[LONE, &parent, &scenario("")], &["`I` but `J`, which never appears", "the interest `J` ("]);
}

#[test]
fn any_way_of_spawning_it_will_do() {
    for rest in [
        r#"interests: [(interest: "I", count: 2)]"#.to_owned(),
        format!("script: [(run: {SPAWN})]"),
        format!(r#"doors: [(name: "d", from: (1, 0, 1), to: (2, 0, 1), on_close: {SPAWN})]"#),
    ] {
        warns(&[LONE, &scenario(&rest)], &[]);
    }
    for other in [
        r#"Pack(game_spawns: ["I"])"#.to_owned(),
        format!(r#"Action(name: "ForTheGame", run: {SPAWN})"#),
        format!(r#"Tree(name: "T", run: Sequence([Task(Do({SPAWN}))]))"#),
        format!(
            r#"Archetype(name: "A", rules: ["R"]), Rules(name: "R", situations: [(name: "S", rules: [(run: {SPAWN})])])"#
        ),
        format!(r#"Pack(game_spawns: ["J"]), Interest(name: "J", roles: [(name: "R", on_leave: {SPAWN})])"#),
        r#"Pack(game_spawns: ["J"]), Interest(name: "J", extends: "I")"#.to_owned(),
    ] {
        warns(&[LONE, &other, &scenario("")], &[]);
    }
    warns(&[LONE], &[]);
    let misspelt = Pack::from_ron(r#"[Pack(game_spawns: ["Nois"]), Interest(name: "Noise")]"#).unwrap_err();
    assert!(misspelt.to_string().contains("did you mean `Noise`?"));
}

#[test]
fn a_used_pack_is_not_its_users_concern() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("library.ron");
    std::fs::write(&library, r#"[Interest(name: "I"), Interest(name: "P", users: Players)]"#).unwrap();
    let uses = format!("Pack(uses: [{library:?}])");
    let retuned = r#"Archetype(name: "A"), Interest(name: "I", replaces: true, extends: "I", priority: 2)"#;
    warns(&[&uses, retuned, &scenario("")], &[]);
}

#[test]
fn a_role_that_no_archetype_can_fill_is_named_with_the_cause() {
    for (archetype, interest, cause) in [
        ("", "users: Players", "it has `users: Players`"),
        ("", r#"eligible: (factions: ["F"])"#, "`A` is in none of its `factions`"),
        ("", r#"eligible: (requires: ["T"])"#, "nothing gives `A` the tag `T`"),
        ("", r#"roles: [(name: "User", tags: ["T"], eligible: (requires: ["T"]))]"#, "nothing gives `A` the tag `T`"),
        (r#"tags: ["T"]"#, r#"eligible: (forbids: ["T"])"#, "nothing takes the tag `T` from `A`"),
        (r#"tree: "Deaf""#, "", "the tree of `A` has no `UseInterest`"),
    ] {
        let pack = format!(r#"Archetype(name: "A", {archetype}), Interest(name: "I", {interest})"#);
        let others = r#"Faction(name: "F"), Tree(name: "Deaf", tasks: [HoldPost])"#;
        warns(&[&pack, others], &[&format!("no archetype can fill the role `User` of `I` ({cause}")]);
    }
}

#[test]
fn tags_that_come_and_go_are_allowed_for() {
    let needy = r#"Archetype(name: "A"), Pack(game_spawns: ["I"]), Interest(name: "I", eligible: (requires: ["T"]))"#;
    for giver in [
        r#"Archetype(name: "B", tags: ["T"])"#,
        r#"Action(name: "X", run: [Later(AddTag("T"))])"#,
        r#"Interest(name: "J", roles: [(name: "R", tags: ["T"])])"#,
        r#"Pack(game_tags: ["T"])"#,
        &scenario(r#"agents: [(name: "Al", archetype: "A", at: (1, 0, 1), tags: ["T"])]"#),
        &scenario(r#"script: [(run: [InRadius(9, AddTag("T"))])]"#),
    ] {
        warns(&[needy, giver], &[]);
    }
    let barred = r#"Archetype(name: "A", tags: ["T"]), Interest(name: "I", eligible: (forbids: ["T"]))"#;
    warns(&[barred, r#"Action(name: "X", run: [RemoveTag("T")])"#], &[]);
}

#[test]
fn a_spawn_loop_is_reported_unless_it_has_a_delay_or_a_condition() {
    let ring = |back: &str| {
        format!(r#"Interest(name: "I", on_complete: [Spawn(interest: "J")]), Interest(name: "J", after_use: [{back}])"#)
    };
    warns(&[&ring(r#"Spawn(interest: "I")"#)], &["this chain loops, so it never runs out: I -> J -> I"]);
    warns(&[&ring(r#"Spawn(interest: "I")"#).replace("after_use", "users: Players, after_use")], &[]);
    warns(&[&ring(r#"After(9, Spawn(interest: "I"))"#)], &[]);
    warns(&[&ring(r#"If("time < 9", Spawn(interest: "I"))"#)], &[]);
}
