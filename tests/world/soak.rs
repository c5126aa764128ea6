//! Memory stays flat over a long run in which agents and interests keep coming and going.

use pique::{AgentSpec, InterestSpec, Level, Settings, World};

use crate::common::fixture;

fn resident_pages() -> u64 {
    std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
#[ignore = "runs a million ticks, and reads Linux's /proc"]
fn a_million_ticks_use_no_more_memory_than_the_first_tenth() {
    let mut settings = Settings::default();
    settings.level = Some(Level::open(24.0, 24.0).unwrap());
    let mut world = World::new(&fixture("yard"), settings).unwrap();
    let (mut hands, mut pages) = (Vec::new(), Vec::new());
    world.spawn_interest(InterestSpec::new("Puddle", [12.0, 0.0, 12.0])).unwrap();
    // The first reading pages in the code that takes it.
    resident_pages();
    for tick in 1..=1_000_000u64 {
        let place = [(1 + tick / 30 * 7 % 22) as f32, 0.0, (1 + tick / 30 * 5 % 21) as f32];
        if tick % 90 == 0 {
            hands.push(world.spawn_agent(AgentSpec::new("Hand", place).wander(9.0)).unwrap());
            hands.drain(..hands.len().saturating_sub(10)).for_each(|oldest| world.despawn(oldest).unwrap());
            world
                .spawn_interest(InterestSpec::new(["Wall", "Cards", "Clatter"][(tick / 90 % 3) as usize], place))
                .unwrap();
            let mut placed: Vec<_> = world.view().interests().skip(1).map(|interest| interest.id()).collect();
            placed.drain(..placed.len().saturating_sub(8)).for_each(|oldest| world.remove_interest(oldest).unwrap());
        }
        world.step();
        if tick % 100_000 == 0 {
            pages.push(resident_pages());
        }
    }
    println!("resident pages: {pages:?}\n{:?}", world.counters());
    assert!(world.counters().completions > 5000 && pages[9] <= pages[0] + 16);
}
