//! Tests of sight, memory, hearing, the spatial index and the ray budget, without the rest of Pique.

use pique_perception::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn guard() -> Viewer {
    Viewer::new([0.0; 3], [1.0, 0.0, 0.0])
}

fn rate(settings: &SightSettings, target: Target, light: f32) -> f32 {
    let glance = Sight::new(settings).unwrap().glance(&guard(), &target, false);
    glance.map_or(0.0, |glance| glance.rate([Some(light); 8]))
}

fn usual() -> SightSettings {
    SightSettings::new(15.0, 120.0)
}

#[test]
fn distance_cone_light_and_movement_each_change_the_rate() {
    let ahead = Target::person([5.0, 0.0, 0.0]);
    let mut running = ahead;
    running.speed = 4.0;
    assert_eq!(rate(&usual(), ahead, 1.0), 5.0);
    assert_eq!(rate(&usual(), running, 1.0), 10.0);
    assert_eq!(rate(&usual(), Target::person([15.0, 0.0, 0.0]), 1.0), 3.0);
    assert_eq!(rate(&usual(), Target::person([3.0, 0.0, 4.0]), 1.0), 2.5);
    assert!((rate(&usual(), ahead, 0.575) - 2.5).abs() < 1e-5);
    assert_eq!(rate(&usual(), ahead, 0.15), 0.0);
    assert_eq!(rate(&usual(), Target::person([1.0, 0.0, 1.8]), 1.0), 0.0);
}

#[test]
fn a_close_sense_works_behind_and_in_the_dark() {
    let mut settings = usual();
    let mut close = Cone::new(2.0, 360.0, 4.0);
    close.needs_light = false;
    settings.cones.push(close);
    assert_eq!([-1.0, 1.0, 3.0].map(|x| rate(&settings, Target::person([x, 0.0, 0.0]), 0.0)), [3.0, 3.0, 0.0]);
}

#[test]
fn a_vertical_limit_hides_someone_on_a_ledge() {
    let mut settings = usual();
    settings.cones.iter_mut().for_each(|cone| cone.vertical = 60.0);
    assert_eq!(rate(&settings, Target::person([3.0, 5.0, 0.0]), 1.0), 0.0);
    assert!(rate(&settings, Target::person([10.0, 5.0, 0.0]), 1.0) > 0.0);
}

#[test]
fn sight_is_lost_further_out_than_it_is_gained() {
    let sight = Sight::new(&usual()).unwrap();
    let in_view = |x: f32, is_seen| sight.glance(&guard(), &Target::person([x, 0.0, 0.0]), is_seen).is_some();
    assert_eq!([in_view(16.0, false), in_view(16.0, true), in_view(17.0, true)], [false, true, false]);
}

#[test]
fn each_blocked_ray_lowers_the_rate_in_proportion() {
    let glance = Sight::new(&usual()).unwrap().glance(&guard(), &Target::person([15.0, 0.0, 0.0]), false).unwrap();
    assert_eq!((glance.rate([Some(1.0), None, None]), glance.rate([None; 3])), (1.0, 0.0));
}

#[test]
fn a_bad_setting_is_named() {
    let error = Sight::new(&SightSettings::new(f32::NAN, 120.0)).unwrap_err();
    assert_eq!(error.setting, "range");
}

#[test]
fn awareness_builds_drains_and_leaves_a_last_known_position() {
    let (mut memory, mut lost) = (Memory::default(), 0);
    let seen = [0.6, 0.6, 0.6, 0.0].map(|gain| {
        let is_new = memory.glimpse(7, gain, [gain, 0.0, 0.0], 5);
        memory.end_look(0.25, |_| lost += 1);
        is_new
    });
    assert_eq!((seen, lost), ([false, true, false, false], 1));
    assert!(!memory.learn(7, [9.0; 3], [9.0; 3], 4), "old news changes nothing");
    let contact = memory.get(7).unwrap();
    assert_eq!((contact.awareness, contact.in_sight, contact.position), (0.75, false, [0.6, 0.0, 0.0]));
}

#[test]
fn a_sound_is_heard_within_its_range_times_hearing_less_masking() {
    let route = SoundRoute::new(12.0, [0.0; 3]);
    let cases = [(12.0, 1.0, 0.0), (10.0, 1.0, 0.0), (10.0, 1.5, 0.0), (10.0, 1.5, 4.0)];
    assert_eq!(
        cases.map(|(range, hearing, masking)| route.is_heard(range, hearing, masking)),
        [true, false, true, false]
    );
}

fn point() -> impl Strategy<Value = [f32; 3]> {
    [-60.0..60.0f32, -5.0..5.0, -60.0..60.0]
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_index_agrees_with_brute_force(
        cell in 0.5..30.0f32,
        edits in prop::collection::vec((0..80u32, prop::option::weighted(0.8, (point(), 1..8u32))), 0..200),
        queries in prop::collection::vec((point(), prop_oneof![0.0..40.0f32, Just(1e9)], 1..8u32), 10),
    ) {
        let (mut index, mut plain) = (SpatialIndex::new(cell), [None; 80]);
        for (id, edit) in edits {
            plain[id as usize] = edit;
            match edit {
                Some((position, layers)) => index.set(id, position, layers),
                None => index.remove(id),
            }
        }
        for (centre, radius, layers) in queries {
            let mut found = Vec::new();
            index.within(centre, radius, layers, |id, _| found.push(id));
            found.sort();
            let is_near = |at: [f32; 3]| glam::Vec3::from(at).distance_squared(centre.into()) <= radius * radius;
            let matches = |id: &u32| plain[*id as usize].is_some_and(|(at, own)| own & layers != 0 && is_near(at));
            prop_assert_eq!(found, (0..80).filter(matches).collect::<Vec<_>>());
        }
    }

    #[test]
    fn anything_lit_in_plain_view_is_noticed_within_four_looks(turn in -60.0..60.0f32, distance in 0.0..15.0f32) {
        let at = [distance * libm::cosf(turn.to_radians()), 0.0, distance * libm::sinf(turn.to_radians())];
        prop_assert!(rate(&usual(), Target::person(at), 1.0) * 0.8 >= 1.0);
        prop_assert!(rate(&usual(), Target::thing(at), 1.0) * 0.125 >= 1.0);
    }

    #[test]
    fn no_look_waits_longer_than_the_stated_bound(needs in prop::collection::vec(1..12u32, 1..40), budget in 1..60u32) {
        let bound = u64::from(2 * needs.iter().sum::<u32>() / budget);
        let mut due = vec![0; needs.len()];
        for now in 0..300 {
            let claims = (0..needs.len()).map(|viewer| RayClaim::new(due[viewer], viewer as u32, needs[viewer]));
            let mut claims: Vec<_> = claims.collect();
            let (granted, waiting) = share_rays(&mut claims, budget);
            prop_assert!(granted.len() == 1 || granted.iter().map(|claim| claim.rays).sum::<u32>() <= budget);
            prop_assert!(waiting.iter().all(|claim| now - claim.due < bound));
            granted.iter().for_each(|claim| due[claim.viewer as usize] = now + 1);
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_quick_test_never_rules_out_what_a_glance_finds(
        angle in prop_oneof![Just(0.0), Just(90.0), Just(180.0), Just(360.0), 0.0f32..360.0],
        forward in prop::array::uniform2(-2i8..3),
        at in prop::array::uniform3(-12i8..13),
    ) {
        let sight = Sight::new(&SightSettings::new(10.0, angle)).unwrap();
        let viewer = Viewer::new([0.0; 3], [forward[0].into(), 0.0, forward[1].into()]);
        let target = Target::person(at.map(f32::from));
        let is_found = sight.glance(&viewer, &target, true).is_some();
        prop_assert!(!is_found || sight.may_see(&viewer, target.position));
        let is_behind = angle < 170.0 && i32::from(forward[0]) * i32::from(at[0]) + i32::from(forward[1]) * i32::from(at[2]) < 0;
        prop_assert!(!is_behind || !sight.may_see(&viewer, target.position));
    }
}
