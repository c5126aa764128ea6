//! Binds a `.sud` script to an interest: its speakers to roles, its variables to facts, and its events to actions.

use std::sync::Arc;

use pique_core::action::MentionKind;
use pique_core::source::{Problem, Span, Text};
use pique_core::{FactId, Facts, Name, NamedActionId};
use pique_interest::Definition;
use pique_voice::script::{Event, Script, Variable};
use unicode_normalization::UnicodeNormalization;

use super::CompileContext;
use super::table::Table;

/// The scripts by name. A script is `None` if it has errors, which have been reported already.
pub(in crate::pack) type Scripts = Table<Option<Arc<Script>>>;

/// A script that has been bound to one interest. Each list is in the same order as the script's own list.
#[derive(Clone)]
pub(crate) struct BoundConversation {
    pub script: Arc<Script>,
    /// The role of each speaker.
    pub speakers: Vec<usize>,
    /// The binding of each variable, or `None` for a variable that is local to the script.
    pub variables: Vec<Option<ScriptVariable>>,
    pub events: Vec<ScriptEvent>,
}

/// The value in the world that a script's variable refers to. A `usize` is a role, and refers to its first member.
#[derive(Clone, Copy)]
pub(crate) enum ScriptVariable {
    Name(usize),
    Present(usize),
    Count(usize),
    AgentFact(usize, FactId),
    WorldFact(FactId),
    SourceFact(FactId),
}

/// What one of a script's events does.
#[derive(Clone)]
pub(crate) enum ScriptEvent {
    Cue(Name),
    /// Holds the next line until this cue has been given.
    Await(Name),
    Run(NamedActionId),
    Signal(Name),
}

/// Binds the script that an interest names. Returns `None` if it names none, or if the script is missing or has errors.
pub(in crate::pack) fn bind_conversation(
    definition: &Definition,
    facts: &Facts,
    scripts: &Scripts,
    context: &mut CompileContext<'_>,
) -> Option<BoundConversation> {
    let name = definition.conversation.as_ref()?;
    // macOS may store the `é` of a file's name as an `e` and an accent.
    let normalised_match = || scripts.iter().find(|(own, _)| own.nfc().eq(name.nfc())).map(|(_, entry)| entry);
    let Some(entry) = scripts.get(name.as_str()).or_else(normalised_match) else {
        context.problems.unknown("conversation", name, scripts.names());
        return None;
    };
    let script = entry.source.clone()?;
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
        context.problems.ok(roles.iter().position(|role| *role == speaker.name).ok_or_else(unknown))
    });
    Some(BoundConversation {
        speakers: speakers.collect(),
        variables: script
            .variables()
            .map(|it| context.problems.ok(bind_variable(it, &roles, facts, context.names))?)
            .collect(),
        events: script.events().iter().filter_map(|event| bind_event(event, context)).collect(),
        script,
    })
}

/// Finds what a variable refers to. Names in a script are not case-sensitive.
fn bind_variable(
    variable: &Variable,
    roles: &[&str],
    own_facts: &Facts,
    names: &pique_core::Vocabulary,
) -> Result<Option<ScriptVariable>, Problem> {
    let same_name = |left: &str, right: &str| left.to_lowercase() == right.to_lowercase();
    let (owner, field) = variable.name.split_once('.').unwrap_or((&variable.name, ""));
    let fact = |facts: &Facts, others: &[&str]| {
        let found = facts.names().iter().position(|name| same_name(name, field)).map(|index| FactId(index as u32));
        let span = variable.read.or(variable.written).unwrap_or(Span::NOWHERE);
        found.ok_or_else(|| Problem::unknown(span, "fact", field, facts.names().iter().chain(others.iter().copied())))
    };
    let binding = match roles.iter().position(|role| same_name(role, owner)) {
        Some(role) if field.is_empty() => ScriptVariable::Name(role),
        Some(role) => match fact(&names.agent_facts, &["name", "present", "count"]) {
            Ok(fact) => ScriptVariable::AgentFact(role, fact),
            Err(_) if same_name(field, "name") => ScriptVariable::Name(role),
            Err(_) if same_name(field, "present") => ScriptVariable::Present(role),
            Err(_) if same_name(field, "count") => ScriptVariable::Count(role),
            Err(problem) => return Err(problem),
        },
        None if field.is_empty() => return Ok(None),
        None if same_name(owner, "world") => ScriptVariable::WorldFact(fact(&names.world_facts, &[])?),
        None if same_name(owner, "source") => ScriptVariable::SourceFact(fact(own_facts, &[])?),
        None => return Ok(None),
    };
    match (variable.written, binding) {
        (Some(span), ScriptVariable::Name(_) | ScriptVariable::Present(_) | ScriptVariable::Count(_)) => {
            Err(Problem::error(span, format!("`{}` is not a fact, so it cannot be set", variable.name)))
        }
        _ => Ok(Some(binding)),
    }
}

fn bind_event(event: &Event, context: &mut CompileContext<'_>) -> Option<ScriptEvent> {
    if !matches!(event.name.as_str(), "Cue" | "Await" | "Run") {
        return Some(ScriptEvent::Signal(event.name.as_str().into()));
    }
    let written = match &event.arguments[..] {
        [only] => {
            only.literal().and_then(|value| value.as_str()).map(|name| Text { value: name.to_owned(), span: only.span })
        }
        _ => None,
    };
    let Some(name) = written else {
        context
            .problems
            .error(event.span, format!("`{0}` takes one name, written out: [event {0} `Name`]", event.name));
        return None;
    };
    Some(match event.name.as_str() {
        "Run" => ScriptEvent::Run(context.problems.find("named action", &context.names.actions, &name)?),
        "Await" => ScriptEvent::Await((&name).into()),
        _ => {
            context.mentions.push((MentionKind::GivenCue, name.clone()));
            ScriptEvent::Cue((&name).into())
        }
    })
}
