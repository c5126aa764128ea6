//! The calls that record a world, and play a recording.

use pique::{Replay, Threads};

use crate::buffers::{Buffer, give_bytes};
use crate::handles::{LentArrays, PiqueWorld, Running, add_world, with_session, with_world};
use crate::pointers::{output, slice};
use crate::status::{Failure, PIQUE_BAD_VALUE, PiqueStatus, guard};

/// Starts to record a world, in place of any recording under way.
#[unsafe(no_mangle)]
pub extern "C" fn pique_world_start_recording(world: PiqueWorld) -> PiqueStatus {
    with_world(world, |world| {
        world.start_recording();
        Ok(())
    })
}

/// Ends the recording, and lends it. In a file, `pique replay` and `pique inspect` play it with no game.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_world_stop_recording(
    world: PiqueWorld,
    bytes: *mut *const u8,
    length: *mut usize,
) -> PiqueStatus {
    let not_recording = || Failure(PIQUE_BAD_VALUE, "that world is not being recorded".to_owned());
    with_world(world, |world| unsafe {
        give_bytes(Buffer::Replay, bytes, length, || {
            Ok(world.stop_recording().ok_or_else(not_recording)?.as_bytes().to_vec())
        })
    })
}

/// Makes a world that plays a recording. It can be read like any other, and is freed with `pique_world_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_replay_open(bytes: *const u8, length: usize, world: *mut PiqueWorld) -> PiqueStatus {
    guard(|| {
        let (bytes, world) = unsafe { (slice(bytes, length, "bytes")?, output(world, "world")?) };
        world.write(add_world(Running::Replay(Replay::from_bytes(bytes)?.play(Threads::none())?.into())));
        Ok(())
    })
}

/// Plays a recording's next step, and gives whether there was one. After `PIQUE_DIVERGED` the step has been played too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pique_replay_step(world: PiqueWorld, has_stepped: *mut bool) -> PiqueStatus {
    with_session(world, |session| {
        let has_stepped = unsafe { output(has_stepped, "has_stepped") }?;
        let Running::Replay(playback) = &mut session.running else {
            return Err(Failure(PIQUE_BAD_VALUE, "that world is not a replay".to_owned()));
        };
        session.lent = LentArrays::default();
        has_stepped.write(playback.step()?);
        Ok(())
    })
}
