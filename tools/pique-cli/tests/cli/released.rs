//! Checks that everything that a release made public is still there. Each release has a folder in `api/`. These tests
//! compare it with today's listings, which `.ci/api` compares with the code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::{pique, root};

fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(root().join("api")).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    folders
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// Leaves out what a program cannot name: the private modules in the paths of Pique's types, and private fields.
fn without_private_parts(line: &str) -> String {
    let shorten = |word: &str| match word.find(char::is_uppercase) {
        Some(name) if word.starts_with("pique") => word[name..].to_owned(),
        _ => word.to_owned(),
    };
    let words = line.trim().split_inclusive(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
    words.map(shorten).collect::<String>().replace("(_, _)", "").replace("(_)", "")
}

/// Returns the released items that have gone, and the members that a type has gained although a program may list them all.
fn rust_breaks(released: &str, today: &str) -> Vec<String> {
    let [released, today] = [released, today].map(|it| it.lines().map(without_private_parts).collect::<BTreeSet<_>>());
    let is_exhaustive = |name: &str| {
        let mut types =
            released.iter().filter_map(|it| it.strip_prefix("pub enum ").or(it.strip_prefix("pub struct ")));
        types.any(|it| it.split(['<', '(', ' ']).next() == Some(name))
    };
    let is_member_of_exhaustive = |line: &&String| {
        let member = line.trim_start_matches("#[non_exhaustive] ").strip_prefix("pub ");
        member.and_then(|it| it.split_once("::")).is_some_and(|(owner, _)| is_exhaustive(owner))
    };
    released.difference(&today).chain(today.difference(&released).filter(is_member_of_exhaustive)).cloned().collect()
}

/// Returns each `#define`, whole struct and function of a header, without comments or layout.
fn c_declarations(header: &str) -> BTreeSet<String> {
    let (mut declarations, mut pending) = (BTreeSet::new(), String::new());
    for line in header.lines().map(str::trim).filter(|it| !it.starts_with("//") && !it.contains("extern \"C\"")) {
        pending.extend(line.split_whitespace());
        let is_closed = pending.matches('{').count() == pending.matches('}').count();
        if is_closed && (line.starts_with('#') || line.ends_with(';')) {
            declarations.insert(std::mem::take(&mut pending));
        }
    }
    assert_eq!(pending, "");
    declarations
}

/// The command reads its arguments from the left, so it refuses a wrong one before it comes to `--help`.
fn is_accepted(line: &str) -> bool {
    pique(&line.split(' ').chain(["--help"]).collect::<Vec<_>>()).status == 0
}

#[test]
fn no_released_rust_item_has_gone_or_changed() {
    for release in releases() {
        for name in ["pique", "pique-bevy", "pique-inspector", "pique-perception", "pique-statetree"] {
            let [released, today] = [&release, &root().join("api")].map(|it| read(&it.join(format!("{name}.txt"))));
            assert_eq!(rust_breaks(&released, &today), [""; 0], "{name} of {}", release.display());
        }
    }
}

#[test]
fn no_released_c_declaration_has_gone_or_changed() {
    let today = c_declarations(&read(&root().join("crates/pique-ffi/include/pique.h")));
    for release in releases() {
        let released = c_declarations(&read(&release.join("pique.h")));
        assert!(released.len() > 100);
        assert_eq!(released.difference(&today).collect::<Vec<_>>(), [""; 0], "{}", release.display());
    }
}

#[test]
fn every_released_command_and_flag_is_accepted() {
    for release in releases() {
        read(&release.join("commands.txt")).lines().for_each(|line| assert!(is_accepted(line), "{line}"));
    }
}

#[test]
fn each_kind_of_break_is_noticed() {
    let released = "pub enum pique::a::E\npub pique::a::E::One\npub fn pique::a::E::f(u8)";
    assert_eq!(rust_breaks(released, &released.replace("::a::", "::b::")), [""; 0]);
    assert_eq!(rust_breaks(released, &released.replace("u8", "u16")), ["pub fn E::f(u8)"]);
    assert_eq!(rust_breaks(released, &format!("{released}\npub pique::a::E::Two")), ["pub E::Two"]);
    assert_ne!(c_declarations("struct {\nint a;\n} S;"), c_declarations("struct {\nint a;\nint b;\n} S;"));
    for line in ["walk", "run PACK --loud", "graph PACK --format png", "demo PACK"] {
        assert!(!is_accepted(line), "{line}");
    }
}
