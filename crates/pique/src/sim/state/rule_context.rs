//! What a situation brings with it, for its rules' conditions and for the actions of the rule that runs.

use std::sync::Arc;

use pique_core::action::{Line, OverriddenFact};
use pique_core::{AgentId, FactId, Value};
use smallvec::SmallVec;

/// How many situations and replies may follow one from another.
pub(crate) const MAX_RULE_DEPTH: u8 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct RuleContext {
    /// The facts that were passed with the situation, each with its agent, or with `None` for one of the world's.
    pub facts: Vec<(Option<AgentId>, FactId, Value)>,
    /// In a reply, the target of the rule that is being answered.
    pub subject: Option<AgentId>,
    /// The metres within which `ally` and `enemy` are looked for.
    pub near: f32,
    /// How many situations and replies led to this one.
    pub depth: u8,
    /// The agents that the choice of rule depended on. A side that does not perceive them all must not hear its lines.
    pub depends_on: SmallVec<[AgentId; 2]>,
    /// What such a side hears instead. It is worked out only while there are observers, and affects nothing else.
    pub redaction: Option<Arc<LineRedaction>>,
}

/// The versions of a rule's lines for the sides that do not perceive every agent that its situation asks about.
#[derive(Clone, Debug)]
pub(crate) struct LineRedaction {
    pub parties: SmallVec<[AgentId; 2]>,
    /// The index is the set of hidden parties as bits, less one. Where the list has no entry, nothing is heard.
    pub versions: Vec<LineVersion>,
}

#[derive(Clone, Debug)]
pub(crate) enum LineVersion {
    /// The same rule would have been picked without the hidden parties.
    Same,
    /// Another rule would have been picked, and these are its lines.
    Other(Vec<Line>),
}

impl RuleContext {
    /// The context of a situation that is raised for an agent with these facts.
    pub fn with_facts(id: AgentId, facts: impl IntoIterator<Item = (OverriddenFact, Value)>) -> Self {
        let facts = facts.into_iter().map(|(fact, value)| match fact {
            OverriddenFact::Agent(fact) => (Some(id), fact, value),
            OverriddenFact::World(fact) => (None, fact, value),
        });
        Self { facts: facts.collect(), ..Self::default() }
    }

    pub fn passed_fact(&self, owner: Option<AgentId>, fact: FactId) -> Option<f64> {
        self.facts.iter().find(|passed| (passed.0, passed.1) == (owner, fact)).map(|passed| passed.2.code())
    }

    /// The context for an `After` action. The passed facts are dropped, since they were for the call alone.
    pub fn for_delayed_action(&self) -> Self {
        Self { facts: Vec::new(), redaction: None, depends_on: self.depends_on.clone(), ..*self }
    }

    /// The context for a `Later` action. It runs in the same tick, so the other sides' lines still apply.
    pub fn for_later_action(&self) -> Self {
        Self { redaction: self.redaction.clone(), ..self.for_delayed_action() }
    }

    /// The context for a branch of an `If` whose condition asked about these agents, which its lines then depend on
    /// too.
    pub fn for_branch(outer: Option<&Self>, parties: impl Iterator<Item = AgentId>) -> Self {
        let mut branch =
            outer.cloned().unwrap_or(Self { near: pique_voice::rules::DEFAULT_NEAR_RANGE, ..Self::default() });
        branch.depends_on.extend(parties);
        branch.depends_on.sort_unstable();
        branch.depends_on.dedup();
        Self { redaction: None, ..branch }
    }

    /// How a line that is spoken in this context is redacted. With no other versions, a side hears nothing instead.
    pub fn line_redaction(&self) -> Option<Arc<LineRedaction>> {
        let silence = || Arc::new(LineRedaction { parties: self.depends_on.clone(), versions: Vec::new() });
        self.redaction.clone().or_else(|| (!self.depends_on.is_empty()).then(silence))
    }
}
