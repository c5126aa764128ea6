//! The examples of the manual's pages on people and places, and the test packs of those names, hold in every way that a
//! world can be run.

use std::collections::{BTreeMap, BTreeSet};

use pique::{ActionContext, EventKind, InterestId, Pack, Replay, Scenario, Threads, Value, World};
use pique_core::testing::sampling;

use crate::common::{failures, fixture, pack, world_of};
use crate::invariants::Ledger;
use crate::saves::{cut, holds_when_disturbed};

/// Each page's name and text.
pub type Page = (&'static str, &'static str);
pub const PEOPLE: Page = ("people", include_str!("../../docs/people.md"));
pub const MISSIONS: Page = ("missions", include_str!("../../docs/missions.md"));
pub const PLACES: Page = ("places", include_str!("../../docs/places.md"));

pub fn listings((_, text): Page) -> Vec<&'static str> {
    text.split("```ron").skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

/// Each example of a page, with the cast that its first listing gives.
pub fn examples(page: Page) -> Vec<String> {
    let listings = listings(page);
    listings[1..].iter().map(|example| format!("[{}{example}]", listings[0])).collect()
}

/// Visits every scenario but the empty ones that the others extend.
pub fn for_each_scenario(pages: &[Page], mut visit: impl FnMut(&Pack, &Scenario)) {
    for &page in pages {
        for pack in examples(page).iter().map(|text| pack(text)).chain([fixture(page.0)]) {
            pack.scenarios()
                .iter()
                .filter(|it| !["hall", "open", "yard"].contains(&it.name()))
                .for_each(|it| visit(&pack, it));
        }
    }
}

/// Checks that nothing is carried by nobody, queued for nothing, or refers to what has gone.
#[derive(Clone, Default)]
struct Watch {
    ledger: Ledger,
    held: BTreeMap<InterestId, pique::AgentId>,
}

impl Watch {
    fn step(&mut self, world: &mut World) {
        self.ledger.step(world);
        for event in world.events() {
            let (Some(interest), agent) = (&event.interest, event.agent.as_ref().map(|it| it.id)) else { continue };
            match event.kind {
                EventKind::PickedUp { .. } => assert_eq!(self.held.insert(interest.id, agent.unwrap()), None),
                EventKind::PutDown { .. } => assert_eq!(self.held.remove(&interest.id), agent),
                EventKind::Removed { .. } => _ = self.held.remove(&interest.id),
                _ => {}
            }
        }
        let view = world.view();
        for (&id, &holder) in &self.held {
            assert_eq!(view.interest(id).unwrap().carrier(), Some(holder));
            assert!(!view.agent(holder).unwrap().is_knocked_out());
        }
        assert!(view.interests().filter_map(|it| it.carrier()).all(|carrier| view.agent(carrier).is_some()));
        let places: Vec<_> = view.agents().filter_map(|it| Some((it.place_in_queue()?, it.is_knocked_out()))).collect();
        let distinct: BTreeSet<_> = places.iter().map(|&(place, _)| place).collect();
        assert_eq!(distinct.len(), places.len());
        for ((id, ahead), is_knocked_out) in places {
            assert!(
                view.interest(id).is_some() && !is_knocked_out && (ahead == 0 || distinct.contains(&(id, ahead - 1)))
            );
        }
        let of_agents = view.agents().flat_map(|it| it.facts());
        for (name, value) in of_agents.chain(view.interests().flat_map(|it| it.facts())).chain(view.facts()) {
            match value {
                Value::Agent(Some(id)) => assert!(view.agent(id).is_some(), "{name}"),
                Value::Interest(Some(id)) => assert!(view.interest(id).is_some(), "{name}"),
                _ => {}
            }
        }
    }
}

#[test]
fn each_scenario_holds_and_its_replay_matches() {
    for page in [PEOPLE, PLACES] {
        assert!(examples(page).len() >= 6);
        examples(page).iter().for_each(|text| assert_eq!(pack(text).lints(), []));
    }
    for_each_scenario(&[PEOPLE, PLACES], |pack, scenario| {
        assert_eq!(pack.warnings(), []);
        let (mut world, mut watch, mut judge, mut events) =
            (world_of(scenario), Watch::default(), scenario.judge(), Vec::new());
        world.start_recording();
        while world.tick() <= world.tick_at(scenario.seconds()) {
            watch.step(&mut world);
            judge.observe(&world);
            events.extend_from_slice(world.events());
            // A guard who has no key is reported.
            let is_expected =
                |it: &pique::Diagnostic| scenario.name().contains("key") && it.message.contains("keeps failing");
            assert!(world.diagnostics().iter().all(is_expected), "{}: {:?}", scenario.name(), world.diagnostics());
        }
        assert_eq!(failures(scenario, &judge, &events), "");
        let replay = Replay::from_bytes(world.stop_recording().unwrap().as_bytes()).unwrap();
        let mut playback = replay.play(Threads::none()).unwrap();
        while playback.step().unwrap() {}
        assert_eq!(playback.world().state_hash(), world.state_hash());
    });
}

#[test]
fn each_scenario_continues_identically_from_a_save_and_a_reload() {
    for_each_scenario(&[PEOPLE, PLACES], |pack, scenario| {
        holds_when_disturbed(scenario, 3 * u64::from(sampling()) - 2, |world| *world = cut(pack, world));
        holds_when_disturbed(scenario, 31, |world| world.reload(pack).unwrap());
    });
}

#[test]
fn nothing_is_left_dangling_whoever_goes_at_whatever_tick() {
    let mut injected = 0;
    for_each_scenario(&[PEOPLE, PLACES], |pack, scenario| {
        let mishaps = ["[KnockOut]", "[Despawn]"].map(|ron| pack.compile_actions(ron).unwrap());
        let (mut world, mut watch) = (world_of(scenario), Watch::default());
        while world.tick() <= world.tick_at(scenario.seconds()) {
            if world.tick().is_multiple_of(u64::from(sampling()).pow(2)) {
                let before = world.snapshot();
                let agents =
                    world.view().agents().flat_map(|it| mishaps.iter().map(move |mishap| Ok((it.id(), mishap))));
                let victims: Vec<_> = agents.chain(world.view().interests().map(|it| Err(it.id()))).collect();
                for victim in victims {
                    match victim {
                        Ok((agent, mishap)) => world.run(mishap, ActionContext::agent(agent)).unwrap(),
                        Err(interest) => world.remove_interest(interest).unwrap(),
                    }
                    let mut branch = watch.clone();
                    (0..7).for_each(|_| branch.step(&mut world));
                    injected += 1;
                    // A load checks that the stores agree with each other.
                    if injected % 16 == 0 {
                        assert_eq!(cut(pack, &world).state_hash(), world.state_hash());
                    }
                    world.restore(&before).unwrap();
                }
            }
            watch.step(&mut world);
        }
    });
    assert!(injected > 2000, "{injected}");
}
