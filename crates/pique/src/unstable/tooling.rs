//! Access to the pack loader and to a pack's action graph, for the tools.

use pique_core::source::probe::{Shape, Step, shape_at};

pub use pique_import::{LevelFiles, projects_on_disk};

use crate::api::{Event, Level};
pub use crate::pack::{ActionGraph, GraphNode, GraphNodeKind, LineEntry, Link, compile_texts};
use crate::pack::{DefinitionSource, Pack, Scenario};
pub use crate::save::AtomicFile;
use crate::world::World;

impl Pack {
    /// Returns the pack's definitions and what each one triggers. This serves `pique graph`, and may change in any
    /// version.
    #[doc(hidden)]
    pub fn outline(&self) -> ActionGraph {
        ActionGraph::of(self)
    }
}

/// Returns the source text of one of a pack's trees, for `pique graph` to draw.
pub fn tree_source(pack: &Pack, name: &str) -> Option<String> {
    let texts = &pack.content.tree_texts;
    texts.snapshot(texts.names.find(name)?).first().map(ToString::to_string)
}

/// Returns the form of the part of a definition that a path leads to, for the generator of the reference.
pub fn definition_shape_at(path: &[Step]) -> Shape {
    shape_at::<DefinitionSource>(path)
}

/// Returns every line that a pack can speak, for `pique lines`.
pub fn lines(pack: &Pack) -> Vec<LineEntry> {
    pack.line_entries()
}

/// Returns bytes that differ for any two levels that differ.
pub fn level_bytes(level: &Level) -> Vec<u8> {
    level.0.recipe()
}

/// The first pattern of a scenario's `expect`. It holds only names, so it can be matched in a world of another pack.
#[derive(Clone, Debug)]
pub struct FirstPattern(Scenario);

impl FirstPattern {
    /// Returns `None` if the scenario expects nothing.
    pub fn of(scenario: &Scenario) -> Option<Self> {
        scenario.plan.expectations.first()?.patterns.first().map(|_| Self(scenario.clone()))
    }

    /// Returns whether one of a world's events matches.
    pub fn matches(&self, event: &Event, world: &World) -> bool {
        self.0.plan.expectations[0].patterns[0].matches(event, world.sim_view().setup.rate)
    }
}
