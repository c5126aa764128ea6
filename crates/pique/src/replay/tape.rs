//! The answers of a game's own code: noted while recording, and given back in its place while replaying.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pique_core::{AgentId, key_of};
use pique_perception::{SoundRoute, Surroundings};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Command, InterestId};

const OFF: u8 = 0;
const RECORDING: u8 = 1;
const PLAYING: u8 = 2;

/// Threads ask in any order, so an answer is filed under its question. Within a parallel phase only one thread asks a
/// question whose answer can change, so the order of the answers to one question is always the same.
#[derive(Serialize)]
pub(crate) enum Question<'a> {
    /// An action or a behaviour, which run in order.
    Commands,
    Task(AgentId),
    Function(u32, Option<AgentId>, &'a [f64]),
    Admits(AgentId, InterestId),
    ClearLine([f32; 3], [f32; 3]),
    Light([f32; 3]),
    SoundRoutes([f32; 3], f32, &'a [[f32; 3]]),
    Masking([f32; 3]),
}

/// The answers of one call or step, by the key of their question.
pub(crate) type Answers = BTreeMap<u64, VecDeque<Vec<u8>>>;

/// It takes a lock only while a recording is made or played.
#[derive(Default)]
pub(crate) struct Tape {
    mode: AtomicU8,
    answers: Mutex<Answers>,
}

impl Tape {
    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, mode: u8, answers: Answers) {
        self.mode.store(mode, Ordering::Relaxed);
        *self.answers() = answers;
    }

    pub fn record(&self) {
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

    pub fn take(&self) -> Answers {
        std::mem::take(&mut self.answers())
    }

    /// The game's answer. A replay that asks what was not recorded has diverged, and gets the default.
    pub fn consult<'a, T>(&self, question: impl FnOnce() -> Question<'a>, ask: impl FnOnce() -> T) -> T
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let mode = self.mode.load(Ordering::Relaxed);
        if mode == OFF {
            return ask();
        }
        let key = key_of(postcard::to_stdvec(&question()).unwrap_or_default());
        if mode == PLAYING {
            let recorded = self.answers().get_mut(&key).and_then(VecDeque::pop_front);
            return recorded.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
        }
        let answer = ask();
        self.answers().entry(key).or_default().push_back(postcard::to_stdvec(&answer).unwrap_or_default());
        answer
    }

    /// The commands that the game's code gives.
    pub fn commands(&self, ask: impl FnOnce(&mut Vec<Command>)) -> Vec<Command> {
        self.consult(
            || Question::Commands,
            || {
                let mut commands = Vec::new();
                ask(&mut commands);
                commands
            },
        )
    }

    /// The game's surroundings, by way of the tape.
    pub fn over<'a>(&'a self, host: &'a dyn Surroundings) -> impl Surroundings + 'a {
        Taped(self, host)
    }
}

struct Taped<'a>(&'a Tape, &'a dyn Surroundings);

impl Surroundings for Taped<'_> {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        self.0.consult(|| Question::ClearLine(from, to), || self.1.clear_line(from, to))
    }

    fn light(&self, at: [f32; 3]) -> f32 {
        self.0.consult(|| Question::Light(at), || self.1.light(at))
    }

    fn sound_routes(&self, source: [f32; 3], reach: f32, listeners: &[[f32; 3]], routes: &mut [Option<SoundRoute>]) {
        let found: Vec<Option<(f32, [f32; 3])>> = self.0.consult(
            || Question::SoundRoutes(source, reach, listeners),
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
        self.0.consult(|| Question::Masking(at), || self.1.masking(at))
    }
}
