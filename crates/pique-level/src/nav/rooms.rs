//! The connectivity of a navmesh, which shows that a goal is unreachable without a search.

use petgraph::unionfind::UnionFind;

use super::draft::Draft;
use crate::geometry::NONE;

/// The rooms of a navmesh. A room is a set of polygons that are connected with no door between them, and a region is a
/// set of connected rooms. The cost of locking a door therefore depends on the number of rooms, not of polygons.
#[derive(Debug)]
pub(crate) struct Rooms {
    count: usize,
    /// Each link holds two rooms and a gate between them.
    links: Vec<[u32; 3]>,
    /// The region of each room while no door is locked.
    pub unlocked_regions: Vec<u32>,
}

impl Rooms {
    /// Returns the rooms, and the room of each polygon.
    pub(super) fn new(draft: &Draft) -> (Self, Vec<u32>) {
        let corners = || (0..).zip(&draft.polygons).flat_map(|(id, polygon)| polygon.iter().map(move |it| (id, it)));
        let mut joined = UnionFind::<u32>::new(draft.polygons.len());
        for (polygon, corner) in corners().filter(|(_, corner)| corner.neighbour != NONE && corner.gate == NONE) {
            joined.union(polygon, corner.neighbour);
        }
        let mut of_polygon = joined.into_labeling();
        let (mut numbers, mut count) = (vec![NONE; of_polygon.len()], 0);
        for room in &mut of_polygon {
            let number = &mut numbers[*room as usize];
            if *number == NONE {
                *number = count as u32;
                count += 1;
            }
            *room = *number;
        }
        let links = corners()
            .filter(|&(polygon, corner)| corner.gate != NONE && polygon < corner.neighbour)
            .map(|(polygon, corner)| [of_polygon[polygon as usize], of_polygon[corner.neighbour as usize], corner.gate])
            .collect();
        let rooms = Self { count, links, unlocked_regions: Vec::new() };
        (Self { unlocked_regions: rooms.regions(|_| true), ..rooms }, of_polygon)
    }

    /// Returns the region of each room, given which gates can be passed.
    pub fn regions(&self, passable: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut joined = UnionFind::<u32>::new(self.count);
        for &[first, second, _] in self.links.iter().filter(|link| passable(link[2])) {
            joined.union(first, second);
        }
        joined.into_labeling()
    }
}
