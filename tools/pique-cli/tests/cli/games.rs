//! The commands that a game's project needs: a start on the library, its list of lines, and its own extensions.

use super::{on_pack, pique_in};

#[test]
fn a_new_project_on_the_library_passes_outside_the_repository() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(pique_in(folder.path(), &["new", "heist", "--with", "stealth"]).status, 0);
    for command in ["check", "test", "run", "graph", "lines"] {
        let result = pique_in(folder.path(), &[command, "heist"]);
        assert_eq!((result.status, result.errors.as_str()), (0, ""), "{command}: {}", result.out);
    }
    assert!(
        pique_in(folder.path(), &["lines", "heist"])
            .out
            .contains(",Closer,I left that shut.,pique:stealth/putting_right/door.ron:")
    );
}

#[test]
fn lines_lists_each_line_once_with_the_id_that_a_run_gives_and_no_formula() {
    let pack = r#"[Archetype(name: "Cook", rules: ["Barks"]),
Rules(name: "Barks", situations: [(name: "Burn", rules: [(run: [Line(text: "=1+1, \"he\" said", id: "burn")])])]),
Interest(name: "Pot", senses: [Nearby(range: 5)], conversation: "pot", on_complete: [Say("Done.")],
    roles: [(name: "Stirrer", interact: (seconds: 6), on_join: [Say("Hot!")], on_leave: [Say("Hot!")])]),
Scenario(name: "s", seconds: 9, level: Open(size: (5, 5)), agents: [(name: "Kim", archetype: "Cook", at: (1, 0, 1))], interests: [(interest: "Pot", at: (2, 0, 1))])]"#;
    let files = [("pack.ron", pack), ("pot.sud", "#= Whispered\nStirrer: More salt. @salt@\n")];
    let table = on_pack("lines", &files, &[]).out;
    let rows: Vec<_> = table.lines().map(|row| row.split_once(',').unwrap()).collect();
    let expected = [
        "speaker,text,place,kind,notes",
        r#"Cook,"'=1+1, ""he"" said",pack.ron:2,spoken,"#,
        "Pot,Done.,pack.ron:3,spoken,",
        "Stirrer,Hot!,pack.ron:4,spoken,",
        "Stirrer,More salt.,pot.sud:2,spoken,Comment: Whispered",
    ];
    assert_eq!(rows.iter().map(|row| row.1).collect::<Vec<_>>(), expected);
    assert_eq!(rows[1].0, "burn");
    let events = on_pack("run", &files, &["--events", "-"]).out;
    assert!(rows[3..].iter().all(|(id, _)| events.contains(&format!(r#""line":"{id}""#))), "{events}");
}

#[test]
fn every_command_takes_a_pack_that_declares_the_games_extensions_and_says_that_they_are_stand_ins() {
    let pack = r#"[Extensions([Action(name: "Hurt", parameters: Fields({"damage": Number}))]), Archetype(name: "N"),
Interest(name: "Spike", senses: [Nearby(range: 5)], on_complete: [Call("Hurt", (damage: 3))]),
Scenario(name: "s", seconds: 1, level: Open(size: (5, 5)), agents: [(name: "Kim", archetype: "N", at: (1, 0, 1))],
    interests: [(interest: "Spike", at: (2, 0, 1))], expect: [Happens(event: "completed")])]"#;
    for (command, rest) in
        [("check", &[][..]), ("test", &[]), ("run", &[]), ("graph", &[]), ("lines", &[]), ("bench", &["--ticks", "5"])]
    {
        let result = on_pack(command, &[("pack.ron", pack)], rest);
        assert!(result.status == 0 && result.errors.contains("stand-in"), "{command}: {}", result.errors);
    }
    let result = on_pack("check", &[("pack.ron", &pack.replace("damage: 3", "damage: true"))], &[]);
    assert!(result.status == 1 && result.errors.contains("pack.ron:2:"), "{}", result.errors);
}
