//! Compiles actions: checks them as they were written, and turns their names into indices.

use std::any::Any;
use std::sync::Arc;

use super::source::{ActionSource, Formula, OverridesSource, SpawnSource};
use super::{Call, DoorChange, Label, Line, Overrides, Raise, SelfStep, Spawn, Step, Steps, WorldStep};
use crate::expression::{Expression, NameScope, Party, Read, Variable, Who};
use crate::source::{Located, Problem, Raw, Span, Text};
use crate::{DefinitionId, FactEntries, Kind, MAX_METRES, MAX_SECONDS, Name, Number, Problems, Value, key_of};

/// A function that parses the parameters of one of the game's actions into the game's own type.
pub type Binder<'a> = &'a dyn Fn(&Text, &Raw) -> Result<Arc<dyn Any + Send + Sync>, Problem>;

/// A kind of name that has no declaration, and can be checked only once the whole pack has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionKind {
    /// A label that a `Spawn` gives to its instance.
    GivenLabel,
    /// A label that an action refers to.
    Label,
    /// The name of a door.
    Door,
    /// The name of a light.
    Light,
    /// A cue that an action sends.
    GivenCue,
    /// The name of a region.
    Region,
    /// A situation that an action raises.
    Situation,
    /// A use of `in_view`, for which a game that casts its rays in batches has to cast more.
    InView,
    /// A use of `unseen`, for which a world has to record what its agents have had in view.
    Unseen,
    /// A use of `ally`, for which a world whose rays the game casts has to record which allies are in view.
    Ally,
    /// A line without `interpolate` that has braces in it.
    Braces,
}

/// One use of a name that has no declaration.
pub type Mention = (MentionKind, Text);

/// A `Say` or a `Line`, for the list of what has to be recorded and translated.
#[derive(Clone, Debug)]
pub struct WrittenLine {
    /// The id that requests and events give for the line.
    pub id: Name,
    /// The words, as they were written.
    pub text: Text,
    /// The role whose hook holds the line.
    pub role: Option<Name>,
}

/// Compiles the actions and expressions of one definition.
pub struct ActionCompiler<'a> {
    /// The names that the definition's expressions may use.
    pub setting: NameScope<'a>,
    /// The definition's name, which is the key of its random streams.
    pub owner: &'a str,
    /// Parses the parameters of a `Call`.
    pub binder: Binder<'a>,
    /// Collects the errors and warnings.
    pub problems: &'a mut Problems,
    /// Collects the names that cannot be checked yet.
    pub mentions: &'a mut Vec<Mention>,
    /// Collects the lines.
    pub lines: &'a mut Vec<WrittenLine>,
}

impl ActionCompiler<'_> {
    /// Compiles a list of actions. An action that has an error is left out.
    pub fn list(&mut self, actions: &[ActionSource]) -> Steps {
        let (owner, setting) = (self.owner, self.setting);
        let source = setting.source.map(|source| setting.vocabulary.interests[source.index()].clone());
        Steps::new(actions.iter().filter_map(|action| Some((self.step(action)?, action.clone()))), owner, source)
    }

    /// Compiles an expression of the given type. An expression that has an error becomes the constant 0.
    pub fn expression(&mut self, text: &Text, kind: Kind) -> Expression {
        let Some(expression) = self.problems.ok(Expression::compile(text, kind, self.setting)) else {
            return Expression::constant(0.0);
        };
        self.record_mentions(&expression);
        expression
    }

    pub(super) fn record_mentions(&mut self, expression: &Expression) {
        for read in expression.reads() {
            if read.parties().contains(&Party::Agent(Who::Ally)) {
                self.mentions.push((MentionKind::Ally, Text { value: String::new(), span: expression.span() }));
            }
            let (kind, name) = match read {
                Read::Inside(_, region) => (MentionKind::Region, region.as_str()),
                Read::InView(..) => (MentionKind::InView, ""),
                Read::Unseen(_) => (MentionKind::Unseen, ""),
                _ => continue,
            };
            self.mention(kind, &Text { value: name.to_owned(), span: expression.span() });
        }
    }

    /// Compiles the values that an instance has in place of those of its `definition`.
    pub fn overrides(&mut self, definition: DefinitionId, source: &OverridesSource) -> Overrides {
        let mut overrides = Overrides {
            priority: source.priority,
            range: source.range.as_ref().map(|range| self.problems.metres("`range`", range)),
            lifespan: source.lifespan.as_ref().map(|lifespan| self.problems.seconds("`lifespan`", lifespan)),
            facing: self.problems.facing(&source.facing),
            facts: Vec::new(),
        };
        let declared = &self.setting.vocabulary.interest_facts[definition.index()];
        for (fact, value) in self.problems.fact_values(declared, &source.facts) {
            overrides.set_fact(fact, value);
        }
        overrides
    }

    /// Checks and records a label that is given to an instance.
    pub fn given_label(&mut self, label: &Text) -> Name {
        if label.starts_with('$') {
            self.problems.error(label.span, "a label cannot start with `$`, which is kept for `$this` and `$owner`");
        }
        self.mention(MentionKind::GivenLabel, label)
    }

    fn one(&mut self, action: &ActionSource) -> Steps {
        match action {
            ActionSource::All(actions) => self.list(actions),
            _ => self.list(std::slice::from_ref(action)),
        }
    }

    fn step(&mut self, action: &ActionSource) -> Option<Step> {
        use ActionSource as Source;
        let names = self.setting.vocabulary;
        Some(match action {
            Source::Set(variable, value) => {
                let (variable, kind) = self.problems.ok(Variable::compile(variable, self.setting))?;
                let (problems_before, value) = (self.problems.0.len(), self.formula(value, kind));
                // A save may hold a `Set` that a patch to the pack has made invalid. The step is dropped then, so that
                // the fallback value 0 is not written to the fact.
                (self.problems.0.len() == problems_before).then_some(Step::Set(variable, kind, value))?
            }
            Source::Call(name, raw) => {
                Step::Call(Call { name: name.into(), parameters: self.problems.ok((self.binder)(name, raw))? })
            }
            Source::Run(name) => Step::Run(self.problems.find("named action", &names.actions, name)?, name.span),
            Source::All(actions) => Step::All(self.list(actions)),
            Source::Random(branches) => self.random(branches),
            Source::If(condition, then) => {
                Step::If(self.expression(condition, Kind::Bool), self.one(then), Steps::default())
            }
            Source::IfElse(condition, then, otherwise) => {
                Step::If(self.expression(condition, Kind::Bool), self.one(then), self.one(otherwise))
            }
            Source::Later(inner) => Step::Later(self.one(inner)),
            Source::After(seconds, inner) | Source::AfterInRole(seconds, inner) => Step::After {
                seconds: self.amount("the delay", seconds, MAX_SECONDS),
                tied_to_role: matches!(action, Source::AfterInRole(..)),
                steps: self.one(inner),
            },
            Source::OnTarget(inner) => Step::OnTarget(self.one(inner)),
            Source::InRadius(metres, inner) => {
                Step::InRadius(self.amount("the radius", metres, MAX_METRES), self.one(inner))
            }
            Source::OnInterests(name, metres, inner) => {
                let definition = self.problems.find("interest", &names.interests, name);
                let metres = self.amount("the radius", metres, MAX_METRES);
                let outer = std::mem::replace(&mut self.setting.source, definition);
                let steps = self.one(inner);
                self.setting.source = outer;
                Step::OnInterests(definition?, metres, steps)
            }
            _ => {
                return self.self_step(action).map(Step::OnSelf).or_else(|| self.world_step(action).map(Step::OnWorld));
            }
        })
    }

    fn self_step(&mut self, action: &ActionSource) -> Option<SelfStep> {
        use ActionSource as Source;
        let names = self.setting.vocabulary;
        Some(match action {
            Source::AddTag(tag) => SelfStep::SetTag(self.problems.find("tag", &names.tags, tag)?, true),
            Source::RemoveTag(tag) => SelfStep::SetTag(self.problems.find("tag", &names.tags, tag)?, false),
            Source::SetAlert(level) => SelfStep::SetAlert(self.problems.find("alert level", &names.alerts, level)?),
            Source::RaiseAlert(level) => {
                SelfStep::RaiseAlert(self.problems.find("alert level", &names.alerts, level)?)
            }
            Source::Say(text) => self.say(text, Line::plain(text.into()), false)?,
            Source::Line { text, audience, priority, seconds, no_chorus, interpolate, id } => {
                let plain = Line::plain(text.into());
                let line = Line {
                    audience: audience.as_deref().map_or(plain.audience.clone(), Arc::from),
                    id: id.as_ref().map(Into::into),
                    priority: *priority,
                    seconds: seconds.as_ref().map(|seconds| self.problems.seconds("`seconds`", seconds)),
                    no_chorus: no_chorus.as_ref().map(|metres| self.problems.metres("`no_chorus`", metres)),
                    ..plain
                };
                self.say(text, line, *interpolate)?
            }
            Source::Animate(name) => SelfStep::Animate(name.into()),
            Source::KnockOut => SelfStep::KnockOut,
            Source::WakeUp => SelfStep::WakeUp,
            Source::Despawn => SelfStep::Despawn,
            Source::Teleport { to } => SelfStep::Teleport(self.problems.point(to)),
            Source::MoveTo { to, run } => SelfStep::MoveTo { to: self.problems.point(to), run: *run },
            Source::Use(label) => SelfStep::Use(self.label(label), None),
            Source::UseAs(label, role) => {
                self.problems.find::<u32>("role", &names.roles, role);
                SelfStep::Use(self.label(label), Some(role.into()))
            }
            Source::Leave => SelfStep::Leave,
            Source::Choose(choice) => SelfStep::Choose(*choice),
            Source::Notify(label) => SelfStep::Notify(self.label(label)),
            Source::Tell(metres) => SelfStep::Tell(self.amount("the range", metres, MAX_METRES)),
            Source::SetStance(stance) => SelfStep::SetStance(*stance),
            Source::SetAcuity(factor) => SelfStep::SetAcuity(self.amount("the acuity", factor, 1000.0)),
            Source::Send(event) => SelfStep::Send(event.into()),
            Source::Situation(name) => self.raise(name, &FactEntries::default()),
            Source::Raise { situation, facts } => self.raise(situation, facts),
            Source::Ping(name) => SelfStep::Ping(name.into()),
            Source::Duet(own, other) => SelfStep::Duet(own.into(), other.into()),
            Source::TreatAsEnemy(seconds) => SelfStep::TreatAsEnemy(self.amount("the time", seconds, MAX_SECONDS)),
            Source::Forgive => SelfStep::Forgive,
            Source::Radio(tag) => SelfStep::Radio(self.problems.find("tag", &names.tags, tag)?),
            Source::PickUp => SelfStep::PickUp,
            Source::PutDown => SelfStep::PutDown,
            Source::SetRoutine(stops) => SelfStep::SetRoutine(self.routine(stops)),
            _ => return None,
        })
    }

    fn say(&mut self, text: &Text, mut line: Line, interpolates: bool) -> Option<SelfStep> {
        let derived = || format!("{}{:016x}", Line::DERIVED_ID_PREFIX, key_of([self.owner, text].join("\0"))).into();
        self.lines.push(WrittenLine {
            id: line.id.get_or_insert_with(derived).clone(),
            text: text.clone(),
            role: None,
        });
        if interpolates {
            return Some(SelfStep::SayTemplate((line, self.template(text)?).into()));
        } else if text.contains('{') {
            self.mention(MentionKind::Braces, text);
        }
        Some(SelfStep::Say(line))
    }

    fn world_step(&mut self, action: &ActionSource) -> Option<WorldStep> {
        use ActionSource as Source;
        let mut door = |name: &Text, change| {
            WorldStep::Door(self.name_or_special(MentionKind::Door, name, "$owner"), change, name.span)
        };
        Some(match action {
            Source::OpenDoor(name) => door(name, DoorChange::Open),
            Source::CloseDoor(name) => door(name, DoorChange::Close),
            Source::LockDoor(name) => door(name, DoorChange::Lock),
            Source::UnlockDoor(name) => door(name, DoorChange::Unlock),
            Source::LightOn(name) => {
                WorldStep::Light(self.name_or_special(MentionKind::Light, name, "$nearest"), true, name.span)
            }
            Source::LightOff(name) => {
                WorldStep::Light(self.name_or_special(MentionKind::Light, name, "$nearest"), false, name.span)
            }
            Source::Spawn(spawn) => WorldStep::Spawn(self.spawn(spawn)?.into()),
            Source::RemoveInterest(label) => WorldStep::RemoveInterest(self.label(label)),
            Source::Signal(name) => WorldStep::Signal(name.into()),
            Source::Cue(name) => WorldStep::Cue(self.mention(MentionKind::GivenCue, name)),
            _ => return None,
        })
    }

    fn raise(&mut self, situation: &Text, entries: &FactEntries) -> SelfStep {
        let names = self.setting.vocabulary;
        self.mention(MentionKind::Situation, situation);
        self.problems.distinct("fact", entries.0.iter().map(|(name, _)| name));
        let facts = entries.0.iter().filter_map(|(name, value)| {
            let Some((fact, kind)) = names.passed_fact(name) else {
                self.problems.unknown("fact", name, names.passable_facts());
                return None;
            };
            self.problems.is_of_kind(name, value, kind).then(|| (fact, value.value.clone()))
        });
        SelfStep::Raise(Raise { key: key_of(situation.as_str()), facts: facts.collect(), span: situation.span }.into())
    }

    fn spawn(&mut self, source: &SpawnSource) -> Option<Spawn> {
        let label = source.label.as_ref().map(|label| self.given_label(label));
        let definition = self.problems.find("interest", &self.setting.vocabulary.interests, &source.interest)?;
        Some(Spawn {
            definition,
            label,
            at: source.at,
            attach: source.attach,
            bound: source.bound,
            inherit_history: source.inherit_history.unwrap_or(true),
            overrides: self.overrides(definition, &source.with),
            span: source.interest.span,
        })
    }

    fn random(&mut self, branches: &[(Number, ActionSource)]) -> Step {
        match branches.first() {
            None => {
                self.problems.error(Span::NOWHERE, "this `Random` has nothing to pick: it needs a weight above zero")
            }
            Some((first, _)) if branches.iter().all(|(weight, _)| weight.value == 0.0) => {
                self.problems.error(first.span, "every weight of this `Random` is zero, so it has nothing to pick");
            }
            Some(_) => {}
        }
        // The key is a hash of the action's contents and not of its position, so adding another `Random` does not
        // change this one's rolls.
        let key = key_of(postcard::to_stdvec(&(self.owner, branches)).unwrap_or_default());
        let compiled = branches.iter().map(|(weight, action)| {
            if weight.value < 0.0 {
                self.problems.error(weight.span, format!("a weight cannot be negative, but this is {}", weight.value));
            } else {
                self.problems.within("the weight", weight, 0.0..=1e15);
            }
            (weight.value, self.one(action))
        });
        Step::Random(key, compiled.collect())
    }

    fn formula(&mut self, formula: &Formula, kind: Kind) -> Expression {
        match &formula.value {
            Value::Text(text) => self.expression(&Text { value: text.to_string(), span: formula.span }, kind),
            value => {
                if value.kind() != kind {
                    self.problems
                        .error(formula.span, format!("wrong type: expected {kind}, but this is {}", value.kind()));
                }
                Expression::constant(value.code())
            }
        }
    }

    /// Compiles a distance, a delay or a factor, which is a number from 0 to `max` or an expression.
    fn amount(&mut self, what: &str, formula: &Formula, max: f64) -> Expression {
        let expression = self.formula(formula, Kind::Number);
        if let Some(value) = expression.as_constant() {
            self.problems.within(what, &Located { value, span: formula.span }, 0.0..=max);
        }
        expression
    }

    pub(super) fn label(&mut self, label: &Text) -> Label {
        if let Ok(party @ Party::Instance(_)) = Party::compile(label, self.setting)
            && party.fact().is_some()
        {
            return Label::Fact(party);
        }
        self.name_or_special(MentionKind::Label, label, "$this").map_or(Label::This, Label::Named)
    }

    /// Returns the name, or `None` for the `special` word, such as `$this`, which refers to the action's context.
    fn name_or_special(&mut self, kind: MentionKind, name: &Text, special: &str) -> Option<Name> {
        if !name.starts_with('$') {
            return Some(self.mention(kind, name));
        }
        if name.as_str() != special {
            self.problems.unknown("special name", name, [special]);
        }
        None
    }

    fn mention(&mut self, kind: MentionKind, name: &Text) -> Name {
        self.mentions.push((kind, name.clone()));
        name.into()
    }
}
