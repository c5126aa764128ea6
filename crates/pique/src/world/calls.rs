//! The calls that change a world between steps.

use pique_core::action::Stance;
use pique_core::{AgentId, Value};

use super::{Input, Subscription, Topic, World};
use crate::api::{
    ActionContext, Actions, AgentSpec, Body, Command, Detail, Error, FactOwner, InterestId, InterestSpec, Outcome,
    Situation, Ticket, facing, find, point,
};
use crate::sim::actions;
use crate::sim::ordered::Sim;

impl World {
    /// Makes a change, and runs the hooks that follow from it. `command` gives the change as a recording holds it.
    pub(super) fn change<A: Clone, T>(
        &mut self,
        argument: A,
        command: impl FnOnce(A) -> Command,
        change: impl FnOnce(&mut Sim<'_>, A) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let recorded = self.recorder.is_some().then(|| command(argument.clone()));
        let result = self.change_between_steps(|sim| {
            let result = change(sim, argument);
            actions::flush_hooks(sim);
            result
        });
        if let Some(command) = recorded {
            self.record(|_| Input::Call(command));
        }
        result
    }

    /// Carries out a command now.
    pub fn call(&mut self, command: Command) -> Result<(), Error> {
        self.change(command, |command| command, actions::apply_command)
    }

    /// Adds an agent.
    pub fn spawn_agent(&mut self, spec: AgentSpec) -> Result<AgentId, Error> {
        self.change(spec, Command::SpawnAgent, actions::add_agent)
    }

    /// Takes an agent out of the world. It leaves its roles first.
    pub fn despawn(&mut self, agent: AgentId) -> Result<(), Error> {
        self.call(Command::Despawn(agent))
    }

    /// Adds an instance of an interest. If it is merged into an existing one, this gives that one.
    pub fn spawn_interest(&mut self, spec: InterestSpec) -> Result<InterestId, Error> {
        self.change(spec, Command::SpawnInterest, actions::add_interest)
    }

    /// Removes an instance, and cancels its activation.
    pub fn remove_interest(&mut self, interest: InterestId) -> Result<(), Error> {
        self.call(Command::RemoveInterest(interest))
    }

    /// Moves an instance. Those who do not sense it there go on thinking that it is where it was.
    pub fn move_interest(&mut self, interest: InterestId, to: impl Into<[f32; 3]>) -> Result<(), Error> {
        self.call(Command::MoveInterest(interest, to.into()))
    }

    /// Runs actions. Whatever a pack can do to the world, a game can do through this.
    pub fn run(&mut self, actions: &Actions, context: ActionContext) -> Result<(), Error> {
        self.call(Command::Run(actions.clone(), context))
    }

    /// Does what [`Pack::compile_actions`](crate::Pack::compile_actions) does, with the pack that the world has now.
    pub fn compile_actions(&self, ron: &str) -> Result<Actions, crate::api::LoadError> {
        self.setup.content.compile_actions(ron)
    }

    /// Raises a situation for the context's agent, and runs the rule that answers it, if one does.
    pub fn raise(&mut self, situation: &Situation, context: ActionContext) -> Result<(), Error> {
        if !actions::check_situation(self.sim_view(), situation, context)? {
            if let Some(id) = context.agent {
                crate::sim::dialogue::record_drops(&self.setup.content, &mut self.state, id, situation.trigger);
            }
            return Ok(());
        }
        self.change(
            situation,
            |it| Command::Raise(it.clone(), context),
            |sim, it| actions::raise_for_game(sim, it, context),
        )
    }

    /// Changes who moves an agent's body, in the middle of whatever it is doing. When the game takes a body, the walk and
    /// the animation that are under way come as requests with the next step. When it gives one back, they are withdrawn.
    pub fn set_body(&mut self, agent: AgentId, body: Body) -> Result<(), Error> {
        self.call(Command::SetBody(agent, body))
    }

    /// Sets whether each line lasts as long as the game's recording of it. Every agent's lines then come as requests, and
    /// each goes on until it is answered as done. One that is answered as failed has no recording, and lasts its usual time.
    pub fn set_recorded_voices(&mut self, is_on: bool) {
        // This is never refused.
        self.call(Command::SetRecordedVoices(is_on)).unwrap_or(());
    }

    /// Sets a fact, to a value of the type that it was declared with.
    pub fn set_fact(&mut self, owner: FactOwner, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        self.call(Command::SetFact(owner, name.into(), value.into()))
    }

    /// Gives an agent a tag, or takes it away.
    pub fn set_tag(&mut self, agent: AgentId, tag: &str, present: bool) -> Result<(), Error> {
        self.call(Command::SetTag(agent, tag.into(), present))
    }

    /// Fixes an agent's level of detail. With `None` it goes by
    /// [`Settings::detail_ranges`](crate::Settings::detail_ranges).
    pub fn set_detail(&mut self, agent: AgentId, detail: Option<Detail>) -> Result<(), Error> {
        self.call(Command::SetDetail(agent, detail))
    }

    /// Has an agent stand, crouch or lie down.
    pub fn set_stance(&mut self, agent: AgentId, stance: Stance) -> Result<(), Error> {
        self.call(Command::SetStance(agent, stance))
    }

    /// Writes where a body is, and its facing in degrees. Write each of the game's bodies in every frame or before every step,
    /// at least ten times a second: its speed, which makes it easier to see, is taken from how far it has moved.
    /// The agent's post stays where it was.
    pub fn set_pose(&mut self, agent: AgentId, position: impl Into<[f32; 3]>, facing: f32) -> Result<(), Error> {
        self.call(Command::SetPose(agent, position.into(), facing))
    }

    /// Writes many poses, each as [`World::set_pose`] does. If any would be refused, none is written.
    pub fn set_poses<P: Into<[f32; 3]>>(
        &mut self,
        poses: impl IntoIterator<Item = (AgentId, P, f32), IntoIter: Clone>,
    ) -> Result<(), Error> {
        let poses = poses.into_iter();
        for (agent, position, degrees) in poses.clone() {
            actions::known_agent(&self.state, agent).and(point(position.into())).and(facing(degrees))?;
        }
        self.change_between_steps(|sim| {
            for (agent, position, degrees) in poses.clone() {
                actions::set_pose(sim, agent, position.into().into(), degrees);
                actions::flush_hooks(sim);
            }
        });
        if self.recorder.is_some() {
            for (agent, position, degrees) in poses {
                self.record(|_| Input::Call(Command::SetPose(agent, position.into(), degrees)));
            }
        }
        Ok(())
    }

    /// Moves an agent's post, and ends its patrol. It walks there whenever no interest holds it.
    pub fn move_to(&mut self, agent: AgentId, post: impl Into<[f32; 3]>) -> Result<(), Error> {
        self.call(Command::MoveTo(agent, post.into()))
    }

    /// Does what [`World::move_to`] does, but the agent runs.
    pub fn run_to(&mut self, agent: AgentId, post: impl Into<[f32; 3]>) -> Result<(), Error> {
        self.call(Command::RunTo(agent, post.into()))
    }

    /// Gives an agent a patrol, from its first point. With no points, it holds its post.
    pub fn set_patrol(
        &mut self,
        agent: AgentId,
        points: impl IntoIterator<Item = impl Into<[f32; 3]>>,
    ) -> Result<(), Error> {
        self.call(Command::SetPatrol(agent, points.into_iter().map(Into::into).collect()))
    }

    /// Lines a body up with a point and a facing, and has it play an animation. It needs no interest.
    pub fn perform(
        &mut self,
        agent: AgentId,
        animation: &str,
        at: impl Into<[f32; 3]>,
        degrees: f32,
    ) -> Result<(), Error> {
        self.call(Command::Perform(agent, animation.into(), at.into(), degrees))
    }

    /// Gives an agent a seat, in the role named or else in the first that will have it. A player must be within reach.
    /// An NPC is taken from whatever it is doing, and need not have perceived anything. A refusal is also an event.
    pub fn use_interest(&mut self, agent: AgentId, interest: InterestId, role: Option<&str>) -> Result<(), Error> {
        self.call(Command::UseInterest(agent, interest, role.map(Into::into)))
    }

    /// Has an agent leave its role, if it has one.
    pub fn leave(&mut self, agent: AgentId) -> Result<(), Error> {
        self.call(Command::Leave(agent))
    }

    /// Takes one of the choices that a conversation has offered a player, counted from 0.
    pub fn choose(&mut self, player: AgentId, choice: u32) -> Result<(), Error> {
        self.call(Command::Choose(player, choice))
    }

    /// Makes an instance known to an agent without its senses, if it is eligible.
    pub fn notify(&mut self, agent: AgentId, interest: InterestId) -> Result<(), Error> {
        self.call(Command::Notify(agent, interest))
    }

    /// Answers a request. An answer that comes late, twice or after a withdrawal is ignored.
    pub fn answer(&mut self, ticket: Ticket, outcome: Outcome) {
        // No answer is ever refused.
        self.call(Command::Answer(ticket, outcome)).unwrap_or(());
    }

    /// Subscribes to the events of one instance or one definition, from the next step on.
    pub fn subscribe(&mut self, topic: Topic) -> Result<Subscription, Error> {
        match &topic {
            Topic::Instance(id) => actions::known_interest(&self.state, *id).map(drop),
            Topic::Definition(name) => find::<u32>("interest", &self.setup.content.names.interests, name).map(drop),
        }?;
        Ok(self.subscribers.add(topic))
    }
}
