//! What a situation brings with it, for its rules' conditions and for the actions of the rule that runs.

use std::sync::Arc;

use pique_core::action::{Line, Passed};
use pique_core::{AgentId, FactId, Value};
use smallvec::SmallVec;

/// How many situations and replies may follow one from another.
pub(super) const DEEPEST: u8 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Moment {
    /// The values that facts have meanwhile, each with its agent, or with none for one of the world's.
    pub facts: Vec<(Option<AgentId>, FactId, Value)>,
    /// In a reply, the target of the rule that is being answered.
    pub subject: Option<AgentId>,
    /// Metres within which `ally` and `enemy` are looked for.
    pub near: f32,
    /// How many situations and replies led to this one.
    pub depth: u8,
    /// The agents that the pick depended on. A side that does not perceive them all must not hear the rule's lines.
    pub secrets: SmallVec<[AgentId; 2]>,
    /// What such a side hears instead. It is worked out only while there are observers, and affects nothing else.
    pub instead: Option<Arc<Veil>>,
}

/// The versions of a rule's lines, for the sides that do not perceive everyone whom its situation asks about.
#[derive(Clone, Debug)]
pub(crate) struct Veil {
    pub parties: SmallVec<[AgentId; 2]>,
    /// By the set of hidden parties as bits, less one. Where there is none, nothing is heard.
    pub versions: Vec<Version>,
}

#[derive(Clone, Debug)]
pub(crate) enum Version {
    /// The same rule would have been picked.
    Same,
    /// The lines of the rule that would have been.
    Other(Vec<Line>),
}

impl Moment {
    /// That of a situation which is raised for an agent with these facts.
    pub fn of(id: AgentId, facts: impl IntoIterator<Item = (Passed, Value)>) -> Self {
        let facts = facts.into_iter().map(|(fact, value)| match fact {
            Passed::Agent(fact) => (Some(id), fact, value),
            Passed::World(fact) => (None, fact, value),
        });
        Self { facts: facts.collect(), ..Self::default() }
    }

    pub fn fact(&self, owner: Option<AgentId>, fact: FactId) -> Option<f64> {
        self.facts.iter().find(|passed| (passed.0, passed.1) == (owner, fact)).map(|passed| passed.2.code())
    }

    /// What is left of it for an action that waits: the facts were for the call alone.
    pub fn afterwards(&self) -> Self {
        Self { facts: Vec::new(), instead: None, secrets: self.secrets.clone(), ..*self }
    }

    pub fn veil(&self) -> Option<Arc<Veil>> {
        let silence = || Arc::new(Veil { parties: self.secrets.clone(), versions: Vec::new() });
        self.instead.clone().or_else(|| (!self.secrets.is_empty()).then(silence))
    }
}
