//! Asking a world why an agent does, or does not do, something.

use pique_core::AgentId;

use crate::sim::Moment;
use crate::{Error, Explanation, Question, World};

impl World {
    /// Follows the whole way from an agent to an interest, a state or a rule, as things stand, with the actual values.
    /// It changes nothing. Lines of sight are the level's, since a game's own can be asked only during a step.
    pub fn why(&self, agent: AgentId, question: Question) -> Result<Explanation, Error> {
        let stage = self.view().0;
        stage.state.agent(agent).ok_or(Error::StaleAgent)?;
        let explanation = match question {
            Question::Interest(id) => {
                stage.state.by_id.get(&id).map(|&handle| stage.why_interest(agent, handle)).ok_or(Error::StaleInterest)
            }
            Question::State(name) => stage.why_state(agent, &self.minds.minds[agent.index()], &name),
            Question::Situation(situation, target) => {
                situation.check_facts(&stage.content.names)?;
                target.map(|id| stage.state.agent(id).ok_or(Error::StaleAgent)).transpose()?;
                let moment = Moment::of(agent, situation.passed(&stage.content.names));
                Ok(stage.why_situation(agent, situation.trigger, target, &moment))
            }
        };
        // What the game's code answered here is no part of a recording.
        self.setup.tape.take();
        explanation
    }
}
