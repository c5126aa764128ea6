//! Casts the rays of the planned looks, within the budget, or hands them to the game.

use pique_core::Tick;
use pique_perception::{RayClaim, share_rays};

use super::job::SenseJob;
use crate::api::Counters;
use crate::sim::query::SimView;
use crate::sim::state::{Looks, SenseQueue};

/// Puts off the looks that the budget has no rays for. They are planned afresh, and keep their place in the queue.
pub(crate) fn apply_ray_budget(
    budget: u32,
    now: Tick,
    queue: &mut SenseQueue,
    counters: &mut Counters,
    jobs: &mut [SenseJob],
) {
    let looks = jobs.iter().flat_map(|job| job.looks.by_looker()).filter(|(_, glances)| !glances.is_empty());
    let claims = looks.map(|(id, glances)| {
        let rays = glances.iter().map(|(_, glance)| glance.rays().len() as u32).sum();
        RayClaim::new(queue.look_overdue_since(id).unwrap_or(now), id.slot(), rays)
    });
    let mut claims: Vec<RayClaim> = claims.collect();
    let (granted, waiting) = share_rays(&mut claims, budget);
    counters.longest_look_wait = granted.first().map_or(0, |oldest| now - oldest.due).max(counters.longest_look_wait);
    queue.set_overdue_looks(waiting.iter().map(|claim| (claim.viewer, claim.due)));
    if !waiting.is_empty() {
        for job in jobs {
            job.looks.retain_lookers(|id| queue.look_overdue_since(id).is_none());
        }
    }
}

/// Casts every planned ray, in parallel.
pub(crate) fn cast_rays(view: SimView<'_>, jobs: &mut [SenseJob]) {
    view.setup.workers.each(jobs.iter_mut(), |job| cast_rays_of_job(view, job));
}

pub(super) fn cast_rays_of_job(view: SimView<'_>, job: &mut SenseJob) {
    let Looks { glances, ray_results, .. } = &mut job.looks;
    let glances = glances.iter().map(|(_, glance)| glance);
    match view.level().filter(|_| view.host.is_none()) {
        Some(level) => {
            level.cast_glances(glances.clone(), ray_results);
            if !view.state.obstacles_and_lights.lamps().is_empty() {
                for (ray, light) in glances.flat_map(|glance| glance.rays()).zip(ray_results) {
                    *light = light.map(|light| view.add_light_of_instances(light, ray.to));
                }
            }
        }
        None => view.with_rays(|rays| glances.for_each(|glance| ray_results.extend(rays.cast_glance(glance)))),
    }
}

/// With `batch_rays`, the game casts the rays between steps. So this tick's looks wait, and the last tick's go on.
pub(crate) fn exchange_looks_with_game(queue: &mut SenseQueue, jobs: &mut [SenseJob]) {
    queue.swap_batched_looks(jobs.iter_mut().map(|job| &mut job.looks));
}

/// How many rays have been cast for the looks, by the world or by the game.
pub(crate) fn count_rays(jobs: &[SenseJob]) -> u64 {
    jobs.iter().map(|job| job.looks.ray_results.len() as u64).sum()
}
