//! The log of the game's answers. They are written down while recording, and given back in its place while replaying.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pique_core::{AgentId, key_of};
use pique_perception::{SoundRoute, Surroundings};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::{Command, InterestId};

const OFF: u8 = 0;
const RECORDING: u8 = 1;
const PLAYING: u8 = 2;

/// One call to the game. Threads call in any order, so each answer is filed under its call. Within a parallel phase
/// only one thread makes a call whose answer can change, so the answers to one call always come in the same order.
#[derive(Serialize)]
pub(crate) enum HostCall<'a> {
    /// A call to an action or a behaviour. These run in order, so they need nothing to tell them apart.
    Commands,
    Task(AgentId),
    Function(u32, Option<AgentId>, &'a [f64]),
    Admits(AgentId, InterestId),
    ClearLine([f32; 3], [f32; 3]),
    Light([f32; 3]),
    SoundRoutes([f32; 3], f32, &'a [[f32; 3]]),
    Masking([f32; 3]),
    CanTouch([f32; 3], [f32; 3]),
    ClearLines(&'a [[[f32; 3]; 2]]),
    StandablePoints([f32; 3], [f32; 3]),
    RouteLengths([f32; 3], &'a [[f32; 3]], f32, &'a [&'a str]),
}

/// The answers given during one step, or one call on the world, by the hash of the [`HostCall`].
pub(crate) type Answers = BTreeMap<u64, VecDeque<Vec<u8>>>;

/// The log takes a lock only while a recording is made or played.
#[derive(Default)]
pub(crate) struct HostCallLog {
    mode: AtomicU8,
    answers: Mutex<Answers>,
}

impl HostCallLog {
    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, mode: u8, answers: Answers) {
        self.mode.store(mode, Ordering::Relaxed);
        *self.answers() = answers;
    }

    pub fn start_recording(&self) {
        self.set(RECORDING, Answers::new());
    }

    pub fn play(&self, answers: Answers) {
        self.set(PLAYING, answers);
    }

    pub fn stop(&self) {
        self.set(OFF, Answers::new());
    }

    pub fn is_running(&self) -> bool {
        self.mode.load(Ordering::Relaxed) != OFF
    }

    pub fn take_answers(&self) -> Answers {
        std::mem::take(&mut self.answers())
    }

    /// Gets the game's answer. A replay that makes a call which was not recorded has diverged, and gets the default.
    pub fn call_host<'a, T>(&self, call: impl FnOnce() -> HostCall<'a>, ask: impl FnOnce() -> T) -> T
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let mode = self.mode.load(Ordering::Relaxed);
        if mode == OFF {
            return ask();
        }
        let key = key_of(postcard::to_stdvec(&call()).unwrap_or_default());
        if mode == PLAYING {
            let recorded = self.answers().get_mut(&key).and_then(VecDeque::pop_front);
            return recorded.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
        }
        let answer = ask();
        self.answers().entry(key).or_default().push_back(postcard::to_stdvec(&answer).unwrap_or_default());
        answer
    }

    /// Gets the commands that one of the game's actions or behaviours gives.
    pub fn ask_for_commands(&self, ask: impl FnOnce(&mut Vec<Command>)) -> Vec<Command> {
        self.call_host(
            || HostCall::Commands,
            || {
                let mut commands = Vec::new();
                ask(&mut commands);
                commands
            },
        )
    }

    /// The game's surroundings, with every answer going through this log.
    pub fn logged<'a>(&'a self, host: &'a dyn Surroundings) -> impl Surroundings + 'a {
        LoggedSurroundings(self, host)
    }
}

struct LoggedSurroundings<'a>(&'a HostCallLog, &'a dyn Surroundings);

impl Surroundings for LoggedSurroundings<'_> {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        self.0.call_host(|| HostCall::ClearLine(from, to), || self.1.clear_line(from, to))
    }

    fn can_touch(&self, stand: [f32; 3], target: [f32; 3]) -> bool {
        self.0.call_host(|| HostCall::CanTouch(stand, target), || self.1.can_touch(stand, target))
    }

    fn clear_lines(&self, lines: &[[[f32; 3]; 2]], clear: &mut [bool]) {
        let ask = || {
            self.1.clear_lines(lines, clear);
            clear.to_vec()
        };
        let found = self.0.call_host(|| HostCall::ClearLines(lines), ask);
        clear.iter_mut().zip(found).for_each(|(clear, found)| *clear = found);
    }

    fn standable_points(&self, centre: [f32; 3], reach: f32, spacing: f32, radius: f32) -> Option<Vec<[f32; 3]>> {
        self.0.call_host(
            || HostCall::StandablePoints(centre, [reach, spacing, radius]),
            || self.1.standable_points(centre, reach, spacing, radius),
        )
    }

    fn route_lengths(
        &self,
        from: [f32; 3],
        goals: &[[f32; 3]],
        radius: f32,
        tags: &[&str],
    ) -> Option<Vec<Option<f32>>> {
        self.0.call_host(
            || HostCall::RouteLengths(from, goals, radius, tags),
            || self.1.route_lengths(from, goals, radius, tags),
        )
    }

    fn light(&self, at: [f32; 3]) -> f32 {
        self.0.call_host(|| HostCall::Light(at), || self.1.light(at))
    }

    fn sound_routes(&self, source: [f32; 3], reach: f32, listeners: &[[f32; 3]], routes: &mut [Option<SoundRoute>]) {
        let found: Vec<Option<(f32, [f32; 3])>> = self.0.call_host(
            || HostCall::SoundRoutes(source, reach, listeners),
            || {
                self.1.sound_routes(source, reach, listeners, routes);
                routes.iter().map(|route| route.map(|route| (route.length, route.apparent_source))).collect()
            },
        );
        for (route, found) in routes.iter_mut().zip(found) {
            *route = found.map(|(length, apparent_source)| SoundRoute::new(length, apparent_source));
        }
    }

    fn masking(&self, at: [f32; 3]) -> f32 {
        self.0.call_host(|| HostCall::Masking(at), || self.1.masking(at))
    }
}
