//! The requests that a world makes of the bodies that the game moves.

use pique_core::{AgentId, Name};
use serde::{Deserialize, Serialize};

/// Identifies one request until it is [answered](crate::World::answer).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket {
    pub(crate) agent: AgentId,
    pub(crate) number: u32,
}

impl Ticket {
    /// Rebuilds a ticket from its parts, for an engine that stores them as plain numbers.
    pub fn new(agent: AgentId, number: u32) -> Self {
        Self { agent, number }
    }

    /// Returns the number that distinguishes this ticket from the agent's other tickets.
    pub fn number(self) -> u32 {
        self.number
    }

    /// Returns the agent whose body the request is for.
    pub fn agent(self) -> AgentId {
        self.agent
    }
}

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// The body carried out the request.
    Done,
    /// The body cannot carry out the request.
    Failed,
}

/// Something for a game's body to do.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The ticket with which to answer the request.
    pub ticket: Ticket,
    /// What the body should do.
    pub kind: RequestKind,
}

/// The things that a body is asked to do. Answer a kind that you do not know as done.
// Saves store a kind by its index in this list, so add new kinds at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RequestKind {
    /// Walk to a point. Answer on arrival, or as failed if there is no route.
    #[non_exhaustive]
    Move {
        /// The goal.
        to: [f32; 3],
        /// The distance from the goal that counts as arriving, in metres.
        within: f32,
        /// The speed, in metres per second.
        speed: f32,
    },
    /// Turn on the spot. Nothing waits for the answer.
    #[non_exhaustive]
    Face {
        /// The new facing, in degrees.
        facing: f32,
    },
    /// Play an animation. Answer when it has played.
    #[non_exhaustive]
    Animate {
        /// The animation's name.
        animation: Name,
        /// How long the animation should play, if that is known. The request is withdrawn after that time, unless it
        /// has been answered.
        seconds: Option<f64>,
        /// The position and the facing to align the body with first, if the agent's seat has them.
        align: Option<([f32; 3], f32)>,
    },
    /// Speak a line. An answer ends the line early. With [recorded voices](crate::World::set_recorded_voices), the line
    /// lasts until it is answered.
    #[non_exhaustive]
    Speak {
        /// The words.
        text: Name,
        /// The line's id for audio and translation, as `pique lines` lists it.
        line: Option<Name>,
        /// How long the world assumes that the line lasts.
        seconds: f64,
    },
    /// Move to a point instantly. Nothing waits for the answer.
    #[non_exhaustive]
    Teleport {
        /// The new position.
        to: [f32; 3],
    },
    /// Stop doing what this ticket asked for. An answer to the ticket is now ignored.
    Withdraw,
}
