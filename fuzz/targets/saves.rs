//! A save is loaded, run and saved again. The first byte of an input chooses the pack.
#![no_main]

use pique::{Save, World};
use pique_fuzz::worlds::{PACKS, part_way};
use pique_fuzz::{envelope, seeds};

fn write_seeds() {
    for (pack, index) in PACKS.iter().zip(0..) {
        let saves = pack.scenarios().iter().map(|scenario| part_way(scenario, 0.4).save());
        seeds::write("saves", saves.map(|save| [vec![index], envelope::open(save.as_bytes())].concat()));
    }
}

fn load(bytes: &[u8]) {
    _ = Save::from_bytes(bytes);
    let Some((&index, content)) = bytes.split_first() else { return };
    let Ok(save) = Save::from_bytes(&envelope::seal(b"PIQUESAV", content)) else { return };
    if let Ok(mut world) = World::load(&PACKS[usize::from(index) % PACKS.len()], &save, save.settings()) {
        (0..8).for_each(|_| world.step());
        world.save();
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| load(bytes));
