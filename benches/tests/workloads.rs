//! Tests that each workload does the work that the manual says it does.

use std::collections::BTreeSet;
use std::path::Path;

use pique::{Event, Pack, World};
use pique_bench::targets::{Bound, Row, figure, turns};
use pique_bench::{Case, City, Heap, Length, Rooms, Runner, Variant, measure};

/// Runs a city for some ticks, and returns the world and each tick's events.
fn run(case: Case, agents: u32, ticks: u32) -> (World, Vec<Vec<Event>>) {
    let scenario = City { agents, map: None, case }.scenario().unwrap();
    let mut world = World::from_scenario(&scenario, scenario.settings()).unwrap();
    let step = |_| {
        world.step();
        world.events().to_vec()
    };
    let events = (0..ticks).map(step).collect();
    (world, events)
}

fn count(events: &[Event], kind: &str, interest: &str) -> usize {
    let is_about = |event: &Event| event.interest.as_ref().is_some_and(|it| it.name.as_str() == interest);
    events.iter().filter(|event| event.kind.name() == kind && is_about(event)).count()
}

fn distance(from: [f32; 3], to: [f32; 3]) -> f32 {
    let (x, z) = (to[0] - from[0], to[2] - from[2]);
    (x * x + z * z).sqrt()
}

#[test]
fn the_city_has_its_intruders_interests_and_noises_in_proportion() {
    let (world, ticks) = run(Case::City, 3000, 30);
    assert_eq!(world.view().agents().filter(|agent| agent.archetype() == "Intruder").count(), 30);
    let all = ticks.concat();
    assert_eq!(["Chore", "Dice", "Crash"].map(|name| count(&all, "spawned", name)), [238, 59, 3]);
    // Each of the 30 intruders steps twice a second, and the steps are spread evenly over the ticks.
    assert!(ticks.iter().all(|events| count(events, "spawned", "Tread") == 2));
    let side = f64::from(Rooms::for_agents(3000).metres());
    assert!((19.0..21.0).contains(&(side * side / 3000.0)));
}

#[test]
fn a_leg_is_about_28_metres_by_path() {
    let (level, wander) = (Rooms::for_agents(10_000).level(), City::WANDER_METRES);
    let pack = Pack::from_ron(&format!(
        r#"[Archetype(name: "A"), Scenario(name: "s", seconds: 0, rate: 10, avoidance: false, level: {level},
            crowds: [(archetype: "A", count: 100, wander: {wander})])]"#
    ));
    let scenario = pack.unwrap().scenario("s").unwrap().clone();
    let mut world = World::from_scenario(&scenario, scenario.settings()).unwrap();
    let positions = |world: &World| world.view().agents().map(|agent| agent.position()).collect::<Vec<_>>();
    (0..300).for_each(|_| world.step());
    let (mut metres, mut last, paths) = (0.0, positions(&world), world.counters().paths);
    for _ in 0..2000 {
        world.step();
        let now = positions(&world);
        metres += last.iter().zip(&now).map(|(&from, &to)| distance(from, to)).sum::<f32>();
        last = now;
    }
    let (leg, speed) = (metres / (world.counters().paths - paths) as f32, metres / 100.0 / 200.0);
    assert!((27.0..29.5).contains(&leg), "{leg}");
    assert!((speed / City::SPEED - 1.0).abs() < 0.03, "{speed}");
}

#[test]
fn everyone_hears_the_explosion_and_stops_for_it() {
    let all = run(Case::Explosion, 400, 40).1.concat();
    assert_eq!(["spawned", "perceived", "joined"].map(|kind| count(&all, kind, "Explosion")), [1, 400, 400]);
}

#[test]
fn dormant_interests_stay_dormant() {
    let (world, ticks) = run(Case::Dormant, 200, 30);
    assert_eq!(world.view().interests().filter(|interest| interest.name() == "Relic").count(), 2000);
    assert_eq!(count(&ticks.concat(), "activated", "Relic"), 0);
}

#[test]
fn a_packed_square_does_not_grow_with_its_crowd() {
    let (world, _) = run(Case::Packed, 1500, 1);
    assert_eq!(world.view().agents_within([25.0, 0.0, 25.0], 36.0).count(), 1500);
}

#[test]
fn watching_everyone_takes_many_more_rays() {
    let [plain, watched] = [Case::City, Case::Watched].map(|case| run(case, 400, 12).0.counters().rays);
    assert!(watched > 10 * plain && plain > 0, "{watched} and {plain}");
}

#[test]
fn long_trips_leave_the_neighbourhood() {
    let furthest = |case| {
        let scenario = City { agents: 400, map: None, case }.scenario().unwrap();
        let mut settings = scenario.settings();
        (settings.rate, settings.avoidance) = (2.0, false);
        let mut world = World::from_scenario(&scenario, settings).unwrap();
        let homes: Vec<_> = world.view().agents().map(|agent| agent.position()).collect();
        (0..120).for_each(|_| world.step());
        world.view().agents().zip(homes).map(|(agent, home)| distance(home, agent.position())).fold(0.0, f32::max)
    };
    let (plain, trips) = (furthest(Case::City), furthest(Case::Trips));
    assert!(plain < 45.0 && trips > 50.0, "{plain} and {trips}");
}

#[test]
fn the_town_has_its_people_and_furniture_in_proportion_and_its_alarm_rings() {
    let (world, ticks) = run(Case::Town, 200, 8 * 30 + 2);
    let people = |kind| world.view().agents().filter(|agent| agent.archetype() == kind).count();
    assert_eq!(["Thief", "Officer", "Civilian", "Guard"].map(people), [1, 10, 100, 89]);
    let placed = |names: &str| names.split(' ').map(|name| count(&ticks[0], "spawned", name)).sum::<usize>();
    let furniture = "AlarmButton Bar Chair Closet HandPump HidingSpot Poker Table Telephone Torch Urinate";
    assert_eq!([furniture, "Tripwire", "Corpse"].map(placed), [60, 2, 1]);
    assert_eq!(count(&ticks.concat(), "spawned", "Alarm"), 1);
    assert_eq!(count(&run(Case::Tripwires, 200, 1).1[0], "spawned", "Tripwire"), 20);
}

#[test]
fn the_town_is_built_from_every_file_of_the_stealth_library() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../content/stealth");
    let files = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let of_pack = files.filter(|path| path.extension().is_some_and(|it| it == "ron" || it == "sud"));
    assert_eq!(
        of_pack.collect::<Vec<_>>(),
        pique_stealth::FILES.iter().map(|it| folder.join(it.0)).collect::<Vec<_>>()
    );
}

#[test]
fn a_guard_among_a_thousand_marks_perceives_each_once_while_he_remembers_it() {
    // A guard's memory lasts 25 s.
    let all = run(Case::Marks, 10, 24 * 30).1.concat();
    let perceived = all.iter().filter(|event| event.kind.name() == "perceived");
    let pairs: Vec<_> = perceived.map(|it| (it.agent.as_ref().unwrap().id, it.interest.as_ref().unwrap().id)).collect();
    assert_eq!(pairs.iter().collect::<BTreeSet<_>>().len(), pairs.len());
    assert!(pairs.len() > 10 * 300, "{}", pairs.len());
}

#[test]
fn the_game_of_the_hosted_case_moves_the_bodies_and_casts_the_rays() {
    let scenario = City { agents: 300, map: None, case: Case::Hosted }.scenario().unwrap();
    let variant = Variant { avoidance: false, detail: false };
    let runner = Runner::new(&scenario, Case::Hosted, variant, 0, 1, Heap::default()).unwrap();
    let work = measure(runner, Length { warm_up: 0, ticks: 300 }, || {}).work;
    assert!(work.paths == 0 && work.rays > 0 && work.events["completed"] > 0, "{work:?}");
}

#[test]
fn cases_are_listed_in_their_own_order() {
    assert!(Case::ALL.iter().all(|&(case, name, agents, _)| (case.name(), case.agents()) == (name, agents)));
}

#[test]
fn a_target_is_met_only_by_a_figure_on_its_right_side() {
    let met = |over, under, bound| Row::ratio("", [over, under], "ms", bound).met;
    assert!(met(10.0, 2.0, Bound::AtMost(5.0)) && !met(10.1, 2.0, Bound::AtMost(5.0)));
    assert!(met(10.0, 2.0, Bound::AtLeast(5.0)) && !met(9.9, 2.0, Bound::AtLeast(5.0)));
    assert!(!met(10.0, 0.0, Bound::AtLeast(5.0)));
    assert_eq!([0.0, 0.001_234, 1.234, 12.34, 1234.0].map(figure), ["0", "0.00123", "1.23", "12.3", "1234"]);
    assert_eq!(turns(70).collect::<Vec<_>>(), [30, 30, 10]);
}
