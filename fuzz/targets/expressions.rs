//! An expression is compiled as a condition and as a value, and evaluated in a world.
#![no_main]

use std::sync::LazyLock;

use pique::{ActionContext, Pack, World};
use pique_fuzz::seeds;

static PACK: LazyLock<Pack> = LazyLock::new(|| Pack::from_ron(include_str!("expressions.ron")).unwrap());

fn write_seeds() {
    let looks_right = |text: &&str| ["self", "target", "world.", "source"].iter().any(|word| text.contains(word));
    for (extension, mark) in [("ron", '"'), ("md", '`')] {
        for text in seeds::files(extension) {
            seeds::write("expressions", seeds::between(mark, &text).filter(looks_right));
        }
    }
}

fn evaluate(expression: &str) {
    let quoted = format!("r####\"{expression}\"####");
    let uses = [format!("If({quoted}, Signal(\"held\"))"), format!("Set(\"self.coins\", {quoted})")];
    for actions in uses.iter().filter_map(|text| PACK.compile_actions(&format!("[{text}]")).ok()) {
        let scenario = &PACK.scenarios()[0];
        let mut world = World::from_scenario(scenario, scenario.settings()).unwrap();
        let [abe, bea] = ["Abe", "Bea"].map(|name| world.view().agent_named(name).unwrap().id());
        let mut context = ActionContext::agent(abe).with_target(bea);
        context.source = world.view().interest_labelled("chair").map(|chair| chair.id());
        for context in [context, ActionContext::default()] {
            _ = world.run(&actions, context);
        }
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |expression: &str| evaluate(expression));
