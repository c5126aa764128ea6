//! Takes the needless moves out of a plan. The search finds its way by chance, so its plans have many.

use pique::Error;
use rayon::prelude::*;

use super::Problem;
use super::plan::{Order, Playthrough, Step, StopReason, append};

/// The plan is gone through at most this many times.
const PASSES: usize = 3;

/// Returns the plans that might replace the rest of a plan, with the best first. Each does without its first step.
fn alternatives(previous: Option<&Order>, rest: &[Step]) -> Vec<Vec<Step>> {
    let Some((first, later)) = rest.split_first() else { return Vec::new() };
    // The last step gets more time, since the goal may now come later.
    let in_place_of_first = |order: Option<&Order>| {
        let mut plan = Vec::new();
        let replacement = order.map(|order| Step { order: order.clone(), ticks: first.ticks });
        replacement.into_iter().chain(later.iter().cloned()).for_each(|step| append(&mut plan, step));
        plan.last_mut().into_iter().for_each(|last| last.ticks += first.ticks);
        plan
    };
    let lasts = |order: &&Order| !matches!(order, Order::Press(_));
    let mut orders = vec![None];
    orders.extend([later.first().map(|next| &next.order), previous].into_iter().flatten().filter(lasts).map(Some));
    if !matches!(first.order, Order::Wait { .. }) {
        orders.push(Some(&Order::Wait { is_crouching: true }));
    }
    orders.into_iter().filter(|&order| order != Some(&first.order)).map(in_place_of_first).collect()
}

/// Plays steps until the goal is reached, and returns those that were needed for it.
fn steps_to_goal(game: &mut Playthrough<'_>, plan: &[Step]) -> Option<Vec<Step>> {
    for (index, step) in plan.iter().enumerate() {
        let first_tick = game.world.tick();
        match game.play(step) {
            Ok(()) => {}
            Err(StopReason::Goal(_)) => {
                let last = Step { ticks: game.world.tick() - first_tick, ..step.clone() };
                return Some([&plan[..index], &[last]].concat());
            }
            Err(_) => return None,
        }
    }
    None
}

/// Goes through the plan from its start, and drops or replaces each step that it still works without.
pub(super) fn simplify(problem: &Problem, mut plan: Vec<Step>, budget: u64) -> Result<Vec<Step>, Error> {
    let mut work = 0;
    for _ in 0..PASSES {
        let (mut done, mut rest, mut snapshot) = (Vec::<Step>::new(), plan.clone(), problem.start.snapshot());
        while !rest.is_empty() && work < budget {
            let previous = done.last().map(|step| step.order.clone());
            let test = |plan: &Vec<Step>| {
                problem.with_world(&snapshot, |world| {
                    let mut game = Playthrough::new(problem, world, previous.clone());
                    (steps_to_goal(&mut game, plan), game.work)
                })
            };
            let tested: Vec<_> =
                alternatives(previous.as_ref(), &rest).par_iter().map(test).collect::<Result<_, _>>()?;
            work += tested.iter().map(|(_, work)| work).sum::<u64>();
            if let Some(better) = tested.into_iter().find_map(|(plan, _)| plan) {
                let has_fewer_steps = better.len() < rest.len();
                rest = better;
                if has_fewer_steps {
                    continue;
                }
            }
            let step = rest.remove(0);
            snapshot = problem.with_world(&snapshot, |world| {
                // Only the last step ends the plan, and its snapshot is never used.
                Playthrough::new(problem, world, previous).play(&step).unwrap_or(());
                world.snapshot()
            })?;
            append(&mut done, step);
        }
        rest.into_iter().for_each(|step| append(&mut done, step));
        if std::mem::replace(&mut plan, done) == plan {
            break;
        }
    }
    Ok(plan)
}
