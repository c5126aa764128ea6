//! Chooses which agent gets which role. Nothing here changes the world.

use pique_core::AgentId;
use pique_interest::{Opening, Prefer};
use smallvec::SmallVec;

use super::routes::{Applicant, RouteBudget};
use crate::sim::output::Warnings;
use crate::sim::query::{RoleSet, SimView};
use crate::sim::state::{Instance, InstanceHandle};

/// Pairs of a role's index and the agent who is to take it.
pub(crate) type ChosenRoles = SmallVec<[(usize, AgentId); 8]>;

/// The agents who know of an instance and could claim a role in it now, sorted by id.
pub(crate) fn applicants(
    view: SimView<'_>,
    handle: InstanceHandle,
    warnings: &mut Warnings,
) -> impl Iterator<Item = Applicant> {
    let knowers = view.state.instances.live(handle).into_iter().flat_map(|instance| &instance.known_by);
    knowers.filter_map(move |&id| application(view, id, handle, warnings))
}

/// An agent as an applicant for an instance, if it could claim a role in it now.
pub(super) fn application(
    view: SimView<'_>,
    id: AgentId,
    handle: InstanceHandle,
    warnings: &mut Warnings,
) -> Option<Applicant> {
    let roles = view.candidate(id, handle)?.claimable_roles(warnings);
    (roles != 0).then(|| Applicant::new(view, id, handle, roles))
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

/// Fills the openings from the applicants, each role by its `prefer`. A tie goes to the agent who is nearer by route,
/// and then to the lower id. It gives `None` if some role cannot get as many as it needs.
pub(crate) fn choose_agents(
    view: SimView<'_>,
    handle: InstanceHandle,
    openings: &[Opening],
    applicants: &mut [Applicant],
    budget: &mut RouteBudget,
    warnings: &mut Warnings,
) -> Option<ChosenRoles> {
    let instance = view.state.instances.get(handle)?;
    let roles = &view.definition(instance).roles;
    // Nobody gets a role ahead of those who wait in line for it.
    let has_line = |&role: &usize| !view.queue_for(instance, role).is_empty();
    let reserved: RoleSet =
        instance.queue.map_or(0, |_| (0..roles.len()).filter(has_line).fold(0, |set, role| set | 1 << role));
    // A member who may be promoted can still keep the role that he has.
    let held_by = |id: AgentId| -> RoleSet {
        let members = view.state.activation_of(instance).into_iter().flat_map(|running| &running.members);
        members.enumerate().filter(|(_, members)| members.contains(&id)).fold(0, |set, (role, _)| set | 1 << role)
    };
    let barred_to = |id| if reserved == 0 { 0 } else { reserved & !held_by(id) };
    let role_sets: SmallVec<[pique_interest::EligibleRoles; 16]> = applicants
        .iter()
        .map(|applicant| pique_interest::EligibleRoles { roles: applicant.roles & !barred_to(applicant.id) })
        .collect();
    let seats = openings.iter().fold(0_usize, |seats, opening| seats.saturating_add(opening.seats as usize));
    // When one role has room for everybody, the order decides nothing that is worth a search.
    let contested_seats = if roles.len() == 1 && seats >= applicants.len() { 0 } else { seats };
    let mut scores = SmallVec::<[f64; 16]>::from_elem(0.0, applicants.len());
    let chosen = pique_interest::match_roles(openings, &role_sets, |role, order| {
        for &who in order.iter() {
            scores[who] = match &roles[role].prefer {
                Prefer::Nearest => 0.0,
                Prefer::Highest(score) => {
                    let candidate = view.candidate(applicants[who].id, handle);
                    // Adding 0.0 turns -0.0 into 0.0, so that equal scores sort as equal.
                    candidate.and_then(|it| it.evaluator().value(score, warnings)).unwrap_or(f64::MIN) + 0.0
                }
            };
        }
        let compare = |applicants: &[Applicant], first: usize, second: usize| {
            let rank = |who: usize| (applicants[who].distance.to_bits(), applicants[who].id);
            scores[second].total_cmp(&scores[first]).then(rank(first).cmp(&rank(second)))
        };
        order.sort_unstable_by(|&first, &second| compare(applicants, first, second));
        // Whoever comes first by the straight line is measured, and sinks to his place, until the seats are decided.
        let mut settled = 0;
        while settled < contested_seats && settled + 1 < order.len() {
            let who = order[settled];
            applicants[who].measure(view, handle, budget);
            let overtaken_by = order[settled + 1..].partition_point(|&other| compare(applicants, other, who).is_lt());
            order[settled..=settled + overtaken_by].rotate_left(1);
            settled += usize::from(overtaken_by == 0);
        }
    });
    Some(chosen?.into_iter().map(|(role, who)| (role, applicants[who].id)).collect())
}
