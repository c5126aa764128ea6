//! Exceeding a limit gives an error that names it. The limits of trees, scripts and levels are tested in their own
//! crates.

use pique::{Extensions, LoadError, Pack};

#[track_caller]
fn refused(loaded: Result<Pack, LoadError>, words: &str) {
    let error = loaded.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

fn numbered(count: usize, pattern: &str) -> String {
    (0..count).map(|number| pattern.replace('%', &number.to_string()) + ",").collect()
}

#[test]
fn definitions_are_counted() {
    let tags = |count| Pack::from_ron(&format!("[Tags([{}])]", numbered(count, r#""t%""#)));
    assert!(tags(10_000).is_ok());
    refused(tags(10_001), "10001 tags, which is over the limit of 10000");
    for (kind, pattern) in [
        ("facts of agents", r#"Facts({"f%": 0})"#),
        ("facts of the world", r#"WorldFacts({"f%": 0})"#),
        ("factions", r#"Faction(name: "f%")"#),
        ("archetypes", r#"Archetype(name: "a%")"#),
        ("trees", r#"Tree(name: "t%")"#),
    ] {
        refused(Pack::from_ron(&format!("[{}]", numbered(10_001, pattern))), &format!("10001 {kind}, which is over"));
    }
    let roles = format!(r#"[Interest(name: "I", roles: [{}])]"#, numbered(65, r#"(name: "s%")"#));
    refused(Pack::from_ron(&roles), "from 1 to 64 roles");
}

#[test]
fn sizes_are_refused_before_anything_is_read() {
    let with_sizes = |sizes: &[u64]| {
        let folder = tempfile::tempdir().unwrap();
        for (number, &size) in sizes.iter().enumerate() {
            std::fs::File::create(folder.path().join(format!("{number}.ron"))).unwrap().set_len(size).unwrap();
        }
        Pack::load(folder.path())
    };
    refused(with_sizes(&[(256 << 20) + 1]), "larger than the limit of 256 MiB");
    refused(with_sizes(&[250 << 20; 5]), "larger than the limit of 1 GiB");
    let none = Extensions::default();
    refused(Pack::from_files([("a.ron", vec![0; (256 << 20) + 1])], &none), "larger than the limit of 256 MiB");
    let many = (0..50_001).map(|number| (format!("{number}.ron"), "[]"));
    refused(Pack::from_files(many, &none), "more than the limit of 50000 files");
}

#[test]
fn folders_and_used_packs_nest_only_so_deep() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("d/".repeat(130))).unwrap();
    refused(Pack::load(folder.path().join("d")), "folders nest deeper than the limit of 128");
    for number in 0..130 {
        let text = format!(r#"[Pack(uses: ["{}.ron"])]"#, number + 1);
        std::fs::write(folder.path().join(format!("{number}.ron")), text).unwrap();
    }
    refused(Pack::load(folder.path().join("0.ron")), "use each other deeper than the limit of 128");
}
