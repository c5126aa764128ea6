//! A `.sud` script is compiled and played.
#![no_main]

use pique_core::Random;
use pique_fuzz::seeds;
use pique_voice::script::{Conversation, Script, Standalone, Step};

fn write_seeds() {
    seeds::write("scripts", seeds::files("sud").into_iter().chain(seeds::examples("sud")));
    // The tests of the language hold their scripts in strings.
    for text in seeds::files("rs") {
        let scripts = seeds::between('"', &text).filter(|text| text.contains("\\n") && text.contains(": "));
        seeds::write("scripts", scripts.map(|script| script.replace("\\n", "\n")));
    }
}

fn play(text: &str) {
    let mut problems = Vec::new();
    let Some(script) = Script::compile(0, "fuzzed", text, &mut problems) else {
        return assert!(!problems.is_empty(), "a script was refused with no reason");
    };
    let mut host = Standalone::new(Random::new(7));
    let Ok(mut conversation) = Conversation::start(&script, None, &mut host) else { return };
    for turn in 0..24 {
        conversation.choices_follow(&script, &mut host);
        match conversation.advance(&script, &mut host) {
            Ok(Step::Line(_)) => {}
            Ok(Step::Choices(choices)) => conversation.choose(&script, turn % choices.len()).unwrap(),
            Ok(Step::End) | Err(_) => break,
        }
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |text: &str| play(text));
