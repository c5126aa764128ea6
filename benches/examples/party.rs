//! Checks the party in `content/party`: its walkthroughs, half an hour left alone, and how it settles after a murder.
//!
//! The argument is the number of seeds, which is 20 by default. An unoptimised build plays only the first seconds.

use std::collections::BTreeMap;

use glam::Vec3;
use pique::{ActionContext, AgentId, EventKind, Pack, Scenario, World};

type Failure = Box<dyn std::error::Error>;

/// Every guest and every routine has to get something done in each stretch of this many seconds.
const STRETCH_SECONDS: f64 = 300.0;

fn require(holds: bool, world: &World, what: impl FnOnce() -> String) -> Result<(), Failure> {
    let (seed, time) = (world.settings().seed, world.view().time());
    if holds { Ok(()) } else { Err(format!("seed {seed}, {time:.1} s: {}", what()).into()) }
}

fn start(scenario: &Scenario, seed: u64) -> Result<World, Failure> {
    let mut settings = scenario.settings();
    settings.seed = seed;
    Ok(World::from_scenario(scenario, settings)?)
}

fn walk_through(scenario: &Scenario) -> Result<(), Failure> {
    let (mut world, mut judge) = (World::from_scenario(scenario, scenario.settings())?, scenario.judge());
    while world.tick() <= world.tick_at(scenario.seconds()) {
        world.step();
        judge.observe(&world);
    }
    let failure = judge.verdicts().into_iter().find_map(|verdict| verdict.failure);
    failure.map_or(Ok(()), |failure| Err(format!("{}: {failure}", scenario.name()).into()))
}

/// Who last said each line, where and when.
#[derive(Default)]
struct Lines(BTreeMap<String, BTreeMap<AgentId, (Vec3, f64)>>);

impl Lines {
    fn check(&mut self, world: &World, speaker: AgentId, text: &str) -> Result<(), Failure> {
        let (here, now) =
            (Vec3::from(world.view().agent(speaker).ok_or("no speaker")?.position()), world.view().time());
        let earlier = self.0.entry(text.to_owned()).or_default();
        for (&other, &(there, then)) in earlier.iter() {
            require(other != speaker || now - then >= 59.9, world, || format!("someone repeats {text:?}"))?;
            require(now - then >= 1.0 || there.distance(here) > 15.0, world, || format!("two say {text:?}"))?;
        }
        earlier.insert(speaker, (here, now));
        Ok(())
    }
}

/// Steps through one stretch, and returns the names of those who never got 2 m from where they were, or as cameras never turned.
fn play_stretch(world: &mut World, seconds: f64, lines: &mut Lines) -> Result<Vec<String>, Failure> {
    let mut idle: BTreeMap<_, _> =
        world.view().agents().map(|it| (it.id(), (Vec3::from(it.position()), it.facing()))).collect();
    for _ in 0..world.tick_at(seconds) {
        world.step();
        require(world.diagnostics().is_empty(), world, || format!("{:?}", world.diagnostics()))?;
        for event in world.events() {
            let is_trouble = matches!(event.kind.name(), "alert" | "saw" | "signal" | "tag_added" | "refused");
            require(!is_trouble, world, || event.to_string())?;
            if let (EventKind::Said { text, .. }, Some(speaker)) = (&event.kind, &event.agent) {
                lines.check(world, speaker.id, text)?;
            }
        }
        idle.retain(|&id, &mut (position, facing)| {
            world.view().agent(id).is_some_and(|it| match it.archetype() {
                "Camera" => (it.facing() - facing).abs() < 30.0,
                _ => position.distance(it.position().into()) < 2.0,
            })
        });
    }
    Ok(idle.keys().filter_map(|&id| world.view().agent(id)).map(|it| it.name().to_owned()).collect())
}

fn leave_alone(party: &Scenario, seed: u64, stretches: u32) -> Result<(), Failure> {
    /// The player, the bartender, and the guards who have a post and no routine.
    const STANDING: [&str; 9] = ["Wren", "Sam", "Captain Orr", "Finn", "Gus", "Hal", "Ines", "Jory", "Quill"];
    let (mut world, mut lines) = (start(party, seed)?, Lines::default());
    for _ in 0..stretches {
        let mut idle = play_stretch(&mut world, STRETCH_SECONDS, &mut lines)?;
        idle.retain(|name| !STANDING.contains(&name.as_str()));
        require(idle.is_empty(), &world, || format!("{idle:?} have not moved for five minutes"))?;
    }
    Ok(())
}

fn settle_after_a_murder(pack: &Pack, party: &Scenario, seed: u64) -> Result<(), Failure> {
    let mut world = start(party, seed)?;
    let count = |world: &World, tag| world.view().agents().filter(|it| it.has_tag(tag)).count();
    let play = |world: &mut World, seconds| (0..world.tick_at(seconds)).for_each(|_| world.step());
    play(&mut world, 60.0);
    let victim = world.view().agent_named("Guest#7").ok_or("no victim")?.id();
    world.run(
        &pack.compile_actions(r#"[Run("FireGun"), RemoveTag("Assaulting"), Run("Kill")]"#)?,
        ActionContext::agent(victim),
    )?;

    play(&mut world, 45.0);
    let host = world.view().agent_named("Lord Vane").ok_or("no host")?;
    require(host.roles().any(|role| role.1 == "Sheltered"), &world, || "the host is not sheltering".to_owned())?;
    require(count(&world, "Panicking") >= 60, &world, || "the guests have not fled".to_owned())?;

    play(&mut world, 300.0);
    let uneasy = |it: &pique::AgentView<'_>| {
        it.alert() != "Idle" || ["Panicking", "Witness", "Dead"].iter().any(|tag| it.has_tag(tag))
    };
    let uneasy: Vec<_> = world.view().agents().filter(uneasy).map(|it| it.name()).collect();
    require(uneasy.is_empty(), &world, || format!("{uneasy:?} have not settled"))?;
    let talkers = world.view().agents().filter(|it| it.roles().any(|role| role.1 == "Talker")).count();
    let has_host = world.view().agent_named("Lord Vane").is_some();
    require(talkers >= 15 && has_host, &world, || "the party has not started again".to_owned())
}

fn main() -> Result<(), Failure> {
    let pack = Pack::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../content/party"))?;
    let party = pack.scenario("party")?;
    if cfg!(debug_assertions) {
        return play_stretch(&mut start(party, 0)?, 3.0, &mut Lines::default()).map(drop);
    }
    pack.scenarios().iter().try_for_each(walk_through)?;
    let seeds = std::env::args().nth(1).map_or(Ok(20), |seeds| seeds.parse())?;
    let checks = (0..seeds).flat_map(|seed| [leave_alone(party, seed, 6), settle_after_a_murder(&pack, party, seed)]);
    let failures: Vec<_> = checks.filter_map(Result::err).inspect(|failure| eprintln!("{failure}")).collect();
    println!("{} of {} runs passed.", 2 * seeds - failures.len() as u64, 2 * seeds);
    failures.into_iter().next().map_or(Ok(()), Err)
}
