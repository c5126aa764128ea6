//! The fourth pass: warns of states that nothing can enter. It assumes that any condition can be true or false, and
//! that the host vetoes nothing.

use pique_core::source::{Problem, Span};

use super::CompileLog;
use super::expand::Outline;
use crate::tree::{Goal, Shape};
use crate::{Select, StateId};

/// Warns of each unreachable state. `named` holds the states that the host or a task may go to.
pub(super) fn warn<Task, Condition>(
    shape: &Shape,
    outline: &Outline<'_, Task, Condition>,
    named: &[StateId],
    log: &mut CompileLog,
) {
    let entered = entered(shape, named);
    for (placed, (state, &was_entered)) in outline.states.iter().zip(shape.states.iter().zip(&entered)) {
        // A linked tree gets its own warnings when it is compiled by itself.
        if !was_entered && entered[state.parent.index()] && !state.linked {
            let why = match shape.state(state.parent).select {
                Select::InOrder => "a sibling before it can always be selected",
                Select::Itself => "its parent selects `Itself`",
                _ => "its weight is 0",
            };
            let message = format!("the state `{}` cannot be reached", placed.definition.name.value);
            let help = format!("{why}, and no transition leads to it. If the host enters it, say `forced: true`");
            log.add(placed.site, Problem::warning(Span::NOWHERE, message).with_help(help));
        }
    }
}

fn entered(shape: &Shape, named: &[StateId]) -> Vec<bool> {
    let always_selectable = always_selectable(shape, named);
    let (mut entered, mut chosen) = (vec![false; shape.states.len()], vec![false; shape.states.len()]);
    let mut to_choose = [named, &[StateId::ROOT]].concat();
    while let Some(id) = to_choose.pop() {
        if std::mem::replace(&mut chosen[id.index()], true) {
            continue;
        }
        let children = shape.children(id);
        match shape.state(id).select {
            Select::Itself => {}
            Select::InOrder => to_choose.extend(up_to_always_selectable(children, &always_selectable)),
            Select::Sequence => to_choose.extend(children),
            _ => to_choose.extend(children.filter(|&child| shape.state(child).weight > 0.0)),
        }
        for &above in shape.path(id).iter().filter(|above| !std::mem::replace(&mut entered[above.index()], true)) {
            let state = shape.state(above);
            let rules = state.rules.of(&shape.rules);
            let chooses_again = state.repeat || rules.iter().any(|rule| rule.goal == Goal::Reconsider);
            if chooses_again {
                to_choose.push(above);
            }
            to_choose.extend(rules.iter().filter_map(|rule| match rule.goal {
                Goal::State(target) => Some(target),
                _ => None,
            }));
            if shape.state(state.parent).select == Select::Sequence || rules.iter().any(|rule| rule.goal == Goal::Next)
            {
                to_choose.extend(up_to_always_selectable(shape.later_siblings(above), &always_selectable));
            }
        }
    }
    entered
}

/// Returns, for each state, whether it can always be selected. A state that the host enters by name is never counted,
/// since the host may veto it at other times.
fn always_selectable(shape: &Shape, named: &[StateId]) -> Vec<bool> {
    let mut always_selectable = vec![false; shape.states.len()];
    for (index, state) in shape.states.iter().enumerate().rev() {
        let is_sure_child = |child: StateId| {
            let drawn = shape.state(child).weight > 0.0 && shape.state(child).utility.is_empty();
            always_selectable[child.index()] && (state.select == Select::InOrder || drawn)
        };
        always_selectable[index] = state.conditions.range.is_empty()
            && !named.contains(&StateId(index as u16))
            && (matches!(state.select, Select::Itself | Select::Sequence)
                || shape.children(StateId(index as u16)).any(is_sure_child));
    }
    always_selectable
}

/// Returns the states up to and including the first that can always be selected.
fn up_to_always_selectable(
    states: impl Iterator<Item = StateId>,
    always_selectable: &[bool],
) -> impl Iterator<Item = StateId> {
    let mut open = true;
    states.take_while(move |state| std::mem::replace(&mut open, !always_selectable[state.index()]))
}
