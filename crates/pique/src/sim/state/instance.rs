//! The record of one instance of an interest: a particular noise, chair or corpse.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3};
use pique_core::{AgentId, DefinitionId, Name, Tick};
use pique_interest::Definition;
use pique_level::DoorId;

use super::{ActivationHandle, Agent, FamilyHandle, InstanceHandle, WalkFailure};
use crate::api::InterestId;
use crate::pack::Content;

/// What an instance is attached to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Agent(AgentId),
    Door(DoorId),
}

/// One instance. The fields that sensing it reads come first, so that a glance touches few cache lines.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Instance {
    pub id: InterestId,
    /// The version of the definition that is played. It differs while an activation from before a reload finishes.
    pub version: DefinitionId,
    pub position: Vec3,
    /// This overrides the range of each of the definition's senses.
    pub range: Option<f32>,
    pub cause: Option<AgentId>,
    pub owner: Option<Owner>,
    /// An instance with no activation is dormant.
    pub activation: Option<ActivationHandle>,
    /// The agents who wait in line are the members of this activation, which is never played. It outlasts the others.
    pub queue: Option<ActivationHandle>,
    pub family: Option<FamilyHandle>,
    /// Whether the instance inherited no history. A family never hides its root.
    pub is_root: bool,
    pub was_activated: bool,
    /// A removed instance stays in its slot while an activation or a waiting action still refers to it.
    pub is_removed: bool,
    /// The kind of interest that this is.
    pub definition: DefinitionId,

    /// The agent who has picked the instance up. That is its owner too, unless it drags the owner along.
    pub held_by: Option<AgentId>,
    /// The agents who remember this instance.
    pub known_by: BTreeSet<AgentId>,
    pub used_by: BTreeSet<AgentId>,
    pub back_offs: BTreeMap<AgentId, BackOff>,
    /// The instance's own label, and then the labels of the spawns that were merged into it.
    pub labels: Vec<Name>,
    pub facing: Vec2,
    /// These two override the definition's priority and its lifespan.
    pub priority: Option<i32>,
    pub lifespan: Option<f64>,
    pub facts: Vec<f64>,
    pub spawned_at: Tick,
    /// The children that `on_spawn` bound to the instance itself, which are removed with it.
    pub children: Vec<InstanceHandle>,

    pub expires_at: Option<Tick>,
    pub next_sound_at: Option<Tick>,
    /// No activation begins before this tick, because of `reuse`.
    pub ready_at: Tick,
    /// When the wait of `gather` ends, once it has begun.
    pub gather_ends_at: Option<Tick>,

    /// The place of a sound in a chain of sounds that set each other off.
    pub echo: Option<Box<Echo>>,
    /// How many spawns have been merged into this instance, counting its own.
    pub count: u32,
    /// How many waiting actions have this instance as their source.
    pub ref_count: u32,
}

impl Instance {
    /// The version of the definition that is played.
    pub fn played_definition<'a>(&self, content: &'a Content) -> &'a Definition {
        &content.interests[self.version.index()]
    }

    pub fn effective_priority(&self, content: &Content) -> i32 {
        self.priority.unwrap_or(self.played_definition(content).priority)
    }

    /// The range of a sense, given the definition's range for it. It is `None` if the definition lacks that sense.
    pub fn effective_range(&self, of_definition: Option<f32>) -> Option<f32> {
        of_definition.map(|range| self.range.unwrap_or(range))
    }

    /// The range of the instance's sound, if it makes one.
    pub fn sound_range(&self, content: &Content) -> Option<f32> {
        self.effective_range(self.played_definition(content).senses.sound.map(|sound| sound.range))
    }

    /// The point of a step that is nearest to the instance, if that is in range of its `touch`.
    pub fn touched_from(&self, content: &Content, [from, to]: [Vec3; 2]) -> Option<Vec3> {
        let range = self.effective_range(self.played_definition(content).senses.touch)?;
        let back = ((self.position - to).dot(from - to) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0);
        Some(to + (from - to) * back).filter(|nearest| nearest.distance_squared(self.position) <= range * range)
    }

    /// Whether the instance counts for an agent only while the agent touches it.
    pub fn needs_touch(&self, content: &Content, agent: &Agent) -> bool {
        agent.is_player || self.played_definition(content).senses.is_touch_alone()
    }

    /// Whether the instance is dormant, and `reuse` keeps it from being used again yet.
    pub fn is_cooling_down(&self, now: Tick) -> bool {
        self.activation.is_none() && self.ready_at > now
    }

    /// The agent that the instance is attached to.
    pub fn carrier(&self) -> Option<AgentId> {
        if let Some(Owner::Agent(agent)) = self.owner { Some(agent) } else { None }
    }
}

/// How long an instance is kept from an agent that left it unfinished.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BackOff {
    pub until: Tick,
    pub times_unreachable: u32,
    /// Why the agent's walk failed, if it did. With `times_unreachable` at 0, that was a walk to some other instance.
    pub cause: Option<WalkFailure>,
}

/// A sound's place in a chain of sounds, each of which was spawned by an activation of the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Echo {
    /// The id of the first sound.
    pub chain: u64,
    /// There is a bit, chosen from its name, for each interest that has led to this sound.
    pub ancestors: u64,
    /// Whether this sound has already spawned one of its own kind, or of an ancestor's.
    pub has_repeated: bool,
}
