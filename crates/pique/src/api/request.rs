//! What a world asks of the bodies that a game owns.

use pique_core::{AgentId, Name};
use serde::{Deserialize, Serialize};

/// Stands for one request, until it is [answered](crate::World::answer).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket {
    pub(crate) agent: AgentId,
    pub(crate) number: u32,
}

impl Ticket {
    /// The ticket with these parts, for an engine that stores them as plain numbers.
    pub fn new(agent: AgentId, number: u32) -> Self {
        Self { agent, number }
    }

    /// What tells it from the agent's other tickets.
    pub fn number(self) -> u32 {
        self.number
    }

    /// Whose body is asked.
    pub fn agent(self) -> AgentId {
        self.agent
    }
}

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// The body did it.
    Done,
    /// The body cannot do it.
    Failed,
}

/// Something for a game's body to do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// What to answer with.
    pub ticket: Ticket,
    /// What to do.
    pub kind: RequestKind,
}

/// The things that a body is asked to do. Answer a kind that you do not know as done.
// Saves hold a kind by its place in this list, so new ones go at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RequestKind {
    /// Walk somewhere. Answer on arrival, or as failed when there is no way.
    #[non_exhaustive]
    Move {
        /// The goal.
        to: [f32; 3],
        /// How near is near enough, in metres.
        within: f32,
        /// Metres a second.
        speed: f32,
    },
    /// Turn on the spot. Nothing waits for the answer.
    #[non_exhaustive]
    Face {
        /// Degrees.
        facing: f32,
    },
    /// Play an animation. Answer when it has played.
    #[non_exhaustive]
    Animate {
        /// Its name.
        animation: Name,
        /// How long it is wanted for, if that is known. It is withdrawn then, unless it has been answered.
        seconds: Option<f64>,
        /// The point and the facing to line the body up with first, for a seat that is laid out.
        align: Option<([f32; 3], f32)>,
    },
    /// Speak a line. An answer ends the line early.
    #[non_exhaustive]
    Speak {
        /// The words.
        text: Name,
        /// What stands for them in audio and translation, if they are from a script.
        line: Option<Name>,
        /// How long the world takes the line to last.
        seconds: f64,
    },
    /// Be somewhere else at once. Nothing waits for the answer.
    #[non_exhaustive]
    Teleport {
        /// The new position.
        to: [f32; 3],
    },
    /// Stop doing what this ticket asked. An answer to it is now ignored.
    Withdraw,
}
