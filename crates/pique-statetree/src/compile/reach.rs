//! Warns of states that nothing can enter. It supposes that any condition can go either way, and that there is no veto.

use pique_core::source::{Problem, Span};

use super::Ledger;
use super::expand::Outline;
use crate::tree::{Goal, Shape};
use crate::{Select, StateId};

/// `named` holds the states that the host or a task may go to.
pub(super) fn warn<Task, Condition>(
    shape: &Shape,
    outline: &Outline<'_, Task, Condition>,
    named: &[StateId],
    ledger: &mut Ledger,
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
            ledger.add(placed.site, Problem::warning(Span::NOWHERE, message).with_help(help));
        }
    }
}

fn entered(shape: &Shape, named: &[StateId]) -> Vec<bool> {
    let certain = certain(shape, named);
    let (mut entered, mut chosen) = (vec![false; shape.states.len()], vec![false; shape.states.len()]);
    let mut to_choose = [named, &[StateId::ROOT]].concat();
    while let Some(id) = to_choose.pop() {
        if std::mem::replace(&mut chosen[id.index()], true) {
            continue;
        }
        let children = shape.children(id);
        match shape.state(id).select {
            Select::Itself => {}
            Select::InOrder => to_choose.extend(up_to_certain(children, &certain)),
            Select::Sequence => to_choose.extend(children),
            _ => to_choose.extend(children.filter(|&child| shape.state(child).weight > 0.0)),
        }
        for &above in shape.path(id).iter().filter(|above| !std::mem::replace(&mut entered[above.index()], true)) {
            let state = shape.state(above);
            let rules = state.rules.of(&shape.rules);
            let chooses_again = state.repeat || rules.iter().any(|rule| rule.goal == Goal::Reconsider);
            to_choose.extend(chooses_again.then_some(above));
            to_choose.extend(rules.iter().filter_map(|rule| match rule.goal {
                Goal::State(target) => Some(target),
                _ => None,
            }));
            if shape.state(state.parent).select == Select::Sequence || rules.iter().any(|rule| rule.goal == Goal::Next)
            {
                to_choose.extend(up_to_certain(shape.later_siblings(above), &certain));
            }
        }
    }
    entered
}

/// For each state, whether it can always be selected. One that the host enters may be one that it vetoes otherwise.
fn certain(shape: &Shape, named: &[StateId]) -> Vec<bool> {
    let mut certain = vec![false; shape.states.len()];
    for (index, state) in shape.states.iter().enumerate().rev() {
        let is_sure_child = |child: StateId| {
            let drawn = shape.state(child).weight > 0.0 && shape.state(child).utility.is_empty();
            certain[child.index()] && (state.select == Select::InOrder || drawn)
        };
        certain[index] = state.tests.conditions.is_empty()
            && !named.contains(&StateId(index as u16))
            && (matches!(state.select, Select::Itself | Select::Sequence)
                || shape.children(StateId(index as u16)).any(is_sure_child));
    }
    certain
}

/// The states as far as the first that can always be selected.
fn up_to_certain(states: impl Iterator<Item = StateId>, certain: &[bool]) -> impl Iterator<Item = StateId> {
    let mut open = true;
    states.take_while(move |state| std::mem::replace(&mut open, !certain[state.index()]))
}
