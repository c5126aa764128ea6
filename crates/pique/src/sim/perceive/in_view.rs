//! The extra looks that are needed when only the game can cast rays, since an expression cannot wait for those.
//!
//! `in_view` needs a look at everything. Without it, a side still has to know which agents of allied and neutral factions
//! it can see, for `ally` and for rules.

use pique_core::AgentId;

use crate::sim::query::SimView;
use crate::sim::query::schedule::due_blocks;
use crate::sim::state::{LookTarget, Looks};

pub(crate) fn needs_extra_looks(view: SimView<'_>) -> bool {
    view.setup.batches_in_view() || view.content.asks_about_allies && view.game_casts_rays()
}

/// Plans the looks that are due. Unless their rays have to wait for the game, it casts those too.
pub(crate) fn plan_extra_looks(view: SimView<'_>) -> Looks {
    let (agents, mut looks, mut near) = (&view.state.agents, Looks::default(), Vec::new());
    let wants_everything = view.setup.batches_in_view();
    let due = due_blocks(0..agents.slot_count(), view.state.tick, view.setup.look_period());
    for (id, agent) in due.flat_map(|block| block.slots).filter_map(|slot| agents.at_slot(slot as u32)) {
        let (here, reach) = (view.position(id), agent.archetype(view.content).sight.reach());
        let is_wanted = |other: AgentId| {
            let faction = agents[other].faction;
            other != id
                && (wants_everything
                    || faction != agent.faction && !view.content.factions.are_enemies(agent.faction, faction))
        };
        view.agents_near(here, reach, u32::MAX, |other| {
            near.extend(is_wanted(other).then_some(LookTarget::Agent(other)))
        });
        if wants_everything {
            view.instances_near(here, reach, |handle, instance| near.push(LookTarget::Interest(instance.id, handle)));
        }
        near.sort_unstable();
        let glance_at = |subject| Some((subject, view.glance(id, &view.target_for_in_view(subject)?)?));
        looks.glances.extend(near.drain(..).filter_map(glance_at));
        looks.lookers.push((id, looks.glances.len() as u32));
    }
    if !view.setup.settings.batch_rays {
        view.with_rays(|rays| looks.ray_results.extend(looks.glances.iter().flat_map(|(_, it)| rays.cast_glance(it))));
    }
    looks
}
