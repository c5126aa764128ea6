//! What the rest of the world can know of an agent.

use glam::{Vec2, Vec3};
use pique_core::action::Stance;
use pique_core::{AlertId, ArchetypeId, FactId, FactionId, Handle, Name, TagSet, Tick};
use pique_interest::{Phase, Standing};
use smallvec::SmallVec;

use super::eligibility::OwnChange;

/// The index of the role that takes an agent's body. The other is its overlay.
pub(crate) const BODY: usize = 0;
pub(super) const OVERLAY: usize = 1;
/// The `tree_priority` of an agent whose tree has yet to choose a state. No interest outranks it.
pub(super) const UNDECIDED: i32 = i32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Awake,
    KnockedOut,
    Gone,
}

/// The fields that every look reads come first, so that it reads little of the memory.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Agent {
    pub generation: u32,
    pub life: Life,
    pub is_player: bool,
    /// Whether the game owns its body.
    pub is_hosted: bool,
    /// Whether its name was made from its number.
    pub is_anonymous: bool,
    pub stance: Stance,
    /// Its level of detail, and the one that the game has fixed it at.
    pub detail: super::Detail,
    pub fixed_detail: Option<super::Detail>,
    pub archetype: ArchetypeId,
    pub faction: FactionId,
    pub alert: AlertId,
    pub acuity: f32,
    pub parts: [Option<Box<Part>>; 2],
    /// Its own tags together with the tags of its roles, and its own alone.
    pub tags: TagSet,
    pub own_tags: TagSet,
    pub name: Name,
    /// How many agents were spawned before it.
    pub number: u64,
    /// Keys its random streams. It comes from the name, so another agent's coming or going moves none of its rolls.
    pub key: u64,
    pub facts: SmallVec<[f64; 2]>,
    pub alert_decays_at: Tick,
    pub post: Post,
    /// The priority of its tree's state, which an interest must pass. `None` is below every interest.
    pub tree_priority: Option<i32>,
    /// The ticket of the walk that its body is on.
    pub walking: Option<u32>,
    pub speech: Speech,
    /// What its own rules have used up.
    pub uses: pique_voice::rules::OwnUses,
    /// The tick after it last joined a role in each layer. Cast gives it no second one in the same tick.
    pub castable_from: [Tick; 2],
    /// When it last became free.
    pub freed_at: Tick,
}

impl Agent {
    pub fn standing(&self) -> Standing<'_> {
        Standing { tags: &self.tags, faction: self.faction, alert: self.alert }
    }

    /// Its roles, each with its layer.
    pub fn parts(&self) -> impl Iterator<Item = (usize, &Part)> {
        self.parts.iter().enumerate().filter_map(|(layer, part)| Some((layer, part.as_deref()?)))
    }

    /// The layer in which it takes part in an activation.
    pub fn layer_in(&self, activation: Handle) -> Option<usize> {
        self.parts().find(|(_, part)| part.activation == activation).map(|(layer, _)| layer)
    }

    /// The priority that something must pass to take over a layer. `None` if the layer is free.
    pub fn claim(&self, layer: usize, now: Tick) -> Option<i32> {
        match &self.parts[layer] {
            Some(part) if now < part.protected_until => Some(part.priority.max(part.protected_up_to)),
            Some(part) => Some(part.priority),
            None => self.tree_priority.filter(|_| layer == BODY),
        }
    }
}

/// Where a free agent goes.
#[derive(Clone, Debug)]
pub(crate) struct Post {
    pub position: Vec3,
    /// `None` until it arrives, when it keeps the way that it was going.
    pub facing: Option<Vec2>,
    pub route: Route,
    /// Whether a `MoveTo` is still to be carried out, and whether at a run.
    pub is_ordered: bool,
    pub run: bool,
    /// Counts the changes, so that a task can tell that it is walking to an old post.
    pub version: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Route {
    None,
    Patrol(Box<[Vec3]>),
    /// To one seeded point after another, within this many metres of the post.
    Wander(f32),
}

/// An agent's tenure of one role.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub activation: Handle,
    pub role: u32,
    /// Its laid-out seat.
    pub seat: Option<u32>,
    /// Where it stands, from the instance, if it has a place of its own.
    pub place: Option<Vec3>,
    pub priority: i32,
    pub protected_until: Tick,
    pub protected_up_to: i32,
    /// Stands for the whole tenure.
    pub tenure: u64,
    /// Stands for one run of the role's tree. A retarget may start another.
    pub run: u64,
    pub awaits_on_join: bool,
    pub phase: Option<Phase>,
    /// Whether the opening phases are behind it for good.
    pub has_opened: bool,
    pub has_interacted: bool,
    pub is_finished: bool,
    /// Whether the trail, which seemed to go on, did not.
    pub trail_ended: bool,
    pub own_changes: Vec<OwnChange>,
}

/// The line that an agent is speaking.
#[derive(Clone, Debug, Default)]
pub(crate) struct Speech {
    pub since: Tick,
    pub until: Tick,
    pub priority: i32,
    /// A bit for each audience that has been given its words.
    pub audiences: u8,
    pub ticket: u32,
}

/// An agent to spawn, with its names resolved and its values checked.
pub(crate) struct NewAgent {
    pub name: Option<Name>,
    pub archetype: ArchetypeId,
    pub position: Vec3,
    pub facing: f32,
    pub tags: TagSet,
    pub facts: Vec<(FactId, f64)>,
    pub route: Route,
    pub is_hosted: bool,
}
