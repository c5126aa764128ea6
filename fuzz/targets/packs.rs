//! A pack of one file is loaded, linted, run and saved.
#![no_main]

use pique_fuzz::{seeds, worlds};

fn write_seeds() {
    let in_a_list = |text: String| if text.starts_with('[') { text } else { format!("[{text}]") };
    seeds::write("packs", seeds::examples("ron").into_iter().map(in_a_list));
    seeds::write("packs", seeds::files("ron").into_iter().filter(|text| text.len() < 8000));
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| worlds::load_and_run(&[("pack.ron", bytes)]));
