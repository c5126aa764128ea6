//! The store of how far a scenario's mission has got.

use pique_core::Name;

use super::store::store;

/// How a mission ended. Its texts were filled in at that moment, so they do not change as the world goes on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MissionResult {
    pub is_won: bool,
    /// The rating, or the reason for losing.
    pub text: Name,
    pub figures: Vec<Name>,
}

store! {
    pub(crate) struct MissionProgress, saved as SavedMissionProgress {
        saved {
            /// The names of the objectives that are done.
            done: Vec<Name>,
            result: Option<MissionResult>,
        }
    }
}

impl MissionProgress {
    pub fn is_done(&self, objective: &Name) -> bool {
        self.done.contains(objective)
    }

    pub fn complete(&mut self, objective: Name) {
        self.done.push(objective);
    }

    pub fn result(&self) -> Option<&MissionResult> {
        self.result.as_ref()
    }

    pub fn end(&mut self, result: MissionResult) {
        self.result = Some(result);
    }
}
