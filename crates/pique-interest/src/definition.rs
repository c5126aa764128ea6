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
    /// The interest's name.
    pub name: Name,
    /// Where the name was written.
    pub span: Span,
    /// Only an interest with a strictly higher priority interrupts this one.
    pub priority: i32,
    /// Whether the interest is a physical thing. An intangible instance is replaced by a newer one, and is removed when
    /// its activation is cancelled.
    pub tangible: bool,
    /// The senses by which agents notice the interest.
    pub senses: Senses,
    /// How long an instance may stay dormant before it expires.
    pub lifespan: Option<f64>,
    /// The delay between the first perception and the assignment of roles.
    pub gather: f64,
    /// The longest distance between two marks of a trail, if the instances form trails.
    pub trail_gap: Option<f32>,
    /// A spawn within this distance of an instance of the same interest is merged into that instance.
    pub merge_within: Option<f32>,
    /// The alert level that an agent is raised to, and held at, when it senses the interest.
    pub alert: Option<AlertId>,
    /// The tests that an agent must pass to notice the interest.
    pub eligible: Eligibility,
    /// An instance is attached to each agent for as long as it passes these tests.
    pub on_agents: Option<Eligibility>,
    /// Among instances of equal priority, an agent takes the one for which this is highest.
    pub score: Option<Expression>,
    /// The box that stands where an instance is.
    pub obstacle: Option<Obstacle>,
    /// The light that an instance gives.
    pub light: Option<Light>,
    /// Whether the interest is for NPCs, players or both.
    pub users: Users,
    /// The roles, of which there is at least one.
    pub roles: Vec<Role>,
    /// What happens to an instance when its activation completes.
    pub reuse: Reuse,
    /// The delay before an instance is offered again to an agent that left it unfinished.
    pub retry: f64,
    /// The name of the script that the participants speak.
    pub conversation: Option<Text>,
    /// How far the conversation carries. A member who could not hear the lead at that range takes no part in it.
    pub earshot: Option<f32>,
    /// What a player's button prompt says.
    pub prompt: Option<Name>,
    /// A line of the conversation waits while anyone within this many metres has just begun the same one.
    pub no_chorus: Option<f32>,
    /// The game's own code for the interest.
    pub behaviour: Option<Call>,
    /// The game's own data for the interest.
    pub data: Option<Raw>,
    /// The actions that run at each stage of an instance's life.
    pub hooks: Hooks,
}

impl Definition {
    /// Whether an activation is retargeted to a newer instance that a participant perceives. This is false for a trail,
    /// which moves to its next mark by a rule of its own, and for `on_agents`, where each instance is about one person.
    pub fn retargets_to_newer(&self) -> bool {
        !self.tangible && self.trail_gap.is_none() && self.on_agents.is_none()
    }

    /// Whether any role has a queue.
    pub fn has_queue(&self) -> bool {
        self.roles.iter().any(|role| role.queue.is_some())
    }

    /// The furthest from an instance that any role's walk may end, or `None` if no role walks. A role's own tree is
    /// taken to walk to within a metre.
    pub fn furthest_approach(&self) -> Option<f32> {
        let seat_distance = |seat: &Seat| seat.offset.iter().map(|metres| metres * metres).sum::<f32>().sqrt();
        let walks = self.roles.iter().filter_map(|role| {
            let within = role.approach.map(|approach| approach.within).or(role.tree.map(|_| 1.0))?;
            Some(within + role.seats.iter().map(seat_distance).fold(0.0, f32::max))
        });
        walks.reduce(f32::max)
    }
}

/// The ways in which an interest is noticed.
#[derive(Clone, Debug, Default)]
pub struct Senses {
    /// The range at which the interest can be seen.
    pub sight: Option<f32>,
    /// How noticeable the interest is. `None` uses the default for a low object.
    pub visibility: Option<f32>,
    /// How tall the interest is. `None` uses the default for a low object.
    pub height: Option<f32>,
    /// The sound that the interest makes.
    pub sound: Option<Sound>,
    /// The range at which agents know of the interest, even through walls.
    pub nearby: Option<f32>,
    /// The range at which agents touch the interest.
    pub touch: Option<f32>,
}

impl Senses {
    /// Whether the interest cannot be sensed at all.
    pub fn is_empty(&self) -> bool {
        self.touch.is_none() && self.sight.is_none() && self.sound.is_none() && self.nearby.is_none()
    }

    /// Whether touch is the only way to sense the interest.
    pub fn is_touch_alone(&self) -> bool {
        self.touch.is_some() && self.sight.is_none() && self.sound.is_none() && self.nearby.is_none()
    }
}

/// A sound that an instance makes when it spawns.
#[derive(Clone, Copy, Debug)]
pub struct Sound {
    /// How far the sound carries.
    pub range: f32,
    /// The interval at which the sound repeats, if it does.
    pub every: Option<f64>,
}

/// A box whose base is centred on an instance, and which turns with it.
#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    /// What the box stops.
    pub kind: ObstacleKind,
    /// The lengths in metres along the way that the instance faces, upward, and across.
    pub size: [f32; 3],
}

/// What an obstacle stops, besides bodies.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename = "kind of obstacle")]
pub enum ObstacleKind {
    /// Cover stops sight.
    #[default]
    Cover,
    /// A wall stops sight, sound and touch.
    Wall,
    /// A window stops touch.
    Window,
}

/// The light of an instance.
#[derive(Clone, Copy, Debug)]
pub struct Light {
    /// The distance in metres at which the light has faded to nothing.
    pub range: f32,
    /// The amount that the light adds at its own position.
    pub brightness: f32,
    /// The full width of the beam in degrees, seen from above.
    pub angle: f32,
}

/// Who may use an interest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename = "kind of user")]
pub enum Users {
    /// Only NPCs may use the interest.
    #[default]
    Npcs,
    /// Only players may use the interest.
    Players,
    /// Both NPCs and players may use the interest.
    Anyone,
}

impl Users {
    /// Whether an agent may use the interest, given whether it is a player or an NPC.
    pub fn include(self, is_player: bool) -> bool {
        self != if is_player { Self::Npcs } else { Self::Players }
    }
}

/// What happens to an instance when an activation completes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reuse {
    /// The instance is removed.
    Never,
    /// The instance stays, for every agent that has not used it yet.
    OncePerAgent,
    /// The instance stays, and can be used again after this many seconds.
    After(f64),
}

/// The actions that run at each stage of an instance's life.
#[derive(Clone, Debug)]
pub struct Hooks {
    /// Runs when an instance is spawned.
    pub on_spawn: Steps,
    /// Runs when an activation begins.
    pub on_activate: Steps,
    /// Runs when an activation completes.
    pub on_complete: Steps,
    /// Runs when an activation is cancelled.
    pub on_cancel: Steps,
    /// Runs when an activation completes or is cancelled, if any participant had begun to interact.
    pub after_use: Steps,
}

/// One role of an interest: who may take it, and what its members do.
#[derive(Clone, Debug)]
pub struct Role {
    /// The role's name.
    pub name: Name,
    /// Where the name was written.
    pub span: Span,
    /// How many seats must be filled for an activation to start.
    pub min: u32,
    /// How many seats there are in all.
    pub max: u32,
    /// How many seats must stay filled for the activation to continue.
    pub min_to_continue: u32,
    /// Whether the activation waits for this role to finish before it completes.
    pub drives: bool,
    /// Whether a member leaves as soon as it has finished, without waiting for the others.
    pub independent: bool,
    /// The line in which agents wait while the role is full.
    pub queue: Option<Queue>,
    /// The tests that an agent must pass to take the role, in addition to the interest's own.
    pub eligible: Eligibility,
    /// Whether the role may take an agent that is busy.
    pub interrupts: bool,
    /// Whether the role runs alongside the agent's other role, without controlling its body.
    pub overlay: bool,
    /// The order in which candidates are picked.
    pub prefer: Prefer,
    /// The tags that an agent has while it is in the role.
    pub tags: TagSet,
    /// Where each member stands, if the role gives positions.
    pub seats: Vec<Seat>,
    /// The React phase, in which the agent turns toward the interest.
    pub react: Option<TimedPhase>,
    /// The cue that the agent waits for after reacting, and the longest time that it waits.
    pub wait_for: Option<(Text, f64)>,
    /// The Approach phase, in which the agent goes to the interest.
    pub approach: Option<Approach>,
    /// The Interact phase, in which the agent uses the interest.
    pub interact: Option<TimedPhase>,
    /// The Conclude phase, in which the agent finishes off.
    pub conclude: Option<TimedPhase>,
    /// The index of the tree that the role runs in place of `UseInterest`.
    pub tree: Option<u32>,
    /// The time limit for any wait that has no limit of its own.
    pub timeout: f64,
    /// The actions that run as a member joins, interacts and leaves.
    pub hooks: RoleHooks,
}

impl Role {
    /// Returns the settings of a phase, if the phase is a timed one and the role has it.
    pub fn timed_phase(&self, phase: Phase) -> Option<&TimedPhase> {
        match phase {
            Phase::React => self.react.as_ref(),
            Phase::Interact => self.interact.as_ref(),
            Phase::Conclude => self.conclude.as_ref(),
            Phase::Converse | Phase::Approach => None,
        }
    }

    /// Whether a member keeps up with the instance as that moves.
    pub fn follows(&self) -> bool {
        self.approach.is_some_and(|approach| approach.follow) && self.tree.is_none()
    }

    /// Whether the role is over in the tick in which it is taken. A player skips Approach.
    pub fn takes_no_time(&self, is_player: bool) -> bool {
        let is_instant = |phase: &TimedPhase| {
            phase.seconds.is_none_or(|seconds| seconds == 0.0) && phase.until.is_none() && phase.animation.is_none()
        };
        self.tree.is_none()
            && self.wait_for.is_none()
            && (self.approach.is_none() || is_player)
            && [&self.react, &self.interact, &self.conclude].into_iter().flatten().all(is_instant)
    }

    /// Returns how the start of a phase is protected from interrupts.
    pub fn protection(&self, phase: Phase) -> Option<Protection> {
        match phase {
            Phase::Approach => self.approach?.protect,
            _ => self.timed_phase(phase)?.protect,
        }
    }
}

/// A role's actions, each with the participant as self.
#[derive(Clone, Debug)]
pub struct RoleHooks {
    /// Runs when the agent joins the role.
    pub on_join: Steps,
    /// Runs when the Interact phase begins.
    pub on_interact: Steps,
    /// Runs when the agent has finished its phases.
    pub on_complete: Steps,
    /// Runs when the agent leaves the role, for any reason.
    pub on_leave: Steps,
}

/// The order in which a role picks its candidates.
#[derive(Clone, Debug)]
pub enum Prefer {
    /// The nearest candidate is picked first.
    Nearest,
    /// The candidate with the highest value of this expression is picked first. The nearest wins a tie.
    Highest(Expression),
}

/// One place to stand, as if the instance were at the origin and faced along +X.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    /// The position, relative to the instance.
    pub offset: [f32; 3],
    /// The direction to face, in degrees. With `None`, the agent faces the instance.
    pub facing: Option<f32>,
}

/// A phase that is spent in one place. It ends with whichever of `seconds` and `until` comes first.
#[derive(Clone, Debug, Default)]
pub struct TimedPhase {
    /// How long the phase lasts.
    pub seconds: Option<f64>,
    /// The condition that ends the phase.
    pub until: Option<Expression>,
    /// The animation that the body plays. With no `seconds` and no `until`, the phase lasts as long as the animation.
    pub animation: Option<Name>,
    /// How the start of the phase is protected from interrupts.
    pub protect: Option<Protection>,
}

/// The walk to an interest.
#[derive(Clone, Copy, Debug)]
pub struct Approach {
    /// How near the agent must get.
    pub within: f32,
    /// Whether the agent runs.
    pub run: bool,
    /// Whether an agent with no route goes as near as it can.
    pub or_nearest: bool,
    /// Whether the agent keeps up with the instance as that moves, in the later phases too.
    pub follow: bool,
    /// How the start of the phase is protected from interrupts.
    pub protect: Option<Protection>,
}

/// The line in which agents wait for a seat.
#[derive(Clone, Copy, Debug)]
pub struct Queue {
    /// How many agents can wait.
    pub places: u32,
    /// The distance from one place to the next.
    pub spacing: f32,
}

/// A limited time during which only a high priority can interrupt.
#[derive(Clone, Copy, Debug)]
pub struct Protection {
    /// How long the protection lasts, from the start of the phase.
    pub seconds: f64,
    /// The highest priority that is blocked.
    pub up_to: i32,
}
