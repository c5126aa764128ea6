//! The record of one agent: all that the rest of the world can know of it.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use glam::{Vec2, Vec3};
use pique_core::action::{Routine, Stance};
use pique_core::{AlertId, ArchetypeId, FactionId, Name, TagSet, Tick};
use pique_interest::{Phase, Role};
use pique_voice::rules::AgentUsage;
use smallvec::SmallVec;

use super::{ActivationHandle, Instance, OwnChanges};
use crate::api::Detail;
use crate::pack::{Archetype, CompiledTree, Content};

/// The `tree_priority` of an agent whose tree has yet to choose a state. No interest outranks it.
pub(crate) const UNDECIDED: i32 = i32::MAX;

/// An agent can hold one role in each layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layer {
    /// The role takes the agent's body.
    Body,
    /// The role is played beside whatever the body is doing.
    Overlay,
}

impl Layer {
    pub const ALL: [Self; 2] = [Self::Body, Self::Overlay];

    pub fn of(role: &Role) -> Self {
        if role.overlay { Self::Overlay } else { Self::Body }
    }
}

impl<T> Index<Layer> for [T; 2] {
    type Output = T;

    fn index(&self, layer: Layer) -> &T {
        &self[layer as usize]
    }
}

impl<T> IndexMut<Layer> for [T; 2] {
    fn index_mut(&mut self, layer: Layer) -> &mut T {
        &mut self[layer as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Awake,
    /// The agent is knocked out, or is about to despawn and waits only for the hooks of its leaving.
    KnockedOut,
    /// The agent has despawned, and its slot has not been used again yet.
    Gone,
}

/// One agent. The fields that every look reads come first, so that a look touches few cache lines.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Agent {
    pub generation: u32,
    pub life: Life,
    pub is_player: bool,
    /// Whether the game owns the agent's body.
    pub is_hosted: bool,
    /// Whether the agent was given no name, and so has one made from its number.
    pub is_anonymous: bool,
    pub stance: Stance,
    pub detail: Detail,
    /// The level of detail that the game has set, which overrides the distance from the players.
    pub fixed_detail: Option<Detail>,
    pub archetype: ArchetypeId,
    pub faction: FactionId,
    pub alert: AlertId,
    pub acuity: f32,
    /// The role that the agent holds in each [`Layer`].
    pub roles: [Option<Box<RoleAssignment>>; 2],
    /// The agent's own tags together with the tags of its roles.
    pub tags: TagSet,
    pub own_tags: TagSet,
    pub name: Name,
    /// How many agents were spawned before this one.
    pub number: u64,
    /// A number that tells the agent from the others of the same name. It is 0 for the first.
    pub namesake: u32,
    /// The key of the agent's random streams. It comes from the name and `namesake`, so that adding an agent of another
    /// name changes no roll.
    pub random_key: u64,
    pub facts: SmallVec<[f64; 2]>,
    pub alert_decays_at: Tick,
    pub post: Post,
    /// The priority of the state that the agent's own tree is in, which an interest must beat. `None` is the lowest.
    pub tree_priority: Option<i32>,
    /// The ticket of the walk that the body is on.
    pub walk_ticket: Option<u32>,
    pub speech: Speech,
    /// The limits and cooldowns that the agent's rules have used up.
    pub rule_uses: AgentUsage,
    /// For each layer, the tick after the agent last joined a role. Claim gives it no second role in the same tick.
    pub claimable_from: [Tick; 2],
    /// When the agent last became free for a role.
    pub freed_at: Tick,
}

impl Agent {
    pub fn random_key_of(name: &str, namesake: u32) -> u64 {
        let key = pique_core::key_of(name);
        if namesake == 0 { key } else { pique_core::Random::new(key).keyed(namesake.into()).bits() }
    }

    pub fn is_awake(&self) -> bool {
        self.life == Life::Awake
    }

    pub fn archetype<'a>(&self, content: &'a Content) -> &'a Archetype {
        &content.archetypes[self.archetype.index()]
    }

    /// The agent's own tree, as opposed to the trees of its roles.
    pub fn own_tree<'a>(&self, content: &'a Content) -> &'a CompiledTree {
        &content.trees[self.archetype(content).tree as usize]
    }

    pub fn role(&self, layer: Layer) -> Option<&RoleAssignment> {
        self.roles[layer].as_deref()
    }

    /// The roles that the agent holds, with the body's first.
    pub fn held_roles(&self) -> impl Iterator<Item = (Layer, &RoleAssignment)> {
        Layer::ALL.into_iter().filter_map(|layer| Some((layer, self.role(layer)?)))
    }

    /// The role that takes the body, or else the overlay.
    pub fn main_role(&self) -> Option<&RoleAssignment> {
        self.role(Layer::Body).or(self.role(Layer::Overlay))
    }

    /// [`Agent::held_roles`], without a place in a queue.
    pub fn played_roles(&self) -> impl Iterator<Item = (Layer, &RoleAssignment)> {
        self.held_roles().filter(|(_, held)| !held.is_queued)
    }

    /// The first of [`Agent::played_roles`].
    pub fn played_role(&self) -> Option<&RoleAssignment> {
        self.played_roles().next().map(|(_, held)| held)
    }

    /// The role that the agent holds in an activation.
    pub fn role_in(&self, activation: ActivationHandle) -> Option<(Layer, &RoleAssignment)> {
        self.held_roles().find(|(_, assignment)| assignment.activation == activation)
    }

    /// Whether the agent has a role in an instance, or a place in its queue.
    pub fn takes_part_in(&self, instance: &Instance) -> bool {
        let is_in = |activation| self.role_in(activation).is_some();
        instance.activation.is_some_and(is_in) || instance.queue.is_some_and(is_in)
    }

    /// The priority that something must beat to take over a layer. It is `None` if the layer is free.
    pub fn priority_to_beat(&self, layer: Layer, now: Tick) -> Option<i32> {
        match self.role(layer) {
            Some(held) if now < held.protected_until => Some(held.priority.max(held.protected_up_to)),
            Some(held) => Some(held.priority),
            None => self.tree_priority.filter(|_| layer == Layer::Body),
        }
    }

    /// Whether this agent takes no notice of an enemy, because he is knocked out.
    pub fn ignores(&self, content: &Content, enemy: &Self) -> bool {
        enemy.life == Life::KnockedOut && self.archetype(content).ignores_knocked_out
    }

    /// Whether a line of this priority would be spoken now.
    pub fn can_speak(&self, priority: i32, now: Tick) -> bool {
        self.is_awake() && (now >= self.speech.until || priority > self.speech.priority)
    }
}

/// Where an agent goes when no role holds it.
#[derive(Clone, Debug)]
pub(crate) struct Post {
    pub position: Vec3,
    /// The facing is `None` until the agent arrives. It then keeps facing the way that it was going.
    pub facing: Option<Vec2>,
    pub route: Route,
    /// Whether a `MoveTo` is still to be carried out.
    pub is_ordered: bool,
    /// Whether that `MoveTo` is at a run.
    pub run: bool,
    /// The version counts the changes, so that a task can tell that it is walking to an old post.
    pub version: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Route {
    None,
    Patrol(Box<[Vec3]>),
    /// The agent walks to one random point after another, within this many metres of its post.
    Wander(f32),
    Routine(Arc<Routine>),
}

/// One agent's hold on one role, from joining to leaving.
#[derive(Clone, Debug)]
pub(crate) struct RoleAssignment {
    pub activation: ActivationHandle,
    /// The index of the role in its interest's definition.
    pub role: u32,
    /// The index of the agent's seat, if the role lays seats out.
    pub seat: Option<u32>,
    /// Where the agent stands relative to the instance, if it has a place of its own.
    pub offset: Option<Vec3>,
    /// The priority that another interest, or a state of the agent's tree, must beat to interrupt the role.
    pub priority: i32,
    /// Until this tick, only a priority above `protected_up_to` interrupts the role.
    pub protected_until: Tick,
    pub protected_up_to: i32,
    /// The serial identifies this assignment, so that a delayed action can tell whether it is still held.
    pub serial: u64,
    /// The run serial identifies one run of the role's tree. A retarget may start another.
    pub run_serial: u64,
    /// Whether the agent only waits in line for the role. `activation` is then the instance's queue.
    pub is_queued: bool,
    /// Whether `on_join` is queued and has not started yet.
    pub awaits_on_join: bool,
    pub phase: Option<Phase>,
    /// Whether the React and Converse phases are skipped, as they are after a retarget.
    pub skips_intro: bool,
    pub has_interacted: bool,
    pub is_finished: bool,
    /// Whether the trail that the agent follows turned out to have no next mark.
    pub trail_ended: bool,
    /// Where the agent was, relative to the instance, when it came into touch with it. It must stay in touch while
    /// this is set.
    pub touches_from: Option<Vec3>,
    /// What the activation's own actions have done to this agent. The check that it is still eligible ignores these.
    pub own_changes: OwnChanges,
}

impl RoleAssignment {
    /// An assignment that has just begun, with no place to stand.
    pub fn new(activation: ActivationHandle, role: usize, priority: i32, serial: u64) -> Self {
        Self {
            activation,
            role: role as u32,
            seat: None,
            offset: None,
            priority,
            protected_until: 0,
            protected_up_to: 0,
            serial,
            run_serial: serial,
            is_queued: false,
            awaits_on_join: false,
            phase: None,
            skips_intro: false,
            has_interacted: false,
            is_finished: false,
            trail_ended: false,
            touches_from: None,
            own_changes: OwnChanges::default(),
        }
    }
}

/// The line that an agent is speaking.
#[derive(Clone, Debug, Default)]
pub(crate) struct Speech {
    pub since: Tick,
    pub until: Tick,
    pub priority: i32,
    /// There is a bit for each audience that has been given a version of the line.
    pub audiences: u8,
    pub ticket: u32,
}
