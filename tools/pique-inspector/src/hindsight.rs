//! Explains an instance as it was in the tick in which it appeared. A sound is over long before anyone asks about it.

use std::collections::BTreeMap;

use pique::{AgentId, Explanation, InterestId, Question, World};

/// The explanations that are kept. Past this they are all worked out afresh.
const MAX_KEPT: usize = 20_000;

/// An agent, an instance, and the tick in which the instance was spawned.
pub type Case = (AgentId, InterestId, u64);

#[derive(Default)]
pub struct Hindsight {
    /// An entry is `None` if that moment could not be reached, or if the agent did not exist then.
    known: BTreeMap<(u64, u64), Option<Explanation>>,
}

impl Hindsight {
    pub fn get(&self, agent: AgentId, interest: InterestId) -> Option<&Option<Explanation>> {
        self.known.get(&(interest.0, agent.to_bits()))
    }

    /// Explains a case in the world as it was just after the spawn, if there is such a world.
    pub fn note(&mut self, then: Option<&World>, agent: AgentId, interest: InterestId) {
        if self.known.len() >= MAX_KEPT {
            self.known.clear();
        }
        let answer = then.and_then(|world| world.why(agent, Question::Interest(interest)).ok());
        self.known.insert((interest.0, agent.to_bits()), answer);
    }
}
