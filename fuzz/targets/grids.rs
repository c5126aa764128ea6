//! A text is read as the rows of a grid and as a Moving AI map, and someone walks across the level.
#![no_main]

use pique::Level;
use pique_fuzz::{seeds, worlds};

const PACK: &str = r#"[
    Archetype(name: "Walker"),
    Scenario(name: "walk", seconds: 1, level: File(path: "level.map"), crowds: [(archetype: "Walker", count: 2, wander: 9)]),
]"#;

fn write_seeds() {
    for text in seeds::files("ron") {
        for grid in text.split("rows: [").skip(1).filter_map(|rest| rest.split(']').next()) {
            let rows: Vec<&str> = seeds::between('"', grid).collect();
            let (width, cells) = (rows.first().map_or(0, |row| row.len()), rows.join("\n"));
            let as_map = cells.replace(['#', '=', '+'], "@").replace('~', "W").replace(' ', ".");
            seeds::write(
                "grids",
                [cells, format!("type octile\nheight {}\nwidth {width}\nmap\n{as_map}\n", rows.len())],
            );
        }
    }
}

fn read(bytes: &[u8]) {
    worlds::load_and_run(&[("pack.ron", PACK.as_bytes()), ("level.map", bytes)]);
    if let Ok(level) = Level::grid(&String::from_utf8_lossy(bytes).lines().collect::<Vec<_>>(), 0.7) {
        _ = level.prepare(0.3);
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| read(bytes));
