//! A damaged or out-of-order update gives an error and leaves the replica as it was.

use pique::{DelayedFeed, Replica, Update, UpdateError, Viewpoint};

use crate::observers::skirmish;

fn updates(viewpoint: Viewpoint) -> Vec<Update> {
    let mut world = skirmish(3);
    let observer = world.add_observer(viewpoint).unwrap();
    let step = |_| {
        world.step();
        world.update_for(observer).unwrap().cloned()
    };
    (0..40).filter_map(step).collect()
}

fn replica_of(updates: &[Update]) -> Replica {
    let mut replica = Replica::default();
    updates.iter().for_each(|update| replica.apply(update).unwrap());
    replica
}

#[test]
fn any_cut_or_flipped_byte_is_refused() {
    for update in &updates(Viewpoint::Spectator)[..3] {
        let bytes = update.to_bytes();
        assert_eq!(Update::from_bytes(&bytes).as_ref(), Ok(update));
        for at in 0..bytes.len() {
            assert!(Update::from_bytes(&bytes[..at]).is_err());
            for flip in [1, 0x80, 0xFF] {
                let mut damaged = bytes.clone();
                damaged[at] ^= flip;
                assert!(Update::from_bytes(&damaged).is_err());
            }
        }
    }
}

#[test]
fn a_gap_a_repeat_and_anothers_update_are_refused() {
    let [own, others] = ["Red", "Blue"].map(|faction| updates(Viewpoint::Faction(faction.into())));
    let mut replica = replica_of(&own[..5]);
    let before = replica.clone();
    assert_eq!(replica.apply(&own[6]), Err(UpdateError::Gap(6)));
    assert_eq!(replica.apply(&others[5]), Err(UpdateError::Gap(5)));
    assert!([0, 3, 4].iter().all(|&old| matches!(replica.apply(&own[old]), Err(UpdateError::Stale { .. }))));
    assert_eq!(replica, before);
    assert_eq!(Replica::default().apply(&own[1]), Err(UpdateError::Gap(1)));
    replica.apply(&own[5]).unwrap();
}

#[test]
fn a_client_that_lost_its_place_catches_up_and_goes_on() {
    let mut world = skirmish(3);
    let observer = world.add_observer(Viewpoint::Faction("Red".into())).unwrap();
    let (mut steady, mut lossy, mut gaps) = (Replica::default(), Replica::default(), 0);
    for tick in 0..90 {
        world.step();
        let update = world.update_for(observer).unwrap().unwrap();
        steady.apply(update).unwrap();
        if tick % 20 < 15 {
            if lossy.apply(update).is_err() {
                lossy.apply(&world.catch_up(observer).unwrap().unwrap()).unwrap();
                assert!(lossy.events().iter().all(|event| event.agent.is_none()));
                gaps += 1;
            }
            assert_eq!(lossy.entities(), steady.entities());
        }
    }
    assert_eq!(gaps, 4);
}

#[test]
fn a_delayed_feed_is_the_same_stream_later_and_its_late_joiners_see_the_past() {
    let (live, mut feed, mut late) = (updates(Viewpoint::Spectator), DelayedFeed::new(10), Replica::default());
    for (tick, update) in live.iter().enumerate() {
        feed.push(update.clone());
        let released = feed.pop(tick as u64).unwrap();
        assert_eq!(released.as_ref(), tick.checked_sub(10).map(|then| &live[then]));
        if tick == 25 {
            late.apply(&feed.catch_up().unwrap()).unwrap();
        } else if tick > 25 {
            late.apply(&released.unwrap()).unwrap();
        }
    }
    assert_eq!(late.entities(), replica_of(&live[..30]).entities());
}
