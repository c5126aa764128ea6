//! Factions and disguises: which agents are allies or enemies, and which can pass for another faction.

use std::collections::BTreeMap;

use pique_core::source::Text;
use pique_core::{FactionId, Number, Problems, TagId, TagSet, Vocabulary};
use serde::Deserialize;

use super::merge::MergedDefinitions;

/// The number of factions in [`Factions::table`].
const TABLE_SIDE: u32 = 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FactionSource {
    pub name: Text,
    #[serde(default)]
    pub replaces: bool,
    #[serde(default)]
    allies: Vec<Text>,
    #[serde(default)]
    neutral: Vec<Text>,
    #[serde(default)]
    enemies: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DisguiseSource {
    pub tag: Text,
    #[serde(default)]
    pub replaces: bool,
    passes_for: Text,
    #[serde(default)]
    seen_through_by: Vec<Text>,
    within: Option<Number>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Attitude {
    Ally,
    Neutral,
    Enemy,
}

#[derive(Clone, Debug)]
struct Disguise {
    tag: TagId,
    passes_for: FactionId,
    seen_through_by: TagSet,
    /// Anyone this many metres away or nearer sees through it.
    within: Option<f32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Factions {
    /// The attitude of the first faction toward the second, where the pack states one. By default a faction is its own
    /// ally and every other faction's enemy.
    attitudes: BTreeMap<(FactionId, FactionId), Attitude>,
    /// A copy of the attitudes among the first factions, row by row, which is quicker to read.
    table: Vec<Attitude>,
    disguises: Vec<Disguise>,
    /// For each faction, the layers of the agents' spatial index that may hold its enemies.
    enemy_layers: Vec<u32>,
}

impl Factions {
    pub(super) fn compile(all: &MergedDefinitions, names: &Vocabulary, problems: &mut Problems) -> Self {
        let mut factions = Self::default();
        let mut stated = Vec::new();
        for source in all.factions.values().map(|entry| &entry.source) {
            let lists = [
                (&source.allies, Attitude::Ally),
                (&source.neutral, Attitude::Neutral),
                (&source.enemies, Attitude::Enemy),
            ];
            problems.distinct("faction", lists.iter().flat_map(|(others, _)| *others));
            for (other, attitude) in
                lists.iter().flat_map(|(others, attitude)| others.iter().map(move |other| (other, *attitude)))
            {
                let pair = names.factions.find(&source.name).zip(problems.find("faction", &names.factions, other));
                if let Some(pair) = pair {
                    stated.push((pair, attitude));
                }
            }
        }
        // An attitude is mutual, unless the other faction states its own.
        factions.attitudes.extend(stated.iter().map(|&((from, to), attitude)| ((to, from), attitude)));
        factions.attitudes.extend(stated);
        let pairs =
            (0..TABLE_SIDE * TABLE_SIDE).map(|index| (FactionId(index / TABLE_SIDE), FactionId(index % TABLE_SIDE)));
        factions.table = pairs.map(|(own, other)| factions.stated_attitude(own, other)).collect();

        for source in all.disguises.values().map(|entry| &entry.source) {
            let tag = problems.find("tag", &names.tags, &source.tag);
            let passes_for = problems.find("faction", &names.factions, &source.passes_for);
            let seen_through_by = problems.tags(&names.tags, &source.seen_through_by);
            let within = source.within.as_ref().map(|within| problems.metres("`within`", within));
            if let Some((tag, passes_for)) = tag.zip(passes_for) {
                factions.disguises.push(Disguise { tag, passes_for, seen_through_by, within });
            }
        }
        let ids = || (0..names.factions.len() as u32).map(FactionId);
        let layers_of = |own| match names.factions.len() {
            ..=32 => {
                ids().filter(|&other| factions.are_enemies(own, other)).fold(0, |all, other| all | Self::layer(other))
            }
            _ => u32::MAX,
        };
        factions.enemy_layers = ids().map(layers_of).collect();
        factions
    }

    /// Extends the tables to `count` factions, after a faction has been added to the vocabulary.
    pub(in crate::pack) fn grow(&mut self, count: usize) {
        self.enemy_layers.resize(count, 0);
    }

    /// Returns a faction's bit in the agents' spatial index. Factions share bits if there are more than 32.
    pub fn layer(faction: FactionId) -> u32 {
        1 << (faction.0 % 32)
    }

    pub fn enemy_layers(&self, faction: FactionId) -> u32 {
        self.enemy_layers[faction.index()]
    }

    #[inline]
    fn attitude(&self, own: FactionId, other: FactionId) -> Attitude {
        let index = (own.0.max(other.0) < TABLE_SIDE).then(|| (own.0 * TABLE_SIDE + other.0) as usize);
        index.and_then(|index| self.table.get(index).copied()).unwrap_or_else(|| self.stated_attitude(own, other))
    }

    fn stated_attitude(&self, own: FactionId, other: FactionId) -> Attitude {
        self.attitudes.get(&(own, other)).copied().unwrap_or(if own == other {
            Attitude::Ally
        } else {
            Attitude::Enemy
        })
    }

    pub fn are_enemies(&self, own: FactionId, other: FactionId) -> bool {
        self.attitude(own, other) == Attitude::Enemy
    }

    pub fn are_allies(&self, own: FactionId, other: FactionId) -> bool {
        self.attitude(own, other) == Attitude::Ally
    }

    pub fn is_disguise_among(&self, worn: &TagSet) -> bool {
        self.disguises.iter().any(|disguise| worn.contains(disguise.tag))
    }

    /// Returns whether a viewer mistakes an enemy who has the tags `worn` for someone harmless.
    pub fn is_fooled(&self, viewer: FactionId, viewer_tags: &TagSet, worn: &TagSet, distance: f32) -> bool {
        self.disguises.iter().any(|disguise| {
            worn.contains(disguise.tag)
                && !self.are_enemies(viewer, disguise.passes_for)
                && !viewer_tags.intersects(&disguise.seen_through_by)
                && disguise.within.is_none_or(|within| distance > within)
        })
    }
}
