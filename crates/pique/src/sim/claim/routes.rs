//! Measures how far applicants are by route.
//!
//! The straight line is a lower limit on a route. So an applicant starts with that, and its route is searched for only
//! when it comes first and the answer could change who is chosen.

use pique_core::AgentId;

use crate::sim::query::{RoleSet, SimView};
use crate::sim::state::InstanceHandle;

/// This is added to the straight line when there is no route, so that anyone who has one comes first.
const NO_ROUTE: f32 = 1e6;
/// The work charged for a route, on top of the nodes of its search.
pub(crate) const BASE_WORK: u32 = 32;

/// The work that may still go on routes. Once it is used up, the straight line has to do.
pub(crate) struct RouteBudget(u32);

impl RouteBudget {
    pub const NONE: Self = Self(0);
}

impl Default for RouteBudget {
    fn default() -> Self {
        Self(200_000)
    }
}

/// An agent who could take some of an instance's roles.
#[derive(Clone, Copy)]
pub(crate) struct Applicant {
    pub id: AgentId,
    pub roles: RoleSet,
    /// The metres to the instance: by route if `is_measured`, and until then in a straight line.
    pub distance: f32,
    pub is_measured: bool,
}

impl Applicant {
    pub fn new(view: SimView<'_>, id: AgentId, handle: InstanceHandle, roles: RoleSet) -> Self {
        let distance = view.position(id).distance(view.last_known_position(id, handle));
        Self { id, roles, distance, is_measured: view.setup.level().is_none() }
    }

    /// Replaces the straight line with the route, if any of the instance's roles walks.
    pub fn measure(&mut self, view: SimView<'_>, handle: InstanceHandle, budget: &mut RouteBudget) {
        if std::mem::replace(&mut self.is_measured, true) || budget.0 == 0 {
            return;
        }
        let Some((level, instance)) = view.level_for(self.id).zip(view.state.instances.get(handle)) else { return };
        let Some(within) = view.definition(instance).furthest_approach() else { return };
        let (journey, mut work) = (view.journey(self.id, view.last_known_position(self.id, handle), within), BASE_WORK);
        let route = level.route_length(journey, &mut work, &mut |_, _| {});
        self.distance = route.unwrap_or(NO_ROUTE + self.distance);
        budget.0 = budget.0.saturating_sub(work);
    }
}
