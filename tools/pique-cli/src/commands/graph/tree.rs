//! Draws a state tree from its RON source, because a compiled tree no longer has the text of its conditions and tasks.

use std::collections::BTreeMap;

use pique_core::source::{Raw, parse_ron};
use serde::Deserialize;

use super::{Edge, EdgeStyle, Node, NodeStyle, Panel};
use crate::failure::Failure;

/// A condition or a list of tasks is truncated to this many characters.
const WIDTH: usize = 48;

#[derive(Deserialize)]
enum Definition {
    Tree(State),
}

/// The fields of a state that are drawn.
#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    name: String,
    when: Option<String>,
    all: Vec<String>,
    unless: Option<String>,
    background: Vec<Raw>,
    tasks: Vec<Raw>,
    run: Option<Raw>,
    select: Option<Raw>,
    link: Option<String>,
    transitions: Vec<Transition>,
    states: Vec<State>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Transition {
    on: Option<Raw>,
    when: Option<String>,
    all: Vec<String>,
    unless: Option<String>,
    to: String,
    of: Option<String>,
    delay: f64,
}

pub(super) fn panel(ron: &str) -> Result<Panel, Failure> {
    let Definition::Tree(root) =
        parse_ron(0, ron).map_err(|problem| Failure::Content(format!("cannot draw a tree: {}", problem.message)))?;
    // Each entry is a state, its parent's index and its position among its siblings, from 1. The order is breadth
    // first, so siblings are adjacent.
    let mut states = vec![(&root, 0, 0)];
    for parent in 0.. {
        let Some(&(state, ..)) = states.get(parent) else { break };
        states.extend(state.states.iter().zip(1..).map(|(child, place)| (child, parent, place)));
    }
    let numbers: BTreeMap<&str, usize> = states.iter().map(|(state, ..)| state.name.as_str()).zip(0..).collect();
    let number = |name: &str| numbers.get(name).copied().unwrap_or(0);
    let mut edges = Vec::new();
    for (index, &(state, parent, place)) in states.iter().enumerate() {
        if index > 0 {
            edges.push(Edge { from: parent, to: index, label: place.to_string(), style: EdgeStyle::Child });
        }
        for transition in &state.transitions {
            let has_next = index > 0 && place < states[parent].0.states.len();
            let (to, outcome) = match transition.to.as_str() {
                "$next" if has_next => (index + 1, None),
                "$next" | "$parent" => (parent, None),
                "$root" => (0, None),
                "$succeed" => (transition.of.as_deref().map_or(0, number), Some("succeeds")),
                "$fail" => (transition.of.as_deref().map_or(0, number), Some("fails")),
                name => (number(name), None),
            };
            edges.push(Edge { from: index, to, label: transition.label(outcome), style: EdgeStyle::Transition });
        }
    }
    let style = |index| if index == 0 { NodeStyle::Origin } else { NodeStyle::State };
    let nodes =
        states.iter().enumerate().map(|(index, (state, ..))| Node { lines: state.lines(), style: style(index) });
    Ok(Panel { title: format!("Tree {}", root.name), nodes: nodes.collect(), edges })
}

impl State {
    fn lines(&self) -> Vec<String> {
        let tasks: Vec<String> = self.background.iter().chain(&self.tasks).chain(&self.run).map(abbreviate).collect();
        let notes = conditions(&self.when, &self.all, &self.unless)
            .chain((!tasks.is_empty()).then(|| truncate(&tasks.join(", "))))
            .chain(self.select.iter().map(|select| format!("select {}", select.ron)))
            .chain(self.link.iter().map(|tree| format!("links {tree}")));
        [self.name.clone()].into_iter().chain(notes).collect()
    }
}

impl Transition {
    fn label(&self, outcome: Option<&str>) -> String {
        let parts = (self.on.iter().map(|trigger| format!("on {}", truncate(&trigger.ron))))
            .chain(conditions(&self.when, &self.all, &self.unless))
            .chain((self.delay > 0.0).then(|| format!("after {} s", self.delay)))
            .chain(outcome.map(str::to_owned));
        parts.collect::<Vec<_>>().join(", ")
    }
}

fn conditions<'a>(
    when: &'a Option<String>,
    all: &'a [String],
    unless: &'a Option<String>,
) -> impl Iterator<Item = String> {
    let held = when.iter().chain(all).map(|condition| format!("when {}", truncate(condition)));
    held.chain(unless.iter().map(|condition| format!("unless {}", truncate(condition))))
}

/// Returns the text of a task or a behaviour node if it is short, and otherwise only its name.
fn abbreviate(written: &Raw) -> String {
    match written.ron.split_once('(') {
        Some((name, rest)) if rest.len() > 12 => format!("{name}(..)"),
        _ => written.ron.clone(),
    }
}

fn truncate(text: &str) -> String {
    text.char_indices().nth(WIDTH).map_or(text.to_owned(), |(end, _)| format!("{}..", &text[..end]))
}
