//! Resolves the names in an expression, and checks their types.

use super::{Function, MAX_ARGUMENTS, Node, Party, Property, Read, SourceProperty, Variable, Which, Who};
use crate::source::{Problem, Span};
use crate::{AlertId, DefinitionId, Facts, Kind, Names, TagId, Value, Vocabulary, text_code};

/// The names that an expression may use, which depend on where it is written.
#[derive(Clone, Copy, Debug)]
pub struct NameScope<'a> {
    /// The pack's names.
    pub vocabulary: &'a Vocabulary,
    /// The interest that `source` refers to, if that is known at load.
    pub source: Option<DefinitionId>,
    /// The blackboard entries and parameters of the tree, if the expression is written in one.
    pub entries: &'a [(&'a str, Kind)],
}

/// A parsed piece of an expression, with its place in the file.
pub(super) struct Term<'a> {
    pub form: Form<'a>,
    pub span: Span,
}

pub(super) enum Form<'a> {
    Value(Node, Kind),
    /// A string literal, which may turn out to name a tag or an alert level.
    Quoted(&'a str),
    Party(Party),
}

const PROPERTIES: [(&str, Property, Kind); 14] = [
    ("name", Property::Name, Kind::Text),
    ("archetype", Property::Archetype, Kind::Text),
    ("faction", Property::Faction, Kind::Text),
    ("alert", Property::Alert, Kind::Alert),
    ("player", Property::Player, Kind::Bool),
    ("knocked_out", Property::KnockedOut, Kind::Bool),
    ("crouching", Property::Crouching, Kind::Bool),
    ("moving", Property::Moving, Kind::Bool),
    ("speed", Property::Speed, Kind::Number),
    ("role", Property::Role, Kind::Text),
    ("interest", Property::Interest, Kind::Text),
    ("sees_enemy", Property::SeesEnemy, Kind::Bool),
    ("remembers_enemy", Property::RemembersEnemy, Kind::Bool),
    ("awareness", Property::Awareness, Kind::Number),
];

const SOURCE_PROPERTIES: [(&str, SourceProperty, Kind); 4] = [
    ("interest", SourceProperty::Interest, Kind::Text),
    ("age", SourceProperty::Age, Kind::Number),
    ("count", SourceProperty::Count, Kind::Number),
    ("participants", SourceProperty::Participants, Kind::Number),
];

impl Property {
    /// Returns the property's name in expressions, and its type.
    pub fn name_and_kind(self) -> Option<(&'static str, Kind)> {
        PROPERTIES.into_iter().find(|entry| entry.1 == self).map(|(name, _, kind)| (name, kind))
    }
}

impl SourceProperty {
    /// Returns the property's name in expressions, and its type.
    pub fn name_and_kind(self) -> Option<(&'static str, Kind)> {
        SOURCE_PROPERTIES.into_iter().find(|entry| entry.1 == self).map(|(name, _, kind)| (name, kind))
    }
}

const PARTIES: [(&str, Party); 7] = [
    ("self", Party::Agent(Who::Own)),
    ("target", Party::Agent(Who::Target)),
    ("ally", Party::Agent(Who::Ally)),
    ("enemy", Party::Agent(Who::Enemy)),
    ("subject", Party::Agent(Who::Subject)),
    ("source", Party::Instance(Which::Source)),
    ("here", Party::Here),
];

/// The maths functions, each with its minimum and maximum number of arguments.
const MATHS: [(&str, Function, usize, usize); 7] = [
    ("min", Function::Min, 2, MAX_ARGUMENTS),
    ("max", Function::Max, 2, MAX_ARGUMENTS),
    ("abs", Function::Abs, 1, 1),
    ("floor", Function::Floor, 1, 1),
    ("ceil", Function::Ceil, 1, 1),
    ("round", Function::Round, 1, 1),
    ("clamp", Function::Clamp, 3, 3),
];

/// The functions that ask about the world, each with an example for error messages.
const QUERIES: [(&str, &str); 16] = [
    ("route", "route(self, source)"),
    ("line", "line(target, here, 1)"),
    ("unseen", "unseen(here)"),
    ("distance_to_reserved", "distance_to_reserved(here)"),
    ("has", "has(self, 'Armed')"),
    ("distance", "distance(self, target)"),
    ("can_touch", "can_touch(self, target)"),
    ("present", "present(target)"),
    ("sees", "sees(self, target)"),
    ("enemies", "enemies(self, target)"),
    ("light", "light(self)"),
    ("remembers", "remembers(self, target)"),
    ("knows", "knows(self, 'Corpse')"),
    ("inside", "inside(self, 'Vault')"),
    ("in_view", "in_view(self, target)"),
    ("carrying", "carrying(self, 'Gun')"),
];

fn party(word: &str) -> Option<Party> {
    PARTIES.into_iter().find(|(name, _)| *name == word).map(|(_, party)| party)
}

fn read<'a>(read: Read, kind: Kind) -> Form<'a> {
    Form::Value(Node::Read(read), kind)
}

/// A fact that refers to something stands for that thing, as `target`, `source` and `here` do.
fn fact<'a>(variable: Variable, kind: Kind) -> Form<'a> {
    match kind {
        Kind::Agent => Form::Party(Party::Agent(Who::Fact(variable.into()))),
        Kind::Interest => Form::Party(Party::Instance(Which::Fact(variable.into()))),
        Kind::Point => Form::Party(Party::Point(variable.into())),
        _ => read(Read::Fact(variable), kind),
    }
}

fn fact_names(facts: &Facts) -> impl Iterator<Item = &str> {
    facts.names().iter()
}

impl Term<'_> {
    pub fn kind(&self) -> Kind {
        match &self.form {
            Form::Value(_, kind) => *kind,
            Form::Quoted(_) => Kind::Text,
            Form::Party(party) => party.kind(),
        }
    }
}

impl NameScope<'_> {
    /// Converts a term to a value of the type `wanted`.
    pub(super) fn value(self, term: Term<'_>, wanted: Kind) -> Result<Node, Problem> {
        let found = term.kind();
        match (term.form, wanted) {
            (Form::Value(node, kind), _) if kind == wanted => Ok(node),
            (Form::Quoted(text), Kind::Text) => Ok(Node::Constant(text_code(text))),
            (Form::Quoted(text), Kind::Alert) => {
                let level: AlertId = find("alert level", &self.vocabulary.alerts, text, term.span)?;
                Ok(Node::Constant(level.0.into()))
            }
            (Form::Party(party), _) if wanted == found || wanted == Kind::Point => {
                Ok(Node::Read(Read::Reference(party, wanted)))
            }
            _ => Err(Problem::error(term.span, format!("wrong type: expected {wanted}, but this is {found}"))),
        }
    }

    /// Catches a misspelt name in a comparison such as `target.archetype == 'Captian'`, which could never hold.
    pub(super) fn check_name(self, property: &Term<'_>, name: &Term<'_>) -> Result<(), Problem> {
        let (Form::Value(Node::Read(property), _), Form::Quoted(text)) = (&property.form, &name.form) else {
            return Ok(());
        };
        let (kind, names) = match property {
            _ if text.is_empty() => return Ok(()),
            Read::Property(_, Property::Archetype) => ("archetype", &self.vocabulary.archetypes),
            Read::Property(_, Property::Faction) => ("faction", &self.vocabulary.factions),
            Read::Property(_, Property::Role) => ("role", &self.vocabulary.roles),
            Read::Property(_, Property::Interest) | Read::Instance(_, SourceProperty::Interest) => {
                ("interest", &self.vocabulary.interests)
            }
            _ => return Ok(()),
        };
        find::<u32>(kind, names, text, name.span).map(drop)
    }

    /// Resolves a word that has no field and no arguments.
    pub(super) fn word<'a>(self, word: &str, span: Span) -> Result<Form<'a>, Problem> {
        match word {
            "true" | "false" => Ok(Form::Value(Node::Constant(f64::from(word == "true")), Kind::Bool)),
            "time" => Ok(read(Read::Time, Kind::Number)),
            _ => party(word)
                .map(Form::Party)
                .or_else(|| Some(Form::Value(Node::Constant(0.0), Value::of_word(word)?.kind())))
                .ok_or_else(|| {
                    let owners = [("self", &self.vocabulary.agent_facts), ("world", &self.vocabulary.world_facts)];
                    let facts = owners
                        .iter()
                        .flat_map(|(owner, facts)| fact_names(facts).map(move |name| format!("{owner}.{name}")));
                    let known: Vec<String> = ["true", "false", "time", "self", "target", "ally", "enemy"]
                        .map(String::from)
                        .into_iter()
                        .chain(facts)
                        .collect();
                    Problem::unknown(span, "name", word, known.iter().map(String::as_str))
                }),
        }
    }

    /// Resolves `owner.name`. A pack's own fact hides a built-in property of the same name, so that adding a property
    /// can never break a pack.
    pub(super) fn field<'a>(self, owner: (&str, Span), (name, span): (&str, Span)) -> Result<Form<'a>, Problem> {
        let declared = |what, facts: &Facts| {
            let found = facts.find(name).map(|(id, fact)| (id, fact.start.kind()));
            found.ok_or_else(|| Problem::unknown(span, what, name, fact_names(facts)))
        };
        match (owner.0, party(owner.0)) {
            ("world", _) => {
                declared("world fact", &self.vocabulary.world_facts).map(|(id, kind)| fact(Variable::World(id), kind))
            }
            ("opinion", _) => {
                declared("opinion", &self.vocabulary.opinions).map(|(id, kind)| fact(Variable::Opinion(id), kind))
            }
            ("tree", _) => {
                let unknown =
                    || Problem::unknown(span, "blackboard entry", name, self.entries.iter().map(|entry| entry.0));
                let (index, entry) = (0..).zip(self.entries).find(|(_, entry)| entry.0 == name).ok_or_else(unknown)?;
                Ok(read(Read::Entry(index), entry.1))
            }
            (_, Some(party @ (Party::Agent(_) | Party::Instance(_)))) => self.field_of(&party, (name, span)),
            _ => Err(Problem::unknown(
                owner.1,
                "owner of facts",
                owner.0,
                ["self", "target", "source", "world", "ally", "enemy", "subject", "opinion"],
            )),
        }
    }

    /// Resolves a fact or a property of an agent or an instance.
    pub(super) fn field_of<'a>(self, owner: &Party, (name, span): (&str, Span)) -> Result<Form<'a>, Problem> {
        let who = match owner {
            Party::Agent(who) => who.clone(),
            Party::Instance(which) => return self.instance_field(which.clone(), name, span),
            _ => return Err(Problem::error(span, format!("a point has no facts, so it has no `{name}`"))),
        };
        let facts = &self.vocabulary.agent_facts;
        if let Some((id, declared)) = facts.find(name) {
            return Ok(fact(Variable::Agent(who, id), declared.start.kind()));
        }
        let known = fact_names(facts).chain(PROPERTIES.map(|(name, ..)| name));
        let property = PROPERTIES.into_iter().find(|(known, ..)| *known == name);
        let (_, property, kind) = property.ok_or_else(|| Problem::unknown(span, "fact", name, known))?;
        Ok(read(Read::Property(who, property), kind))
    }

    fn instance_field<'a>(self, which: Which, name: &str, span: Span) -> Result<Form<'a>, Problem> {
        let (all, definition) = (&self.vocabulary.interest_facts[..], self.source.filter(|_| which == Which::Source));
        let tables = definition.map_or(all, |definition| std::slice::from_ref(&all[definition.index()]));
        let mut kinds = tables.iter().filter_map(|facts| facts.find(name)).map(|(_, fact)| fact.start.kind());
        if let Some(kind) = kinds.next() {
            if kinds.any(|other| other != kind) {
                let message =
                    format!("interests disagree on the type of `{name}`, and any of them could be the source here");
                return Err(Problem::error(span, message).with_help("rename one of those facts"));
            }
            return Ok(fact(Variable::Instance(which, name.into(), kind), kind));
        }
        let known = tables.iter().flat_map(fact_names).chain(SOURCE_PROPERTIES.map(|(name, ..)| name));
        let property = SOURCE_PROPERTIES.into_iter().find(|(known, ..)| *known == name);
        let (_, property, kind) = property.ok_or_else(|| Problem::unknown(span, "interest fact", name, known))?;
        Ok(read(Read::Instance(which, property), kind))
    }

    /// Resolves `name(arguments)`. A game's function hides a built-in function of the same name, as a fact hides a
    /// property.
    pub(super) fn call<'a>(self, name: &str, span: Span, arguments: Vec<Term<'a>>) -> Result<Form<'a>, Problem> {
        let wrong_count = |least: usize, most: usize| {
            let wanted = if least == most { least.to_string() } else { format!("{least} to {most}") };
            Problem::error(span, format!("`{name}` takes {wanted} argument(s), but has {}", arguments.len()))
        };
        let functions = &self.vocabulary.functions;
        if let Some((index, signature)) = (0..).zip(functions).find(|(_, signature)| signature.name == name) {
            if signature.parameters.len() != arguments.len() {
                return Err(wrong_count(signature.parameters.len(), signature.parameters.len()));
            }
            let nodes = arguments.into_iter().zip(&signature.parameters).map(|(term, &kind)| self.value(term, kind));
            return Ok(Form::Value(
                Node::Call(Function::Game(index), nodes.collect::<Result<_, _>>()?),
                signature.result,
            ));
        }
        if let Some((_, function, least, most)) = MATHS.into_iter().find(|(known, ..)| *known == name) {
            if !(least..=most).contains(&arguments.len()) {
                return Err(wrong_count(least, most));
            }
            let nodes = arguments.into_iter().map(|term| self.value(term, Kind::Number));
            return Ok(Form::Value(Node::Call(function, nodes.collect::<Result<_, _>>()?), Kind::Number));
        }
        if let ("line", [Term { form: Form::Party(from), .. }, Term { form: Form::Party(to), .. }, _]) =
            (name, &arguments[..])
        {
            let line = Node::Read(Read::Line(from.clone(), to.clone(), true));
            let height =
                arguments.into_iter().nth(2).map_or(Ok(Node::Constant(0.0)), |it| self.value(it, Kind::Number))?;
            return Ok(Form::Value(Node::AtHeight([line, height].into()), Kind::Bool));
        }
        self.query(name, span, &arguments)
    }

    fn query<'a>(self, name: &str, span: Span, arguments: &[Term<'a>]) -> Result<Form<'a>, Problem> {
        use Form::{Party as Place, Quoted};
        use Party::Agent;
        let forms: Vec<&Form<'_>> = arguments.iter().map(|term| &term.form).collect();
        Ok(match (name, &forms[..]) {
            ("has", [Place(Agent(who)), Quoted(tag)]) => {
                let tag: TagId = find("tag", &self.vocabulary.tags, tag, arguments[1].span)?;
                read(Read::Tag(who.clone(), tag), Kind::Bool)
            }
            ("distance", [Place(from), Place(to)]) => read(Read::Distance(from.clone(), to.clone()), Kind::Number),
            ("can_touch", [Place(from), Place(to)]) => read(Read::CanTouch(from.clone(), to.clone()), Kind::Bool),
            ("route", [Place(from), Place(to)]) => read(Read::Route(from.clone(), to.clone()), Kind::Number),
            ("line", [Place(from), Place(to)]) => read(Read::Line(from.clone(), to.clone(), false), Kind::Bool),
            ("unseen", [Place(party)]) => read(Read::Unseen(party.clone()), Kind::Number),
            ("distance_to_reserved", [Place(party)]) => read(Read::DistanceToReserved(party.clone()), Kind::Number),
            ("present", [Place(party)]) => read(Read::Present(party.clone()), Kind::Bool),
            ("remembers", [Place(Agent(from)), Place(Agent(to))]) => {
                read(Read::Remembers(from.clone(), to.clone()), Kind::Bool)
            }
            ("knows", [Place(Agent(who)), Quoted(interest)]) => {
                let interest = find("interest", &self.vocabulary.interests, interest, arguments[1].span)?;
                read(Read::Knows(who.clone(), interest), Kind::Bool)
            }
            ("inside", [Place(party), Quoted(region)]) => {
                read(Read::Inside(party.clone(), (*region).into()), Kind::Bool)
            }
            ("light", [Place(party)]) => read(Read::Light(party.clone()), Kind::Number),
            ("sees", [Place(Agent(from)), Place(Agent(to))]) => read(Read::Sees(from.clone(), to.clone()), Kind::Bool),
            ("in_view", [Place(Agent(from)), Place(to)]) => read(Read::InView(from.clone(), to.clone()), Kind::Bool),
            ("carrying", [Place(Agent(who)), Quoted(interest)]) => {
                let interest = find("interest", &self.vocabulary.interests, interest, arguments[1].span)?;
                read(Read::Carrying(who.clone(), interest), Kind::Bool)
            }
            ("enemies", [Place(Agent(from)), Place(Agent(to))]) => {
                read(Read::Enemies(from.clone(), to.clone()), Kind::Bool)
            }
            _ => {
                if let Some((_, example)) = QUERIES.into_iter().find(|(known, _)| *known == name) {
                    let problem = Problem::error(span, format!("`{name}` has the wrong arguments"));
                    return Err(problem.with_help(format!("write it like `{example}`")));
                }
                let built_in = QUERIES.map(|(name, _)| name).into_iter().chain(MATHS.map(|(name, ..)| name));
                let game = self.vocabulary.functions.iter().map(|signature| signature.name.as_str());
                return Err(Problem::unknown(span, "function", name, game.chain(built_in)));
            }
        })
    }
}

fn find<Id: From<u32>>(kind: &str, names: &Names, name: &str, span: Span) -> Result<Id, Problem> {
    names.find(name).ok_or_else(|| Problem::unknown(span, kind, name, names.iter()))
}
