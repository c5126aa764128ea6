//! Finds out which points of a carved navmesh are joined to one start.
//!
//! Rooms answer that for the original navmesh, but a block can cut a room in two. Labelling the rooms again would take
//! time in proportion to the level. So once a block may have done that, this searches from both ends in turn, and stops
//! when they meet or one runs out.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;

use super::mesh::{NavMesh, NavPoint};

/// What is known of a polygon.
#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unknown,
    Joined,
    CutOff,
    /// The search from the goal has reached it, and is not over.
    NearGoal,
}

/// Polygons to expand, the nearest to the other end first.
type Frontier = BinaryHeap<Reverse<(u32, u32)>>;

/// Buffers that one start after another uses.
#[derive(Default)]
struct Buffers {
    /// The mark of each polygon.
    marks: Vec<Mark>,
    /// The polygons whose marks have to be cleared afterwards.
    marked: Vec<u32>,
    from_start: Frontier,
    from_goal: Frontier,
}

thread_local! {
    static SPARE: Cell<Option<Box<Buffers>>> = const { Cell::new(None) };
}

/// What the questions so far have shown about one start. Many questions cost little more than the hardest of them.
pub(crate) struct Reach {
    start: NavPoint,
    buffers: Option<Box<Buffers>>,
}

impl Reach {
    pub fn new(start: NavPoint) -> Self {
        Self { start, buffers: None }
    }

    /// Returns whether a path leads to `goal`, through the gates that `passable` allows.
    pub fn includes(&mut self, mesh: &NavMesh, goal: NavPoint, passable: impl Fn(u32) -> bool) -> bool {
        let start = self.start;
        if goal.polygon == start.polygon {
            return true;
        }
        let Buffers { marks, marked, from_start, from_goal } = &mut **self.buffers.get_or_insert_with(|| {
            let mut buffers = SPARE.take().unwrap_or_default();
            buffers.marks.resize(buffers.marks.len().max(mesh.polygon_count() as usize), Mark::Unknown);
            buffers.marks[start.polygon as usize] = Mark::Joined;
            buffers.marked.push(start.polygon);
            buffers.from_start.push(Reverse((0, start.polygon)));
            buffers
        });
        if marks[goal.polygon as usize] != Mark::Unknown {
            return marks[goal.polygon as usize] == Mark::Joined;
        }
        let (first, mut have_met) = (marked.len(), false);
        marks[goal.polygon as usize] = Mark::NearGoal;
        marked.push(goal.polygon);
        from_goal.push(Reverse((0, goal.polygon)));
        let mut expand = |frontier: &mut Frontier, toward: Vec2, mark: Mark| {
            let (Reverse((_, polygon)), mut meets) = (frontier.pop()?, false);
            for edge in mesh.edges_of(polygon).iter().filter(|edge| passable(edge.gate)) {
                let found = &mut marks[edge.neighbour as usize];
                if *found == Mark::Unknown {
                    *found = mark;
                    marked.push(edge.neighbour);
                    frontier.push(Reverse((
                        edge.start.midpoint(edge.end).distance_squared(toward).to_bits(),
                        edge.neighbour,
                    )));
                }
                meets |= *found != mark && *found != Mark::CutOff;
            }
            Some(meets)
        };
        while !have_met {
            match expand(from_start, goal.point, Mark::Joined) {
                Some(false) => {}
                meets => {
                    have_met = meets.is_some();
                    break;
                }
            }
            let Some(meets) = expand(from_goal, start.point, Mark::NearGoal) else { break };
            have_met = meets;
        }
        for &polygon in &marked[first..] {
            if marks[polygon as usize] == Mark::NearGoal {
                marks[polygon as usize] = if have_met { Mark::Joined } else { Mark::CutOff };
            }
        }
        from_start.extend(from_goal.drain().filter(|_| have_met));
        have_met
    }
}

impl Drop for Reach {
    fn drop(&mut self) {
        if let Some(mut buffers) = self.buffers.take() {
            let Buffers { marks, marked, from_start, .. } = &mut *buffers;
            marked.drain(..).for_each(|polygon| marks[polygon as usize] = Mark::Unknown);
            from_start.clear();
            SPARE.set(Some(buffers));
        }
    }
}
