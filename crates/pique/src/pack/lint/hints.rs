//! The facts about a pack's source that the lints need and the simulation does not.

use std::collections::BTreeSet;

use pique_core::expression::Expression;
use pique_core::source::Text;
use pique_core::{Problems, TagSet, Vocabulary};

use crate::pack::compile::MergedDefinitions;

/// What the author has declared, or implied, about how the pack is used.
#[derive(Default)]
pub(in crate::pack) struct LintHints {
    /// The interests that nothing in the pack has to spawn: those that the game spawns, and those that replace a used
    /// pack's.
    pub spawned_elsewhere: BTreeSet<String>,
    /// The interests that others extend.
    pub bases: BTreeSet<String>,
    /// The tags that the game adds and removes.
    pub game_tags: TagSet,
    /// The named actions that are the pack's own, and not a used pack's.
    pub own_actions: BTreeSet<String>,
    /// The trees that are the pack's own.
    pub own_trees: BTreeSet<String>,
    /// The interests that the game spawns, and so may attach to anyone.
    pub game_spawns: BTreeSet<String>,
    pub tree_expressions: Vec<Expression>,
    /// The lines that have braces, and no `interpolate`.
    pub lines_with_braces: Vec<Text>,
}

impl LintHints {
    pub fn new(all: &MergedDefinitions, names: &Vocabulary, own_pack: usize, problems: &mut Problems) -> Self {
        for name in &all.game_spawns {
            problems.find::<u32>("interest", &names.interests, name);
        }
        let interests = || all.interests.values().map(|entry| &entry.source);
        let replacing = interests().filter(|it| it.replaces).map(|it| &it.name);
        Self {
            spawned_elsewhere: all.game_spawns.iter().chain(replacing).map(|name| name.value.clone()).collect(),
            bases: interests().filter_map(|it| Some(it.extends.as_ref()?.value.clone())).collect(),
            game_spawns: all.game_spawns.iter().map(|name| name.value.clone()).collect(),
            tree_expressions: Vec::new(),
            lines_with_braces: Vec::new(),
            game_tags: problems.tags(&names.tags, &all.game_tags),
            own_actions: all.actions.iter().filter(|it| it.1.pack == own_pack).map(|it| it.0.to_owned()).collect(),
            own_trees: all.trees.iter().filter(|it| it.1.pack == own_pack).map(|it| it.0.to_owned()).collect(),
        }
    }
}
