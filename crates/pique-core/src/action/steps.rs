//! A compiled list of actions that keeps its source, so that it can be saved as text.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{ActionSource, SelfStep, Step};
use crate::Name;
use crate::source::write_ron;

/// A compiled list of actions. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Steps(Arc<List>);

#[derive(Debug, Default)]
struct List {
    steps: Vec<Step>,
    /// The source of each step.
    sources: Vec<ActionSource>,
    owner: Name,
    source: Option<Name>,
    /// The source text of the whole list, which is built when it is first needed.
    full_text: OnceLock<Listing>,
}

/// A list of actions as RON text, which is how saves and replays hold one. The text can be compiled against any later
/// version of the pack.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Listing {
    /// The actions, as a RON list.
    pub ron: Name,
    /// The name of the definition that held the list, which is the key of its random streams.
    pub owner: Name,
    /// The interest that `source` refers to, if that was known when the list was compiled.
    pub source: Option<Name>,
}

impl Steps {
    pub(super) fn new(actions: impl Iterator<Item = (Step, ActionSource)>, owner: &str, source: Option<Name>) -> Self {
        let (steps, sources) = actions.unzip();
        Self(List { steps, sources, owner: owner.into(), source, full_text: OnceLock::new() }.into())
    }

    /// Returns the list `[Despawn]`.
    pub fn despawn() -> Self {
        Self::new([(Step::OnSelf(SelfStep::Despawn), ActionSource::Despawn)].into_iter(), "", None)
    }

    /// Returns the source text of the steps, starting with the step at index `first`.
    pub fn listing(&self, first: usize) -> Listing {
        let List { sources, owner, source, full_text, .. } = &*self.0;
        let list = || Listing {
            ron: write_ron(sources.get(first..).unwrap_or_default()).into(),
            owner: owner.clone(),
            source: source.clone(),
        };
        if first == 0 { full_text.get_or_init(list).clone() } else { list() }
    }
}

impl std::ops::Deref for Steps {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0.steps
    }
}
