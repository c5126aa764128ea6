//! Chooses which agent gets which role. Nothing here changes the world.

use pique_core::AgentId;
use pique_interest::{Opening, Prefer};
use smallvec::SmallVec;

use crate::sim::output::Warnings;
use crate::sim::query::{RoleSet, SimView};
use crate::sim::state::{Instance, InstanceHandle};

/// Pairs of a role's index and the agent who is to take it.
pub(crate) type ChosenRoles = SmallVec<[(usize, AgentId); 8]>;

/// An agent who could take some of an instance's roles.
#[derive(Clone, Copy)]
pub(crate) struct Applicant {
    pub id: AgentId,
    pub roles: RoleSet,
    pub distance: f32,
}

/// The agents who know of an instance and could claim a role in it now, sorted by id.
pub(crate) fn applicants(
    view: SimView<'_>,
    handle: InstanceHandle,
    warnings: &mut Warnings,
) -> impl Iterator<Item = Applicant> {
    view.state.instances.live(handle).into_iter().flat_map(|instance| &instance.known_by).filter_map(move |&id| {
        let roles = view.candidate(id, handle)?.claimable_roles(warnings);
        let distance = || view.position(id).distance(view.last_known_position(id, handle));
        (roles != 0).then(|| Applicant { id, roles, distance: distance() })
    })
}

/// How many agents each role needs, and has room for. Only a dormant instance needs any.
pub(crate) fn openings(view: SimView<'_>, instance: &Instance) -> SmallVec<[Opening; 4]> {
    let activation = view.state.activation_of(instance);
    let openings = view.definition(instance).roles.iter().enumerate().map(|(index, role)| match activation {
        None => Opening { needed: role.min, seats: role.max },
        Some(running) => Opening { needed: 0, seats: role.max.saturating_sub(running.members[index].len() as u32) },
    });
    openings.collect()
}

/// Fills the openings from the applicants, each role by its `prefer`. A tie goes to the nearer agent, and then to the
/// lower id. It gives `None` if some role cannot get as many as it needs.
pub(crate) fn choose_agents(
    view: SimView<'_>,
    handle: InstanceHandle,
    openings: &[Opening],
    applicants: &[Applicant],
    warnings: &mut Warnings,
) -> Option<ChosenRoles> {
    let roles = &view.definition(view.state.instances.get(handle)?).roles;
    let role_sets: SmallVec<[pique_interest::EligibleRoles; 16]> =
        applicants.iter().map(|applicant| pique_interest::EligibleRoles { roles: applicant.roles }).collect();
    let chosen = pique_interest::match_roles(openings, &role_sets, |role, order| {
        order.sort_unstable_by_key(|&who| (applicants[who].distance.to_bits(), applicants[who].id));
        if let Prefer::Highest(score) = &roles[role].prefer {
            let mut score_of =
                |who: usize| view.candidate(applicants[who].id, handle)?.evaluator().value(score, warnings);
            // Adding 0.0 turns -0.0 into 0.0, so that equal scores sort as equal.
            let mut scored: Vec<_> = order.iter().map(|&who| (score_of(who).unwrap_or(f64::MIN) + 0.0, who)).collect();
            scored.sort_by(|left, right| right.0.total_cmp(&left.0));
            for (entry, (_, who)) in order.iter_mut().zip(scored) {
                *entry = who;
            }
        }
    });
    Some(chosen?.into_iter().map(|(role, who)| (role, applicants[who].id)).collect())
}
