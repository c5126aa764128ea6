//! Binds a `.sud` script to an interest: its speakers to roles, its variables to facts, and its events to actions.

use std::collections::BTreeMap;
use std::sync::Arc;

use pique_core::action::Mentioned;
use pique_core::source::{Problem, Span, Text};
use pique_core::{FactId, Facts, Name, NamedActionId};
use pique_interest::Definition;
use pique_voice::script::{Event, Script, Variable};
use unicode_normalization::UnicodeNormalization;

use super::Session;

/// Each script by name. `None` is one whose faults have been reported.
pub(super) type Scripts = BTreeMap<String, Option<Arc<Script>>>;

/// A script as one interest speaks it. Each list is in the order of the script's own.
#[derive(Clone)]
pub(crate) struct Talk {
    pub script: Arc<Script>,
    /// The role of each speaker.
    pub speakers: Vec<usize>,
    /// `None` for a variable that is the script's own.
    pub variables: Vec<Option<Binding>>,
    pub events: Vec<Effect>,
}

/// What a variable stands for. A role stands for its first member.
#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Name(usize),
    Present(usize),
    Count(usize),
    AgentFact(usize, FactId),
    WorldFact(FactId),
    SourceFact(FactId),
}

#[derive(Clone)]
pub(crate) enum Effect {
    Cue(Name),
    /// Holds the next line until this cue has been given.
    Await(Name),
    Run(NamedActionId),
    Signal(Name),
}

pub(super) fn bind(
    definition: &Definition,
    facts: &Facts,
    scripts: &Scripts,
    session: &mut Session<'_>,
) -> Option<Talk> {
    let name = definition.conversation.as_ref()?;
    // macOS may store the `é` of a file's name as an `e` and an accent.
    let in_another_form = || scripts.iter().find(|(own, _)| own.nfc().eq(name.nfc())).map(|(_, script)| script);
    let Some(script) = scripts.get(name.as_str()).or_else(in_another_form) else {
        session.problems.unknown("conversation", name, scripts.keys().map(String::as_str));
        return None;
    };
    let script = script.clone()?;
    let roles: Vec<&str> = definition.roles.iter().map(|role| role.name.as_str()).collect();
    let speakers = script.speakers().iter().filter_map(|speaker| {
        let unknown = || {
            Problem::unknown(
                speaker.span,
                &format!("role of `{}`:", definition.name),
                &speaker.name,
                roles.iter().copied(),
            )
        };
        session.problems.ok(roles.iter().position(|role| *role == speaker.name).ok_or_else(unknown))
    });
    Some(Talk {
        speakers: speakers.collect(),
        variables: script
            .variables()
            .map(|it| session.problems.ok(variable(it, &roles, facts, session.names))?)
            .collect(),
        events: script.events().iter().filter_map(|event| effect(event, session)).collect(),
        script,
    })
}

/// A script's names ignore case.
fn variable(
    variable: &Variable,
    roles: &[&str],
    own_facts: &Facts,
    names: &pique_core::Vocabulary,
) -> Result<Option<Binding>, Problem> {
    let is = |left: &str, right: &str| left.to_lowercase() == right.to_lowercase();
    let (owner, field) = variable.name.split_once('.').unwrap_or((&variable.name, ""));
    let fact = |facts: &Facts, others: &[&str]| {
        let found = facts.names().iter().position(|name| is(name, field)).map(|index| FactId(index as u32));
        let span = variable.read.or(variable.written).unwrap_or(Span::NOWHERE);
        found.ok_or_else(|| Problem::unknown(span, "fact", field, facts.names().iter().chain(others.iter().copied())))
    };
    let binding = match roles.iter().position(|role| is(role, owner)) {
        Some(role) if field.is_empty() => Binding::Name(role),
        Some(role) => match fact(&names.agent_facts, &["name", "present", "count"]) {
            Ok(fact) => Binding::AgentFact(role, fact),
            Err(_) if is(field, "name") => Binding::Name(role),
            Err(_) if is(field, "present") => Binding::Present(role),
            Err(_) if is(field, "count") => Binding::Count(role),
            Err(problem) => return Err(problem),
        },
        None if field.is_empty() => return Ok(None),
        None if is(owner, "world") => Binding::WorldFact(fact(&names.world_facts, &[])?),
        None if is(owner, "source") => Binding::SourceFact(fact(own_facts, &[])?),
        None => return Ok(None),
    };
    match (variable.written, binding) {
        (Some(span), Binding::Name(_) | Binding::Present(_) | Binding::Count(_)) => {
            Err(Problem::error(span, format!("`{}` is not a fact, so it cannot be set", variable.name)))
        }
        _ => Ok(Some(binding)),
    }
}

fn effect(event: &Event, session: &mut Session<'_>) -> Option<Effect> {
    if !matches!(event.name.as_str(), "Cue" | "Await" | "Run") {
        return Some(Effect::Signal(event.name.as_str().into()));
    }
    let written = match &event.arguments[..] {
        [only] => {
            only.literal().and_then(|value| value.as_str()).map(|name| Text { value: name.to_owned(), span: only.span })
        }
        _ => None,
    };
    let Some(name) = written else {
        session
            .problems
            .error(event.span, format!("`{0}` takes one name, written out: [event {0} `Name`]", event.name));
        return None;
    };
    Some(match event.name.as_str() {
        "Run" => Effect::Run(session.problems.find("named action", &session.names.actions, &name)?),
        "Await" => Effect::Await((&name).into()),
        _ => {
            session.mentions.push((Mentioned::GivenCue, name.clone()));
            Effect::Cue((&name).into())
        }
    })
}
