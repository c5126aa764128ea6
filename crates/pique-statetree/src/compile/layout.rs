//! The third pass: lays out an instance's memory. Things that are never in use at the same time share an offset, so an
//! instance grows with its tree's depth and not with its size.

use std::fmt::Write;

use pique_core::key_of;

use crate::StateId;
use crate::tree::{IndexRange, MemoryArea, NodeKind, STATUSES_PER_WORD, Shape};

/// The next free word and the next free status slot.
#[derive(Clone, Copy, Default)]
struct NextFree {
    word: u32,
    status_slot: u32,
}

impl NextFree {
    fn max(self, other: Self) -> Self {
        Self { word: self.word.max(other.word), status_slot: self.status_slot.max(other.status_slot) }
    }

    fn area_to(self, end: Self) -> MemoryArea {
        MemoryArea {
            words: IndexRange { start: self.word, end: end.word },
            status_slots: IndexRange { start: self.status_slot, end: end.status_slot },
        }
    }

    fn take_words(&mut self, count: u32) -> u32 {
        self.word += count;
        self.word - count
    }
}

pub(super) fn place(shape: &mut Shape) {
    // The status slots come first in memory, so a first pass counts them and a second places the words after them.
    let status_slots = place_states(shape, 0).status_slot;
    let mut free = place_states(shape, status_slots.div_ceil(STATUSES_PER_WORD));
    shape.first_cooldown = free.word;
    for node in shape.nodes.iter_mut().filter(|node| matches!(node.kind, NodeKind::Cooldown(_))) {
        node.word = free.take_words(1);
    }
    shape.words = free.word;
    shape.fingerprint = fingerprint(shape);
    (0..shape.states.len()).for_each(|index| add_shortcuts(shape, StateId(index as u16)));
}

/// Precomputes the fields that save the runner from searching a state's path and nodes.
fn add_shortcuts(shape: &mut Shape, id: StateId) {
    let states_with_tasks: Vec<_> =
        shape.path(id).iter().copied().filter(|&it| !shape.state(it).nodes.is_empty()).collect();
    let parent = shape.state(shape.state(id).parent);
    let is_clear_above = id == StateId::ROOT || parent.has_fast_path && parent.nodes.is_empty();
    let state = &mut shape.states[id.index()];
    state.states_with_tasks = IndexRange::new(shape.paths.len(), shape.paths.len() + states_with_tasks.len());
    shape.paths.extend(states_with_tasks);
    state.single_task =
        if let [node] = state.nodes.of(&shape.nodes) { node.task().filter(|_| node.counts) } else { None };
    state.is_simple =
        (state.nodes.is_empty() || state.single_task.is_some()) && state.timers.is_empty() && !state.may_suspend;
    state.has_fast_path = state.is_simple && is_clear_above;
}

fn place_states(shape: &mut Shape, first_word: u32) -> NextFree {
    let mut free = NextFree { word: first_word, status_slot: 0 };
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

fn place_state(shape: &mut Shape, id: StateId, mut free: NextFree) -> NextFree {
    let start = free;
    let state = &mut shape.states[id.index()];
    state.timers.start = free.word;
    for timer in shape.rules[state.rules.range()].iter_mut().filter_map(|rule| rule.timer.as_mut()) {
        *timer = free.take_words(1);
    }
    state.timers.end = free.word;
    let nodes = state.nodes;
    let mut free = place_nodes(shape, nodes, true, free);
    for node in shape.nodes[nodes.range()].iter_mut().filter(|node| matches!(node.kind, NodeKind::ResettingCooldown(_)))
    {
        node.word = free.take_words(1);
    }
    let children: Vec<_> = shape.children(id).filter(|&child| shape.state(child).resume.is_none()).collect();
    let end = children.into_iter().fold(free, |most, child| most.max(place_state(shape, child, free)));
    shape.states[id.index()].area = start.area_to(end);
    end
}

/// Lays out sibling nodes. Each has a status slot of its own. They share the rest of their memory, unless they run
/// `together`.
fn place_nodes(shape: &mut Shape, nodes: IndexRange, together: bool, mut free: NextFree) -> NextFree {
    let siblings: Vec<usize> = shape.top_level_nodes(nodes).map(|node| node.below.start as usize - 1).collect();
    for &index in &siblings {
        shape.nodes[index].status_slot = free.status_slot;
        free.status_slot += 1;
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

/// Hashes the parts of a tree that give a saved instance its meaning. Times and weights are left out, so that they can
/// be tuned without invalidating saves.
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
        add(format_args!("\n{kind} {} {} {}", node.below.end, node.status_slot, node.word));
    }
    shape.keys.iter().for_each(|(name, slot)| add(format_args!("\n{name} {slot}")));
    shape.initial.iter().for_each(|value| add(format_args!("\n{:?}", value.kind())));
    (key_of(text) as u32).max(1)
}
