//! The first pass: numbers a tree's states and blackboard entries, with each linked tree expanded in place.
//!
//! The executor never learns that a state came from a link, so a linked tree behaves just like the same states written
//! inline.

use std::collections::BTreeMap;

use pique_core::source::{Problem, Span, Text};

use super::scope::Names;
use super::{CompileLog, MAX_DEPTH, MAX_STATES, SUGGESTION_COST, Site};
use crate::{StateDef, StateId, TreeDef, Value};

/// A tree with its links expanded and its states numbered, before the states' contents are compiled.
pub(super) struct Outline<'a, Task, Condition> {
    pub states: Vec<PlacedState<'a, Task, Condition>>,
    /// The tree itself, followed by each use of a linked tree.
    pub uses: Vec<TreeUse<'a, Task, Condition>>,
    pub initial: Vec<Value>,
}

pub(super) struct PlacedState<'a, Task, Condition> {
    pub definition: &'a StateDef<Task, Condition>,
    pub site: Site<'a>,
    /// The index in `uses` of the tree that the state was written in.
    pub within: usize,
    pub parent: StateId,
    pub end: StateId,
}

/// One use of a definition. A tree that is linked twice has two uses, each with its own states and entries.
pub(super) struct TreeUse<'a, Task, Condition> {
    pub definition: &'a TreeDef<Task, Condition>,
    pub names: Names<'a>,
}

/// Expands a tree's links. Returns `None` if the tree exceeds a limit. After any other error there is still an outline,
/// so that later passes can find more errors.
pub(super) fn outline<'a, Task, Condition>(
    definition: &'a TreeDef<Task, Condition>,
    trees: &[&'a TreeDef<Task, Condition>],
    by_name: &BTreeMap<&'a str, u32>,
    log: &mut CompileLog,
) -> Option<Outline<'a, Task, Condition>> {
    let outline = Outline { states: Vec::new(), uses: Vec::new(), initial: Vec::new() };
    let mut expander = Expander { trees, by_name, log, outline, linking: Vec::new() };
    expander.add_tree(definition, None, 0)?;
    Some(expander.outline)
}

struct Expander<'a, 'b, Task, Condition> {
    trees: &'b [&'a TreeDef<Task, Condition>],
    /// The index in `trees` of the tree with each name.
    by_name: &'b BTreeMap<&'a str, u32>,
    log: &'b mut CompileLog,
    outline: Outline<'a, Task, Condition>,
    /// The names of the trees that are being expanded, outermost first.
    linking: Vec<&'a str>,
}

impl<'a, Task, Condition> Expander<'a, '_, Task, Condition> {
    /// Adds a tree, below the state `link` if it is a linked one.
    fn add_tree(
        &mut self,
        definition: &'a TreeDef<Task, Condition>,
        link: Option<StateId>,
        depth: usize,
    ) -> Option<()> {
        let site = Site { tree: definition.name(), state: &definition.root.name };
        let entries = definition.parameters.0.iter().chain(&definition.blackboard.0);
        if !self.log.spend(site, entries.clone().count()) {
            return None;
        }
        let mut names = Names { root: StateId(self.outline.states.len() as u16), ..Names::default() };
        for (name, initial) in entries {
            if names.keys.insert(name, self.outline.initial.len() as u32).is_some() {
                self.log.error(site, name.span, format!("`{}` is declared twice", name.value));
            }
            if !initial.0.is_finite() {
                self.log.error(site, name.span, format!("the value of `{}` must be finite", name.value));
            }
            self.outline.initial.push(initial.0.clone());
        }
        if let Some(link) = link {
            self.bind(link, definition, &mut names)?;
        }
        let within = self.outline.uses.len();
        self.outline.uses.push(TreeUse { definition, names });
        self.linking.push(definition.name());
        self.add_state(&definition.root, within, link.unwrap_or_default(), depth)?;
        self.linking.pop();
        // A state may have the same name as its tree. The name then refers to that state, and not to the root.
        let names = &mut self.outline.uses[within].names;
        names.states.entry(definition.name()).or_insert(names.root);
        Some(())
    }

    fn bind(&mut self, link: StateId, linked: &TreeDef<Task, Condition>, names: &mut Names<'a>) -> Option<()> {
        let PlacedState { definition, site, within, .. } = self.outline.states[link.index()];
        let bindings = &definition.bind.0;
        if !self.log.spend(site, bindings.len() * (bindings.len() + linked.parameters.0.len())) {
            return None;
        }
        let parameters = || linked.parameters.0.iter().map(|(name, _)| name.as_str());
        for (index, (name, literal)) in bindings.iter().enumerate() {
            let slot = names.keys.get_mut(name.as_str()).filter(|_| parameters().any(|known| known == name.value));
            let bound = match slot {
                _ if bindings[..index].iter().any(|(earlier, _)| earlier == name) => {
                    Err(Problem::error(name.span, format!("`{}` is bound twice", name.value)))
                }
                Some(slot) => self.bind_one(name, &literal.0, within, slot),
                None => Err(Problem::unknown(name.span, "parameter", name, parameters())),
            };
            let has_failed = self.log.checked(site, &self.outline.uses[within].names, bound).is_none();
            if has_failed && !self.log.spend(site, SUGGESTION_COST * linked.parameters.0.len()) {
                return None;
            }
        }
        Some(())
    }

    /// Gives a parameter's slot its initial value, or points the slot at an entry of the linking tree.
    fn bind_one(&mut self, name: &Text, written: &Value, caller: usize, slot: &mut u32) -> Result<(), Problem> {
        let initial = &mut self.outline.initial;
        let after_dollar = if let Value::Text(text) = written { text.strip_prefix('$') } else { None };
        let (source, value) = match after_dollar {
            Some(text) if text.starts_with('$') => (*slot, text.into()),
            Some(entry) => {
                let source = self.outline.uses[caller].names.slot(entry, name.span)?;
                (source, initial[source as usize].clone())
            }
            None => (*slot, written.clone()),
        };
        let expected = initial[*slot as usize].kind();
        if value.kind() != expected {
            let message = format!("the parameter `{}` takes {expected}, but is given {}", name.value, value.kind());
            return Err(Problem::error(name.span, message));
        }
        if !value.is_finite() {
            return Err(Problem::error(name.span, format!("the value of `{}` must be finite", name.value)));
        }
        (*slot, initial[source as usize]) = (source, value);
        Ok(())
    }

    fn add_state(
        &mut self,
        definition: &'a StateDef<Task, Condition>,
        within: usize,
        parent: StateId,
        depth: usize,
    ) -> Option<()> {
        let id = StateId(self.outline.states.len() as u16);
        let TreeUse { definition: tree, names } = &mut self.outline.uses[within];
        let (name, site) = (&definition.name, Site { tree: tree.name(), state: &definition.name });
        if name.is_empty() || name.starts_with('$') {
            self.log.error(site, name.span, "a name must not be empty, or start with `$`");
        }
        if id != names.root && *names.states.entry(name).or_insert(id) != id {
            self.log.error(site, name.span, format!("two states are named `{}`", name.value));
        }
        self.check_limits(site, depth)?;
        self.outline.states.push(PlacedState { definition, site, within, parent, end: id });
        match &definition.link {
            Some(link) => self.add_link(link, id, depth + 1)?,
            None if definition.bind.0.is_empty() => {}
            None => self.log.error(site, definition.bind.0[0].0.span, "`bind` needs a `link`"),
        }
        for child in &definition.states {
            self.add_state(child, within, id, depth + 1)?;
        }
        self.outline.states[id.index()].end = StateId(self.outline.states.len() as u16);
        Some(())
    }

    fn check_limits(&mut self, site: Site<'a>, depth: usize) -> Option<()> {
        let excess = if depth >= MAX_DEPTH {
            format!("is more than {MAX_DEPTH} states deep")
        } else if self.outline.states.len() >= MAX_STATES {
            format!("has more than {MAX_STATES} states")
        } else {
            return self.log.spend(site, 1).then_some(());
        };
        let root = self.outline.states[0].site;
        self.log.error(root, Span::NOWHERE, format!("with links written out, the tree `{}` {excess}", root.tree));
        None
    }

    fn add_link(&mut self, link: &Text, state: StateId, depth: usize) -> Option<()> {
        let PlacedState { definition, site, .. } = self.outline.states[state.index()];
        if !definition.states.is_empty() {
            self.log.error(site, link.span, "a state with a `link` cannot have `states` too");
        }
        if let Some(first) = self.linking.iter().position(|&name| name == link.value) {
            let round = self.linking[first..].join(" -> ");
            self.log.error(site, link.span, format!("trees link in a circle: {round} -> {}", link.value));
        } else if let Some(&linked) = self.by_name.get(link.as_str()) {
            self.add_tree(self.trees[linked as usize], Some(state), depth)?;
        } else {
            if !self.log.spend(site, SUGGESTION_COST * self.by_name.len()) {
                return None;
            }
            self.log.add(site, Problem::unknown(link.span, "tree", link, self.by_name.keys().copied()));
        }
        Some(())
    }
}
