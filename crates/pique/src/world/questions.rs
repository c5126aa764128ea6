//! Questions that change nothing: whether an agent could use an instance, and why it does, or does not do, something.

use pique_core::AgentId;
use pique_perception::Surroundings;

use super::World;
use crate::api::{Error, InterestId, find};
use crate::sim::actions::{check_facts, known_agent, known_interest, known_use, passed_facts};
use crate::sim::claim::check_use;
use crate::sim::query::SimView;
use crate::sim::state::RuleContext;
use crate::why::{
    Explanation, Question, add_movement_problems, explain_attachment, explain_enemy, explain_interest,
    explain_movement, explain_place_query, explain_situation, explain_state,
};

/// Asks a world questions against the game's own walls and light. Get one from [`World::ask_with`].
#[derive(Clone, Copy)]
pub struct WorldQueries<'a> {
    world: &'a World,
    view: SimView<'a>,
}

impl World {
    /// Lends the game's own surroundings to the questions that can be asked between steps.
    pub fn ask_with<'a>(&'a self, surroundings: &'a dyn Surroundings) -> WorldQueries<'a> {
        WorldQueries { world: self, view: SimView { host: Some(surroundings), ..self.sim_view() } }
    }

    fn ask(&self) -> WorldQueries<'_> {
        WorldQueries { world: self, view: self.sim_view() }
    }

    /// Gives the result that [`World::use_interest`] would give now, for a button prompt. It changes nothing. The walls are
    /// the level's, unless this is asked through [`World::ask_with`].
    pub fn can_use(&self, agent: AgentId, interest: InterestId, role: Option<&str>) -> Result<(), Error> {
        self.ask().can_use(agent, interest, role)
    }

    /// The instances within an agent's `reach` that it [can use](World::can_use) now and is not in, nearest first.
    pub fn usable_nearby(&self, agent: AgentId) -> Result<Vec<InterestId>, Error> {
        self.ask().usable_nearby(agent)
    }

    /// Follows the whole way from an agent to an interest, a state or a rule, as things stand, with the actual values.
    /// It changes nothing. If the game casts the rays, sight is as it was at the agent's last look, unless this is asked
    /// through [`World::ask_with`].
    pub fn why(&self, agent: AgentId, question: Question) -> Result<Explanation, Error> {
        self.ask().why(agent, question)
    }
}

impl WorldQueries<'_> {
    /// Gives an answer, and drops what the game's code has been asked for it, which is no part of a recording.
    fn unrecorded<T>(self, answer: T) -> T {
        if self.view.setup.host_log.is_running() {
            self.view.setup.host_log.take_answers();
        }
        answer
    }

    /// Does what [`World::can_use`] does.
    pub fn can_use(self, agent: AgentId, interest: InterestId, role: Option<&str>) -> Result<(), Error> {
        let handle = known_use(self.view, agent, interest, role)?;
        self.unrecorded(check_use(self.view, agent, handle, role).map_err(Error::Refused))
    }

    /// Does what [`World::usable_nearby`] does.
    pub fn usable_nearby(self, agent: AgentId) -> Result<Vec<InterestId>, Error> {
        let (view, mut usable) = (self.view, Vec::new());
        let (user, here) = (&view.state.agents[known_agent(view.state, agent)?], view.position(agent));
        view.instances_near(here, user.archetype(view.content).reach, |handle, instance| {
            if !user.takes_part_in(instance) && check_use(view, agent, handle, None).is_ok() {
                usable.push((here.distance_squared(instance.position).to_bits(), instance.id));
            }
        });
        usable.sort_unstable();
        self.unrecorded(Ok(usable.into_iter().map(|(_, id)| id).collect()))
    }

    /// Does what [`World::why`] does.
    pub fn why(self, agent: AgentId, question: Question) -> Result<Explanation, Error> {
        let (view, names) = (self.view, &self.view.content.names);
        known_agent(view.state, agent)?;
        let mind = &self.world.minds[agent];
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
            Question::Enemy(other) => known_agent(view.state, other).map(|other| explain_enemy(view, agent, other)),
            Question::Attached(name) => {
                find("interest", &names.interests, &name).map(|it| explain_attachment(view, agent, it))
            }
            Question::Place => Ok(explain_place_query(view, agent)),
            Question::Movement => Ok(explain_movement(view, agent, mind)),
            Question::Situation(situation, target) => {
                check_facts(&situation, names)?;
                target.map(|id| known_agent(view.state, id)).transpose()?;
                let rule = RuleContext::with_facts(agent, passed_facts(&situation, names));
                Ok(explain_situation(view, agent, situation.trigger, target, &rule))
            }
        };
        self.unrecorded(explanation)
    }
}

impl std::fmt::Debug for WorldQueries<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("WorldQueries").field("world", self.world).finish_non_exhaustive()
    }
}
