//! A level whose blocks come and go gives the same answers as one that is built afresh.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use pique_core::Random;
use pique_core::testing::sampling;
use pique_level::{Block, Door, Journey, Level, LevelBuilder, LevelState, LevelView, Link, ObstacleKind};
use pique_perception::Surroundings;

use crate::meshes::house;
use crate::scene::{at, grid, open, rooms};

fn route(view: LevelView, from: Vec3, to: Vec3) -> Option<f32> {
    view.route_length(Journey { from, to, within: 0.0, radius: 0.3, speed: 1.4 }, &mut 0, &mut |_, _| {})
}

/// Adds a block, or removes or moves one of the eight that there can be.
fn change(
    level: &Level,
    state: &mut LevelState,
    blocks: &mut BTreeMap<u64, Block>,
    is_turned: bool,
    random: &mut Random,
) {
    let (id, (sine, cosine)) =
        (random.below(8).into(), libm::sincosf(if is_turned { 7.0 * random.unit() as f32 } else { 0.0 }));
    let block = Block {
        kind: ObstacleKind::Wall,
        centre: level.random_standable(0.3, random).unwrap(),
        facing: Vec2::new(cosine, sine),
        size: Vec3::new(0.1 + 6.0 * random.unit() as f32, 2.4, 0.1 + 2.0 * random.unit() as f32),
    };
    let block = Some(block).filter(|_| random.below(4) > 0);
    _ = if let Some(block) = block { blocks.insert(id, block) } else { blocks.remove(&id) };
    state.set_block(id, block);
}

fn with_doors_and_links(mut builder: LevelBuilder) -> LevelBuilder {
    builder.door(Door { locked: true, key: Some("Key".into()), ..Door::new("gate", at(13.4, 0.0), at(13.6, 24.0)) });
    builder.link(Link { requires: vec!["Nimble".into()], ..Link::new("rope", at(1.5, 1.5), at(22.5, 22.5)) });
    builder
}

#[test]
fn a_level_that_is_changed_bit_by_bit_is_exactly_one_that_is_carved_at_once() {
    for seed in 0..36 / u64::from(sampling()).min(6) {
        let level = match seed % 3 {
            0 => with_doors_and_links(grid(&rooms(seed, 24))).build().unwrap(),
            1 => with_doors_and_links(open(24.0, 24.0)).build().unwrap(),
            _ => house(|_| {}).level,
        };
        let (mut state, mut blocks, mut random) = (LevelState::new(&level), BTreeMap::new(), Random::new(seed));
        for _ in 0..40 {
            change(&level, &mut state, &mut blocks, true, &mut random);
            let mut fresh = LevelState::new(&level);
            blocks.iter().for_each(|(&id, &block)| fresh.set_block(id, Some(block)));
            for keys in 0..4 {
                let [from, to] = [(); 2].map(|()| level.random_standable(0.3, &mut random).unwrap());
                let [changed, fresh] = [&state, &fresh].map(|state| {
                    let (view, mut heard) = (level.view(state).with_keys(keys), [None]);
                    view.sound_routes(from.into(), 99.0, &[to.into()], &mut heard);
                    (
                        route(view, from, to),
                        view.random_reachable(from, 4.0, 0.3, &mut Random::new(seed)),
                        heard[0].map(|it| it.length),
                    )
                });
                assert_eq!(changed, fresh, "seed {seed}");
            }
        }
    }
}

#[test]
fn blocks_give_the_routes_and_the_sight_of_walls_that_were_built_in() {
    let (mut compared, mut cut_off) = (0, 0);
    for seed in 0..24 / u64::from(sampling()).min(6) {
        let builder = || with_doors_and_links(if seed % 2 == 0 { grid(&rooms(seed, 24)) } else { open(24.0, 24.0) });
        let level = builder().build().unwrap();
        let (mut state, mut blocks, mut random) = (LevelState::new(&level), BTreeMap::new(), Random::new(seed));
        for _ in 0..25 {
            change(&level, &mut state, &mut blocks, false, &mut random);
            let mut rebuilt = builder();
            for block in blocks.values() {
                rebuilt.obstacle(
                    block.kind,
                    block.centre - block.size.with_y(0.0) / 2.0,
                    block.centre + block.size.with_y(0.0) / 2.0,
                );
            }
            let rebuilt = rebuilt.build().unwrap();
            let (rebuilt_state, from) =
                (LevelState::new(&rebuilt), rebuilt.random_standable(0.3, &mut random).unwrap());
            // A goal that is right at the locked door can be touched from its other side.
            let goals = (0..12).map(|_| rebuilt.random_standable(0.3, &mut random).unwrap());
            let goals: Vec<Vec3> = goals.filter(|goal| (goal.x - 13.5).abs() > 0.2).collect();
            // A block on its end closes a link, where a wall that was built in only moves that end.
            let is_link_covered =
                [at(1.5, 1.5), at(22.5, 22.5)].iter().any(|&end| level.view(&state).block_at(end, 0.02).is_some());
            let keys = seed / 2 % if is_link_covered { 2 } else { 4 };
            let [carved, built] = [level.view(&state), rebuilt.view(&rebuilt_state)].map(|view| view.with_keys(keys));
            for (&to, flooded) in goals.iter().zip(carved.route_lengths(from, &goals, 0.3, 1.4)) {
                let sees = |view: LevelView| view.clear_line((from + Vec3::Y).into(), (to + Vec3::Y).into());
                assert_eq!(sees(carved), sees(built), "seed {seed}");
                // Paths are not always the shortest, and where two routes take as long, one may be over the link.
                let is_alike = |found: Option<f32>| match (found, route(built, from, to)) {
                    (Some(found), Some(expected)) => (found - expected).abs() <= 0.15 * expected + 0.1 || keys >= 2,
                    (found, expected) => found == expected,
                };
                assert!(
                    is_alike(route(carved, from, to)) && is_alike(flooded),
                    "seed {seed}: {from} to {to}, {flooded:?}, {:?}",
                    route(built, from, to)
                );
                (compared, cut_off) = (compared + 1, cut_off + u32::from(flooded.is_none()));
            }
        }
    }
    assert!(cut_off > 50 && compared - cut_off > 300, "{cut_off} of {compared}");
}

#[test]
fn the_visible_squares_are_those_to_which_a_ray_is_clear() {
    let (mut visible, mut differing) = (0, 0);
    for seed in 0..24 / u64::from(sampling()).min(6) {
        let mut builder = with_doors_and_links(grid(&rooms(seed, 24)));
        builder.obstacle(
            if seed % 2 == 0 { ObstacleKind::Window } else { ObstacleKind::LOW_COVER },
            at(5.2, 5.2),
            at(5.4, 9.2),
        );
        let level = builder.build().unwrap();
        let (mut state, mut blocks, mut random) = (LevelState::new(&level), BTreeMap::new(), Random::new(seed));
        for _ in 0..20 {
            change(&level, &mut state, &mut blocks, true, &mut random);
            let (view, eye) = (level.view(&state), level.random_standable(0.3, &mut random).unwrap() + Vec3::Y * 1.6);
            let (middle, mut found) =
                (|square: glam::IVec2| at(square.x as f32 + 0.5, square.y as f32 + 0.5) + Vec3::Y * 0.9, Vec::new());
            view.visible_squares(eye, [Vec2::ZERO, Vec2::splat(24.0)], 0.9, |_| true, |square| found.push(square));
            for square in (0..24 * 24).map(|index| glam::IVec2::new(index % 24, index / 24)) {
                visible += u32::from(found.contains(&square));
                differing += u32::from(found.contains(&square) != view.clear_line(eye.into(), middle(square).into()));
            }
        }
    }
    // A line that grazes a corner may fall either way.
    assert!(visible > 1000 && differing * 200 < visible, "{differing} of {visible}");
}

#[test]
fn a_block_on_one_floor_leaves_the_other_free() {
    let mut scene = house(|_| {});
    let block =
        Block { kind: ObstacleKind::Wall, centre: at(5.0, 3.0), facing: Vec2::X, size: Vec3::new(1.0, 2.0, 3.0) };
    scene.state.set_block(0, Some(block));
    let [below, above] =
        [0.0, 3.0].map(|y| route(scene.view(), Vec3::new(3.0, y, 3.0), Vec3::new(7.0, y, 3.0)).unwrap());
    assert!(below > 5.5 && above < 4.1, "{below} {above}");
}

#[test]
fn a_long_run_of_changes_leaves_the_level_as_it_was() {
    let level = open(500.0, 500.0).build().unwrap();
    let (mut state, mut blocks, mut random) = (LevelState::new(&level), BTreeMap::new(), Random::new(1));
    let stays = Block { kind: ObstacleKind::Wall, centre: at(5.0, 5.0), facing: Vec2::X, size: Vec3::splat(2.0) };
    state.set_block(99, Some(stays));
    let before = route(level.view(&state), at(1.0, 5.0), at(400.0, 400.0));
    for _ in 0..600 {
        change(&level, &mut state, &mut blocks, true, &mut random);
        assert!(route(level.view(&state), at(1.0, 5.0), at(9.0, 5.0)).is_some_and(|metres| metres > 8.3));
    }
    blocks.keys().for_each(|&id| state.set_block(id, None));
    assert_eq!(route(level.view(&state), at(1.0, 5.0), at(400.0, 400.0)), before);
}
