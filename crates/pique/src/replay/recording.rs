//! The calls that start and stop a recording.

use super::{ENVELOPE, Replay};
use crate::world::{Recorder, World};

impl World {
    /// Starts to record, in place of any recording under way: the world as it is, its pack and level, and from now on
    /// every call, and every answer from the game's own code and surroundings.
    pub fn start_recording(&mut self) {
        self.sim_view().setup.host_log.start_recording();
        self.recorder = Some(Recorder::starting_from(self));
    }

    /// What has been recorded so far. The recording goes on.
    pub fn recording(&self) -> Option<Replay> {
        self.recorder.as_ref().map(seal)
    }

    /// Ends the recording, and gives it.
    pub fn stop_recording(&mut self) -> Option<Replay> {
        self.sim_view().setup.host_log.stop();
        self.recorder.take().as_ref().map(seal)
    }
}

fn seal(Recorder { ticks, bytes }: &Recorder) -> Replay {
    let head = postcard::to_stdvec(&(ticks.start, ticks.end)).unwrap_or_default();
    Replay { bytes: ENVELOPE.seal(&[&head, bytes]).into(), ticks: ticks.clone() }
}
