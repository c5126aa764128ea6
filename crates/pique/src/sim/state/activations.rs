//! The store of activations. An activation is one use of an instance, from its first member joining to its end.

use pique_core::{AgentId, Name, Slots};
use pique_interest::Definition;
use smallvec::{SmallVec, smallvec};

use super::store::store;
use super::{ActivationHandle, InstanceHandle, OwnChange, OwnChanges};

#[derive(Clone, Debug)]
pub(crate) struct Activation {
    pub instance: InstanceHandle,
    /// An activation with a lower serial is older.
    pub serial: u64,
    /// Each role's members, in the order in which they joined.
    pub members: SmallVec<[SmallVec<[AgentId; 2]>; 1]>,
    /// The role and the agent that is `self` in the interest's hooks: the first member of the first role that has any.
    /// When the last member leaves it stays the lead, so that `on_complete` and `on_cancel` have a `self`.
    pub lead: Option<(u32, AgentId)>,
    /// How many members of driving roles have yet to finish.
    pub unfinished_drivers: u32,
    pub unfinished_members: u32,
    pub has_interacted: bool,
    /// The cues that have been given.
    pub cues: Vec<Name>,
    /// The instances that are removed when the activation ends.
    pub children: Vec<InstanceHandle>,
    /// Whether the last driver has finished. The activation then completes, whoever leaves while that one's hook runs.
    pub must_complete: bool,
    /// What the activation's own actions did to the world's facts, to its instance's, and to the instance's carrier.
    pub own_changes: OwnChanges,
}

impl Activation {
    pub fn everyone(&self) -> impl Iterator<Item = AgentId> + '_ {
        self.members.iter().flatten().copied()
    }

    /// Whether any role is not full, or has a queue.
    pub fn has_room(&self, definition: &Definition) -> bool {
        self.members
            .iter()
            .zip(&definition.roles)
            .any(|(members, role)| members.len() < role.max as usize || role.queue.is_some())
    }

    /// Whether the activation can complete: its drivers have finished, or, if it has none, everyone has.
    pub fn can_complete(&self, definition: &Definition) -> bool {
        let has_driver = definition.roles.iter().zip(&self.members).any(|(role, held)| role.drives && !held.is_empty());
        self.must_complete || self.unfinished_members == 0 || (has_driver && self.unfinished_drivers == 0)
    }
}

store! {
    pub(crate) struct Activations, saved as SavedActivations {
        saved {
            slots: Slots<Activation>,
        }
    }
}

// Each method that changes an activation does nothing if the handle is stale.
impl Activations {
    pub fn get(&self, handle: ActivationHandle) -> Option<&Activation> {
        self.slots.get(handle)
    }

    pub fn prefetch(&self, handle: ActivationHandle) {
        self.slots.prefetch(handle.slot);
    }

    pub fn iter(&self) -> impl Iterator<Item = (ActivationHandle, &Activation)> {
        self.slots.iter()
    }

    /// Adds an activation with no members yet.
    pub fn insert(&mut self, instance: InstanceHandle, serial: u64, role_count: usize) -> ActivationHandle {
        self.slots.insert(Activation {
            instance,
            serial,
            members: smallvec![SmallVec::new(); role_count],
            lead: None,
            unfinished_drivers: 0,
            unfinished_members: 0,
            has_interacted: false,
            cues: Vec::new(),
            children: Vec::new(),
            must_complete: false,
            own_changes: OwnChanges::default(),
        })
    }

    pub fn remove(&mut self, handle: ActivationHandle) -> Option<Activation> {
        self.slots.remove(handle)
    }

    fn change(&mut self, handle: ActivationHandle, change: impl FnOnce(&mut Activation)) {
        if let Some(activation) = self.slots.get_mut(handle) {
            change(activation);
        }
    }

    /// Adds a member to a role. The caller counts it with [`Activations::add_unfinished`].
    pub fn add_member(&mut self, handle: ActivationHandle, role: usize, id: AgentId) {
        self.change(handle, |activation| {
            activation.members[role].push(id);
            if activation.members[..role].iter().all(SmallVec::is_empty)
                && activation.lead.is_none_or(|(lead_role, _)| role as u32 <= lead_role)
            {
                activation.lead = Some((role as u32, activation.members[role][0]));
            }
        });
    }

    /// Takes a member out of a role, unless [`Activations::take_members`] has done so already.
    pub fn remove_member(&mut self, handle: ActivationHandle, role: u32, id: AgentId) {
        self.change(handle, |activation| {
            let members = &mut activation.members[role as usize];
            if let Some(index) = members.iter().position(|&member| member == id) {
                members.remove(index);
            }
            if activation.lead == Some((role, id))
                && let Some(&next) = members.first()
            {
                activation.lead = Some((role, next));
            }
        });
    }

    /// Empties every role, and gives the members. The lead stays as it is.
    pub fn take_members(&mut self, handle: ActivationHandle) -> SmallVec<[AgentId; 8]> {
        let members = self.slots.get_mut(handle).into_iter().flat_map(|activation| &mut activation.members);
        members.flat_map(std::mem::take).collect()
    }

    /// Chooses the lead afresh, after members have moved between roles.
    pub fn choose_lead(&mut self, handle: ActivationHandle) {
        self.change(handle, |activation| {
            activation.lead = (0..)
                .zip(&activation.members)
                .find_map(|(role, members)| Some((role, *members.first()?)))
                .or(activation.lead);
        });
    }

    /// Counts a member who has yet to finish.
    pub fn add_unfinished(&mut self, handle: ActivationHandle, is_driver: bool) {
        self.change(handle, |activation| {
            activation.unfinished_members += 1;
            activation.unfinished_drivers += u32::from(is_driver);
        });
    }

    /// Stops waiting for a member, who has finished or left.
    pub fn remove_unfinished(&mut self, handle: ActivationHandle, is_driver: bool) {
        self.change(handle, |activation| {
            activation.unfinished_members -= 1;
            activation.unfinished_drivers -= u32::from(is_driver);
        });
    }

    /// Sets [`Activation::must_complete`] if the activation can complete.
    pub fn mark_if_it_can_complete(&mut self, handle: ActivationHandle, definition: &Definition) {
        self.change(handle, |activation| activation.must_complete = activation.can_complete(definition));
    }

    pub fn mark_interacted(&mut self, handle: ActivationHandle) {
        self.change(handle, |activation| activation.has_interacted = true);
    }

    pub fn set_instance(&mut self, handle: ActivationHandle, instance: InstanceHandle) {
        self.change(handle, |activation| activation.instance = instance);
    }

    /// Gives a cue, and says whether it is a new one.
    pub fn add_cue(&mut self, handle: ActivationHandle, cue: &Name) -> bool {
        let activation = self.slots.get_mut(handle).filter(|activation| !activation.cues.contains(cue));
        activation.map(|activation| activation.cues.push(cue.clone())).is_some()
    }

    pub fn bind_child(&mut self, handle: ActivationHandle, child: InstanceHandle) {
        self.change(handle, |activation| activation.children.push(child));
    }

    pub fn record_change(&mut self, handle: ActivationHandle, change: OwnChange, is_own: bool) {
        self.change(handle, |activation| activation.own_changes.record(change, is_own));
    }
}
