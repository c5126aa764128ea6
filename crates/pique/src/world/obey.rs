//! Carries out a game's commands. Every check comes before any change.

use pique_core::action::{DoorChange, Passed, Steps};
use pique_core::source::Span;
use pique_core::{
    AgentId, DefinitionId, FactId, Facts, Handle, Kind, MAX_METRES, MAX_SECONDS, TagId, Value, Vocabulary,
};

use crate::api::{facing, find, point, within};
use crate::sim::{self, Context, NewAgent, NewInstance, Region, Route, Sim, direction};
use crate::{
    ActionContext, AgentSpec, Body, Command, DependentId, DependentSpec, Error, FactOwner, InterestId, InterestSpec,
    ObserverId, RemoveReason, Situation, Subject, Viewpoint, Visibility,
};

fn checked_fact(facts: &Facts, name: &str, value: &Value) -> Result<FactId, Error> {
    let id: FactId = find("fact", facts.names(), name)?;
    check_kind(name, facts.all()[id.index()].start.kind(), value).map(|()| id)
}

fn check_kind(name: &str, kind: Kind, value: &Value) -> Result<(), Error> {
    if kind != value.kind() || matches!(value, Value::Number(number) if !number.is_finite()) {
        return Err(Error::BadValue(format!("the fact `{name}` is {kind}, and cannot be {value}")));
    }
    Ok(())
}

impl Situation {
    pub(super) fn check_facts(&self, names: &Vocabulary) -> Result<(), Error> {
        self.facts.iter().try_for_each(|(name, value)| {
            let unknown = || Error::unknown("fact", name, names.passable_facts());
            check_kind(name, names.passed_fact(name).ok_or_else(unknown)?.1, value)
        })
    }

    pub(super) fn passed(&self, names: &Vocabulary) -> impl Iterator<Item = (Passed, Value)> {
        self.facts.iter().filter_map(|(name, value)| Some((names.passed_fact(name)?.0, value.clone())))
    }
}

fn checked_patrol(points: impl IntoIterator<Item = [f32; 3]>) -> Result<Route, Error> {
    let points: Box<[_]> = points.into_iter().map(point).collect::<Result<_, _>>()?;
    Ok(if points.is_empty() { Route::None } else { Route::Patrol(points) })
}

impl Sim<'_> {
    pub(crate) fn obey_commands(&mut self) {
        for command in std::mem::take(&mut self.scratch.commands) {
            if let Err(error) = self.obey(command) {
                self.warn(Span::NOWHERE, format!("a command was refused: {error}"));
            }
        }
    }

    pub(super) fn obey(&mut self, command: Command) -> Result<(), Error> {
        let names = &self.content.names;
        match command {
            Command::Run(actions, context) => self.run_steps(&self.content.steps_of(&actions)?, context)?,
            Command::RunNamed(name, context) => {
                let index: u32 = find("named action", &names.actions, &name)?;
                self.run_steps(&self.content.actions[index as usize], context)?;
            }
            Command::SpawnAgent(spec) => _ = self.add_agent(spec)?,
            Command::SpawnInterest(spec) => _ = self.add_interest(spec)?,
            Command::Despawn(id) => self.despawn(self.known_agent(id)?),
            Command::RemoveInterest(id) => self.remove_instance(self.known_interest(id)?, RemoveReason::Removed),
            Command::SetFact(owner, name, value) => self.set_fact(owner, &name, &value)?,
            Command::SetPose(id, position, facing) => self.set_pose(id, position, facing)?,
            Command::Answer(ticket, outcome) => self.answer(ticket, outcome),
            Command::MoveInterest(id, to) => self.move_instance(self.known_interest(id)?, point(to)?),
            Command::SetTag(id, tag, present) => {
                self.set_tag(id, find("tag", &names.tags, &tag)?, present, &self.by(id)?)
            }
            Command::SetStance(id, stance) => self.set_stance(self.known_agent(id)?, stance),
            Command::MoveTo(id, post) => self.move_to(self.known_agent(id)?, point(post)?, false),
            Command::SetPatrol(id, points) => self.set_route(self.known_agent(id)?, checked_patrol(points)?),
            Command::Perform(id, animation, at, degrees) => {
                self.animate(self.known_agent(id)?, animation, None, Some((point(at)?, facing(degrees)?)));
            }
            Command::UseInterest(id, interest, role) => self.use_interest(id, interest, role.as_deref())?,
            Command::Leave(id) => self.quit(id, &self.by(id)?),
            Command::Choose(id, choice) => {
                let refusal = || Error::BadValue(format!("that agent has not been offered a choice {choice}"));
                self.choose(self.known_agent(id)?, choice).ok_or_else(refusal)?;
            }
            Command::Notify(id, interest) => self.notify(self.known_agent(id)?, self.known_interest(interest)?),
            Command::SetDoor(name, open, by) => self.move_door(&name, open, by)?,
            Command::Raise(situation, context) => self.raise_for_game(&situation, context)?,
            Command::SetRegion(name, from, to) => {
                _ = self.state.regions.insert(name, Region::between(point(from)?, point(to)?))
            }
            Command::SetDetail(id, detail) => {
                let slot = self.known_agent(id)?.index();
                self.state.agents[slot].fixed_detail = detail;
                self.refresh_detail(id);
            }
            Command::AddDependent(spec) => _ = self.add_checked_dependent(spec)?,
            Command::RemoveDependent(id) => self.known(Subject::Dependent(id)).map(|_| self.remove_dependent(id))?,
            Command::AddObserver(viewpoint) => _ = self.add_observer(viewpoint)?,
            Command::RemoveObserver(id) => self.state.observers.remove(id).ok_or(Error::StaleObserver)?,
            Command::SetVisibility(viewpoint, subject, visibility) => self.disclose(viewpoint, subject, visibility)?,
        }
        Ok(())
    }

    /// The context of something that an agent does itself.
    fn by(&self, id: AgentId) -> Result<Context, Error> {
        Ok(Context::of_agent(self.known_agent(id)?, self.stage().position(id)))
    }

    pub(crate) fn known(&self, subject: Subject) -> Result<Subject, Error> {
        self.state.holds(subject).then_some(subject).ok_or(match subject {
            Subject::Agent(_) => Error::StaleAgent,
            Subject::Interest(_) => Error::StaleInterest,
            Subject::Dependent(_) => Error::StaleDependent,
        })
    }

    fn use_interest(&mut self, id: AgentId, interest: InterestId, role: Option<&str>) -> Result<(), Error> {
        let (id, handle) = (self.known_agent(id)?, self.known_interest(interest)?);
        let roles = &self.stage().definition(self.state.live(handle).ok_or(Error::StaleInterest)?).roles;
        if let Some(role) = role.filter(|&name| !roles.iter().any(|role| role.name == name)) {
            return Err(Error::unknown("role", role, roles.iter().map(|role| role.name.as_str())));
        }
        self.use_instance(id, handle, role).map_err(Error::Refused)
    }

    fn move_door(&mut self, name: &str, open: bool, by: Option<AgentId>) -> Result<(), Error> {
        let level = self.setup.level();
        let unknown = || {
            Error::unknown("door", name, level.iter().flat_map(|level| level.doors()).map(|door| door.name.as_str()))
        };
        let door = level.and_then(|level| level.door_named(name)).ok_or_else(unknown)?;
        let by = Context { agent: by.map(|id| self.known_agent(id)).transpose()?, ..Context::at(glam::Vec3::ZERO) };
        self.change_door(door, if open { DoorChange::Open } else { DoorChange::Close }, &by);
        Ok(())
    }

    /// Checks a situation that a game raises, and says whether any rule might answer it. It allocates nothing.
    pub(super) fn check_situation(&self, situation: &Situation, given: ActionContext) -> Result<bool, Error> {
        situation.check_facts(&self.content.names)?;
        self.check_context(given)?;
        let id =
            given.agent.ok_or_else(|| Error::BadValue("a situation needs an agent to be raised for".to_owned()))?;
        Ok(self.stage().may_answer(id, situation.trigger))
    }

    pub(super) fn raise_for_game(&mut self, situation: &Situation, given: ActionContext) -> Result<(), Error> {
        if self.check_situation(situation, given)? {
            let (context, facts) = (self.context_of(given)?, situation.passed(&self.content.names));
            self.raise_situation(situation.trigger, &context, facts, Span::NOWHERE);
        }
        Ok(())
    }

    pub(super) fn add_checked_dependent(&mut self, spec: DependentSpec) -> Result<DependentId, Error> {
        let dependent = spec.0;
        within("an orbit", dependent.orbit.radius, 0.0..=MAX_METRES)?;
        within("a period", dependent.orbit.period, 0.0..=MAX_SECONDS)?;
        within("a height", dependent.orbit.height, 0.0..=MAX_METRES)?;
        facing(dependent.orbit.phase)?;
        self.add_dependent(dependent)
    }

    fn check_viewpoint(&self, viewpoint: &Viewpoint) -> Result<(), Error> {
        match viewpoint {
            Viewpoint::Faction(name) => find::<u32>("faction", &self.content.names.factions, name).map(drop),
            Viewpoint::Agent(id) => self.known_agent(*id).map(drop),
            Viewpoint::Spectator => Ok(()),
        }
    }

    pub(super) fn add_observer(&mut self, viewpoint: Viewpoint) -> Result<ObserverId, Error> {
        self.check_viewpoint(&viewpoint)?;
        Ok(self.state.observers.add(viewpoint, None, (self.state.tick, self.out.events.len() as u32)))
    }

    fn disclose(&mut self, viewpoint: Viewpoint, subject: Subject, visibility: Visibility) -> Result<(), Error> {
        self.check_viewpoint(&viewpoint).and(self.known(subject))?;
        if viewpoint == Viewpoint::Spectator {
            return Err(Error::BadValue("a spectator is told everything, so nothing is hidden or revealed".to_owned()));
        }
        let mut all = std::mem::take(&mut self.state.disclosures);
        let own = all.entry(viewpoint).or_default();
        match visibility {
            Visibility::Sensed => own.remove(&subject),
            _ => own.insert(subject, visibility == Visibility::Revealed),
        };
        // What has gone is dropped each time that a list has doubled.
        if own.len().is_power_of_two() {
            own.retain(|&subject, _| self.state.holds(subject));
        }
        if all.len().is_power_of_two() {
            all.retain(|viewpoint, own| !own.is_empty() && self.check_viewpoint(viewpoint).is_ok());
        }
        self.state.disclosures = all;
        Ok(())
    }

    pub(super) fn known_agent(&self, id: AgentId) -> Result<AgentId, Error> {
        self.state.agent(id).map(|_| id).ok_or(Error::StaleAgent)
    }

    pub(super) fn known_interest(&self, id: InterestId) -> Result<Handle, Error> {
        self.state.by_id.get(&id).copied().ok_or(Error::StaleInterest)
    }

    fn keep(&mut self, value: &Value) -> f64 {
        if let Value::Text(text) = value {
            self.keep_text(text);
        }
        value.code()
    }

    pub(super) fn add_agent(&mut self, spec: AgentSpec) -> Result<AgentId, Error> {
        let names = &self.content.names;
        let facts: Vec<FactId> = spec
            .facts
            .iter()
            .map(|(name, value)| checked_fact(&names.agent_facts, name, value))
            .collect::<Result<_, _>>()?;
        let new = NewAgent {
            archetype: find("archetype", &names.archetypes, &spec.archetype)?,
            position: point(spec.position)?,
            facing: facing(spec.facing)?,
            tags: spec.tags.iter().map(|tag| find::<TagId>("tag", &names.tags, tag)).collect::<Result<_, _>>()?,
            route: match (checked_patrol(spec.patrol)?, within("`wander`", spec.wander, 0.0..=MAX_METRES)?) {
                (Route::None, metres) if metres > 0.0 => Route::Wander(metres),
                (route, _) => route,
            },
            is_hosted: spec.body.unwrap_or(self.setup.settings.bodies) == Body::Host,
            name: spec.name,
            facts: facts.into_iter().zip(&spec.facts).map(|(fact, (_, value))| (fact, self.keep(value))).collect(),
        };
        Ok(self.spawn_agent(new))
    }

    pub(super) fn add_interest(&mut self, spec: InterestSpec) -> Result<InterestId, Error> {
        let definition: DefinitionId = find("interest", &self.content.names.interests, &spec.interest)?;
        let mut overrides = spec.overrides;
        overrides.facing.map(facing).transpose()?;
        overrides.range.map(|range| within("a range", range, 0.0..=MAX_METRES)).transpose()?;
        overrides.lifespan.map(|lifespan| within("a lifespan", lifespan, 0.0..=MAX_SECONDS)).transpose()?;
        for (name, value) in spec.facts {
            overrides
                .set_fact(checked_fact(&self.content.names.interest_facts[definition.index()], &name, &value)?, value);
        }
        let rides_on = spec.rides_on.map(|id| self.known_agent(id)).transpose()?;
        let position = rides_on.map_or(point(spec.position)?, |id| self.stage().position(id));
        let cause = spec.cause.map(|id| self.known_agent(id)).transpose()?;
        let new = NewInstance {
            cause,
            owner: rides_on.map(sim::Owner::Agent),
            ..NewInstance::plain(definition, position, spec.label, &overrides)
        };
        let instance = self.spawn_instance(new).and_then(|handle| self.state.instances.get(handle));
        instance
            .map(|instance| instance.id)
            .ok_or_else(|| Error::BadValue(format!("there are {} interests already", sim::MAX_INSTANCES)))
    }

    fn run_steps(&mut self, steps: &Steps, given: ActionContext) -> Result<(), Error> {
        let context = self.context_of(given)?;
        self.raise(steps, context);
        Ok(())
    }

    fn check_context(&self, given: ActionContext) -> Result<(), Error> {
        given.agent.into_iter().chain(given.target).try_for_each(|id| self.known_agent(id).map(drop))?;
        given.source.map(|id| self.known_interest(id)).transpose()?;
        given.position.map(point).transpose().map(drop)
    }

    fn context_of(&mut self, given: ActionContext) -> Result<Context, Error> {
        self.check_context(given)?;
        let (agent, target, position) = (given.agent, given.target, given.position.map(glam::Vec3::from));
        let mut context = match given.source.map(|id| self.known_interest(id)).transpose()? {
            Some(source) => self.instance_context(source),
            None => Context::at(agent.map(|id| self.stage().position(id)).unwrap_or_default()),
        };
        (context.agent, context.cause) = (agent, agent.or(context.cause));
        (context.target, context.position) = (target.or(context.target), position.unwrap_or(context.position));
        Ok(context)
    }

    fn set_fact(&mut self, owner: FactOwner, name: &str, value: &Value) -> Result<(), Error> {
        let (names, by) = (&self.content.names, &Context::at(glam::Vec3::ZERO));
        match owner {
            FactOwner::Agent(id) => {
                let (id, fact, code) =
                    (self.known_agent(id)?, checked_fact(&names.agent_facts, name, value)?, self.keep(value));
                self.set_agent_fact(id, fact, code, by);
            }
            FactOwner::Interest(id) => {
                let handle = self.known_interest(id)?;
                let definition = self.state.instances.get(handle).ok_or(Error::StaleInterest)?.definition;
                let (fact, code) =
                    (checked_fact(&names.interest_facts[definition.index()], name, value)?, self.keep(value));
                self.set_instance_fact(handle, fact, code, by);
            }
            FactOwner::World => {
                let (fact, code) = (checked_fact(&names.world_facts, name, value)?, self.keep(value));
                self.set_world_fact(fact, code, by);
            }
        }
        Ok(())
    }

    fn set_pose(&mut self, id: AgentId, position: [f32; 3], degrees: f32) -> Result<(), Error> {
        let (id, position, degrees) = (self.known_agent(id)?, point(position)?, facing(degrees)?);
        if self.state.agents[id.index()].is_hosted {
            let moved = position - self.stage().position(id);
            self.state
                .bodies
                .set_velocity(id.slot(), glam::Vec2::new(moved.x, moved.z) * self.setup.rate.per_second() as f32);
        }
        self.place_body(id, position);
        self.state.bodies.face(id.slot(), direction(degrees));
        Ok(())
    }
}
