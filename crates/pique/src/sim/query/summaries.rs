//! Works out the summaries of the agents and the instances that have changed.

use pique_interest::Reuse;

use super::eligibility::fit_groups;
use super::visibility::{acuity, posture};
use crate::sim::setup::Setup;
use crate::sim::state::{AgentSummary, InstanceSummary, Layer, State};

/// Brings every summary up to date. Call this before a parallel step that reads them.
pub(crate) fn refresh_summaries(setup: &Setup, state: &mut State) {
    let (content, State { agents, instances, activations, claim_queue, .. }) = (&*setup.content, state);
    agents.refresh_summaries(|slot, agent| {
        claim_queue.poll_from(slot, 0);
        let (mut may_fit, surely_fits) = if agent.is_awake() { fit_groups(setup, agent) } else { (0, 0) };
        let mut has_role_to_check = false;
        for (_, held) in agent.held_roles().filter(|_| agent.is_awake()) {
            let instance = activations.get(held.activation).and_then(|running| instances.get(running.instance));
            let group = instance.map_or(0, |instance| 1 << setup.groups.of(instance.version));
            // A participant goes on sensing its instance, whatever its own actions have done to its tags.
            may_fit |= group;
            has_role_to_check |= surely_fits & group == 0 || held.touches_from.is_some();
        }
        // Protection only raises the priority to beat, so it is left out.
        let to_beat = agent.role(Layer::Body).map(|held| held.priority).or(agent.tree_priority);
        AgentSummary {
            may_fit,
            surely_fits,
            generation: agent.generation,
            archetype: agent.archetype,
            faction: agent.faction,
            acuity: acuity(content, agent),
            least_priority: to_beat.map_or(i32::MIN, |priority| priority.saturating_add(1)),
            life: agent.life,
            posture: posture(agent),
            detail: agent.detail,
            is_player: agent.is_player,
            wears_disguise: content.factions.is_disguise_among(&agent.tags),
            has_role_to_check,
        }
    });
    instances.refresh_summaries(|handle, instance, old| {
        let definition = instance.played_definition(content);
        let has_overlay = definition.roles.iter().any(|role| role.overlay);
        let has_history = instance.cause.is_some()
            || instance.carrier().is_some()
            || definition.reuse == Reuse::OncePerAgent && !instance.used_by.is_empty()
            || !instance.is_root
            || definition.trail_gap.is_some();
        let summary = InstanceSummary {
            handle,
            position: instance.position,
            nearby: instance.effective_range(definition.senses.nearby).unwrap_or(0.0),
            claim_priority: if has_overlay { i32::MAX } else { instance.effective_priority(content) },
            opens_at: match instance.activation.and_then(|running| activations.get(running)) {
                None => instance.ready_at.try_into().unwrap_or(u32::MAX),
                Some(running) if running.has_room(definition) => 0,
                Some(_) => u32::MAX,
            },
            group: setup.groups.of(instance.version),
            needs_touch: definition.senses.is_touch_alone(),
            raises_alert: definition.alert.is_some(),
            is_news_to_all: !has_history,
        };
        if old.is_none_or(|old| summary.is_more_open_than(old)) {
            instance.known_by.iter().for_each(|id| claim_queue.poll_from(id.slot(), summary.opens_at));
        }
        summary
    });
}
