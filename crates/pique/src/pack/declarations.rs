//! A game's extensions as a pack declares them, and the stand-ins that take their place in a program without the game.

use std::fmt::Write;
use std::sync::Arc;

use pique_core::source::{Located, Problem, Text, write_ron};
use pique_core::{Kind, MAX_SECONDS, Number, Problems, Signature, Value};
use serde::Deserialize;

use super::extensions::{Extensions, Registry};
use super::parameter_types::ParameterType;

/// One entry of `Extensions([..])`.
#[derive(Deserialize)]
#[serde(rename = "kind of extension", deny_unknown_fields)]
pub(crate) enum Declaration {
    Action {
        name: Text,
        #[serde(default)]
        parameters: ParameterType,
    },
    Task {
        name: Text,
        #[serde(default)]
        parameters: ParameterType,
        seconds: Option<Number>,
    },
    Behaviour {
        name: Text,
        #[serde(default)]
        parameters: ParameterType,
    },
    Function {
        name: Text,
        #[serde(default)]
        arguments: Vec<ArgumentKind>,
        gives: Located<Value>,
    },
}

/// The kinds of value that a game's function can take.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename = "kind of argument")]
pub(crate) enum ArgumentKind {
    Number,
    Bool,
    Text,
    Agent,
    Alert,
}

impl From<ArgumentKind> for Kind {
    fn from(kind: ArgumentKind) -> Self {
        match kind {
            ArgumentKind::Number => Self::Number,
            ArgumentKind::Bool => Self::Bool,
            ArgumentKind::Text => Self::Text,
            ArgumentKind::Agent => Self::Agent,
            ArgumentKind::Alert => Self::Alert,
        }
    }
}

/// What is registered in place of code that is declared and absent. It holds a function's result, or a task's seconds.
pub(crate) struct StandIn(pub f64);

const DEFAULT_TASK_SECONDS: f64 = 1.0;

/// Returns a game's extensions together with a stand-in, and a warning, for each that is only declared.
pub(super) fn add_stand_ins(registered: &Extensions, declared: &[Declaration], problems: &mut Problems) -> Extensions {
    // A reload passes the extensions of the last load, whose declarations may have changed since.
    let mut all = registered.clone();
    all.functions.retain(|(_, code)| !code.is::<StandIn>());
    [&mut all.actions, &mut all.tasks, &mut all.behaviours].into_iter().for_each(Registry::forget_declarations);
    let mut seen = std::collections::BTreeSet::new();
    // A later pack's declaration takes the place of an earlier one's.
    for declaration in declared.iter().rev() {
        let (kind, name) = declaration.kind_and_name();
        if seen.insert((kind, name.as_str()))
            && let Some(effect) = declaration.add_to(&mut all, problems)
        {
            let message = format!("the game's {kind} `{}` is not in this program, so a stand-in {effect}", name.value);
            problems.push(Problem::warning(name.span, message));
        }
    }
    all
}

impl Declaration {
    fn kind_and_name(&self) -> (&'static str, &Text) {
        match self {
            Self::Action { name, .. } => ("action", name),
            Self::Task { name, .. } => ("task", name),
            Self::Behaviour { name, .. } => ("behaviour", name),
            Self::Function { name, .. } => ("function", name),
        }
    }

    /// Adds the declaration. If that needs a stand-in, this returns what the stand-in does.
    fn add_to(&self, all: &mut Extensions, problems: &mut Problems) -> Option<String> {
        match self {
            Self::Action { name, parameters } => {
                all.actions.declare(name, parameters, StandIn(0.0)).then(|| "does nothing".to_owned())
            }
            Self::Behaviour { name, parameters } => {
                all.behaviours.declare(name, parameters, StandIn(0.0)).then(|| "admits everyone".to_owned())
            }
            Self::Task { name, parameters, seconds } => {
                let seconds = problems.within_or("`seconds`", seconds, 0.0..=MAX_SECONDS, DEFAULT_TASK_SECONDS);
                all.tasks.declare(name, parameters, StandIn(seconds)).then(|| format!("succeeds after {seconds} s"))
            }
            Self::Function { name, arguments, gives } => {
                if !matches!(gives.kind(), Kind::Number | Kind::Bool) || !gives.code().is_finite() {
                    problems.error(gives.span, "a game's function gives a number, or true or false");
                    return None;
                }
                let parameters = arguments.iter().map(|&kind| kind.into()).collect();
                let signature = Signature { name: name.into(), parameters, result: gives.kind() };
                let Some((own, _)) = all.functions.iter().find(|(own, _)| own.name == signature.name) else {
                    all.functions.push((signature, Arc::new(StandIn(gives.code()))));
                    return Some(format!("gives {}", gives.value));
                };
                if (&own.parameters, own.result) != (&signature.parameters, signature.result) {
                    let message = format!("the game's function `{}` has other types than these", name.value);
                    problems.push(Problem::warning(name.span, message).with_help("export the declarations again"));
                }
                None
            }
        }
    }
}

impl Extensions {
    /// Returns the text of a pack's file that declares these extensions, with the types of their parameters. With that
    /// file in it, a pack loads in the `pique` command too, where stand-ins take the place of the game's code.
    pub fn declarations(&self) -> String {
        let mut entries = String::new();
        for (kind, registry) in [("Action", &self.actions), ("Task", &self.tasks), ("Behaviour", &self.behaviours)] {
            for (name, parameters) in registry.types() {
                let (name, parameters) = (write_ron(name), write_ron(&parameters));
                _ = writeln!(entries, "        {kind}(name: {name}, parameters: {parameters}),");
            }
        }
        for (Signature { name, parameters, result }, _) in &self.functions {
            let (name, gives) = (write_ron(name), if *result == Kind::Bool { "false" } else { "0" });
            _ = writeln!(
                entries,
                "        Function(name: {name}, arguments: {}, gives: {gives}),",
                write_ron(parameters)
            );
        }
        format!("// The game's extensions, as it has exported them.\n[\n    Extensions([\n{entries}    ]),\n]\n")
    }
}
