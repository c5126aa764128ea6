//! Saving and loading does not change a run, and a damaged save is refused.

use pique::{
    AgentSpec, Body, Error, InterestSpec, Outcome, Pack, Request, RequestKind, Save, Scenario, Settings, Update, World,
};
use pique_core::testing::{sampled, sampling};
use xxhash_rust::xxh3::xxh3_64;

use crate::common::{content, fixture, of_kind, pack, run_until, world_of};

pub fn cut(pack: &Pack, world: &World) -> World {
    let save = Save::from_bytes(world.save().as_bytes()).unwrap();
    World::load(pack, &save, world.settings().clone()).unwrap()
}

/// Runs a scenario beside a copy that is put through `disturb` before each tick that `period` divides.
pub fn holds_when_disturbed(scenario: &Scenario, period: u64, disturb: impl Fn(&mut World)) {
    let (mut whole, mut disturbed, name) = (world_of(scenario), world_of(scenario), scenario.name());
    let updates = |world: &World| -> Vec<Option<Update>> {
        scenario
            .observers()
            .map(|name| world.update_for(world.observer_named(name).unwrap()).unwrap().cloned())
            .collect()
    };
    for tick in 0..=whole.tick_at(scenario.seconds()) {
        if tick % period == 0 {
            disturb(&mut disturbed);
            assert!(disturbed.save() == whole.save(), "`{name}` is not the same after tick {tick}");
        }
        whole.step();
        disturbed.step();
        assert_eq!(disturbed.events(), whole.events(), "{name}");
        assert_eq!(
            (updates(&disturbed), disturbed.diagnostics().len()),
            (updates(&whole), whole.diagnostics().len()),
            "{name}"
        );
    }
    assert_eq!(disturbed.state_hash(), whole.state_hash(), "{name}");
}

#[test]
fn every_scenario_continues_identically_from_a_save() {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../content")).unwrap();
    let packs = folders
        .map(|entry| entry.unwrap().path())
        // The party is too long for this. Its library's scenarios have all the same kinds of state.
        .filter(|folder| !folder.ends_with("party"))
        .map(|folder| Pack::load(folder).unwrap())
        .chain(["rules", "yard", "touch", "fights"].map(fixture));
    for pack in packs {
        pack.scenarios().iter().for_each(|scenario| {
            holds_when_disturbed(scenario, 53 * u64::from(sampling()), |world| *world = cut(&pack, world))
        });
    }
}

#[test]
fn the_piss_test_and_a_conversation_can_be_saved_or_reloaded_at_every_tick() {
    let (pack, again) = (content("stealth"), content("stealth"));
    for name in ["piss_test", "poker"] {
        let scenario = pack.scenario(name).unwrap();
        holds_when_disturbed(scenario, sampling().into(), |world| *world = cut(&pack, world));
        holds_when_disturbed(scenario, sampling().into(), |world| world.reload(&again).unwrap());
    }
}

#[test]
fn waiting_actions_and_chain_reactions_are_saved_in_the_packs_own_language() {
    let pack = pack(
        r##"[Facts({"n": 0.5, "word": "", "flag": false}), Archetype(name: "A", player: true), Interest(name: "I", facts: {"k": 1}, lifespan: 1),
        Action(name: "Many", run: [InRadius(99, InRadius(99, InRadius(99, Set("self.n", "self.n + 1")))), Signal("done")]),
        Scenario(name: "s", seconds: 1, level: Open(size: (20, 20)), crowds: [(archetype: "A", count: 70)], script: [
            (agent: "A#0", target: "A#1", run: [After(0.2, All([
                Random([(0.1, Signal("a")), (0.2, Set("self.n", 3)), (1e9, Line(text: "\"é\\\n", audience: [Allies], seconds: 0.3))]),
                Spawn(interest: "I", label: "l", at: Target, with: (facts: {"k": -2.5}, facing: 30)),
                IfElse("self.word == ''", Set("self.word", "target.name"), Despawn), Set("self.flag", true), SetStance(Prone),
                Later(OnInterests("I", "source.k + 9", After(0.1, Teleport(to: (1.1, 0, 2.3))))),
            ]))]),
            (time: 0.5, agent: "A#0", run: [Run("Many")]),
        ])]"##,
    );
    holds_when_disturbed(&pack.scenarios()[0], 1, |world| *world = cut(&pack, world));
}

#[test]
fn requests_that_were_not_answered_are_issued_again_once() {
    let pack = pack(
        r#"[Archetype(name: "Guard"), Interest(name: "Noise", senses: [Sound(range: 9)], roles: [
        (name: "Ear", approach: (within: 1), interact: (animation: "peer"), on_join: [Say("Hm?")])])]"#,
    );
    let mut settings = Settings::default();
    (settings.bodies, settings.batch_rays) = (Body::Host, true);
    let mut world = World::new(&pack, settings).unwrap();
    world
        .spawn_agent(AgentSpec::new("Guard", [0.0; 3]))
        .and(world.spawn_agent(AgentSpec::new("Guard", [20.0, 0.0, 0.0])))
        .unwrap();
    world.spawn_interest(InterestSpec::new("Noise", [5.0, 0.0, 0.0])).unwrap();
    world.step();
    let asked: Vec<Request> = world.requests().to_vec();
    assert!(matches!([&asked[0].kind, &asked[1].kind], [RequestKind::Speak { .. }, RequestKind::Move { .. }]));
    let mut loaded = cut(&pack, &cut(&pack, &world));
    loaded.step();
    assert_eq!(loaded.requests(), asked);
    loaded.answer(asked[0].ticket, Outcome::Done);
    let mut loaded = cut(&pack, &loaded);
    loaded.step();
    assert_eq!(loaded.requests(), &asked[1..]);
    loaded.answer(asked[1].ticket, Outcome::Done);
    loaded.reload(&pack).unwrap();
    assert_eq!(of_kind(&run_until(&mut loaded, 0.2), "interacted").len(), 1);
}

/// Saves that between them hold most of the layout.
fn busy_saves() -> Vec<(Pack, Save)> {
    let moments = [
        ("stealth", "poker", 4.0),
        ("stealth", "piss_test", 12.0),
        ("arena", "overheard_banter", 1.5),
        ("arena", "missiles", 6.0),
        ("demo", "night_watch", 6.0),
    ];
    let save = |(folder, scenario, seconds)| {
        let pack = content(folder);
        let mut world = world_of(pack.scenario(scenario).unwrap());
        run_until(&mut world, seconds);
        (pack, world.save())
    };
    moments.map(save).into()
}

#[test]
fn a_save_that_is_cut_short_or_has_a_byte_flipped_is_refused() {
    let (_, save) = &busy_saves()[0];
    let mut bytes = save.as_bytes().to_vec();
    for at in 0..bytes.len() {
        assert!(matches!(Save::from_bytes(&bytes[..at]), Err(Error::File(cause)) if cause.contains("cut short")));
        for flip in [1, 0x80, 0xFF] {
            bytes[at] ^= flip;
            assert!(Save::from_bytes(&bytes).is_err());
            bytes[at] ^= flip;
        }
    }
    bytes[8] = 3;
    assert!(Save::from_bytes(&bytes).unwrap_err().to_string().contains("format 3, which is newer"));
}

/// `PIQUE_FORGERIES` asks for more of them.
#[test]
fn a_forged_save_with_a_good_checksum_causes_no_panic() {
    let count = std::env::var("PIQUE_FORGERIES").map_or(sampled(300).into(), |count| count.parse().unwrap());
    let (mut refused, mut loaded) = (0, 0);
    for (pack, save) in busy_saves() {
        for round in 0..count {
            let (mut bytes, random) = (save.as_bytes().to_vec(), xxh3_64(&u64::to_le_bytes(round)));
            let end = bytes.len() - 8;
            let byte = &mut bytes[20 + (random >> 16) as usize % (end - 20)];
            *byte = [byte.wrapping_add(1), byte.wrapping_sub(1), 0, (random >> 8) as u8][random as usize % 4];
            let checksum = xxh3_64(&bytes[..end]);
            bytes[end..].copy_from_slice(&checksum.to_le_bytes());
            match Save::from_bytes(&bytes).and_then(|save| World::load(&pack, &save, save.settings())) {
                Ok(mut world) => {
                    (0..20).for_each(|_| world.step());
                    loaded += u32::from(world.save().tick() == world.tick());
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > sampled(100) && loaded > sampled(100), "{refused} refused, {loaded} loaded");
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let (folder, saves) = (tempfile::tempdir().unwrap(), busy_saves());
    let path = folder.path().join("slot.sav");
    saves[0].1.write(&path).unwrap();
    // A reader that has the old file open still gets all of it, which shows that it was not overwritten in place.
    let old = folder.path().join("old");
    std::fs::hard_link(&path, &old).unwrap();
    saves[1].1.write(&path).unwrap();
    assert_eq!([Save::read(&old).unwrap(), Save::read(&path).unwrap()], [saves[0].1.clone(), saves[1].1.clone()]);
    assert!(
        saves[0].1.write(folder.path().join("no/such/folder")).is_err() && saves[0].1.write(folder.path()).is_err()
    );
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
    assert!(Save::read(env!("CARGO_MANIFEST_PATH")).unwrap_err().to_string().contains("not a Pique save"));
}
