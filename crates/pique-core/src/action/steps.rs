//! A compiled list of actions, which remembers how it was written.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{ActionSource, SelfStep, Step};
use crate::Name;
use crate::source::write_ron;

/// A compiled list of actions, cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Steps(Arc<List>);

#[derive(Debug, Default)]
struct List {
    steps: Vec<Step>,
    /// One for each step.
    written: Vec<ActionSource>,
    owner: Name,
    source: Option<Name>,
    whole: OnceLock<Listing>,
}

/// A list of actions in a pack's own language, which is how saves and replays hold one. It can be compiled against
/// any later version of the pack.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Listing {
    /// The list.
    pub ron: Name,
    /// The definition that it stood in, which keys its random streams.
    pub owner: Name,
    /// The interest that `source` was known to be.
    pub source: Option<Name>,
}

impl Steps {
    pub(super) fn new(actions: impl Iterator<Item = (Step, ActionSource)>, owner: &str, source: Option<Name>) -> Self {
        let (steps, written) = actions.unzip();
        Self(List { steps, written, owner: owner.into(), source, whole: OnceLock::new() }.into())
    }

    /// `[Despawn]`.
    pub fn despawn() -> Self {
        Self::new([(Step::OnSelf(SelfStep::Despawn), ActionSource::Despawn)].into_iter(), "", None)
    }

    /// The steps from the one at `first` on, as they were written.
    pub fn listing(&self, first: usize) -> Listing {
        let List { written, owner, source, whole, .. } = &*self.0;
        let list = || Listing {
            ron: write_ron(written.get(first..).unwrap_or_default()).into(),
            owner: owner.clone(),
            source: source.clone(),
        };
        if first == 0 { whole.get_or_init(list).clone() } else { list() }
    }
}

impl std::ops::Deref for Steps {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0.steps
    }
}
