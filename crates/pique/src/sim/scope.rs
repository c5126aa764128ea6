//! Answers what expressions read, and says which changes could alter the answer.

use std::cell::Cell;

use glam::Vec3;
use pique_core::action::Stance;
use pique_core::expression::{
    Expression, Fault, MAX_ARGUMENTS, Party, Property, Read, Scope, SourceProperty, Variable, Who,
};
use pique_core::source::{Problem, Span};
use pique_core::{AgentId, FactId, Handle, Kind, Name, text_code};
use pique_perception::Contact;
use pique_statetree::{Key, Value, View};
use pique_voice::rules::USUAL_NEARNESS;

use super::eligibility::{OwnChange, Subject, undone};
use super::{Agent, Instance, Life, Moment, Stage, note};
use crate::replay::Question;
use crate::{AgentView, Argument};

/// What `self`, `target`, `source` and `here` stand for.
#[derive(Clone, Copy)]
pub(super) struct Cast {
    pub own: Option<AgentId>,
    pub target: Option<AgentId>,
    pub source: Option<Handle>,
    pub here: Vec3,
}

/// The world as one expression sees it.
pub(super) struct Reader<'a> {
    stage: Stage<'a>,
    cast: Cast,
    /// Changes to read past, as if they had not been made: those to self, and those to anything else.
    pub undo: [&'a [OwnChange]; 2],
    pub blackboard: Option<(&'a View<'a>, &'a [Key])>,
    moment: Option<&'a Moment>,
    /// Metres within which `ally` and `enemy` are looked for.
    pub near: f32,
    /// Whether a target that self's side does not perceive is absent, as it is for a rule's condition.
    pub is_guarded: bool,
    /// Whether such a target can still be named, as one can that has just been lost from sight.
    pub recalls_target: bool,
    /// Who each of [`Who::OTHERS`] has turned out to be. Finding out may take rays, so it waits until it is asked.
    others: [Cell<Option<Option<AgentId>>>; 4],
    fault: Cell<Option<(Fault, Span)>>,
}

impl<'a> Reader<'a> {
    pub fn new(stage: Stage<'a>, cast: Cast) -> Self {
        let (undo, blackboard, moment, is_guarded, recalls_target, others, fault) = Default::default();
        Self { stage, cast, undo, blackboard, moment, near: USUAL_NEARNESS, is_guarded, recalls_target, others, fault }
    }

    pub fn in_moment(self, moment: Option<&'a Moment>) -> Self {
        Self { moment, near: moment.map_or(self.near, |moment| moment.near), ..self }
    }

    /// Who a word stands for, unless that agent is absent.
    pub fn id_of(&self, who: Who) -> Option<AgentId> {
        let (stage, own) = (self.stage, self.cast.own);
        let exists = |id: &AgentId| stage.state.agent(*id).is_some();
        match who {
            Who::Own => return own.filter(exists),
            Who::Target if !self.is_guarded => return self.cast.target.filter(exists),
            _ => {}
        }
        let found = self.others[who as usize - 1].get().unwrap_or_else(|| match who {
            Who::Ally | Who::Enemy => stage.nearest(own?, who == Who::Ally, self.near),
            _ => {
                let side = stage.state.agent(own?)?.faction;
                self.whoever(who).filter(|&id| stage.side_perceives(side, id))
            }
        });
        self.assume(who, found);
        found
    }

    /// The target or the subject, perceived or not.
    fn whoever(&self, who: Who) -> Option<AgentId> {
        match who {
            Who::Target => self.cast.target,
            Who::Subject => self.moment?.subject,
            _ => self.id_of(who),
        }
    }

    /// Settles who one of [`Who::OTHERS`] is.
    pub fn assume(&self, who: Who, id: Option<AgentId>) {
        self.others[who as usize - 1].set(Some(id));
    }

    /// The other agents that have been asked about so far.
    pub fn parties_read(&self) -> impl Iterator<Item = AgentId> + '_ {
        self.others.iter().filter_map(|other| other.get()?)
    }

    pub fn value(&self, expression: &Expression, faults: &mut Vec<Problem>) -> Option<f64> {
        let value = expression.evaluate(self);
        if let Some((fault, span)) = self.fault.take() {
            let message = match fault {
                Fault::DivisionByZero => "division by zero: the result was taken as 0",
                Fault::Overflow => "this result is too large: it was taken as the largest number",
                Fault::NotFinite => "a game's function gave no finite number: it was taken as 0",
            };
            note(faults, Problem::warning(span, message));
        }
        value
    }

    pub fn holds(&self, expression: &Expression, faults: &mut Vec<Problem>) -> bool {
        self.value(expression, faults).is_some_and(|code| code != 0.0)
    }

    fn agent(&self, who: Who) -> Option<(AgentId, &'a Agent)> {
        let id = self.id_of(who)?;
        Some((id, self.stage.state.agent(id)?))
    }

    fn source(&self) -> Option<&'a Instance> {
        self.stage.state.instances.get(self.cast.source?)
    }

    fn place(&self, party: Party) -> Option<Vec3> {
        match party {
            Party::Agent(who) => Some(self.stage.position(self.agent(who)?.0)),
            Party::Source => Some(self.source()?.position),
            Party::Here => Some(self.cast.here),
        }
    }

    fn past(&self, subject: Subject, now: f64) -> f64 {
        undone(self.undo[1], subject, now)
    }

    fn past_of(&self, id: AgentId, subject: Subject, now: f64) -> f64 {
        undone(self.undo[usize::from(Some(id) != self.cast.own)], subject, now)
    }

    fn passed(&self, owner: Option<AgentId>, fact: FactId) -> Option<f64> {
        self.moment?.fact(owner, fact)
    }

    /// A target that has just been lost from sight. It may even have despawned, which self cannot know.
    fn recalled(&self, who: Who, property: Property) -> Option<(AgentId, &'a Agent)> {
        let is_lasting = matches!(property, Property::Name | Property::Archetype | Property::Faction);
        let id = self.cast.target.filter(|_| self.recalls_target && who == Who::Target && is_lasting)?;
        Some((id, self.stage.state.in_slot(id)?))
    }

    fn fact(&self, variable: &Variable) -> Option<f64> {
        Some(match variable {
            Variable::Agent(who, fact) => {
                let (id, agent) = self.agent(*who)?;
                self.passed(Some(id), *fact)
                    .unwrap_or_else(|| self.past_of(id, Subject::Fact(*fact), agent.facts[fact.index()]))
            }
            Variable::World(fact) => self
                .passed(None, *fact)
                .unwrap_or_else(|| self.past(Subject::WorldFact(*fact), self.stage.state.facts[fact.index()])),
            Variable::Source(name, kind) => {
                let source = self.source()?;
                let fact = self.stage.instance_fact(source, name, *kind)?;
                self.past(Subject::SourceFact(fact), source.facts[fact.index()])
            }
        })
    }

    fn property(&self, who: Who, property: Property) -> Option<f64> {
        let ((id, agent), stage) = (self.agent(who).or_else(|| self.recalled(who, property))?, self.stage);
        let (names, enemies) = (&stage.content.names, stage.state.percepts[id.index()].enemies.contacts());
        let role = || agent.parts().next().and_then(|(_, part)| stage.casting(part));
        Some(match property {
            Property::Name => text_code(&agent.name),
            Property::Archetype => text_code(&names.archetypes[agent.archetype.index()]),
            Property::Faction => text_code(&names.factions[agent.faction.index()]),
            Property::Alert => self.past_of(id, Subject::Alert, agent.alert.0.into()),
            Property::Player => agent.is_player.into(),
            Property::KnockedOut => self.past_of(id, Subject::KnockedOut, (agent.life == Life::KnockedOut).into()),
            Property::Crouching => (agent.stance != Stance::Standing).into(),
            Property::Moving => (stage.state.bodies.velocities()[id.index()] != glam::Vec2::ZERO).into(),
            Property::Role => text_code(role().map_or("", |casting| &casting.role.name)),
            Property::Interest => text_code(role().map_or("", |casting| &casting.definition.name)),
            Property::SeesEnemy => enemies.iter().any(|enemy| enemy.in_sight).into(),
            Property::RemembersEnemy => enemies.iter().any(|enemy| enemy.noticed).into(),
            Property::Awareness => enemies.iter().map(|enemy| enemy.awareness).fold(0.0, f32::max).into(),
        })
    }

    fn source_property(&self, property: SourceProperty) -> Option<f64> {
        let (source, state) = (self.source()?, self.stage.state);
        Some(match property {
            SourceProperty::Interest => text_code(&self.stage.definition(source).name),
            SourceProperty::Age => self.stage.setup.rate.seconds(state.tick - source.spawned_at),
            SourceProperty::Count => source.count.into(),
            SourceProperty::Participants => {
                let activation = source.activation.and_then(|handle| state.activations.get(handle));
                activation.map_or(0, |activation| activation.members.iter().map(|members| members.len()).sum::<usize>())
                    as f64
            }
        })
    }

    /// The text behind a code. An agent's name is not kept in any table until a fact comes to hold it.
    pub fn text(&self, code: f64) -> Option<&'a Name> {
        let agents = [self.cast.own, self.cast.target].into_iter().flatten().chain(self.parties_read());
        let names = agents.filter_map(|id| Some(&self.stage.state.agent(id)?.name));
        let passed = self.moment.into_iter().flat_map(|moment| &moment.facts);
        let passed =
            passed.filter_map(|fact| if let pique_core::Value::Text(text) = &fact.2 { Some(text) } else { None });
        self.stage.text(code).or_else(|| names.chain(passed).find(|name| text_code(name) == code))
    }
}

impl Scope for Reader<'_> {
    fn read(&self, read: &Read) -> Option<f64> {
        let stage = self.stage;
        Some(match read {
            Read::Fact(variable) => self.fact(variable)?,
            Read::Tag(who, tag) => {
                let (id, agent) = self.agent(*who)?;
                self.past_of(id, Subject::Tag(*tag), agent.tags.contains(*tag).into())
            }
            Read::Property(who, property) => self.property(*who, *property)?,
            Read::Source(property) => self.source_property(*property)?,
            Read::Agent(who) => self.agent(*who)?.0.slot().into(),
            Read::Present(Party::Source) => self.source().is_some_and(|source| !source.is_removed).into(),
            Read::Present(party) => self.place(*party).is_some().into(),
            Read::Distance(from, to) => self.place(*from)?.distance(self.place(*to)?).into(),
            Read::Sees(from, to) => {
                stage.state.percepts[self.agent(*from)?.0.index()].enemies.sees(self.agent(*to)?.0).into()
            }
            Read::Enemies(from, to) => {
                stage.content.factions.are_enemies(self.agent(*from)?.1.faction, self.agent(*to)?.1.faction).into()
            }
            Read::Remembers(from, to) => {
                let enemies = &stage.state.percepts[self.id_of(*from)?.index()].enemies;
                enemies.get(self.whoever(*to)?).is_some_and(|enemy| enemy.noticed).into()
            }
            Read::Knows(who, definition) => {
                let known = stage.state.percepts[self.id_of(*who)?.index()].noticed_things();
                let mut known = known.filter_map(|thing| stage.state.instances.get(thing.subject));
                known.any(|instance| instance.definition == *definition).into()
            }
            Read::Inside(party, region) => stage.is_inside(self.place(*party)?, region).into(),
            Read::Light(party) => {
                let at = self.place(*party)? + Vec3::Y;
                let light = stage.with_surroundings(|surroundings| surroundings.light(at.into()));
                if light > 0.0 { light.min(1.0).into() } else { 0.0 }
            }
            Read::Entry(index) => {
                match self.blackboard.and_then(|(view, keys)| Some(view.get(*keys.get(*index as usize)?)))? {
                    Value::Number(number) => number,
                    Value::Bool(truth) => truth.into(),
                    Value::Text(text) => text_code(&text),
                    _ => return None,
                }
            }
            Read::Time => stage.setup.rate.seconds(stage.state.tick),
        })
    }

    fn call(&self, function: u32, codes: &[f64], texts: &[Name]) -> Option<f64> {
        let extensions = &self.stage.content.extensions;
        let signature = extensions.signature(function)?;
        let mut arguments = [Argument::Number(0.0); MAX_ARGUMENTS];
        for ((argument, &code), kind) in arguments.iter_mut().zip(codes).zip(&signature.parameters) {
            *argument = match kind {
                Kind::Bool => Argument::Bool(code != 0.0),
                Kind::Text => Argument::Text(
                    texts
                        .iter()
                        .find(|text| text_code(text) == code)
                        .or_else(|| self.text(code))
                        .map_or("", Name::as_str),
                ),
                Kind::Alert => Argument::Text(&self.stage.content.names.alerts[code as usize]),
                Kind::Agent => Argument::Agent(AgentView::new(self.stage, self.stage.state.agent_at(code as u32)?.0)?),
                _ => Argument::Number(code),
            };
        }
        Some(self.stage.setup.tape.consult(
            || Question::Function(function, self.cast.own, codes),
            || extensions.call_function(function, &arguments[..codes.len()]),
        ))
    }

    fn fault(&self, fault: Fault, span: Span) {
        self.fault.set(self.fault.get().or(Some((fault, span))));
    }
}

impl<'a> Stage<'a> {
    pub fn text(self, code: f64) -> Option<&'a Name> {
        self.content.texts.get(&code.to_bits()).or_else(|| self.state.texts.get(&code.to_bits()))
    }

    /// The value that a fact's code stands for.
    pub fn value(self, kind: Kind, code: f64) -> pique_core::Value {
        match kind {
            Kind::Bool => (code != 0.0).into(),
            Kind::Text => pique_core::Value::Text(self.text(code).cloned().unwrap_or_default()),
            _ => code.into(),
        }
    }

    pub(super) fn instance_fact(self, instance: &Instance, name: &str, kind: Kind) -> Option<FactId> {
        let (id, fact) = self.content.names.interest_facts[instance.definition.index()].find(name)?;
        (fact.start.kind() == kind).then_some(id)
    }

    /// The enemy that matters most: the nearest in sight, or else the one sensed last.
    pub(super) fn chief_enemy(self, agent: AgentId) -> Option<&'a Contact<AgentId>> {
        let here = self.position(agent);
        let rank = |enemy: &Contact<AgentId>| {
            (!enemy.in_sight, std::cmp::Reverse(enemy.sensed_at), here.distance(enemy.position.into()).to_bits())
        };
        self.state.percepts[agent.index()].enemies.contacts().iter().min_by_key(|enemy| rank(enemy))
    }
}
