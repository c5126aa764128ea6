//! The calls that change a world between steps.

use pique_core::action::{DoorChange, Stance};
use pique_core::{AgentId, Value};

use super::command::checked_patrol;
use crate::error::{facing, find, point};
use crate::sim::{Context, Sim};
use crate::{
    ActionContext, Actions, AgentSpec, Error, InterestId, InterestSpec, Outcome, Owner, RemoveReason, Subscription,
    Ticket, Topic, World,
};

impl World {
    /// Makes a change, and runs the hooks that follow from it.
    fn change<T>(&mut self, change: impl FnOnce(&mut Sim<'_>) -> Result<T, Error>) -> Result<T, Error> {
        let mut sim = self.sim(None);
        let result = change(&mut sim);
        sim.settle();
        result
    }

    /// Changes an agent that still exists.
    fn change_agent(&mut self, id: AgentId, change: impl FnOnce(&mut Sim<'_>, &Context)) -> Result<(), Error> {
        self.change(|sim| {
            let by = Context::of_agent(sim.known_agent(id)?, sim.stage().position(id));
            change(sim, &by);
            Ok(())
        })
    }

    /// Adds an agent.
    pub fn spawn_agent(&mut self, spec: AgentSpec) -> Result<AgentId, Error> {
        self.change(|sim| sim.add_agent(spec))
    }

    /// Takes an agent out of the world. It leaves its roles first.
    pub fn despawn(&mut self, agent: AgentId) -> Result<(), Error> {
        self.change_agent(agent, |sim, _| sim.despawn(agent))
    }

    /// Adds an instance of an interest. If it is merged into a like one, this gives that one.
    pub fn spawn_interest(&mut self, spec: InterestSpec) -> Result<InterestId, Error> {
        self.change(|sim| sim.add_interest(spec))
    }

    /// Removes an instance, and cancels its activation.
    pub fn remove_interest(&mut self, interest: InterestId) -> Result<(), Error> {
        self.change(|sim| sim.known_interest(interest).map(|handle| sim.remove_instance(handle, RemoveReason::Removed)))
    }

    /// Moves an instance. Those who do not sense it there go on thinking that it is where it was.
    pub fn move_interest(&mut self, interest: InterestId, to: impl Into<[f32; 3]>) -> Result<(), Error> {
        let to = point(to.into())?;
        self.change(|sim| sim.known_interest(interest).map(|handle| sim.move_instance(handle, to)))
    }

    /// Runs actions. Whatever a pack can do to the world, a game can do through this.
    pub fn run(&mut self, actions: &Actions, context: ActionContext) -> Result<(), Error> {
        self.change(|sim| sim.run(actions, context))
    }

    /// Sets a fact, to a value of the type that it was declared with.
    pub fn set_fact(&mut self, owner: Owner, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        self.change(|sim| sim.set_fact(owner, name, &value.into()))
    }

    /// Gives an agent a tag, or takes it away.
    pub fn set_tag(&mut self, agent: AgentId, tag: &str, present: bool) -> Result<(), Error> {
        let tag = find("tag", &self.setup.content.names.tags, tag)?;
        self.change_agent(agent, |sim, by| sim.set_tag(agent, tag, present, by))
    }

    /// Has an agent stand, crouch or lie down.
    pub fn set_stance(&mut self, agent: AgentId, stance: Stance) -> Result<(), Error> {
        self.change_agent(agent, |sim, _| sim.set_stance(agent, stance))
    }

    /// Writes where a body is, and its facing in degrees. Write each of the game's bodies before every step: its speed,
    /// which makes it easier to see, is taken from how far it has moved. The agent's post stays where it was.
    pub fn set_pose(&mut self, agent: AgentId, position: impl Into<[f32; 3]>, facing: f32) -> Result<(), Error> {
        self.change(|sim| sim.set_pose(agent, position.into(), facing))
    }

    /// Moves an agent's post, and ends its patrol. It walks there whenever no interest holds it.
    pub fn move_to(&mut self, agent: AgentId, post: impl Into<[f32; 3]>) -> Result<(), Error> {
        let post = point(post.into())?;
        self.change_agent(agent, |sim, _| sim.move_to(agent, post, false))
    }

    /// Gives an agent a patrol, from its first point. With no points, it holds its post.
    pub fn set_patrol(
        &mut self,
        agent: AgentId,
        points: impl IntoIterator<Item = impl Into<[f32; 3]>>,
    ) -> Result<(), Error> {
        let route = checked_patrol(points.into_iter().map(Into::into))?;
        self.change_agent(agent, |sim, _| sim.set_route(agent, route))
    }

    /// Lines a body up with a point and a facing, and has it play an animation. It needs no interest.
    pub fn perform(
        &mut self,
        agent: AgentId,
        animation: &str,
        at: impl Into<[f32; 3]>,
        degrees: f32,
    ) -> Result<(), Error> {
        let pose = (point(at.into())?, facing(degrees)?);
        self.change_agent(agent, |sim, _| sim.animate(agent, animation.into(), Some(pose)))
    }

    /// Gives an agent a seat, in the role named or else in the first that will have it. A player must be within reach.
    /// An NPC is taken from whatever it is doing, and need not have perceived anything. A refusal is also an event.
    pub fn use_interest(&mut self, agent: AgentId, interest: InterestId, role: Option<&str>) -> Result<(), Error> {
        self.change(|sim| {
            let (agent, handle) = (sim.known_agent(agent)?, sim.known_interest(interest)?);
            let roles = &sim.stage().definition(sim.state.live(handle).ok_or(Error::StaleInterest)?).roles;
            if let Some(role) = role.filter(|&name| !roles.iter().any(|role| role.name == name)) {
                return Err(Error::unknown("role", role, roles.iter().map(|role| role.name.as_str())));
            }
            sim.use_instance(agent, handle, role).map_err(Error::Refused)
        })
    }

    /// Has an agent leave its role, if it has one.
    pub fn leave(&mut self, agent: AgentId) -> Result<(), Error> {
        self.change_agent(agent, |sim, by| sim.quit(agent, by))
    }

    /// Takes one of the choices that a conversation has offered a player, counted from 0.
    pub fn choose(&mut self, player: AgentId, choice: u32) -> Result<(), Error> {
        let refusal = || Error::BadValue(format!("that agent has not been offered a choice {choice}"));
        self.change(|sim| sim.choose(sim.known_agent(player)?, choice).ok_or_else(refusal))
    }

    /// Makes an instance known to an agent without its senses, if it is eligible.
    pub fn notify(&mut self, agent: AgentId, interest: InterestId) -> Result<(), Error> {
        let handle = self.sim(None).known_interest(interest)?;
        self.change_agent(agent, |sim, _| sim.notify(agent, handle))
    }

    /// Opens or shuts a door of the level. `by` is self in its hooks. It shuts as soon as nobody stands in it.
    pub fn set_door(&mut self, name: &str, open: bool, by: Option<AgentId>) -> Result<(), Error> {
        let level = self.setup.level();
        let unknown = || {
            Error::unknown("door", name, level.iter().flat_map(|level| level.doors()).map(|door| door.name.as_str()))
        };
        let door = level.and_then(|level| level.door_named(name)).ok_or_else(unknown)?;
        self.change(|sim| {
            let agent = by.map(|id| sim.known_agent(id)).transpose()?;
            sim.change_door(
                door,
                if open { DoorChange::Open } else { DoorChange::Close },
                &Context { agent, ..Context::at(glam::Vec3::ZERO) },
            );
            Ok(())
        })
    }

    /// Answers a request. An answer that comes late, twice or after a withdrawal is ignored.
    pub fn answer(&mut self, ticket: Ticket, outcome: Outcome) {
        self.sim(None).answer(ticket, outcome);
    }

    /// Subscribes to the events of one instance or one definition, from the next step on.
    pub fn subscribe(&mut self, topic: Topic) -> Result<Subscription, Error> {
        match &topic {
            Topic::Instance(id) => self.sim(None).known_interest(*id).map(drop),
            Topic::Definition(name) => find::<u32>("interest", &self.setup.content.names.interests, name).map(drop),
        }?;
        Ok(self.subscribers.add(topic))
    }
}
