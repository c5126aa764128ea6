//! On random levels whose doors lock and unlock, no body gets into a wall or a shut door, and no hand through one.

use glam::Vec2;
use pique::{EventKind, Pack, World};
use pique_core::Random;
use pique_core::testing::sampled;

use crate::common::world_of;
use crate::rooms::{Rooms, distance_to_segment, flat, segments_cross};

const SECONDS: u32 = 20;

/// Walkers who go to things, many of which are right beside a door or a wall.
fn pack(rooms: &Rooms, level: &str, random: &mut Random) -> String {
    let mut things = String::new();
    for index in 0..24 {
        let at = match rooms.doors.get(random.below(2 * rooms.doors.len() as u32 + 1) as usize) {
            Some(&[start, end]) => {
                let away = (end - start).normalize().perp() * [-0.4, -0.1, 0.1, 0.4][random.below(4) as usize];
                let at = start.lerp(end, 0.2 + 0.6 * random.unit() as f32) + away;
                format!("({}, 0, {})", at.x, at.y)
            }
            None => rooms.random_point(0.1, random),
        };
        things += &format!(r#"(interest: "{}", at: {at}),"#, ["Lever", "Seat", "Gathering"][index % 3]);
    }
    let agents: String = (0..12)
        .map(|index| format!(r#"(name: "W{index}", archetype: "Walker", at: {}),"#, rooms.random_point(0.5, random)))
        .collect();
    let (doors, cues, avoidance) = (rooms.door_list(), rooms.door_cues(SECONDS, random), random.below(4) > 0);
    format!(
        r#"[Archetype(name: "Walker", speed: 2.5),
        Interest(name: "Lever", senses: [Nearby(range: 7)], reuse: OncePerAgent, retry: 1,
            roles: [(name: "A", approach: (within: 1.6, run: true, or_nearest: true), interact: (seconds: 0.3))]),
        Interest(name: "Seat", senses: [Nearby(range: 7)], reuse: OncePerAgent, retry: 1,
            roles: [(name: "A", seats: [(at: (0, 0, 0))], approach: (within: 0), interact: (seconds: 1))]),
        Interest(name: "Gathering", senses: [Nearby(range: 7)], reuse: OncePerAgent, retry: 1,
            roles: [(name: "A", max: 4, approach: (within: 1.2), interact: (seconds: 0.5))]),
        Scenario(name: "s", seconds: {SECONDS}, avoidance: {avoidance}, level: {level}, doors: [{doors}],
            agents: [{agents}], interests: [{things}], script: [{cues}])]"#
    )
}

/// Runs the scenario, and gives how many interactions began. `clearance` is how near a wall a body's centre may be.
fn check(seed: u64, rooms: &Rooms, mut world: World, clearance: f32) -> u32 {
    let (walls, mut interactions) = (rooms.solid_cells().collect::<Vec<_>>(), 0);
    let wall_distance =
        |point: Vec2| walls.iter().map(|&low| point.clamp(low, low + 1.0).distance(point)).fold(f32::MAX, f32::min);
    let shut_doors = |world: &World| -> Vec<bool> {
        (0..rooms.doors.len()).map(|index| world.view().is_door_open(&format!("d{index}")) == Some(false)).collect()
    };
    let positions = |world: &World| world.view().agents().map(|agent| flat(agent.position())).collect::<Vec<_>>();
    while world.tick() < world.tick_at(SECONDS.into()) {
        let (before, was_shut) = (positions(&world), shut_doors(&world));
        world.step();
        let (place, is_shut) = (format!("seed {seed}, tick {}", world.tick()), shut_doors(&world));
        let shut = || (0..rooms.doors.len()).filter(|&it| was_shut[it] && is_shut[it]).map(|it| rooms.doors[it]);
        for (from, to) in before.into_iter().zip(positions(&world)).filter(|(from, to)| from != to) {
            assert!(wall_distance(to) > clearance, "{place}: {to} is in a wall");
            for door in shut() {
                assert!(!segments_cross(door, [from, to]), "{place}: {from} to {to} crosses {door:?}");
                assert!(distance_to_segment(door, to) > clearance.min(0.25), "{place}: {to} is in {door:?}");
            }
        }
        for event in world.events() {
            let EventKind::Interacted { at, .. } = event.kind else { continue };
            let thing = world.view().interest(event.interest.as_ref().unwrap().id).unwrap();
            let (hand, thing) = (flat(at), flat(thing.position()));
            let is_in_wall = |step: u8| wall_distance(hand.lerp(thing, f32::from(step) / 50.0)) == 0.0;
            assert!(!(0..50).any(is_in_wall), "{place}: {hand} reaches {thing} through a wall");
            assert!(
                !shut().any(|door| segments_cross(door, [hand, thing])),
                "{place}: {hand} reaches {thing} through a door"
            );
            assert!(hand.distance(thing) < 3.0, "{place}: {hand} is far from {thing}");
            interactions += 1;
        }
    }
    interactions
}

/// `PIQUE_SEEDS` asks for more levels.
pub fn seeds(thorough: u32) -> std::ops::Range<u64> {
    0..std::env::var("PIQUE_SEEDS").map_or(sampled(thorough).into(), |count| count.parse().unwrap())
}

#[test]
fn walls_and_doors_are_solid_on_grids() {
    for seed in seeds(15) {
        let mut random = Random::new(seed);
        let rooms = Rooms::new(3, true, &mut random);
        let pack = crate::common::pack(&pack(&rooms, &rooms.grid(), &mut random));
        assert!(check(seed, &rooms, world_of(&pack.scenarios()[0]), 0.29) > 10, "seed {seed}");
    }
}

#[test]
fn walls_and_doors_are_solid_on_meshes() {
    for seed in seeds(4) {
        let (mut random, folder) = (Random::new(seed), tempfile::tempdir().unwrap());
        let rooms = Rooms::new(2, false, &mut random);
        std::fs::write(folder.path().join("rooms.obj"), rooms.obj()).unwrap();
        std::fs::write(folder.path().join("pack.ron"), pack(&rooms, r#"File(path: "rooms.obj")"#, &mut random))
            .unwrap();
        let pack = Pack::load(folder.path()).unwrap_or_else(|error| panic!("{error}"));
        // A baked floor is right only to a voxel or two.
        assert!(check(seed, &rooms, world_of(&pack.scenarios()[0]), 0.15) > 10, "seed {seed}");
    }
}
