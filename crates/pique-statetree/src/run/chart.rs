//! Charts: what the rules decide from one leaf, worked out once and shared by every instance.
//!
//! With no event or request waiting, the next step mostly depends on nothing but the leaf, its completion and some
//! conditions. A chart is a tree of those conditions. It is drawn by putting the rules themselves through each set of
//! answers, so it cannot disagree with them. Wherever it runs out, the rules take over, which is safe because asking a
//! question has no effect.

use std::collections::VecDeque;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::Runner;
use super::plain::Hop;
use super::states::Move;
use crate::instance::{Completion, Core};
use crate::tree::{Shape, State};
use crate::{Clock, Context, Instance, Notice, Progress, Run, StateId, Status, Trace, Value, View, Wake};

/// Forks nearest to the start come first, so it is the long ways round that are left to the rules.
const MOST_FORKS: usize = 48;
/// Places below this are forks, and the rest are endings.
const FIRST_ENDING: u8 = 128;
const UNCHARTED: u8 = u8::MAX;

/// One leaf's charts, by its completion. Each is drawn when it is first needed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Charts([OnceLock<Box<Chart>>; 5]);

#[derive(Clone, Debug)]
struct Chart {
    start: u8,
    forks: Vec<Fork>,
    endings: Vec<Ending>,
}

#[derive(Clone, Copy, Debug)]
struct Fork {
    condition: u32,
    state: StateId,
    /// Where to go if it does not hold, and if it does.
    next: [u8; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Ending {
    /// The leaf that the host must allow, for this ending to stand.
    offered: Option<StateId>,
    /// What the rules trace on the way.
    remarks: Vec<Remark>,
    pub next: Option<Move>,
    pub hop: Hop,
}

#[derive(Clone, Copy, Debug)]
enum Remark {
    EnterConditionFailed(StateId, u32),
    TransitionConditionFailed(StateId, u32),
    Transition { from: StateId, to: StateId },
}

/// Where an instance stands, and what its conditions can read.
pub(super) struct Standpoint<'a> {
    pub leaf: StateId,
    pub completion: Option<Completion>,
    pub clock: Clock,
    pub values: &'a [Value],
}

/// What [`Runner::decide`] would come to with no event or request, if the chart knows, and what could change that.
#[inline(always)]
pub(super) fn look_up<'a, C: Context>(
    shape: &'a Shape,
    state: &'a State,
    conditions: &[C::Condition],
    context: &mut C,
    Standpoint { leaf, completion, clock, values }: Standpoint<'_>,
) -> Option<(&'a Ending, Wake)> {
    let kind = completion.map_or(4, |completion| completion as usize);
    let slot = &state.charts.0[kind];
    let chart = slot.get().map_or_else(|| draw_once(slot, shape, conditions.len(), leaf, completion), Box::as_ref);
    let (mut place, mut wake) = (chart.start, Wake::NEVER);
    while let Some(fork) = chart.forks.get(usize::from(place)) {
        let view = View { state: fork.state, clock, values, payload: None };
        let (holds, read) = context.test(&conditions[fork.condition as usize], &view);
        (place, wake) = (fork.next[usize::from(holds)], wake | read);
    }
    let ending = chart.endings.get(usize::from(place.wrapping_sub(FIRST_ENDING)))?;
    let (allowed, read) = ending.offered.map_or((true, Wake::NEVER), |leaf| context.allows(leaf));
    allowed.then_some((ending, wake | read))
}

impl Ending {
    /// Traces what the rules would have. It cannot panic, so it compiles to nothing for a host that does not trace.
    #[inline(always)]
    pub fn trace<C: Context>(&self, conditions: &[C::Condition], context: &mut C) {
        for &remark in &self.remarks {
            let condition = |index: u32| conditions.get(index as usize);
            let trace = match remark {
                Remark::EnterConditionFailed(state, it) => {
                    condition(it).map(|it| Trace::EnterConditionFailed(state, it))
                }
                Remark::TransitionConditionFailed(state, it) => {
                    condition(it).map(|it| Trace::TransitionConditionFailed(state, it))
                }
                Remark::Transition { from, to } => Some(Trace::Transition { from, to, event: None }),
            };
            trace.into_iter().for_each(|trace| context.trace(trace));
        }
    }
}

#[cold]
#[inline(never)]
fn draw_once<'a>(
    slot: &'a OnceLock<Box<Chart>>,
    shape: &Shape,
    conditions: usize,
    leaf: StateId,
    completion: Option<Completion>,
) -> &'a Chart {
    slot.get_or_init(|| draw(shape, conditions, leaf, completion).into())
}

fn draw(shape: &Shape, conditions: usize, leaf: StateId, completion: Option<Completion>) -> Chart {
    let mut chart = Chart { start: UNCHARTED, forks: Vec::new(), endings: Vec::new() };
    // A delay reads and writes the instance at every look.
    if shape.state(leaf).ranked.of(&shape.ranked).iter().any(|&rule| shape.rules[rule as usize].timer.is_some()) {
        return chart;
    }
    let core = Core { progress: Progress::Running, leaf, completion, ..Core::default() };
    let mut instance = Instance { core, words: SmallVec::from_elem(0, shape.words as usize) };
    let conditions: Vec<u32> = (0..conditions as u32).collect();
    // The answers that lead to a place, and the fork that the last of them is given at.
    let mut open = VecDeque::from([(Vec::new(), None::<(usize, bool)>)]);
    while let Some((answers, from)) = open.pop_front() {
        let mut rehearsal = Rehearsal { answers, ..Rehearsal::default() };
        let mut runner = Runner::of_parts(shape, &[], &conditions, &mut instance, &mut rehearsal);
        let (next, has_remembered) = (runner.decide(), runner.has_remembered);
        drop(runner);
        let Rehearsal { answers, unanswered, offered, remarks, is_unusual } = rehearsal;
        let place = match unanswered {
            _ if has_remembered => UNCHARTED,
            Some((condition, state)) if chart.forks.len() < MOST_FORKS => {
                let fork = chart.forks.len();
                chart.forks.push(Fork { condition, state, next: [UNCHARTED; 2] });
                let with = |holds| ([&answers[..], &[(condition, holds)]].concat(), Some((fork, holds)));
                open.extend([false, true].map(with));
                fork as u8
            }
            None if !is_unusual => {
                chart.endings.push(Ending { offered, remarks, next, hop: Hop::of(shape, leaf, next) });
                FIRST_ENDING + chart.endings.len() as u8 - 1
            }
            _ => UNCHARTED,
        };
        *from.map_or(&mut chart.start, |(fork, holds)| &mut chart.forks[fork].next[usize::from(holds)]) = place;
    }
    chart
}

/// A host that gives set answers, allows every leaf, and notes what it is asked. Its conditions are their own indices.
#[derive(Default)]
struct Rehearsal {
    answers: Vec<(u32, bool)>,
    /// The first condition that it had no answer for. What follows that is of no use.
    unanswered: Option<(u32, StateId)>,
    offered: Option<StateId>,
    remarks: Vec<Remark>,
    /// Whether anything happened that an ending cannot hold.
    is_unusual: bool,
}

impl Context for Rehearsal {
    type Task = ();
    type Condition = u32;

    fn clock(&self) -> Clock {
        Clock::default()
    }

    fn enter(&mut self, task: &(), run: &mut Run<'_>) -> Status {
        self.tick(task, run)
    }

    fn tick(&mut self, (): &(), _: &mut Run<'_>) -> Status {
        self.is_unusual = true;
        Status::Failed
    }

    fn test(&mut self, &condition: &u32, view: &View<'_>) -> (bool, Wake) {
        let answer = self.answers.iter().find(|answer| answer.0 == condition);
        // The rules might not ask this, had a score or the veto gone another way.
        self.is_unusual |= answer.is_none() && self.offered.is_some();
        if answer.is_none() && !self.is_unusual {
            self.unanswered.get_or_insert((condition, view.state()));
        }
        (answer.is_some_and(|answer| answer.1), Wake::NEVER)
    }

    fn score(&mut self, _: &u32, _: &View<'_>) -> (f64, Wake) {
        self.is_unusual = true;
        (0.0, Wake::NEVER)
    }

    fn allows(&mut self, leaf: StateId) -> (bool, Wake) {
        self.is_unusual |= *self.offered.get_or_insert(leaf) != leaf;
        (true, Wake::NEVER)
    }

    fn notice(&mut self, _: Notice<'_>) {
        self.is_unusual = true;
    }

    fn trace(&mut self, trace: Trace<'_, u32>) {
        match trace {
            Trace::EnterConditionFailed(state, &it) => self.remarks.push(Remark::EnterConditionFailed(state, it)),
            Trace::TransitionConditionFailed(state, &it) => {
                self.remarks.push(Remark::TransitionConditionFailed(state, it))
            }
            Trace::Transition { from, to, event: None } => self.remarks.push(Remark::Transition { from, to }),
            _ => self.is_unusual = true,
        }
    }
}
