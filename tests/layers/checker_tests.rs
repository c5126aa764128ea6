//! Shows on a small made-up crate that the checker catches each kind of violation, and reports nothing else.

use crate::check::{Layers, cycles, layer_violations};
use crate::modules::Crate;

const LAYERS: Layers = &[&["base.rs"], &["sim/low", "sim/peer"], &["sim/tick.rs", "sim/low/late.rs"], &["top"]];

/// The file that the tests fill in, which is in the second layer.
const FILE: &str = "sim/low/mod.rs";

fn crate_with(files: &[(&str, &str)]) -> Crate {
    let fixed = [
        ("lib.rs", "mod base; mod sim; mod top; pub use base::Base; pub use top::{Top as Renamed, all::*};"),
        ("base.rs", "pub struct Base;"),
        ("sim/mod.rs", "#[doc(hidden)] pub mod low; mod peer; mod tick; pub(crate) use tick::Tick;"),
        ("sim/low/late.rs", "pub struct Late;"),
        ("sim/peer.rs", "pub struct Peer;"),
        ("sim/tick.rs", "pub struct Tick; pub fn run() {}"),
        ("top/mod.rs", "pub mod all; pub use crate::base::Base; pub struct Top;"),
        ("top/all.rs", "pub struct Globbed;"),
    ];
    Crate::parse(&[&fixed, files].concat())
}

fn violations(text: &str) -> Vec<String> {
    layer_violations(&crate_with(&[(FILE, text)]), LAYERS)
}

#[test]
fn a_violation_names_the_file_the_line_and_both_layers() {
    let expected = "sim/low/mod.rs:2: `sim/low` imports `crate::top::Top` from the higher layer `top`";
    assert_eq!(violations("\nuse crate::top::Top;"), [expected]);
}

#[test]
fn each_way_to_import_from_a_higher_layer_is_caught() {
    let cases = [
        (1, "pub(crate) use crate::top;"),
        (1, "use crate::top::*;"),
        (1, "use crate::{base::Base, top::Top as Other};"),
        (4, "use crate::{\n base::Base,\n sim::{peer::{self, Peer},\n tick::{Tick}},\n};"),
        (1, "use super::tick::Tick;"),
        (1, "mod late; use late::Late;"),
        (2, "fn f() {\n use crate::top::Top;\n}"),
        (2, "fn f() {\n crate::sim::tick::run();\n}"),
        (1, "fn f(_: Vec<super::super::top::Top>) {}"),
        (1, "macro_rules! m { () => { $crate::top::Top }; }"),
        (2, "use crate::sim;\nfn f() { sim::tick::run() }"),
        (1, "mod inner { use super::super::tick::Tick; }"),
        // These go through re-exports.
        (1, "use crate::Renamed;"),
        (1, "use crate::Globbed;"),
        (1, "fn f() { crate::Renamed::new(); }"),
        (1, "use super::Tick;"),
        (1, "use crate::top::Base;"),
        (1, "use crate::*;"),
        // The code before these imports must not hide them.
        (2, "#[cfg(test)] mod tests { fn f() {} }\nuse crate::top::Top;"),
        (2, "struct S { #[cfg(test)] a: u8,\n b: crate::top::Top }"),
        (1, "#[cfg(not(test))] use crate::top::Top;"),
        (3, "fn f<'a>(_: &'a str) -> impl Sized + use<'a> { ('\"', '\\'', \"\\\"\n\", r#\"\"\"#,\n crate::top::Top) }"),
    ];
    for (line, text) in cases {
        let found = violations(text);
        assert!(found.len() == 1 && found[0].starts_with(&format!("{FILE}:{line}: ")), "{text} gave {found:?}");
    }
}

#[test]
fn lower_layers_peers_comments_strings_and_tests_are_allowed() {
    let cases = [
        "use crate::base::Base; use crate::Base as Same; use super::peer::Peer; use other::top::Top;",
        "//! [`crate::top::Top`]\n/// use crate::top::Top;\n/* /* nested */ crate::top::Top */ struct S;",
        "const TEXTS: [&str; 2] = [\"crate::top::Top\", r#\"\" crate::top::Top\"#];",
        "#[cfg(test)]\n#[allow(unused)]\npub(crate) mod tests { use crate::top::Top; fn f() { crate::Renamed; } }",
        "#[cfg(test)] use crate::top::Top; #[cfg(test)] fn f(_: [u8; 1]) { crate::top::Top; }",
    ];
    for text in cases {
        assert_eq!(violations(text), [""; 0], "{text}");
    }
    let with_test_file = crate_with(&[(FILE, "#[cfg(test)] mod tests;"), ("sim/low/tests.rs", "use crate::top::Top;")]);
    assert_eq!(layer_violations(&with_test_file, LAYERS), [""; 0]);
}

#[test]
fn a_file_in_no_layer_and_an_entry_with_no_file_are_caught() {
    let source = crate_with(&[(FILE, ""), ("sim/lower.rs", "fn f() {}")]);
    assert_eq!(layer_violations(&source, LAYERS), ["sim/lower.rs:1: the file is in no layer"]);
    let stale = layer_violations(&source, &[&["base", "sim", "top", "gone"]]);
    assert_eq!(stale, ["the table's entry `gone` matches no file"]);
}

#[test]
fn a_cycle_of_files_and_an_import_through_the_root_are_caught() {
    let files = [(FILE, "pub use a::A;"), ("sim/low/a.rs", "use super::b::B; pub struct A;")];
    let cycles_with = |text| cycles(&crate_with(&[files[0], files[1], ("sim/low/b.rs", text)]));
    assert_eq!(cycles_with("use crate::base::Base;"), [""; 0]);
    let expected = [
        "sim/low/a.rs:1: the import from sim/low/b.rs is part of a cycle",
        "sim/low/b.rs:2: the import from sim/low/a.rs is part of a cycle",
    ];
    assert_eq!(cycles_with("\nuse super::a::A;"), expected);
    assert_eq!(cycles_with("use super::A;").len(), 3);
    assert_eq!(cycles_with("use crate::Base;"), ["sim/low/b.rs:1: the import from lib.rs is part of a cycle"]);
}
