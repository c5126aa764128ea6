//! The page's requests, and the channel by which each is answered. `page/types.d.ts` has the page's side.

use pique::inspect::Sound;
use pique::{Diagnostic, LoadError, Pack};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::filter::Filter;
use crate::player::PlayerInput;
use crate::view::ViewChange;

/// The body of a response, or the reason that the request was refused.
pub type Answer = Result<Vec<u8>, String>;
pub type Reply = oneshot::Sender<Answer>;

pub fn json(value: &impl Serialize) -> Answer {
    serde_json::to_vec(value).map_err(|error| error.to_string())
}

/// A message to the thread that owns the world.
pub enum Message {
    Ask(Request, Reply),
    /// The pack's files have changed. After a save, the editor waits to hear whether the world has taken them.
    Loaded(Result<Pack, LoadError>, Option<std::sync::mpsc::Sender<Result<(), String>>>),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    Scene,
    Frame(FrameRequest),
    Panels(PanelsRequest),
    SoundField(Sound),
    Play(bool),
    Speed(f64),
    /// The page sends `Move` and `View` in place of this and `Breaks`. Both stay for programs that use the routes of 0.1.0.
    Step,
    /// Goes on, or back, by some ticks.
    Move(i64),
    Seek(u64),
    View(ViewChange),
    /// Asks for what has been dropped and played up to a tick, as the cues of a script.
    Script(u64),
    Breaks(Vec<Filter>),
    Restart(String),
    Drop {
        interest: String,
        at: [f32; 3],
    },
    Remove(u64),
    Order(PlayerInput),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FrameRequest {
    /// The version that the page has already. The response waits briefly for a different one.
    pub seen: Option<u64>,
    /// The lowest X and Z in view, followed by the highest.
    pub view: Option<[f32; 4]>,
    /// An agent whose details are sent however many agents are in view.
    pub agent: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PanelsRequest {
    pub agent: Option<u64>,
    pub interest: Option<u64>,
    /// A state of the agent's tree for which to ask "why not?".
    pub state: Option<String>,
    /// A situation for which to ask "why not?".
    pub situation: Option<String>,
    pub filter: Filter,
    /// The number of matching events to leave out. With `None`, those around the present tick are listed.
    pub events_from: Option<usize>,
    /// The name, the label or the number to look for.
    pub find: Option<String>,
}

/// A [`Diagnostic`], as the page lists it.
#[derive(Clone, PartialEq, Serialize)]
pub struct Problem {
    pub is_error: bool,
    pub message: String,
    pub help: Option<String>,
    pub place: Option<String>,
    /// The field that the problem is about, if it is in the definition that is being edited.
    pub field: Option<Vec<crate::editor::Key>>,
}

impl From<&Diagnostic> for Problem {
    fn from(diagnostic: &Diagnostic) -> Self {
        let Diagnostic { is_error, message, help, location, .. } = diagnostic.clone();
        Self { is_error, message, help, place: location.map(|it| it.to_string()), field: None }
    }
}

impl Problem {
    pub fn error(message: String) -> Self {
        Self { is_error: true, message, help: None, place: None, field: None }
    }
}
