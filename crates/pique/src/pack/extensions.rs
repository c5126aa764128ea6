//! The registry of a game's own actions, functions, tasks and interest behaviours.
//!
//! The compiler needs only their names, their signatures and the parsers of their parameters. Their code takes views of
//! the simulation, which this layer cannot name, so it is stored as `dyn Any`. `sim/host/extensions.rs` registers that
//! code and calls it.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use pique_core::action::Call;
use pique_core::source::probe::{Shape, shape_at};
use pique_core::source::{Problem, Raw, Span, Text, parse_ron};
use pique_core::{Kind, Name, Signature};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::declarations::StandIn;
use super::parameter_types::{ParameterType, ShapeOfType};

/// A game's code, or the parameters for one use of that code, with its type erased.
pub(crate) type Erased = Arc<dyn Any + Send + Sync>;

/// Parses the RON that a pack wrote for an extension into the game's own type.
type ParameterParser = fn(&str) -> Result<Erased, Problem>;

/// What a game adds to the language of its packs. Give it to [`Pack::load_with`](crate::Pack::load_with).
///
/// A second registration of a name replaces the first. For a run to be repeatable, the code must depend only on its
/// arguments.
#[derive(Clone, Default)]
pub struct Extensions {
    pub(crate) actions: Registry,
    pub(crate) tasks: Registry,
    pub(crate) behaviours: Registry,
    /// Each function's signature and code. A compiled expression refers to a function by its index here.
    pub(crate) functions: Vec<(Signature, Erased)>,
}

/// A registered task or behaviour, together with the parameters that a pack wrote for one use of it.
#[derive(Clone)]
pub(crate) struct BoundExtension {
    pub code: Erased,
    pub parameters: Erased,
}

/// The extensions of one kind, by name.
#[derive(Clone, Default)]
pub(crate) struct Registry(BTreeMap<Name, Entry>);

#[derive(Clone)]
struct Entry {
    parser: ParameterParser,
    shape: ShapeOfType,
    /// The type that a pack declares for the parameters. It is checked only if the code would take anything.
    declared: Option<ParameterType>,
    code: Erased,
}

impl Entry {
    /// Makes an entry that accepts any parameters.
    fn untyped(code: Erased) -> Self {
        Self { parser: |_| Ok(nothing()), shape: |_| Shape::Nothing, declared: None, code }
    }
}

impl Registry {
    /// Registers code whose parameters are of the type `P`.
    pub fn add<P: DeserializeOwned + Send + Sync + 'static>(&mut self, name: &str, code: Erased) {
        let parser: ParameterParser = |ron| parse_ron::<P>(0, ron).map(|parameters| Arc::new(parameters) as Erased);
        self.0.insert(name.into(), Entry { parser, shape: shape_at::<P>, declared: None, code });
    }

    /// Takes a pack's declaration, and returns whether the stand-in is needed because no code has that name.
    pub(super) fn declare(&mut self, name: &Text, parameters: &ParameterType, stand_in: StandIn) -> bool {
        let entry = self.0.entry(name.into()).or_insert_with(|| Entry::untyped(Arc::new(stand_in)));
        entry.declared = (ParameterType::of(entry.shape, &[]) == ParameterType::Any).then(|| parameters.clone());
        entry.code.is::<StandIn>()
    }

    /// Undoes every [`Registry::declare`].
    pub(super) fn forget_declarations(&mut self) {
        self.0.retain(|_, entry| !entry.code.is::<StandIn>());
        self.0.values_mut().for_each(|entry| entry.declared = None);
    }

    /// Returns each name with the type of its parameters.
    pub(super) fn types(&self) -> impl Iterator<Item = (&Name, ParameterType)> {
        self.0.iter().map(|(name, it)| (name, it.declared.clone().unwrap_or_else(|| ParameterType::of(it.shape, &[]))))
    }

    /// Returns the code that is registered under a name.
    pub fn code(&self, name: &Name) -> Option<&Erased> {
        self.0.get(name).map(|entry| &entry.code)
    }

    /// Checks that a name is registered, and parses the parameters that a pack wrote for it.
    pub(super) fn check(&self, kind: &str, name: &Text, raw: &Raw) -> Result<Erased, Problem> {
        let unknown = || match Problem::unknown(name.span, kind, name, self.0.keys().map(Name::as_str)) {
            problem if self.0.is_empty() => {
                problem.with_help("declare it in `Extensions([..])`, or load the pack in a program that registers it")
            }
            problem => problem,
        };
        let Entry { parser, declared, .. } = self.0.get(name.as_str()).ok_or_else(unknown)?;
        declared.as_ref().map(|declared| declared.check(raw)).transpose()?;
        parser(&raw.ron).map_err(|problem| Problem { span: span_within(raw.span, problem.span), ..problem })
    }

    /// Pairs a call's parameters with the code that the call names.
    pub(super) fn bind(&self, call: &Call) -> Option<BoundExtension> {
        Some(BoundExtension { code: self.code(&call.name)?.clone(), parameters: call.parameters.clone() })
    }

    fn names(&self) -> Vec<Name> {
        self.0.keys().cloned().collect()
    }

    /// Makes a registry in which each name has no code and accepts any parameters.
    fn of_stand_ins(names: &[Name]) -> Self {
        Self(names.iter().map(|name| (name.clone(), Entry::untyped(nothing()))).collect())
    }
}

/// Returns the value that a stand-in has in place of code and parameters.
fn nothing() -> Erased {
    Arc::new(())
}

/// Converts `inner`, which counts from the start of `outer`, into a span of the file that holds `outer`.
pub(super) fn span_within(outer: Span, inner: Span) -> Span {
    Span {
        file: outer.file,
        start: outer.start.saturating_add(inner.start),
        end: outer.start.saturating_add(inner.end),
    }
}

/// The names and types of a game's extensions without their code, as a replay stores them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ExtensionManifest {
    actions: Vec<Name>,
    tasks: Vec<Name>,
    behaviours: Vec<Name>,
    functions: Vec<(Name, Vec<Kind>, Kind)>,
}

impl ExtensionManifest {
    pub fn of(extensions: &Extensions) -> Self {
        let signatures = extensions.functions.iter().map(|(signature, _)| signature.clone());
        Self {
            actions: extensions.actions.names(),
            tasks: extensions.tasks.names(),
            behaviours: extensions.behaviours.names(),
            functions: signatures.map(|it| (it.name, it.parameters, it.result)).collect(),
        }
    }

    /// Returns extensions with no code, which are enough to load the game's packs. A replay takes the code's results
    /// from its recording.
    pub fn stand_ins(&self) -> Extensions {
        let function = |(name, parameters, result)| (Signature { name, parameters, result }, nothing());
        Extensions {
            actions: Registry::of_stand_ins(&self.actions),
            tasks: Registry::of_stand_ins(&self.tasks),
            behaviours: Registry::of_stand_ins(&self.behaviours),
            functions: self.functions.iter().cloned().map(function).collect(),
        }
    }
}
