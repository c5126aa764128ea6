//! Finds routes that use links: ladders, vaults and drops.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use smallvec::SmallVec;

use crate::parts::LinkId;
use crate::route_queries::Journey;
use crate::view::LevelView;

/// Every crossing costs this many metres more than its time does, so that a link which takes no time is never worth
/// crossing back and forth.
const MIN_COST: f32 = 0.5;

/// The search for one route gives up on links after this much work, in the unit of the path budget.
const MAX_WORK: u32 = 200_000;

/// One way across a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossing {
    /// The link that is crossed.
    pub link: LinkId,
    /// Whether the body goes from the link's `to` to its `from`.
    pub is_reversed: bool,
}

/// A crossing with its two ends, and its cost in metres of walking.
#[derive(Clone, Copy)]
pub(crate) struct Passage {
    pub crossing: Crossing,
    pub ends: [Vec3; 2],
    pub cost: f32,
}

impl LevelView<'_> {
    /// Returns where a body stands before a crossing and after it, unless it may not cross or has no room at either end.
    pub fn ends_of(&self, crossing: Crossing, radius: f32) -> Option<[Vec3; 2]> {
        let ends = self.passage(crossing, 0.0)?.ends;
        let [entry, exit] = ends.map(|end| self.nearest_foothold(end, radius));
        Some([entry?, exit?])
    }

    fn passage(&self, crossing: Crossing, speed: f32) -> Option<Passage> {
        let link = self.level.links().get(crossing.link.0 as usize)?;
        let needs = self.level.access.of_links[crossing.link.0 as usize];
        let ends = if crossing.is_reversed { [link.to, link.from] } else { [link.from, link.to] };
        let is_blocked = || ends.iter().any(|&end| self.block_at(end, 0.02).is_some());
        (self.keys & needs == needs && !(crossing.is_reversed && link.one_way) && !is_blocked()).then_some(Passage {
            crossing,
            ends,
            cost: link.seconds * speed + MIN_COST,
        })
    }

    /// Returns every crossing that the body may make.
    pub(crate) fn passages(&self, speed: f32) -> impl Iterator<Item = Passage> {
        let links = (0..self.level.links().len() as u32).map(LinkId);
        let crossings = links.flat_map(|link| [false, true].map(|is_reversed| Crossing { link, is_reversed }));
        crossings.filter_map(move |crossing| self.passage(crossing, speed))
    }

    /// Returns the crossings of the quickest route in order, or `None` if there is no route. The search's work is added
    /// to `work`.
    pub fn crossings_on(&self, journey: Journey, work: &mut u32) -> Option<SmallVec<[Crossing; 4]>> {
        // This is A* over the crossings and the goal. A walk between two of them is first given its straight line, and
        // is searched for only if it then comes first.
        let passages: Vec<Passage> = self.passages(journey.speed).collect();
        let (goal, start, limit) = (passages.len(), passages.len() + 1, work.saturating_add(MAX_WORK));
        let last_stretch = |from: Vec3| (from.distance(journey.to) - journey.within).max(0.0);
        let by_any_link = passages.iter().map(|it| it.cost + last_stretch(it.ends[1])).fold(f32::INFINITY, f32::min);
        let after_walk = |node: usize| passages.get(node).map_or(0.0, |it| it.cost);
        let estimate = |node: usize| passages.get(node).map_or(0.0, |it| last_stretch(it.ends[1]).min(by_any_link));
        let place = |node: usize| passages.get(node).map_or(journey.from, |it| it.ends[1]);
        let mut settled: Vec<Option<(f32, usize)>> = vec![None; start + 1];
        let mut open = BinaryHeap::from([Reverse((0, start, start, Some(0.0_f32.to_bits())))]);
        while let Some(Reverse((_, node, parent, exact))) = open.pop() {
            let mut push = |cost: f32, node, parent, is_exact: bool| {
                open.push(Reverse((
                    (cost + estimate(node)).to_bits(),
                    node,
                    parent,
                    is_exact.then_some(cost.to_bits()),
                )));
            };
            if settled[node].is_some() || node != goal && *work > limit {
                continue;
            }
            let Some(cost) = exact.map(f32::from_bits) else {
                *work = work.saturating_add(8);
                let walk = match passages.get(node) {
                    None => Some(Journey { from: place(parent), ..journey }),
                    Some(next) => self.ends_of(next.crossing, journey.radius).map(|[to, _]| Journey {
                        from: place(parent),
                        to,
                        within: 0.0,
                        ..journey
                    }),
                };
                if let Some(length) = walk.and_then(|walk| self.walk_length(walk, work, &mut |_, _| {})) {
                    push(settled[parent]?.0 + length + after_walk(node), node, parent, true);
                }
                continue;
            };
            settled[node] = Some((cost, parent));
            if node == goal {
                let nodes = std::iter::successors(Some(parent), |&node| Some(settled[node]?.1));
                let mut route: SmallVec<_> = nodes.map_while(|node| Some(passages.get(node)?.crossing)).collect();
                route.reverse();
                return Some(route);
            }
            *work = work.saturating_add(passages.len() as u32 / 8);
            push(cost + last_stretch(place(node)), goal, node, false);
            for (next, passage) in passages.iter().enumerate().filter(|&(next, _)| settled[next].is_none()) {
                push(cost + place(node).distance(passage.ends[0]) + passage.cost, next, node, false);
            }
        }
        None
    }
}
