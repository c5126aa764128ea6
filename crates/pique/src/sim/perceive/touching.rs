//! Finds the instances that agents have touched in their last step. This is done in every tick, and not only in a look.

use std::ops::Range;

use pique_core::AgentId;

use super::job::{SenseEvent, SenseJob};
use crate::api::Sense;
use crate::sim::query::{ShortList, SimView};
use crate::sim::state::{AgentSummary, TOUCH_MARGIN};

/// A step is tested for touch at no more than this many points, which cover 32 m.
const MAX_SAMPLES: u32 = 64;

pub(super) fn find_touches(view: SimView<'_>, slots: Range<usize>, job: &mut SenseJob) {
    let touchable = view.setup.groups.touchable;
    for (slot, agent) in slots.clone().zip(&view.state.agents.summaries()[slots]) {
        if agent.may_fit & touchable != 0 {
            touch_along_last_step(view, agent.id(slot), agent, job);
        }
    }
}

fn touch_along_last_step(view: SimView<'_>, id: AgentId, agent: &AgentSummary, job: &mut SenseJob) {
    let ([from, to], mut near) = (view.without_percepts().last_step(id), ShortList::new());
    let length = from.distance(to);
    // The samples go backward, so that a step which is too long for them all is tested at its end.
    for index in (0..MAX_SAMPLES).take_while(|&index| index == 0 || (2 * index) as f32 * TOUCH_MARGIN < length) {
        let sample = to.move_towards(from, ((2 * index + 1) as f32 * TOUCH_MARGIN).min(length));
        view.state.spatial.touchable_slots(sample, agent.may_fit, |slot| {
            near.extend(view.state.instances.at_slot(slot).map(|(handle, instance)| (instance.id, handle)));
        });
    }
    if near.len() > 1 {
        near.sort_unstable();
        near.dedup();
    }
    for candidate in near.into_iter().filter_map(|(_, handle)| view.candidate(id, handle)) {
        if view.is_touching(id, candidate.instance) && candidate.can_perceive(Sense::Touch, &mut job.warnings) {
            job.felt.push((id, candidate.handle, Sense::Touch));
            job.events.push(SenseEvent::Touched(candidate.handle));
        }
    }
}
