//! Places an instance's memory. What can never be in use at the same time shares a place, so an instance grows with
//! its tree's depth and not with its size.

use std::fmt::Write;

use pique_core::key_of;

use crate::StateId;
use crate::tree::{Area, MARKS_IN_A_WORD, NodeKind, Shape, Stretch};

/// The next free word and mark.
#[derive(Clone, Copy, Default)]
struct Free {
    word: u32,
    mark: u32,
}

impl Free {
    fn max(self, other: Self) -> Self {
        Self { word: self.word.max(other.word), mark: self.mark.max(other.mark) }
    }

    fn area_to(self, end: Self) -> Area {
        Area { words: Stretch { start: self.word, end: end.word }, marks: Stretch { start: self.mark, end: end.mark } }
    }

    fn take_words(&mut self, count: u32) -> u32 {
        self.word += count;
        self.word - count
    }
}

pub(super) fn place(shape: &mut Shape) {
    // Marks come first in memory, and how many there are is known only after a pass.
    let marks = place_states(shape, 0).mark;
    let mut free = place_states(shape, marks.div_ceil(MARKS_IN_A_WORD));
    shape.first_cooldown = free.word;
    for node in shape.nodes.iter_mut().filter(|node| matches!(node.kind, NodeKind::Cooldown(_))) {
        node.word = free.take_words(1);
    }
    shape.words = free.word;
    shape.fingerprint = fingerprint(shape);
    (0..shape.states.len()).for_each(|index| add_shortcuts(shape, StateId(index as u16)));
}

/// Notes what spares the runner from looking through a state's path and nodes.
fn add_shortcuts(shape: &mut Shape, id: StateId) {
    let working: Vec<_> = shape.path(id).iter().copied().filter(|&it| !shape.state(it).nodes.is_empty()).collect();
    let parent = shape.state(shape.state(id).parent);
    let is_clear_above = id == StateId::ROOT || parent.is_plain && parent.nodes.is_empty();
    let state = &mut shape.states[id.index()];
    state.working = Stretch::new(shape.paths.len(), shape.paths.len() + working.len());
    shape.paths.extend(working);
    state.lone_task =
        if let [node] = state.nodes.of(&shape.nodes) { node.task().filter(|_| node.counts) } else { None };
    state.is_simple =
        (state.nodes.is_empty() || state.lone_task.is_some()) && state.timers.is_empty() && !state.may_suspend;
    state.is_plain = state.is_simple && is_clear_above;
}

fn place_states(shape: &mut Shape, first_word: u32) -> Free {
    let mut free = Free { word: first_word, mark: 0 };
    // A state that resumes must keep its memory while others run, so each starts a region of its own.
    for index in 0..shape.states.len() {
        let resume = &mut shape.states[index].resume;
        if let Some(word) = resume {
            *word = free.take_words(1);
        }
        if index == 0 || resume.is_some() {
            free = place_state(shape, StateId(index as u16), free);
        }
    }
    free
}

fn place_state(shape: &mut Shape, id: StateId, mut free: Free) -> Free {
    let start = free;
    let state = &mut shape.states[id.index()];
    state.timers.start = free.word;
    for timer in shape.rules[state.rules.range()].iter_mut().filter_map(|rule| rule.timer.as_mut()) {
        *timer = free.take_words(1);
    }
    state.timers.end = free.word;
    let nodes = state.nodes;
    let free = place_nodes(shape, nodes, true, free);
    let children: Vec<_> = shape.children(id).filter(|&child| shape.state(child).resume.is_none()).collect();
    let end = children.into_iter().fold(free, |most, child| most.max(place_state(shape, child, free)));
    shape.states[id.index()].area = start.area_to(end);
    end
}

/// Siblings each have a mark of their own. The rest they share, unless they run `together`.
fn place_nodes(shape: &mut Shape, nodes: Stretch, together: bool, mut free: Free) -> Free {
    let siblings: Vec<usize> = shape.outer_nodes(nodes).map(|node| node.below.start as usize - 1).collect();
    for &index in &siblings {
        shape.nodes[index].mark = free.mark;
        free.mark += 1;
    }
    siblings.into_iter().fold(free, |most, index| {
        let start = if together { most } else { free };
        let mut free = start;
        let node = &mut shape.nodes[index];
        node.word = free.take_words(match node.kind {
            NodeKind::Task { has_memory: true, .. } => 2,
            NodeKind::Wait(_) | NodeKind::Timeout(_) | NodeKind::Loop { .. } => 1,
            _ => 0,
        });
        let (below, together) = (node.below, matches!(node.kind, NodeKind::Parallel | NodeKind::Race));
        let end = place_nodes(shape, below, together, free);
        shape.nodes[index].area = start.area_to(end);
        most.max(end)
    })
}

/// Covers what gives a saved instance its meaning, and leaves out times and weights, so that they can be tuned.
fn fingerprint(shape: &Shape) -> u32 {
    let mut text = format!("{}\n{}", shape.words, shape.events.join("\n"));
    let mut add = |part: std::fmt::Arguments<'_>| text.write_fmt(part).unwrap_or_default();
    for (state, name) in shape.states.iter().zip(&shape.names) {
        let (end, nodes, timers) = (state.end.0, state.nodes.end, state.timers.end);
        add(format_args!("\n{name} {end} {nodes} {timers} {}", state.resume.is_some()));
    }
    for node in &shape.nodes {
        let kind = match node.kind {
            NodeKind::Task { .. } => "task",
            NodeKind::Wait(_) | NodeKind::Timeout(_) => "timer",
            _ => "other",
        };
        add(format_args!("\n{kind} {} {} {}", node.below.end, node.mark, node.word));
    }
    shape.keys.iter().for_each(|(name, slot)| add(format_args!("\n{name} {slot}")));
    shape.initial.iter().for_each(|value| add(format_args!("\n{:?}", value.kind())));
    (key_of(text) as u32).max(1)
}
