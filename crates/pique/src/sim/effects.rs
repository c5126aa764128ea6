//! What each plain action does. One that does not apply does nothing, and is no error.

use pique_core::action::{Call, Label, SelfStep, Spawn, SpawnAt, WorldStep};
use pique_core::expression::{Expression, Variable};
use pique_core::{AgentId, Handle, Kind, MAX_METRES, Name};
use pique_level::DoorId;

use super::context::Parent;
use super::hearing::Sounding;
use super::scope::Reader;
use super::{Channels, Context, Life, NewInstance, Owner, Sim, stage};
use crate::{ActionContext, EventKind, InterestId, LeaveReason, RemoveReason, View};

impl Sim<'_> {
    pub(super) fn step_on_self(&mut self, step: &SelfStep, id: AgentId, context: &Context) -> Option<()> {
        match step {
            SelfStep::SetTag(tag, present) => self.set_tag(id, *tag, *present, context),
            SelfStep::SetAlert(level) => self.set_alert(id, *level, Some(context)),
            SelfStep::RaiseAlert(level) => self.raise_alert(id, *level, context),
            SelfStep::Say(line) => self.say(id, line),
            SelfStep::Animate(animation) => self.animate(id, animation.clone(), context.target, None),
            SelfStep::Duet(own, other) => self.duet([(id, own), (context.target?, other)]),
            SelfStep::Raise(raise) => {
                _ = self.raise_situation(raise.key, context, raise.facts.iter().cloned(), raise.span)
            }
            SelfStep::Ping(name) => {
                if self.state.agent(id)?.life == Life::Awake {
                    self.emit(Some(id), None, EventKind::Pinged { name: name.clone(), at: context.position.into() });
                }
            }
            SelfStep::KnockOut => self.knock_out(id),
            SelfStep::WakeUp => self.wake_up(id),
            SelfStep::Despawn => self.despawn(id),
            SelfStep::Teleport(to) => self.teleport(id, (*to).into()),
            SelfStep::MoveTo { to, run } => self.move_to(id, (*to).into(), *run),
            SelfStep::Use(label, role) => _ = self.use_instance(id, self.labelled(label, context)?, role.as_deref()),
            SelfStep::Choose(choice) => self.choose(id, *choice)?,
            SelfStep::Leave => self.quit(id, context),
            SelfStep::Notify(label) => self.notify(id, self.labelled(label, context)?),
            SelfStep::Tell(metres) => {
                let range = self.amount(metres, MAX_METRES, context)? as f32;
                self.state
                    .sounds
                    .extend((self.state.agent(id)?.life == Life::Awake).then_some(Sounding::Telling(id, range)));
            }
            SelfStep::SetStance(stance) => self.set_stance(id, *stance),
            SelfStep::SetAcuity(factor) => {
                self.state.agents[id.index()].acuity = self.amount(factor, 1000.0, context)? as f32
            }
            SelfStep::Send(event) => self.send_to_trees(id, event),
        }
        Some(())
    }

    /// In a role's own hook this leaves that role, and never one taken since. Elsewhere it leaves whatever is held.
    pub fn quit(&mut self, id: AgentId, context: &Context) {
        let own_tenure = context.tenure.filter(|(holder, _)| *holder == id).map(|(_, tenure)| tenure);
        let held = self.state.agents[id.index()]
            .parts()
            .find(|(_, part)| own_tenure.is_none_or(|tenure| part.tenure == tenure));
        if let Some((layer, _)) = held {
            self.drop_out(id, layer, LeaveReason::Quit);
        }
    }

    pub(super) fn step_on_world(&mut self, step: &WorldStep, context: &Context) -> Option<()> {
        match step {
            WorldStep::Spawn(spawn) => self.spawn(spawn, context)?,
            WorldStep::RemoveInterest(label) => {
                self.remove_instance(self.labelled(label, context)?, RemoveReason::Removed)
            }
            WorldStep::Door(Some(name), change) => {
                self.change_door(self.setup.level()?.door_named(name)?, *change, context)
            }
            WorldStep::Door(None, change) => self.change_door(self.own_door(context)?, *change, context),
            WorldStep::Light(Some(name), on) => {
                self.set_light(self.setup.level()?.light_named(name)?, *on, context.agent)
            }
            WorldStep::Light(None, on) => self.set_light(self.nearest_light(context.position)?, *on, context.agent),
            WorldStep::Signal(name) => self.signal(name, context),
            WorldStep::Cue(cue) => {
                let of_source = || self.state.instances.get(context.source?)?.activation;
                let of_self = || Some(self.state.agent(context.agent?)?.parts().next()?.1.activation);
                self.give_cue(context.activation.or_else(of_source).or_else(of_self)?, cue);
            }
        }
        Some(())
    }

    pub(super) fn signal(&mut self, name: &Name, context: &Context) {
        let agent = context.agent.filter(|&id| self.state.agent(id).is_some());
        self.emit(agent, None, EventKind::Signal { name: name.clone(), at: context.position.into() });
    }

    pub(super) fn give_cue(&mut self, activation: Handle, cue: &Name) {
        if let Some(group) = self.state.activations.get_mut(activation).filter(|group| !group.cues.contains(cue)) {
            group.cues.push(cue.clone());
            self.notify_members(activation, Channels::SOURCE.bits());
        }
    }

    fn labelled(&self, label: &Label, context: &Context) -> Option<Handle> {
        match label {
            Label::This => context.source.filter(|&source| self.state.live(source).is_some()),
            Label::Named(label) => self.stage().labelled(label),
        }
    }

    fn own_door(&self, context: &Context) -> Option<DoorId> {
        match (context.parent, context.source.and_then(|source| self.state.instances.get(source)?.owner)) {
            (_, Some(Owner::Door(door))) | (Parent::Door(door, _), _) => Some(DoorId(door)),
            _ => None,
        }
    }

    fn spawn(&mut self, spawn: &Spawn, context: &Context) -> Option<()> {
        let named = match spawn.at {
            SpawnAt::Here => context.agent.filter(|_| spawn.attach),
            SpawnAt::Agent => Some(context.agent?),
            SpawnAt::Target => Some(context.target?),
        };
        // An agent who has gone meanwhile leaves the captured position, but nothing to ride on.
        let present = named.filter(|&id| self.state.agent(id).is_some());
        let owner = match context.parent {
            _ if spawn.attach => Some(Owner::Agent(present?)),
            Parent::Door(door, _) => Some(Owner::Door(door)),
            _ => None,
        };
        let newest = self.state.last_instance;
        let child = self.spawn_instance(NewInstance {
            definition: spawn.definition,
            position: present.map_or(context.position, |id| self.stage().position(id)),
            label: spawn.label.clone(),
            overrides: &spawn.overrides,
            cause: if spawn.at == SpawnAt::Agent { context.agent } else { context.cause },
            owner,
            parent: context.source,
            family: context.family.filter(|_| spawn.inherit_history),
        })?;
        let was_merged = self.state.last_instance == newest;
        if spawn.bound && !was_merged {
            self.bind(child, context.parent);
        }
        Some(())
    }

    pub(super) fn set_variable(
        &mut self,
        variable: &Variable,
        kind: Kind,
        value: &Expression,
        context: &Context,
    ) -> Option<()> {
        let reader = Reader::new(stage!(self), context.cast()).in_moment(self.scratch.moment.as_deref());
        let code = reader.value(value, &mut self.out.faults)?;
        let text = (kind == Kind::Text).then(|| value.literal().or(reader.text(code)).cloned()).flatten();
        let owner = if let Variable::Agent(who, _) = variable { reader.id_of(*who) } else { None };
        text.iter().for_each(|text| self.keep_text(text));
        match variable {
            Variable::Agent(_, fact) => self.set_agent_fact(owner?, *fact, code, context),
            Variable::World(fact) => self.set_world_fact(*fact, code, context),
            Variable::Source(name, kind) => {
                let fact = self.stage().instance_fact(self.state.instances.get(context.source?)?, name, *kind)?;
                self.set_instance_fact(context.source?, fact, code, context);
            }
        }
        Some(())
    }

    /// Hands calls of one of the game's actions to its code.
    pub(super) fn call_game(&mut self, calls: &[(&Call, Context)]) {
        let stage = stage!(self);
        let extensions = &stage.content.extensions;
        let bound = calls.iter().filter(|(call, _)| extensions.has_action(call)).map(|(call, context)| {
            let present = |id: Option<AgentId>| id.filter(|&id| stage.state.agent(id).is_some());
            let source = context.source.and_then(|source| Some(stage.state.instances.get(source)?.id));
            let position = Some(context.position.into());
            (*call, ActionContext { agent: present(context.agent), target: present(context.target), position, source })
        });
        let bound: Vec<_> = bound.collect();
        if !bound.is_empty() {
            self.scratch
                .commands
                .extend(stage.setup.tape.commands(|commands| extensions.run_action(&bound, View(stage), commands)));
        }
    }
}

impl super::Stage<'_> {
    /// The newest live instance with a label.
    pub fn labelled(self, label: &Name) -> Option<Handle> {
        let (_, id) = self
            .state
            .labels
            .range((label.clone(), InterestId(0))..=(label.clone(), InterestId(u64::MAX)))
            .next_back()?;
        self.state.by_id.get(id).copied()
    }
}
