//! Asking a world why an agent does, or does not do, something.

use pique_core::AgentId;

use super::World;
use crate::api::Error;
use crate::sim::actions::{check_facts, known_agent, known_interest, passed_facts};
use crate::sim::state::RuleContext;
use crate::why::{
    Explanation, Question, add_movement_problems, explain_interest, explain_movement, explain_situation, explain_state,
};

impl World {
    /// Follows the whole way from an agent to an interest, a state or a rule, as things stand, with the actual values.
    /// It changes nothing. Lines of sight are the level's, since a game's own can be asked only during a step.
    pub fn why(&self, agent: AgentId, question: Question) -> Result<Explanation, Error> {
        let (view, names) = (self.sim_view(), &self.setup.content.names);
        known_agent(view.state, agent)?;
        let mind = &self.minds[agent];
        // An agent can be in an interest or a state, and still be getting nowhere.
        let with_movement = |mut explanation: Explanation| {
            if explanation.holds {
                add_movement_problems(view, agent, mind, &mut explanation);
            }
            explanation
        };
        let explanation = match question {
            Question::Interest(id) => {
                known_interest(view.state, id).map(|handle| with_movement(explain_interest(view, agent, handle)))
            }
            Question::State(name) => explain_state(view, agent, mind, &name).map(with_movement),
            Question::Movement => Ok(explain_movement(view, agent, mind)),
            Question::Situation(situation, target) => {
                check_facts(&situation, names)?;
                target.map(|id| known_agent(view.state, id)).transpose()?;
                let rule = RuleContext::with_facts(agent, passed_facts(&situation, names));
                Ok(explain_situation(view, agent, situation.trigger, target, &rule))
            }
        };
        // What the game's code has answered here is no part of a recording.
        self.setup.host_log.take_answers();
        explanation
    }
}
