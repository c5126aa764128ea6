//! A game of hide and seek, which measures how well the stealth library's guards search.

use pique::{EventKind, Threads, World};
use pique_core::Random;

use crate::Rooms;
use crate::city::{load_with, scenario_of};

/// A search that has found nobody by then is counted as having taken this long.
pub const LONGEST_SECONDS: f64 = 900.0;

const ROOMS: Rooms = Rooms { across: 5 };
/// The intruder slips away at this time, after the guards have seen her.
const HIDES_AT_SECONDS: f64 = 1.0;

/// How the guards search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// As the library has it.
    Team,
    /// Each walks to random points near where she was lost, as the library of the first release has it.
    Wandering,
}

const WANDERING: &str = r#"Tree(name: "Wandering", run: Forever(Sequence([
    Task(Animate(animation: "search", seconds: 2)),
    Optional(Fallback([Task(GoTo(to: NearEnemy(6))), Task(GoTo(to: Around(5)))])),
]))),"#;

/// Returns a scenario called `bench`. Four guards see an intruder in the middle one of 25 rooms. She then crouches in a
/// corner of another room, which the seed chooses, and the guards are kept searching.
pub fn scenario_text(seed: u64) -> String {
    let (mut random, count) = (Random::new(seed), ROOMS.across * ROOMS.across);
    let room = (count / 2 + 1 + random.below(count - 1)) % count;
    let [x, z] =
        [room % ROOMS.across, room / ROOMS.across].map(|it| f64::from(it * Rooms::PITCH + 6 * random.below(2)) + 0.5);
    let guards =
        [18, 19, 20, 21].map(|z| format!(r#"(name: "G{z}", archetype: "Guard", at: (16.5, 0, {z}))"#)).join(", ");
    format!(
        r#"Scenario(name: "bench", seconds: {LONGEST_SECONDS}, seed: {seed}, rate: 10, level: {},
        agents: [{guards}, (name: "Wren", archetype: "Thief", at: (22.5, 0, 19.5))],
        script: [
            (time: {HIDES_AT_SECONDS}, agent: "Wren", run: [SetStance(Crouching), Teleport(to: ({x}, 0, {z}))]),
            (time: 10, every: 10, at: (20, 0, 20), run: [InRadius(100, RaiseAlert("Searching"))]),
        ])"#,
        ROOMS.level()
    )
}

/// Returns the seconds from the moment that the intruder hides until a guard sees her.
pub fn seconds_to_find(method: Method, seed: u64) -> Result<f64, String> {
    let link = if method == Method::Team { r#"link: "StealthSearch""# } else { r#"link: "Wandering""# };
    let texts = pique_stealth::FILES.iter().map(|(_, text)| text.replace(r#"link: "StealthSearch""#, link));
    let texts: Vec<String> = texts.collect();
    let files: Vec<_> = pique_stealth::FILES.iter().zip(&texts).map(|(file, text)| (file.0, text.as_str())).collect();
    let scenario = scenario_of(&load_with(&files, &format!("[{WANDERING} {}]", scenario_text(seed)))?)?;
    let mut settings = scenario.settings();
    settings.threads = Threads::none();
    let mut world = World::from_scenario(&scenario, settings).map_err(|error| error.to_string())?;
    while world.tick() < world.tick_at(HIDES_AT_SECONDS + LONGEST_SECONDS) {
        world.step();
        let mut events = world.events().iter().filter(|event| event.time > HIDES_AT_SECONDS);
        if let Some(event) =
            events.find(|event| matches!(&event.kind, EventKind::Saw { target, .. } if target.name == "Wren"))
        {
            return Ok(event.time - HIDES_AT_SECONDS);
        }
    }
    Ok(LONGEST_SECONDS)
}
