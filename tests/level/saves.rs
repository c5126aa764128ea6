//! Saved bodies, saved doors and recipes load exactly, survive a change to the level, and are rejected when corrupt.

use glam::{Vec2, Vec3};
use pique_core::{Random, Rate, Workers};
use pique_level::{
    Bodies, BodyEvent, Door, DoorId, DoorState, Driver, Level, LevelBuilder, LevelState, Light, LightId, NoiseZone,
    ObstacleKind, StepSettings,
};

use crate::scene::{Scene, at, grid, open};

fn lamp(name: &str, x: f32) -> Light {
    Light { name: name.to_owned(), position: at(x, 2.0), range: 5.0, brightness: 0.5, on: true }
}

fn house() -> LevelBuilder {
    let mut builder = grid(&["....#.....", "..........", "....#..=..", "....#.....", "..........", "+~..#....."]);
    builder.door(Door::new("north", at(4.5, 1.0), at(4.5, 2.0))).door(Door::new("", at(4.5, 4.0), at(4.5, 5.0)));
    builder.light(lamp("hall", 2.0)).light(lamp("", 7.0)).ambient(0.25).wall_loss(6.0);
    builder.noise_zone(NoiseZone { centre: at(8.0, 4.0), radius: 2.0, masking: 3.0 });
    builder
}

/// Issues a random mix of all the commands, and then takes a step.
fn play(level: &Level, bodies: &mut Bodies, state: &mut LevelState, random: &mut Random) {
    for _ in 0..random.below(3).saturating_sub(1) {
        let (slot, point) = (random.below(14), level.random_standable(0.3, random).unwrap());
        match random.below(30) {
            0 => bodies.remove(slot),
            1..=3 => bodies.insert(slot, point, Vec2::X, 0.3, Driver::BuiltIn),
            4 => bodies.insert(slot, point, Vec2::Y, 0.25, Driver::Host),
            5 => bodies.stop(slot),
            6 => bodies.teleport(slot, point),
            7 => bodies.anchor(slot, random.below(3) == 0),
            8 => bodies.set_solid(slot, random.below(3) != 0),
            9 => bodies.set_radius(slot, [0.25, 0.3][random.below(2) as usize]),
            10 => bodies.set_steering_period(slot, random.below(5) as u8),
            11 => bodies.set_velocity(slot, Vec2::ONE),
            12 => bodies.go(slot, Vec3::NAN, f32::INFINITY, f32::NAN),
            13 => drop(state.set_door(DoorId(slot % 2), [DoorState::Shut, DoorState::Locked][slot as usize / 10])),
            14..=18 => bodies.go(slot, at(8.0, 4.0), 0.0, 2.0),
            _ => bodies.go(slot, point, 0.2, 1.4),
        }
    }
    let settings = StepSettings { avoidance: random.below(50) != 0, path_budget: 0 };
    bodies.step(Some(level.view(state)), Rate::default(), &Workers::Inline, settings);
    for &(_, event) in bodies.events() {
        if let BodyEvent::WantsDoor(door) = event {
            state.set_door(door, DoorState::Open);
        }
    }
}

fn busy(level: &Level, seed: u64, steps: u32) -> (Bodies, LevelState, Random) {
    let (mut bodies, mut state, mut random) = (Bodies::default(), LevelState::new(level), Random::new(seed));
    for slot in 0..12 {
        bodies.insert(slot, level.random_standable(0.3, &mut random).unwrap(), Vec2::X, 0.3, Driver::BuiltIn);
    }
    (0..steps).for_each(|_| play(level, &mut bodies, &mut state, &mut random));
    (bodies, state, random)
}

/// Corrupts a few bytes, or overwrites some with an extreme number.
pub fn corrupted(bytes: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..=random.below(2) {
        let place = random.below(bytes.len() as u32 - 4) as usize;
        let awkward = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, 1e19, 1e-40, 0.0, 30_000.0];
        match random.below(3) {
            0 => bytes[place] ^= 1 << random.below(8),
            1 => bytes[place] = random.below(256) as u8,
            _ => bytes[place..place + 4].copy_from_slice(&awkward[random.below(8) as usize].to_le_bytes()),
        }
    }
    bytes
}

#[test]
fn bodies_that_are_loaded_in_every_step_continue_identically() {
    let level = house().build().unwrap();
    for seed in 0..4 {
        let (mut bodies, mut state, mut random) = busy(&level, seed, 0);
        let (mut loaded, mut loaded_state, mut same_random) = busy(&level, seed, 0);
        for step in 0..2500 {
            play(&level, &mut bodies, &mut state, &mut random);
            play(&level, &mut loaded, &mut loaded_state, &mut same_random);
            let saved = bodies.to_saved();
            assert!(loaded.to_saved() == saved && loaded.events() == bodies.events(), "seed {seed}, step {step}");
            loaded = Bodies::from_saved(&saved, Some(&level), false).unwrap();
            loaded_state = LevelState::from_saved(&loaded_state.to_saved(&level), &level).unwrap().0;
            assert!(loaded.to_saved() == saved && loaded_state == state);
        }
        assert!(bodies.path_counters().searches > 100 && bodies.slots() == 14);
    }
}

#[test]
fn a_cancelled_walk_leaves_nothing_in_a_save() {
    let saved = |goal| {
        let mut scene = Scene::new(open(9.0, 9.0));
        let slot = scene.send(at(1.0, 1.0), goal);
        scene.bodies.stop(slot);
        scene.step();
        scene.bodies.to_saved()
    };
    assert_eq!(saved(at(5.0, 5.0)), saved(at(8.0, 2.0)));
}

#[test]
fn corrupt_saved_bodies_are_refused_or_run_safely() {
    let level = house().build().unwrap();
    let (mut refused, mut taken) = (0, 0);
    for seed in 0..8 {
        let (bodies, state, mut random) = busy(&level, seed, 200);
        let saved = bodies.to_saved();
        assert!((0..saved.len()).all(|length| Bodies::from_saved(&saved[..length], Some(&level), false).is_err()));
        for round in 0..500 {
            let ground = (round % 4 != 0).then_some(&level);
            let Ok(mut bodies) = Bodies::from_saved(&corrupted(&saved, &mut random), ground, round % 7 == 0) else {
                refused += 1;
                continue;
            };
            for step in 0..12 {
                let settings = StepSettings { avoidance: step < 9, ..StepSettings::default() };
                bodies.step(ground.map(|level| level.view(&state)), Rate::default(), &Workers::Inline, settings);
            }
            assert!(bodies.positions().iter().all(|position| position.is_finite()));
            assert!(bodies.facings().iter().chain(bodies.velocities()).all(|vector| vector.is_finite()));
            taken += 1;
        }
    }
    assert!(refused > 500 && taken > 500, "{refused} refused, {taken} taken");
}

#[test]
fn walkers_find_new_paths_when_the_level_has_changed() {
    let mut scene = Scene::new(open(12.0, 8.0));
    let slot = scene.send(at(1.0, 1.0), at(11.0, 1.0));
    scene.run(1.0);
    let mut walled = open(12.0, 8.0);
    walled.obstacle(ObstacleKind::Wall, at(6.0, 0.0), at(7.0, 6.0));
    let level = walled.build().unwrap();
    assert_ne!(level.digest(), scene.level.digest());
    scene.bodies = Bodies::from_saved(&scene.bodies.to_saved(), Some(&level), true).unwrap();
    scene.level = level;
    assert_eq!(scene.finish(), BodyEvent::Arrived);
    assert!(scene.walked[slot as usize] > 14.0);
}

#[test]
fn a_new_radius_takes_a_new_path_and_the_same_one_changes_nothing() {
    let mut scene = Scene::new(grid(&["....#....", ".........", "....#...."]));
    let slot = scene.send(at(1.5, 1.5), at(7.5, 1.5));
    let hosted = scene.add_sized(at(0.4, 0.4), 0.3, Driver::Host);
    scene.run(0.5);
    let before = scene.bodies.to_saved();
    scene.bodies.set_radius(slot, 0.3);
    assert_eq!(scene.bodies.to_saved(), before);
    scene.bodies.set_radius(slot, 0.6);
    assert_eq!((scene.finish(), scene.bodies.radius(slot)), (BodyEvent::NoRoute, 0.6));
    assert_eq!([slot, hosted, 2].map(|it| scene.bodies.driver(it)), [Some(Driver::BuiltIn), Some(Driver::Host), None]);
}

#[test]
fn doors_and_lights_are_found_again_in_a_patched_level() {
    let level = house().build().unwrap();
    let mut state = LevelState::new(&level);
    state.set_door(DoorId(0), DoorState::Open);
    state.set_door(DoorId(1), DoorState::Locked);
    state.set_light(LightId(0), false);
    let mut patched = open(10.0, 6.0);
    patched.door(Door { open: true, ..Door::new("new", at(1.0, 1.0), at(1.0, 2.0)) });
    patched.door(Door::new("", at(4.5, 4.0), at(4.5, 5.0))).light(lamp("porch", 1.0)).light(lamp("hall", 3.0));
    let (saved, patched) = (state.to_saved(&level), patched.build().unwrap());
    let (loaded, lost) = LevelState::from_saved(&saved, &patched).unwrap();
    assert_eq!([0, 1].map(|id| loaded.door(DoorId(id))), [DoorState::Open, DoorState::Locked]);
    assert_eq!([0, 1].map(|id| loaded.light(LightId(id))), [true, false]);
    assert_eq!(lost, ["the level no longer has the door \"north\"", "the level no longer has a light at (7, 0, 2)"]);

    let mut random = Random::new(1);
    assert!((0..saved.len()).all(|length| LevelState::from_saved(&saved[..length], &level).is_err()));
    let loaded = (0..2000).filter_map(|_| LevelState::from_saved(&corrupted(&saved, &mut random), &level).ok());
    assert!(loaded.inspect(|(state, _)| assert!(state.fits(&level))).count() > 100);
}

/// Checks that a recipe builds the same level, and that a corrupt recipe is either rejected or builds a working level.
fn check_recipe(level: &Level, rounds: u32) {
    let recipe = level.recipe();
    let again = pique_import::level_from_recipe(&recipe).unwrap();
    assert!(again.recipe() == recipe && again.digest() == level.digest() && again.bounds() == level.bounds());
    assert!(again.placed() == level.placed() && again.obstacles() == level.obstacles());
    assert!(again.doors() == level.doors() && again.lights() == level.lights());
    assert!(again.polygons(0.3).eq(level.polygons(0.3)));
    assert!((0..recipe.len()).all(|length| pique_import::level_from_recipe(&recipe[..length]).is_err()));
    let mut random = Random::new(2);
    for level in (0..rounds).filter_map(|_| pique_import::level_from_recipe(&corrupted(&recipe, &mut random)).ok()) {
        level.prepare(0.3).unwrap();
        assert!(level.polygons(0.3).flatten().all(|corner| corner.is_finite()));
    }
}

#[test]
fn a_recipe_builds_the_same_grid() {
    let level = house().build().unwrap();
    check_recipe(&level, 1500);
    let mut brighter = house();
    brighter.ambient(1.0).light(lamp("more", 1.0));
    let brighter = brighter.build().unwrap();
    assert!(brighter.digest() == level.digest() && brighter.recipe() != level.recipe());
}

#[test]
fn a_recipe_builds_the_same_tiled_map() {
    let map = r#"<map orientation="orthogonal" width="10" height="10" tilewidth="1" tileheight="1" version="1.10">
        <objectgroup id="1">
        <object id="1" type="wall" x="2" y="2"><polygon points="0,0 3,1 1,3"/></object>
        <object id="2" type="door" name="gate" x="6" y="1"><polyline points="0,0 0,2"/></object>
        <object id="3" type="light" x="7" y="7"/>
        <object id="4" type="patrol" name="round" x="1" y="8"><polyline points="0,0 5,0"/></object>
        <object id="5" type="agent" x="8" y="8"><properties><property name="archetype" value="guard"/>
        <property name="patrol" value="round"/><property name="brave" type="bool" value="true"/></properties></object>
        <object id="6" type="crate" x="8" y="2"><properties><property name="kg" type="int" value="9"/></properties></object>
        </objectgroup></map>"#;
    let level = crate::scene::load(&[("map.tmx", map.as_bytes())], 1.0).unwrap();
    assert_eq!(level.placed().len(), 5);
    check_recipe(&level, 1500);
}

#[test]
fn a_recipe_builds_the_same_mesh() {
    let ramp = b"v 0 0 0\nv 0 0 2\nv 2 0.5 2\nv 2 0.5 0\nf 1 2 3 4\n";
    check_recipe(&crate::scene::load(&[("ramp.obj", ramp)], 1.5).unwrap(), 20);
}
