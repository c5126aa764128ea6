//! Step 2, claim: agents take roles in the instances that they know of.
//!
//! [`find_vacancies`] searches in parallel. [`fill_vacancies`] then takes the instances in order, chooses an agent for
//! each role, and has each one [`join()`] it. Every way into a role ends in that function.

mod choosing;
mod filling;
mod forced_use;
mod join;
mod placement;
mod queues;
mod routes;
mod vacancies;

pub(crate) use choosing::{ChosenRoles, applicants, choose_agents, openings};
pub(crate) use filling::fill_vacancies;
pub(crate) use forced_use::{check_use, use_instance};
pub(crate) use join::join;
pub(crate) use placement::{PLACE_TOLERANCE, can_stand_beside, choose_place};
pub(crate) use queues::{disband_queue, seat_from_queue, serve_queues, update_queue_positions};
pub(crate) use routes::{Applicant, BASE_WORK, RouteBudget};
pub(crate) use vacancies::{VacancySearch, find_vacancies, reconsider_at, wait_to_gather};
