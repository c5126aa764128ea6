//! A compiled interest, shared by all its instances.

use pique_core::action::{Call, Steps};
use pique_core::expression::Expression;
use pique_core::source::{Raw, Span, Text};
use pique_core::{AlertId, Name, TagSet};
use serde::Deserialize;

use crate::{Eligibility, Phase};

/// Everything that is particular to one kind of interest. Times are in seconds and distances in metres.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Its name.
    pub name: Name,
    /// Where its name was written.
    pub span: Span,
    /// A strictly higher one interrupts it.
    pub priority: i32,
    /// An intangible one gives way to a newer instance, and does not survive a cancellation.
    pub tangible: bool,
    /// How it is noticed.
    pub senses: Senses,
    /// How long it may lie dormant.
    pub lifespan: Option<f64>,
    /// The wait between the first perception and the cast.
    pub gather: f64,
    /// The longest step between two marks, if its instances form trails.
    pub trail_gap: Option<f32>,
    /// A spawn this near to a like instance adds to that one instead.
    pub merge_within: Option<f32>,
    /// The level to which sensing it raises an agent, and at which it holds him.
    pub alert: Option<AlertId>,
    /// Who may notice it.
    pub eligible: Eligibility,
    /// Whether it is for NPCs, players or both.
    pub users: Users,
    /// At least one.
    pub roles: Vec<Role>,
    /// What becomes of an instance on completion.
    pub reuse: Reuse,
    /// The wait before it is offered again to an agent that left it unfinished.
    pub retry: f64,
    /// The name of the script that its participants speak.
    pub conversation: Option<Text>,
    /// The game's own code for it.
    pub behaviour: Option<Call>,
    /// The game's own data for it.
    pub data: Option<Raw>,
    /// Its actions.
    pub hooks: Hooks,
}

impl Definition {
    /// Whether an activation moves to a newer instance that a participant perceives. A trail moves on by its own rule.
    pub fn gives_way(&self) -> bool {
        !self.tangible && self.trail_gap.is_none()
    }
}

/// The ways in which an interest is noticed.
#[derive(Clone, Debug, Default)]
pub struct Senses {
    /// The range at which it can be seen.
    pub sight: Option<f32>,
    /// How striking it is, if not as any low thing.
    pub visibility: Option<f32>,
    /// How tall it is, if not as any low thing.
    pub height: Option<f32>,
    /// Its sound.
    pub sound: Option<Sound>,
    /// The range at which it is known of, through walls.
    pub nearby: Option<f32>,
    /// The range at which it is touched.
    pub touch: Option<f32>,
}

/// A sound, made at spawn.
#[derive(Clone, Copy, Debug)]
pub struct Sound {
    /// How far it carries.
    pub range: f32,
    /// How often it is made again.
    pub every: Option<f64>,
}

/// Who may use an interest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename = "kind of user")]
pub enum Users {
    /// NPCs alone.
    #[default]
    Npcs,
    /// Players alone.
    Players,
    /// Both.
    Anyone,
}

impl Users {
    /// Whether a player, or else an NPC, is among them.
    pub fn include(self, is_player: bool) -> bool {
        self != if is_player { Self::Npcs } else { Self::Players }
    }
}

/// What becomes of an instance when an activation completes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reuse {
    /// It is removed.
    Never,
    /// It stays, for everyone who has not yet used it.
    OncePerAgent,
    /// It stays, and can be used again after this long.
    After(f64),
}

/// An interest's actions.
#[derive(Clone, Debug)]
pub struct Hooks {
    /// When an instance is made.
    pub on_spawn: Steps,
    /// When an activation begins.
    pub on_activate: Steps,
    /// When one completes.
    pub on_complete: Steps,
    /// When one is cancelled.
    pub on_cancel: Steps,
    /// When one ends either way, if anyone had begun to interact.
    pub after_use: Steps,
}

/// A part to play.
#[derive(Clone, Debug)]
pub struct Role {
    /// Its name.
    pub name: Name,
    /// Where its name was written.
    pub span: Span,
    /// Seats needed to start.
    pub min: u32,
    /// Seats in all.
    pub max: u32,
    /// Seats needed to go on.
    pub min_to_continue: u32,
    /// Whether completion waits for it.
    pub drives: bool,
    /// Who may hold it, of those who may notice the interest.
    pub eligible: Eligibility,
    /// Whether it may take a busy agent.
    pub interrupts: bool,
    /// Whether it takes no body, and runs beside the agent's other role.
    pub overlay: bool,
    /// Who is picked first.
    pub prefer: Prefer,
    /// Held while in the role.
    pub tags: TagSet,
    /// Where each member stands, if the role lays that out.
    pub seats: Vec<Seat>,
    /// Turning toward the interest.
    pub react: Option<Stint>,
    /// The cue that it waits for after reacting, and for how long at most.
    pub wait_for: Option<(Text, f64)>,
    /// Going to it.
    pub approach: Option<Approach>,
    /// Using it.
    pub interact: Option<Stint>,
    /// Winding up.
    pub conclude: Option<Stint>,
    /// The index of the tree that it runs in place of `UseInterest`.
    pub tree: Option<u32>,
    /// The longest that a wait with no time of its own may last.
    pub timeout: f64,
    /// Its actions.
    pub hooks: RoleHooks,
}

impl Role {
    /// The timed stretch of a phase.
    pub fn stint(&self, phase: Phase) -> Option<&Stint> {
        match phase {
            Phase::React => self.react.as_ref(),
            Phase::Interact => self.interact.as_ref(),
            Phase::Conclude => self.conclude.as_ref(),
            Phase::Converse | Phase::Approach => None,
        }
    }

    /// How the start of a phase is shielded from interrupts.
    pub fn protection(&self, phase: Phase) -> Option<Protection> {
        match phase {
            Phase::Approach => self.approach?.protect,
            _ => self.stint(phase)?.protect,
        }
    }
}

/// A role's actions, each with the participant as self.
#[derive(Clone, Debug)]
pub struct RoleHooks {
    /// When it takes its seat.
    pub on_join: Steps,
    /// When Interact begins.
    pub on_interact: Steps,
    /// When it has finished its phases.
    pub on_complete: Steps,
    /// On every way out.
    pub on_leave: Steps,
}

/// Who a role picks first.
#[derive(Clone, Debug)]
pub enum Prefer {
    /// The nearest.
    Nearest,
    /// The one for whom this is highest, and of equals the nearest.
    Highest(Expression),
}

/// One place to stand, as if the instance were at the origin and faced along +X.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    /// The place.
    pub offset: [f32; 3],
    /// The way to face there, in degrees, if not toward the instance.
    pub facing: Option<f32>,
}

/// A phase spent in one place. It ends with whichever of `seconds` and `until` comes first.
#[derive(Clone, Debug, Default)]
pub struct Stint {
    /// How long it lasts.
    pub seconds: Option<f64>,
    /// What ends it.
    pub until: Option<Expression>,
    /// What the body plays. With nothing else to end it, the phase lasts as long as this does.
    pub animation: Option<Name>,
    /// How its start is shielded.
    pub protect: Option<Protection>,
}

/// The walk to an interest.
#[derive(Clone, Copy, Debug)]
pub struct Approach {
    /// How near to get.
    pub within: f32,
    /// Whether to run.
    pub run: bool,
    /// How its start is shielded.
    pub protect: Option<Protection>,
}

/// A bounded time in which only a high priority interrupts.
#[derive(Clone, Copy, Debug)]
pub struct Protection {
    /// How long, from the start of the phase.
    pub seconds: f64,
    /// The highest priority that is held off.
    pub up_to: i32,
}
