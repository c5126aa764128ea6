//! What the page asks, and how the answer gets back to it. `page/types.d.ts` has the page's side.

use pique::inspect::Sound;
use pique::{Diagnostic, LoadError, Pack};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::journal::Filter;
use crate::player::Order;

/// A body, or the reason for a refusal.
pub type Answer = Result<Vec<u8>, String>;
pub type Reply = oneshot::Sender<Answer>;

pub fn json(value: &impl Serialize) -> Answer {
    serde_json::to_vec(value).map_err(|error| error.to_string())
}

/// For the thread that has the world.
pub enum Message {
    Ask(Request, Reply),
    /// The pack's files have changed.
    Loaded(Result<Pack, LoadError>),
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
    Step,
    Seek(u64),
    Breaks(Vec<Filter>),
    Restart(String),
    Drop { interest: String, at: [f32; 3] },
    Remove(u64),
    Order(Order),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FrameRequest {
    /// The answer waits a little for a version other than this.
    pub seen: Option<u64>,
    /// The lowest X and Z in view, and the highest.
    pub view: Option<[f32; 4]>,
    /// An agent to show closely however many are in view.
    pub agent: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PanelsRequest {
    pub agent: Option<u64>,
    pub interest: Option<u64>,
    /// A state of the agent's tree, and a situation, to ask "why not?" of.
    pub state: Option<String>,
    pub situation: Option<String>,
    pub filter: Filter,
}

/// A [`Diagnostic`], as the page lists it.
#[derive(Clone, PartialEq, Serialize)]
pub struct Problem {
    pub is_error: bool,
    pub message: String,
    pub help: Option<String>,
    pub place: Option<String>,
    /// The field at fault, if it is in the definition that is being edited.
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
