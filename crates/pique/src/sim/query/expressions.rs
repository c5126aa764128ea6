//! Evaluates the pack's expressions against the world.

use std::cell::{Cell, RefCell};

use glam::Vec3;
use pique_core::action::Stance;
use pique_core::expression::{
    EvalError, Expression, MAX_ARGUMENTS, Party, Property, Read, Scope, SourceProperty, Variable, Which, Who,
};
use pique_core::source::Span;
use pique_core::{
    AgentId, FactId, Kind, Name, agent_code, agent_of, instance_code, instance_of, point_code, text_code,
};
use pique_perception::Target;
use pique_statetree::{Key, Value, View, Wake};
use pique_voice::rules::DEFAULT_NEAR_RANGE;
use smallvec::SmallVec;

use super::{PointColumns, SimView};
use crate::pack::{Channels, is_polled, needs_target};
use crate::sim::host::call_log::HostCall;
use crate::sim::host::{AgentView, Argument};
use crate::sim::output::Warnings;
use crate::sim::state::{Agent, Changed, Context, Instance, InstanceHandle, Life, LookTarget, OwnChanges, RuleContext};

/// What `self`, `target`, `source` and `here` stand for.
#[derive(Clone, Copy)]
pub(crate) struct Bindings {
    pub own: Option<AgentId>,
    pub target: Option<AgentId>,
    pub source: Option<InstanceHandle>,
    pub here: Vec3,
}

impl Bindings {
    pub fn of_action(context: &Context) -> Self {
        Self { own: context.agent, target: context.target, source: context.source, here: context.position }
    }

    /// In a role, and when an agent is considered for one, the target is whoever carries the instance.
    pub fn in_role(id: AgentId, handle: InstanceHandle, instance: &Instance) -> Self {
        Self { own: Some(id), target: instance.carrier(), source: Some(handle), here: instance.position }
    }
}

/// The world as one expression sees it.
pub(crate) struct Evaluator<'a> {
    view: SimView<'a>,
    bindings: Bindings,
    /// Changes that are read as if they had not been made: those to `self`, and those to anything else.
    ignored_changes: Option<(&'a OwnChanges, &'a OwnChanges)>,
    /// A tree's blackboard, with the keys of the entries that the expression reads.
    pub blackboard: Option<(&'a View<'a>, &'a [Key])>,
    /// In a place query, what is known of all its points, and the index of the one that is `here`.
    pub point_of_query: Option<(&'a PointColumns<'a>, usize)>,
    rule: Option<&'a RuleContext>,
    /// The metres within which `ally` and `enemy` are looked for.
    pub near: f32,
    /// Whether a target that `self`'s side does not perceive counts as absent, as it does in a rule's condition.
    pub hides_unseen_target: bool,
    /// Whether such a target's name, archetype and faction can still be read, as when it has just been lost from sight.
    pub recalls_target: bool,
    /// Who each of [`Who::OTHERS`] has turned out to be. Finding out may take rays, so it waits until it is needed.
    others: [Cell<Option<Option<AgentId>>>; 4],
    /// The agents other than `self` that have been reached through facts.
    referred: RefCell<SmallVec<[AgentId; 2]>>,
    /// The first arithmetic error of the evaluation under way.
    error: Cell<Option<(EvalError, Span)>>,
    /// Whether anything has been read that can change with no channel to say so.
    needs_polling: Cell<bool>,
}

impl<'a> Evaluator<'a> {
    pub fn new(view: SimView<'a>, bindings: Bindings) -> Self {
        Self {
            view,
            bindings,
            ignored_changes: None,
            blackboard: None,
            point_of_query: None,
            rule: None,
            near: DEFAULT_NEAR_RANGE,
            hides_unseen_target: false,
            recalls_target: false,
            others: Default::default(),
            referred: RefCell::default(),
            error: Cell::new(None),
            needs_polling: Cell::new(false),
        }
    }

    /// An evaluator for an action, which may be one of a rule's.
    pub fn for_action(view: SimView<'a>, context: &Context, rule: Option<&'a RuleContext>) -> Self {
        let near = rule.map_or(DEFAULT_NEAR_RANGE, |rule| rule.near);
        Self { rule, near, ..Self::new(view, Bindings::of_action(context)) }
    }

    pub fn view(&self) -> SimView<'a> {
        self.view
    }

    pub fn ignoring_changes(self, to_self: &'a OwnChanges, to_others: &'a OwnChanges) -> Self {
        // The activation may have had its instance picked up or put down, which changes who the target is.
        let target = agent_of(to_others.value_without(Changed::Carrier, self.bindings.target.map_or(0.0, agent_code)));
        Self { ignored_changes: Some((to_self, to_others)), bindings: Bindings { target, ..self.bindings }, ..self }
    }

    /// The agent that a word such as `target` stands for, unless that agent is absent.
    #[inline]
    pub fn id_of(&self, who: &Who) -> Option<AgentId> {
        let id = match who {
            Who::Own => self.bindings.own,
            Who::Target if !self.hides_unseen_target => self.bindings.target,
            _ => return self.find_other(who),
        };
        id.filter(|&id| self.view.state.agents.exists(id))
    }

    fn find_other(&self, who: &Who) -> Option<AgentId> {
        let (view, own) = (self.view, self.bindings.own);
        let is_perceived = |&id: &AgentId| {
            own.and_then(|own| view.state.agents.get(own)).is_some_and(|it| view.side_perceives(it.faction, id))
        };
        let Some(known) = self.cell_of(who) else {
            let id = self
                .id_even_if_unseen(who)
                .filter(|id| view.state.agents.exists(*id) && (!self.hides_unseen_target || is_perceived(id)))?;
            if Some(id) != own && !self.referred.borrow().contains(&id) {
                self.referred.borrow_mut().push(id);
            }
            return Some(id);
        };
        let found = known.get().unwrap_or_else(|| match who {
            Who::Ally | Who::Enemy => view.nearest_perceived(own?, matches!(who, Who::Ally), self.near),
            _ => self.id_even_if_unseen(who).filter(is_perceived),
        });
        known.set(Some(found));
        found
    }

    fn id_even_if_unseen(&self, who: &Who) -> Option<AgentId> {
        match who {
            Who::Target => self.bindings.target,
            Who::Subject => self.rule?.subject,
            Who::Fact(variable) => agent_of(self.fact(variable)?),
            _ => self.id_of(who),
        }
    }

    fn cell_of(&self, who: &Who) -> Option<&Cell<Option<Option<AgentId>>>> {
        self.others.iter().zip(&Who::OTHERS).find(|(_, other)| *other == who).map(|(cell, _)| cell)
    }

    /// Fixes who one of [`Who::OTHERS`] is.
    pub fn assume(&self, who: &Who, id: Option<AgentId>) {
        self.cell_of(who).into_iter().for_each(|cell| cell.set(Some(id)));
    }

    /// The agents other than `self` that have been asked about so far.
    pub fn parties_read(&self) -> impl Iterator<Item = AgentId> + '_ {
        self.others.iter().filter_map(|other| other.get()?).chain(self.referred.borrow().clone())
    }

    /// Whether any of [`Evaluator::parties_read`] was reached through a fact.
    pub fn has_followed_a_reference(&self) -> bool {
        !self.referred.borrow().is_empty()
    }

    /// The instance that `source` or a fact stands for. The source may have been removed.
    pub fn instance(&self, which: &Which) -> Option<(InstanceHandle, &'a Instance)> {
        let instances = &self.view.state.instances;
        let handle = match which {
            Which::Source => self.bindings.source?,
            Which::Fact(variable) => instances.handle_of(instance_of(self.fact(variable)?)?)?,
        };
        Some((handle, instances.get(handle)?))
    }

    /// The value that a code of an expression stands for.
    pub fn decode(&self, expression: &Expression, kind: Kind, code: f64) -> pique_core::Value {
        match kind {
            Kind::Text => {
                pique_core::Value::Text(expression.literal().or(self.text(code)).cloned().unwrap_or_default())
            }
            Kind::Alert => pique_core::Value::Text(self.view.content.names.alerts[code as usize].clone()),
            Kind::Point => {
                pique_core::Value::Point(expression.as_party().and_then(|party| self.position(party)).map(Into::into))
            }
            _ => self.view.value(kind, code),
        }
    }

    /// The code of an expression's value. It is `None` if the expression needs someone who is absent.
    pub fn value(&self, expression: &Expression, warnings: &mut Warnings) -> Option<f64> {
        let value = expression.evaluate(self);
        if let Some((error, span)) = self.error.take() {
            let message = match error {
                EvalError::DivisionByZero => "division by zero: the result was taken as 0",
                EvalError::Overflow => "this result is too large: it was taken as the largest number",
                EvalError::NotFinite => "a game's function gave no finite number: it was taken as 0",
            };
            warnings.add(span, message);
        }
        value
    }

    /// What can change the value that an expression has just given. `usual` covers all that it could have read.
    ///
    /// A test of the distance to the target need not be polled while there is no target, and nor need the second half
    /// of an `and` while its first half is false.
    pub fn narrow_wake(&self, usual: Wake) -> Wake {
        if usual.deadline() != 0 || self.needs_polling.get() {
            return usual;
        }
        Wake::on(usual.channels()) | Channels::TARGET.wake()
    }

    pub fn holds(&self, expression: &Expression, warnings: &mut Warnings) -> bool {
        self.value(expression, warnings).is_some_and(|code| code != 0.0)
    }

    /// The text behind a code. An agent's name is in no table until a fact comes to hold it, so this tries those too.
    pub fn text(&self, code: f64) -> Option<&'a Name> {
        let agents = [self.bindings.own, self.bindings.target].into_iter().flatten().chain(self.parties_read());
        let names = agents.filter_map(|id| Some(&self.view.state.agents.get(id)?.name));
        let passed = self.rule.into_iter().flat_map(|rule| &rule.facts).filter_map(|(_, _, value)| match value {
            pique_core::Value::Text(text) => Some(text),
            _ => None,
        });
        self.view.text(code).or_else(|| names.chain(passed).find(|name| text_code(name) == code))
    }

    /// The entries of the blackboard that hold text, of those that the expression reads. No table need hold those texts.
    pub fn blackboard_texts(&self) -> Vec<Name> {
        let entries =
            self.blackboard.into_iter().flat_map(|(blackboard, keys)| keys.iter().map(|&key| blackboard.get(key)));
        entries.filter_map(|value| if let Value::Text(text) = value { Some((*text).into()) } else { None }).collect()
    }

    /// The id of one of an instance's facts, if its definition declares it with this type.
    pub fn fact_id(&self, instance: &Instance, name: &str, kind: Kind) -> Option<FactId> {
        let (id, fact) = self.view.content.names.interest_facts[instance.definition.index()].find(name)?;
        (fact.start.kind() == kind).then_some(id)
    }

    #[inline]
    fn agent(&self, who: &Who) -> Option<(AgentId, &'a Agent)> {
        let id = self.id_of(who)?;
        Some((id, self.view.state.agents.get(id)?))
    }

    /// Where a party is, unless it is absent. A place query goes by what self believes, and anything else by the truth.
    #[inline]
    pub fn position(&self, party: &Party) -> Option<Vec3> {
        match (self.point_of_query, party, self.bindings.own) {
            (None, ..) | (_, Party::Here | Party::Point(_) | Party::Agent(Who::Own | Who::Enemy), _) => {
                self.true_position(party)
            }
            (_, Party::Instance(Which::Source), Some(id)) => {
                Some(self.view.last_known_position(id, self.bindings.source?))
            }
            _ => self.believed_position(party),
        }
    }

    /// Where a party is. An enemy, or something that he carries, is where self last perceived it, if it has.
    pub fn believed_position(&self, party: &Party) -> Option<Vec3> {
        let (view, own) = (self.view, self.bindings.own?);
        let (agent, instance) = match party {
            // An enemy who has despawned out of sight is still thought to be there.
            Party::Agent(who) => (
                Some(
                    self.id_of(who)
                        .or(self.bindings.target.filter(|_| *who == Who::Target && self.point_of_query.is_some()))?,
                ),
                None,
            ),
            Party::Instance(which) => {
                self.instance(which).map(|(handle, it)| (it.held_by.or(it.carrier()), Some(handle)))?
            }
            _ => (None, None),
        };
        let Some(enemy) = agent.filter(|&other| !view.state.agents.exists(other) || view.recognises_enemy(own, other))
        else {
            return self.true_position(party);
        };
        let memory = &view.state.percepts[own];
        let of_enemy = memory.enemies.get(enemy).map(|contact| (contact.sensed_at, contact.position.into()));
        let of_instances = instance.into_iter().chain(view.state.instances.attached_to(enemy));
        let of_instances =
            of_instances.filter_map(|handle| memory.interests.get(handle)).map(|it| (it.tick, it.position));
        of_instances.chain(of_enemy).max_by_key(|&(tick, _)| tick).map(|(_, position)| position)
    }

    fn true_position(&self, party: &Party) -> Option<Vec3> {
        match party {
            Party::Agent(who) => Some(self.view.position(self.agent(who)?.0)),
            Party::Instance(which) => Some(self.instance(which)?.1.position),
            Party::Here => Some(self.bindings.here),
            Party::Point(variable) => {
                let code = self.fact(variable)?;
                let mut passed =
                    self.rule.into_iter().flat_map(|rule| &rule.facts).filter_map(|(_, _, value)| match value {
                        pique_core::Value::Point(point) => *point,
                        _ => None,
                    });
                self.view.state.facts.point(code).or_else(|| passed.find(|&it| point_code(it) == code).map(Vec3::from))
            }
        }
    }

    fn reference(&self, party: &Party, kind: Kind) -> Option<f64> {
        Some(match party {
            Party::Agent(who) if kind == Kind::Agent => agent_code(self.agent(who)?.0),
            Party::Instance(which) if kind == Kind::Interest => instance_code(self.instance(which)?.1.id),
            _ => point_code(self.position(party)?.into()),
        })
    }

    fn has_in_view(&self, viewer: &Who, party: &Party) -> Option<bool> {
        let id = self.id_of(viewer)?;
        Some(match party {
            Party::Agent(who) => self.view.has_in_view(id, LookTarget::Agent(self.id_of(who)?)),
            Party::Instance(which) => {
                let (handle, instance) = self.instance(which)?;
                self.view.has_in_view(id, LookTarget::Interest(instance.id, handle))
            }
            _ => self.view.could_see(id, &Target::thing(self.position(party)?)),
        })
    }

    /// A value of an agent's, or with `None` of the world's or the source's, as it would be without the ignored
    /// changes.
    fn unchanged(&self, owner: Option<AgentId>, what: Changed, now: f64) -> f64 {
        match self.ignored_changes {
            None => now,
            Some((to_self, _)) if owner.is_some() && owner == self.bindings.own => to_self.value_without(what, now),
            Some((_, to_others)) => to_others.value_without(what, now),
        }
    }

    /// A target that has just been lost from sight. It may even have despawned, which `self` cannot know.
    fn recalled_target(&self, who: &Who, property: Property) -> Option<(AgentId, &'a Agent)> {
        let is_lasting = matches!(property, Property::Name | Property::Archetype | Property::Faction);
        let id = self.bindings.target.filter(|_| self.recalls_target && *who == Who::Target && is_lasting)?;
        Some((id, self.view.state.agents.get_even_if_gone(id)?))
    }

    fn fact(&self, variable: &Variable) -> Option<f64> {
        let passed_or = |owner, fact, what, code| {
            self.rule
                .and_then(|rule| rule.passed_fact(owner, fact))
                .unwrap_or_else(|| self.unchanged(owner, what, code))
        };
        Some(match *variable {
            Variable::Agent(ref who, fact) => {
                let (id, agent) = self.agent(who)?;
                passed_or(Some(id), fact, Changed::AgentFact(fact), agent.facts[fact.index()])
            }
            Variable::World(fact) => {
                passed_or(None, fact, Changed::WorldFact(fact), self.view.state.facts.codes()[fact.index()])
            }
            Variable::Instance(ref which, ref name, kind) => {
                let (handle, instance) = self.instance(which)?;
                let fact = self.fact_id(instance, name, kind)?;
                let code = instance.facts[fact.index()];
                if Some(handle) == self.bindings.source {
                    self.unchanged(None, Changed::SourceFact(fact), code)
                } else {
                    code
                }
            }
            Variable::Opinion(fact) => {
                let (id, other) = (self.id_of(&Who::Own)?, self.id_of(&Who::Target)?);
                self.unchanged(Some(id), Changed::Opinion(other, fact), self.view.opinion(id, other, fact))
            }
        })
    }

    fn property(&self, who: &Who, property: Property) -> Option<f64> {
        let ((id, agent), view) = (self.agent(who).or_else(|| self.recalled_target(who, property))?, self.view);
        let (names, memory) = (&view.content.names, &view.state.percepts[id]);
        let role = || view.role_view(agent.played_role()?);
        Some(match property {
            Property::Name => text_code(&agent.name),
            Property::Archetype => text_code(&names.archetypes[agent.archetype.index()]),
            Property::Faction => text_code(&names.factions[agent.faction.index()]),
            Property::Alert => self.unchanged(Some(id), Changed::Alert, agent.alert.0.into()),
            Property::Player => agent.is_player.into(),
            Property::KnockedOut => {
                self.unchanged(Some(id), Changed::KnockedOut, (agent.life == Life::KnockedOut).into())
            }
            Property::Crouching => (agent.stance != Stance::Standing).into(),
            Property::Moving => (view.state.bodies.velocities()[id.index()] != glam::Vec2::ZERO).into(),
            Property::Speed => view.state.bodies.velocities()[id.index()].length().into(),
            Property::Role => text_code(role().map_or("", |held| &held.role.name)),
            Property::Interest => text_code(role().map_or("", |held| &held.definition.name)),
            Property::SeesEnemy => memory.enemies.sees_any().into(),
            Property::RemembersEnemy => memory.enemies.remembers_any().into(),
            Property::Awareness => memory.enemies.highest_awareness().into(),
        })
    }

    fn instance_property(&self, which: &Which, property: SourceProperty) -> Option<f64> {
        let (source, state) = (self.instance(which)?.1, self.view.state);
        Some(match property {
            SourceProperty::Interest => text_code(&self.view.definition(source).name),
            SourceProperty::Age => self.view.setup.rate.seconds(state.tick - source.spawned_at),
            SourceProperty::Count => source.count.into(),
            SourceProperty::Participants => {
                let roles = state.activation_of(source).into_iter().flat_map(|activation| &activation.members);
                roles.map(|members| members.len()).sum::<usize>() as f64
            }
        })
    }
}

impl Scope for Evaluator<'_> {
    fn read(&self, read: &Read) -> Option<f64> {
        let (view, percepts) = (self.view, &self.view.state.percepts);
        if is_polled(read) && (self.bindings.target.is_some() || !needs_target(read)) {
            self.needs_polling.set(true);
        }
        Some(match read {
            Read::Fact(variable) => self.fact(variable)?,
            Read::Tag(who, tag) => {
                let (id, agent) = self.agent(who)?;
                self.unchanged(Some(id), Changed::Tag(*tag), agent.tags.contains(*tag).into())
            }
            Read::Property(who, property) => self.property(who, *property)?,
            Read::Instance(which, property) => self.instance_property(which, *property)?,
            Read::Reference(party, kind) => self.reference(party, *kind)?,
            Read::Present(Party::Instance(which)) => self.instance(which).is_some_and(|(_, it)| !it.is_removed).into(),
            Read::InView(viewer, party) => self.has_in_view(viewer, party)?.into(),
            Read::Carrying(who, definition) => {
                let id = self.id_of(who)?;
                self.unchanged(
                    Some(id),
                    Changed::Carrying(*definition),
                    view.state.instances.is_carrying(id, *definition).into(),
                )
            }
            Read::Present(party) => self.position(party).is_some().into(),
            Read::Distance(from, to) => self.position(from)?.distance(self.position(to)?).into(),
            Read::CanTouch(from, to) => {
                let end = |party: &Party| {
                    Some((if let Party::Agent(who) = party { self.id_of(who) } else { None }, self.position(party)?))
                };
                view.can_touch_now(end(from)?, end(to)?).into()
            }
            Read::Route(from, to) => self.route(from, to)?,
            Read::Line(..) => self.line(read, None)?.into(),
            Read::Unseen(party) => view.seconds_unseen(self.id_of(&Who::Own)?, self.position(party)?),
            Read::DistanceToReserved(party) => self.distance_to_reserved(self.id_of(&Who::Own)?, party)?,
            Read::Sees(from, to) => percepts[self.agent(from)?.0].enemies.sees(self.agent(to)?.0).into(),
            Read::Enemies(from, to) => {
                let (id, other) = (self.agent(from)?.0, self.agent(to)?.0);
                self.unchanged(Some(id), Changed::Hostility(other), view.is_enemy(id, other).into())
            }
            Read::Remembers(from, to) => {
                let enemies = &percepts[self.id_of(from)?].enemies;
                enemies.get(self.id_even_if_unseen(to)?).is_some_and(|enemy| enemy.noticed).into()
            }
            Read::Knows(who, definition) => {
                let known = percepts[self.id_of(who)?].interests.noticed();
                let mut known = known.iter().filter_map(|&handle| view.state.instances.get(handle));
                known.any(|instance| instance.definition == *definition).into()
            }
            Read::Inside(party, region) => view.is_inside(self.position(party)?, region).into(),
            Read::Light(party) => {
                let at = self.position(party)? + Vec3::Y;
                let light = view.with_surroundings(|surroundings| surroundings.light(at.into()));
                if light > 0.0 { light.min(1.0).into() } else { 0.0 }
            }
            Read::Entry(index) => {
                let (blackboard, keys) = self.blackboard?;
                match blackboard.get(*keys.get(*index as usize)?) {
                    Value::Number(number) => number,
                    Value::Bool(truth) => truth.into(),
                    Value::Text(text) => text_code(&text),
                    _ => return None,
                }
            }
            Read::Time => view.setup.rate.seconds(view.state.tick),
        })
    }

    fn read_at_height(&self, read: &Read, height: f64) -> Option<f64> {
        self.needs_polling.set(true);
        self.line(read, Some(height.clamp(-pique_core::MAX_METRES, pique_core::MAX_METRES) as f32)).map(Into::into)
    }

    fn call(&self, function: u32, codes: &[f64], texts: &[Name]) -> Option<f64> {
        let (view, extensions) = (self.view, &self.view.content.extensions);
        self.needs_polling.set(true);
        let kinds = &extensions.signature(function)?.parameters;
        let entries = self.blackboard_texts();
        let (mut arguments, mut logged) = ([Argument::Number(0.0); MAX_ARGUMENTS], [0.0; MAX_ARGUMENTS]);
        for (((argument, logged), &code), kind) in arguments.iter_mut().zip(&mut logged).zip(codes).zip(kinds) {
            // A replay knows a call by its arguments, and an agent among those by its slot.
            *logged = if *kind == Kind::Agent { agent_of(code)?.slot().into() } else { code };
            *argument = match kind {
                Kind::Bool => Argument::Bool(code != 0.0),
                Kind::Text => {
                    let literal = texts.iter().chain(&entries).find(|text| text_code(text) == code);
                    Argument::Text(literal.or_else(|| self.text(code)).map_or("", Name::as_str))
                }
                Kind::Alert => Argument::Text(&view.content.names.alerts[code as usize]),
                Kind::Agent => Argument::Agent(AgentView::new(view, agent_of(code)?)?),
                _ => Argument::Number(code),
            };
        }
        Some(view.setup.host_log.call_host(
            || HostCall::Function(function, self.bindings.own, &logged[..codes.len()]),
            || extensions.call_function(function, &arguments[..codes.len()]),
        ))
    }

    fn report_error(&self, error: EvalError, span: Span) {
        self.error.set(self.error.get().or(Some((error, span))));
    }
}
