//! Instances of interests, and their activations.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3};
use pique_core::{AgentId, DefinitionId, Handle, Name, Tick};

use smallvec::SmallVec;

use super::eligibility::OwnChange;
use crate::InterestId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Agent(AgentId),
    Door(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub id: InterestId,
    pub definition: DefinitionId,
    /// The version of it that is played: the same, unless its activation began before the pack was changed.
    pub edition: DefinitionId,
    /// Its own label, and then those of the spawns merged into it.
    pub labels: Vec<Name>,
    pub position: Vec3,
    pub facing: Vec2,
    /// These take the place of its definition's: the priority, the range of each sense, and the lifespan.
    pub priority: Option<i32>,
    pub range: Option<f32>,
    pub lifespan: Option<f64>,
    pub facts: Vec<f64>,
    pub spawned_at: Tick,
    /// How many spawns it stands for.
    pub count: u32,
    pub cause: Option<AgentId>,
    pub owner: Option<Owner>,

    pub family: Option<Handle>,
    /// Whether it inherited no history. A root is never hidden by its family.
    pub is_root: bool,
    pub was_activated: bool,
    /// The children bound to the instance itself, by `on_spawn`.
    pub children: Vec<Handle>,

    pub activation: Option<Handle>,
    pub expires_at: Option<Tick>,
    pub next_sound_at: Option<Tick>,
    /// No activation begins before this, because of `reuse`.
    pub ready_at: Tick,
    /// When the wait of `gather` ends, once it has begun.
    pub gathered_at: Option<Tick>,
    /// Who remembers it.
    pub aware: BTreeSet<AgentId>,
    pub used_by: BTreeSet<AgentId>,
    pub back_offs: BTreeMap<AgentId, BackOff>,

    /// A removed instance stays in its slot while an activation or a waiting action still refers to it.
    pub is_removed: bool,
    pub holders: u32,
}

impl Instance {
    /// The range of one of its definition's senses.
    pub fn reach(&self, of_definition: Option<f32>) -> Option<f32> {
        of_definition.map(|range| self.range.unwrap_or(range))
    }

    pub fn owning_agent(&self) -> Option<AgentId> {
        if let Some(Owner::Agent(agent)) = self.owner { Some(agent) } else { None }
    }
}

/// How long an instance is kept from an agent that left it unfinished.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BackOff {
    pub until: Tick,
    pub times_unreachable: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Activation {
    pub instance: Handle,
    /// A lower one is older.
    pub serial: u64,
    /// Each role's members, in the order in which they joined.
    pub members: SmallVec<[SmallVec<[AgentId; 2]>; 1]>,
    /// Self in the interest's hooks, with its role: the first participant of the first role, or the last who was.
    pub lead: Option<(u32, AgentId)>,
    /// How many members have yet to finish: in driving roles, and in all.
    pub drivers_left: u32,
    pub members_left: u32,
    pub has_interacted: bool,
    pub cues: Vec<Name>,
    pub children: Vec<Handle>,
    /// Whether its last driver has finished. It then completes, whoever leaves while that one's hook runs.
    pub is_done: bool,
    /// What its own actions did to the world's facts, to the instance's, and to the agent that it rides on.
    pub own_changes: Vec<OwnChange>,
}

impl Activation {
    pub fn everyone(&self) -> impl Iterator<Item = AgentId> + '_ {
        self.members.iter().flatten().copied()
    }
}

/// The live marks of one definition with one cause.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trail {
    pub marks: BTreeMap<InterestId, Handle>,
    /// Those who have followed it to its end since it last grew.
    pub followed_by: BTreeSet<AgentId>,
}
