//! A pack loads completely or not at all, and each error gives its location.

use std::path::Path;

use pique::{Extensions, LoadError, Pack};

/// `§` marks where the error should be pointed at.
const ERRORS: [(&str, &str); 24] = [
    (r#"Archetype(name: "B", §sped: 2)"#, "did you mean `speed`?"),
    (r#"§Intrest(name: "J")"#, "did you mean `Interest`?"),
    (r#"Archetype(name: §"A")"#, "duplicate archetype `A`"),
    (r#"Archetype(name: "B", speed: §-1)"#, "`speed` is out of range"),
    (r#"Archetype(name: "B", sight: (angle: §NaN))"#, "`angle` is out of range"),
    (r#"Archetype(name: "B", facts: {"n": §true})"#, "the fact `n` is a number"),
    (r#"Archetype(name: "B", tree: §"Defalt")"#, "did you mean `Default`?"),
    (r#"Interest(name: "J", senses: [§Smell(range: 1)])"#, "unknown sense `Smell`"),
    (r#"Interest(name: "J", roles: [(name: "R", min: 3, max: §2)])"#, "the role `R` is impossible"),
    (
        r#"Interest(name: "J", eligible: (requires: ["T"]), roles: [(name: §"R", eligible: (forbids: ["T"]))])"#,
        "requires and forbids",
    ),
    (r#"Interest(name: "J", extends: §"J")"#, "cycle: J -> J"),
    (r#"Interest(name: "J", eligible: (when: "self.§m > 1"))"#, "unknown fact `m`"),
    (r#"Interest(name: "J", on_spawn: [Set("source.§n", "1")])"#, "unknown interest fact `n`"),
    (r#"Action(name: "X", run: [Set("self.n", "§'one'")])"#, "expected a number, but this is text"),
    (r#"Action(name: "X", run: [Random([(§-1, Leave), (1, Leave)])])"#, "cannot be negative"),
    (r#"Action(name: "X", run: [Random([(§0, Leave), (0, Leave)])])"#, "every weight"),
    (r#"§Action(name: "X", run: [Random([])])"#, "nothing to pick"),
    (r#"Action(name: "X", run: [After(§-2, Leave)])"#, "the delay is out of range"),
    (
        r#"Action(name: "X", run: [If("true", Run(§"Y"))]), Action(name: "Y", run: [Run("X")])"#,
        "cycle with no delay: X -> Y -> X",
    ),
    (r#"Pack(format: §2)"#, "reads format 1"),
    (
        r#"Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)), crowds: [(archetype: "A", count: §10000001)])"#,
        "over the limit",
    ),
    (
        r#"Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)), script: [(run: [OpenDoor(§"gate")])])"#,
        "unknown door `gate`",
    ),
    (
        r#"Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)), expect: [Never(event: §"joind")])"#,
        "did you mean `joined`?",
    ),
    (
        r#"Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)), expect: [Never(event: "said", tag: §"T")])"#,
        "has no field `tag`",
    ),
];

fn with_basics(definitions: &str) -> String {
    format!("[Tags([\"T\"]), Facts({{\"n\": 0}}), Archetype(name: \"A\"),\n{definitions}]")
}

#[test]
fn each_error_gives_its_location() {
    for (marked, words) in ERRORS {
        let error = Pack::from_ron(&with_basics(&marked.replace('§', ""))).unwrap_err().to_string();
        let place = format!("pack.ron:2:{}: error: ", marked.find('§').unwrap() + 1);
        assert!(error.starts_with(&place) && error.contains(words) && error.lines().count() == 1, "{marked}\n{error}");
    }
}

#[test]
fn errors_in_several_definitions_are_reported_together() {
    let error = Pack::from_ron(&with_basics(
        "Archetype(name: \"B\", tags: [\"U\"], speed: -1),\nInterest(name: \"I\", retry: -1)",
    ))
    .unwrap_err();
    assert_eq!(error.diagnostics.iter().map(|it| it.location.as_ref().unwrap().line).collect::<Vec<_>>(), [2, 2, 3]);
}

#[test]
fn a_pack_cut_off_anywhere_is_refused() {
    let whole = include_str!("../packs/yard/yard.ron").trim_end();
    for length in (0..whole.len()).step_by(7) {
        assert!(Pack::from_ron(&whole[..length]).unwrap_err().diagnostics[0].location.is_some(), "{length}");
    }
}

#[test]
fn nesting_is_allowed_up_to_the_limit() {
    let nested = |depth| {
        Pack::from_ron(&format!(r#"[Action(name: "X", run: [{}Leave{}])]"#, "Later(".repeat(depth), ")".repeat(depth)))
    };
    assert!(nested(125).is_ok() && nested(126).unwrap_err().to_string().contains("deeper than the limit of 128"));
}

#[test]
fn a_chain_that_can_loop_loads_with_a_warning() {
    let pack = Pack::from_ron(r#"[Interest(name: "I", on_spawn: [Spawn(interest: "I")])]"#).unwrap();
    assert!(
        pack.warnings()[0].to_string().starts_with("pack.ron:1:49: warning: this chain can loop with no delay: I -> I")
    );
}

fn load(files: &[(&str, &str)]) -> Result<Pack, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::create_dir_all(folder.path().join(Path::new(name).parent().unwrap())).unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    Pack::load_with(folder.path().join("game"), &Extensions::default())
}

const BASE: (&str, &str) = (
    "base/deep/Base.RON",
    r#"[Interest(name: "I", data: 1), Scenario(name: "theirs", seconds: 1, level: Open(size: (1, 1)))]"#,
);

#[test]
fn a_used_pack_comes_once_and_without_its_scenarios() {
    let middle = ("game/middle/m.ron", r#"[Pack(uses: ["../../base"]), Interest(name: "J", extends: "I")]"#);
    let clutter = [("game/.#a.ron", "lock"), ("game/a.ron~", "backup")];
    let pack = load(&[BASE, middle, ("game/a.ron", r#"[Pack(uses: ["../base", "middle"])]"#), clutter[0], clutter[1]])
        .unwrap();
    assert_eq!((pack.interests().collect::<Vec<_>>(), pack.scenarios().len()), (vec!["I", "J"], 0));
}

#[test]
fn a_definition_replaces_a_used_one_only_if_it_says_so() {
    let game = |fields: &str| {
        load(&[BASE, ("game/a.ron", &format!(r#"[Pack(uses: ["../base"]), Interest(name: "I", {fields})]"#))])
    };
    assert!(game("data: 2").unwrap_err().to_string().contains("add `replaces: true`"));
    let data = |fields| game(fields).unwrap().data::<u32>("I").unwrap();
    assert_eq!(
        ["replaces: true, data: 2", "replaces: true", r#"replaces: true, extends: "I""#].map(data),
        [Some(2), None, Some(1)]
    );
}

#[test]
fn a_missing_pack_and_a_cycle_of_packs_are_named() {
    let game = ("game/a.ron", r#"[Pack(uses: ["../base"])]"#);
    assert!(load(&[game]).unwrap_err().to_string().contains("a.ron:1:14: error: cannot load the pack"));
    assert!(
        load(&[game, ("base/b.ron", r#"[Pack(uses: ["../game"])]"#)]).unwrap_err().to_string().contains("in a cycle")
    );
}

#[test]
fn the_manuals_snippets_load() {
    const SETTING: &str = r#"Tags(["Livery", "Steward", "Armed"]), Interest(name: "Footstep"), Archetype(name: "Captain"),
        Archetype(name: "Watch"), Archetype(name: "Household"), Archetype(name: "Townsfolk"),
        Interest(name: "Clue", roles: [(name: "Investigator")]),"#;
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut count = 0;
    for page in std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()) {
        // The tutorial, the cookbook and the pages on people, places and missions have their own tests, and the executor's page uses tasks of a made-up game.
        let is_tested_elsewhere = ["cookbook.md", "people.md", "places.md", "missions.md", "state-trees.md"]
            .iter()
            .any(|name| page.ends_with(name));
        if page.extension().unwrap() != "md" || is_tested_elsewhere {
            continue;
        }
        let text = std::fs::read_to_string(&page).unwrap();
        for (before, rest) in text.split("```ron").zip(text.split("```ron").skip(1)) {
            // A listing that the reader is told to save is run by the test of the shell snippets.
            if before.trim_end().ends_with(".ron`:") {
                continue;
            }
            let text = match rest.split("```").next().unwrap().trim() {
                whole if whole.starts_with('[') => whole.to_owned(),
                definitions => format!("[{SETTING} {definitions}]"),
            };
            let loaded = Pack::from_files([(root.join("content/demo/snippet.ron"), text)], &Default::default());
            loaded.unwrap_or_else(|error| panic!("{}: {error}", page.display()));
            count += 1;
        }
    }
    assert!(count >= 7);
}
