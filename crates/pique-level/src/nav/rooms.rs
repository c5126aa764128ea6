//! The connectivity of a navmesh, which shows that a goal is unreachable without a search.

use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;

use super::draft::Draft;
use crate::geometry::NONE;
use crate::parts::DoorId;

/// The rooms of a navmesh. A room is a set of polygons that are connected with no door between them, and a region is a
/// set of connected rooms.
#[derive(Clone, Debug)]
pub(crate) struct Rooms {
    count: usize,
    /// Each link holds two rooms and a gate between them.
    links: Vec<[u32; 3]>,
    /// Each link twice, once from either room, and sorted: the room, the other room and the gate.
    exits: Vec<[u32; 3]>,
    /// Each door with the index of each link whose gate it is part of, sorted.
    links_of_doors: Vec<(u32, u32)>,
    /// The region of each room while no door is locked.
    pub unlocked_regions: Vec<u32>,
}

impl Rooms {
    /// Returns the rooms, and the room of each polygon.
    pub(super) fn new(draft: &Draft, gates: &[SmallVec<[DoorId; 2]>]) -> (Self, Vec<u32>) {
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
        let links: Vec<[u32; 3]> = corners()
            .filter(|&(polygon, corner)| corner.gate != NONE && polygon < corner.neighbour)
            .map(|(polygon, corner)| [of_polygon[polygon as usize], of_polygon[corner.neighbour as usize], corner.gate])
            .collect();
        let mut exits: Vec<[u32; 3]> =
            links.iter().flat_map(|&[first, second, gate]| [[first, second, gate], [second, first, gate]]).collect();
        exits.sort_unstable();
        let doors_of =
            |(index, link): (u32, &[u32; 3])| gates[link[2] as usize].iter().map(move |door| (door.0, index));
        let mut links_of_doors: Vec<(u32, u32)> = (0..).zip(&links).flat_map(doors_of).collect();
        links_of_doors.sort_unstable();
        let rooms = Self { count, links, exits, links_of_doors, unlocked_regions: Vec::new() };
        (Self { unlocked_regions: rooms.regions(|_| true), ..rooms }, of_polygon)
    }

    /// Returns whether `regions` certainly still holds after a door has been locked or unlocked. Most doors have a way round
    /// them nearby, and then they part and join nothing.
    pub fn are_unchanged_by(&self, door: DoorId, regions: &[u32], passable: &impl Fn(u32) -> bool) -> bool {
        let own = &self.links_of_doors[self.links_of_doors.partition_point(|&(other, _)| other < door.0)..];
        own.iter().take_while(|&&(other, _)| other == door.0).all(|&(_, link)| {
            let [first, second, gate] = self.links[link as usize];
            let were_joined = regions[first as usize] == regions[second as usize];
            if passable(gate) { were_joined } else { !were_joined || self.are_joined_nearby(first, second, passable) }
        })
    }

    fn are_joined_nearby(&self, first: u32, second: u32, passable: &impl Fn(u32) -> bool) -> bool {
        const MAX_ROOMS: usize = 128;
        let (mut found, mut next) = (vec![first], 0);
        while let Some(&room) = found.get(next).filter(|_| found.len() < MAX_ROOMS && !found.contains(&second)) {
            next += 1;
            let exits = self.exits[self.exits.partition_point(|exit| exit[0] < room)..].iter();
            for &[_, other, gate] in exits.take_while(|exit| exit[0] == room).take(MAX_ROOMS) {
                if passable(gate) && !found.contains(&other) {
                    found.push(other);
                }
            }
        }
        found.contains(&second)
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
