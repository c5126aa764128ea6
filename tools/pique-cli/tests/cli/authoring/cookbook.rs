//! Runs the recipes of `docs/cookbook.md`, and the examples that the concept pages start with.

use crate::{on_pack, root};

fn listings(page: &str) -> Vec<String> {
    let text = std::fs::read_to_string(root().join("docs").join(page)).unwrap();
    text.split("```ron").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

/// Returns what `pique test` printed, if the pack fails or has a warning.
fn complaint(pack: &str) -> Option<String> {
    assert!(pack.contains("expect:"), "{pack}");
    let ran = on_pack("test", &[("pack.ron", pack)], &[]);
    (ran.status != 0 || !ran.errors.is_empty()).then(|| ran.out + &ran.errors)
}

#[test]
fn each_recipe_does_what_it_expects() {
    let listings = listings("cookbook.md");
    let (start, recipes) = listings.split_first().unwrap();
    let complaints: String = recipes.iter().filter_map(|recipe| complaint(&format!("[{start}{recipe}]"))).collect();
    assert!(complaints.is_empty() && recipes.len() >= 20, "{complaints}");
}

#[test]
fn the_first_example_of_each_concept_page_does_what_it_expects() {
    for page in [
        "interests.md",
        "actions.md",
        "agents.md",
        "perception.md",
        "observers.md",
        "rules.md",
        "scenarios.md",
        "levels.md",
    ] {
        assert_eq!(complaint(&listings(page)[0]), None, "{page}");
    }
}
