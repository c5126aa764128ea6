//! The same commands give the same bits: at any thread count, and across a save or a clone.

use std::sync::Arc;

use glam::Vec2;
use pique_core::testing::sampled;
use pique_core::{Random, Rate, Workers};
use pique_level::{Bodies, BodyEvent, Door, DoorId, DoorState, Driver, Level, LevelState, StepSettings};

use crate::scene::{at, grid, scattered_walls};

type Game = (Bodies, LevelState, Random);

fn town() -> Level {
    let mut builder = grid(&scattered_walls(3, 90, 12));
    for index in 0..80 {
        let (x, z) = (5.0 + (index % 9) as f32 * 9.0, 5.0 + (index / 9) as f32 * 9.0);
        builder.door(Door::new("", at(x, z), at(x + 1.0, z + 4.0)));
    }
    builder.build().unwrap()
}

fn start(level: &Level) -> Game {
    let (mut bodies, mut random) = (Bodies::default(), Random::new(5));
    for slot in 0..2200 {
        let radius = [0.3, 0.4][slot as usize % 2];
        bodies.insert(slot, level.random_standable(radius, &mut random).unwrap(), Vec2::X, radius, Driver::BuiltIn);
        if slot % 5 != 0 {
            bodies.go(slot, level.random_standable(radius, &mut random).unwrap(), 0.5, 2.0);
        }
    }
    (bodies, LevelState::new(level), random)
}

/// Continues the game, and returns every reported event followed by the saved game.
fn play(level: &Level, game: &mut Game, steps: u32, workers: &Workers) -> Vec<u8> {
    let mut log = Vec::new();
    for _ in 0..steps {
        let (bodies, state, random) = &mut *game;
        let settings = StepSettings { avoidance: true, path_budget: 40_000 };
        bodies.step(Some(level.view(state)), Rate::default(), workers, settings);
        assert!(bodies.events().is_sorted_by_key(|event| event.0));
        for &(_, event) in bodies.events() {
            if let BodyEvent::WantsDoor(door) = event {
                state.set_door(door, DoorState::Open);
            }
        }
        state.set_door(DoorId(random.below(80)), DoorState::Locked);
        log.extend(postcard::to_stdvec(&(bodies.events(), bodies.moved().collect::<Vec<_>>())).unwrap());
    }
    [log, game.0.to_saved(), game.1.to_saved(level)].concat()
}

#[test]
fn the_thread_count_changes_nothing() {
    let level = town();
    let mut game = start(&level);
    let alone = play(&level, &mut game, sampled(40).max(12), &Workers::Inline);
    assert!(game.0.path_counters().longest_wait > 0 && game.0.moved().count() > 1000);
    for threads in [2, 7] {
        let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
        assert!(play(&level, &mut start(&level), sampled(40).max(12), &Workers::Pool(pool)) == alone);
    }
}

#[test]
fn a_saved_or_cloned_game_continues_identically_in_a_fresh_level() {
    let level = town();
    let mut game = start(&level);
    play(&level, &mut game, 10, &Workers::Inline);
    let bodies = Bodies::from_saved(&game.0.to_saved(), Some(&level), false).unwrap();
    let mut loaded: Game = (bodies, LevelState::from_saved(&game.1.to_saved(&level), &level).unwrap().0, game.2);
    let mut cloned = game.clone();
    let expected = play(&level, &mut game, sampled(25), &Workers::Inline);
    assert!(loaded.1.fits(&level) && !LevelState::default().fits(&level));
    assert!(play(&town(), &mut loaded, sampled(25), &Workers::Inline) == expected);
    assert!(play(&level, &mut cloned, sampled(25), &Workers::Inline) == expected);
}
