//! Small worlds from the packs of the project's tests.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use pique::{Extensions, Pack, PackSource, Scenario, World};

use crate::seeds::in_project;

/// The packs whose worlds are saved, recorded and observed.
pub static PACKS: LazyLock<[Pack; 5]> = LazyLock::new(|| {
    ["people", "rules", "touch", "yard", "fights"].map(|name| Pack::load(in_project("tests/packs").join(name)).unwrap())
});

/// Starts a scenario, and runs it for a share of its time, up to ten seconds.
pub fn part_way(scenario: &Scenario, share: f64) -> World {
    let mut world = World::from_scenario(scenario, scenario.settings()).unwrap();
    for _ in 0..world.tick_at((scenario.seconds() * share).min(10.0)) {
        world.step();
    }
    world
}

/// Whether a text may ask for a large crowd. A pack is allowed millions of agents, which are slow without being wrong.
pub fn may_be_crowded(text: &str) -> bool {
    text.split("count").skip(1).any(|rest| rest.split([',', ')']).next().is_some_and(|value| value.len() > 4))
}

/// Loads a pack from files in memory. If it loads, this lints it and runs the start of its first scenario.
pub fn load_and_run(files: &[(&str, &[u8])]) {
    let source: BTreeMap<PathBuf, Vec<u8>> =
        files.iter().map(|&(name, bytes)| (["pack", name].iter().collect(), bytes.to_vec())).collect();
    if files.iter().any(|(_, bytes)| may_be_crowded(&String::from_utf8_lossy(bytes))) {
        return;
    }
    match source.load("pack", &Extensions::default()) {
        Err(error) => assert!(!error.to_string().is_empty()),
        Ok(pack) => {
            pack.lints();
            if let Some(scenario) = pack.scenarios().first()
                && let Ok(mut world) = World::from_scenario(scenario, scenario.settings())
            {
                (0..12).for_each(|_| world.step());
                World::load(&pack, &world.save(), scenario.settings()).expect("a world's own save loads");
            }
        }
    }
}
