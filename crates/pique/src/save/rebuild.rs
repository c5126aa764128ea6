//! Makes a world of what was read: fills in every derived field, and ends what a patch of the pack has taken away.

use std::collections::BTreeSet;
use std::sync::Arc;

use pique_core::source::{Problem, Span};
use pique_core::{AgentId, Name};
use pique_statetree::Instance as TreeInstance;

use crate::api::{RemoveReason, Request, RequestKind, Viewpoint};
use crate::observe::Feeds;
use crate::pack::{CompiledTree, Plan};
use crate::sim::ordered::Sim;
use crate::sim::state::{InstanceHandle, Layer};
use crate::sim::{act, actions, lifecycle, motion};

/// What reading a save has found, and that can be done only once the world is whole.
#[derive(Default)]
pub(crate) struct Fixups {
    pub(super) restarts: Vec<TreeRestart>,
    /// The instances that were bound to a door that the level no longer has.
    pub(super) orphans: Vec<InstanceHandle>,
    /// The texts that facts hold.
    pub(super) texts: BTreeSet<Name>,
    /// The points that facts hold.
    pub(super) points: Vec<glam::Vec3>,
    /// How many archetypes and interests the pack has. An id beyond these stands for one that it has lost.
    pub(super) archetype_count: usize,
    pub(super) interest_count: usize,
}

/// A running tree that cannot go on, because its definition has changed.
pub(super) struct TreeRestart {
    pub agent: AgentId,
    /// The layer of the role whose tree it is, or `None` for the agent's own tree.
    pub layer: Option<Layer>,
    pub instance: TreeInstance,
    /// The tree as it was, if that can still be compiled.
    pub old_tree: Option<Arc<CompiledTree>>,
}

impl Fixups {
    /// Has the world keep the texts and the points that the facts which were read hold.
    pub(super) fn intern_values(&self, sim: &mut Sim<'_>) {
        self.texts.iter().for_each(|text| sim.state.facts.intern(text, sim.content));
        self.points.iter().for_each(|&point| sim.state.facts.intern_point(point));
    }
}

pub(crate) fn rebuild_after_load(sim: &mut Sim<'_>, feeds: &mut Feeds, fixups: Fixups) {
    fixups.intern_values(sim);
    sim.state.game_fixtures.rebuild_index();
    sim.state.host_speeds.rebuild_index();
    sim.state.relations.rebuild_index();
    sim.state.places.rebuild_indices();
    sim.state.obstacles_and_lights.rebuild();
    for (&id, &block) in sim.state.obstacles_and_lights.blocks() {
        sim.state.environment.set_block(id, Some(block));
    }
    rebuild_agents(sim);
    rebuild_instances(sim);
    sim.state.dependents.rebuild_index();
    if let Some(plan) = sim.setup.plan.as_deref() {
        actions::schedule_scenario_cues(sim, plan);
        match_scenario_observers(sim, plan);
    }
    feeds.follow(sim.state.observers.take_changes());
    for viewpoint in feeds.by_viewpoint.keys() {
        if let Viewpoint::Faction(name) = viewpoint
            && !sim.content.names.factions.contains(name)
        {
            report(sim, format!("the faction `{name}` is no longer in the pack, so its observers see nothing"));
        }
    }
    end_what_was_removed(sim, fixups);
    feeds.follow(sim.state.observers.take_changes());
}

fn report(sim: &mut Sim<'_>, message: String) {
    sim.out.warnings.add_load_report(Problem::warning(Span::NOWHERE, message));
}

fn rebuild_agents(sim: &mut Sim<'_>) {
    let state = &mut *sim.state;
    for slot in 0..state.agents.slot_count() as u32 {
        let Some((id, agent)) = state.agents.at_slot(slot) else { continue };
        state.spatial.add_agent(id, motion::point_to_index(&state.bodies, id.index()), agent.faction, agent.is_player);
        state.bodies.set_radius(slot, agent.archetype(sim.content).radius);
        // A patch may have given the archetype a `turn_rate`, or taken that away.
        if agent.archetype(sim.content).turn_rate.is_some() {
            state.turns.add(id, state.bodies.facings()[id.index()]);
        } else if let Some(turn) = state.turns.remove(id) {
            state.bodies.show_facing(slot, turn.toward);
        }
        // Format 1 has a velocity for the game's bodies, and nothing that would ever bring it back to zero.
        if state.host_speeds.get(id).is_none() {
            state.bodies.set_velocity(slot, glam::Vec2::ZERO);
        }
        state.agents.register_name(id);
        for layer in Layer::ALL {
            let Some(held) = state.agents[id].role(layer).filter(|held| !held.is_queued) else { continue };
            let Some((_, instance)) = state.instance_of(held.activation) else { continue };
            let role = &instance.played_definition(sim.content).roles[held.role as usize];
            if !held.is_finished {
                state.activations.add_unfinished(held.activation, role.drives);
            }
            for tag in role.tags.iter() {
                state.agents.set_combined_tag(id, tag, true);
            }
        }
        state.bodies.set_keys(slot, sim.setup.keys_for(&state.agents[id].tags));
    }
}

fn rebuild_instances(sim: &mut Sim<'_>) {
    let (state, mut with_changed_lifespan) = (&mut *sim.state, Vec::new());
    state.instances.rebuild_indices(sim.content);
    for (handle, instance) in state.instances.iter_stored() {
        if let Some(family) = instance.family {
            state.families.retain(family);
        }
        if instance.is_removed {
            continue;
        }
        state.spatial.set_instance(handle, instance, sim.content, &sim.setup.groups);
        state.obstacles_and_lights.note_change(instance.id, &sim.content.interests[instance.definition.index()]);
        // A patch may have given the interest a lifespan, or taken that away.
        let has_lifespan = instance.lifespan.or(instance.played_definition(sim.content).lifespan).is_some();
        if instance.activation.is_none() && has_lifespan != instance.expires_at.is_some() {
            with_changed_lifespan.push(handle);
        }
    }
    for &family in state.absent_areas.iter().flat_map(|area| &area.families) {
        state.families.retain(family);
    }
    for context in state.actions.frames().map(|frame| frame.context).collect::<Vec<_>>() {
        actions::retain_context(state, &context);
    }
    for handle in with_changed_lifespan {
        lifecycle::restart_lifespan(sim, handle);
    }
}

/// Makes the named observers those that the scenario lists now, each with the viewpoint that it lists now.
fn match_scenario_observers(sim: &mut Sim<'_>, plan: &Plan) {
    let now = (sim.state.tick, sim.out.events.len() as u32);
    let mut unlisted = sim.state.observers.named().clone();
    for (name, viewpoint) in &plan.observers {
        let observers = &mut sim.state.observers;
        let viewpoint = match viewpoint {
            Viewpoint::Agent(id) => sim.setup.scenario_agent(*id).map(Viewpoint::Agent),
            other => Some(other.clone()),
        };
        match (unlisted.remove(name), viewpoint) {
            (None, Some(viewpoint)) => _ = observers.add(viewpoint, Some(name.clone()), now),
            (Some(id), Some(viewpoint)) if observers.get(id).is_some_and(|(old, _)| *old != viewpoint) => {
                observers.set_viewpoint(id, viewpoint, now);
            }
            _ => {}
        }
    }
    for (name, id) in unlisted {
        sim.state.observers.remove(id);
        sim.state.observers.remove_name(&name);
        report(sim, format!("the observer `{name}` is no longer in the scenario, so it has left"));
    }
}

fn end_what_was_removed(sim: &mut Sim<'_>, fixups: Fixups) {
    let Fixups { restarts, orphans, archetype_count, interest_count, texts: _, points: _ } = fixups;
    let (events_before, mut has_changed) = (sim.out.events.len(), !restarts.is_empty());
    for restart in restarts {
        restart_tree(sim, restart);
    }

    let (mut removed, mut names) = (Vec::new(), BTreeSet::new());
    for (handle, instance) in sim.state.instances.iter_live().filter(|(_, it)| it.definition.index() >= interest_count)
    {
        removed.push(handle);
        names.insert(sim.content.interests[instance.definition.index()].name.clone());
    }
    for name in names {
        report(sim, format!("the interest `{name}` is no longer in the pack, so its instances were removed"));
    }
    for handle in removed {
        lifecycle::remove_instance(sim, handle, RemoveReason::Removed);
    }
    let lost_on_agents =
        sim.state.on_agents.iter().filter(|(_, definition)| !sim.content.on_agents.contains(definition));
    for (id, definition) in lost_on_agents.collect::<Vec<_>>() {
        lifecycle::take_off_agent(sim, id, definition);
    }
    // A dormant instance was kept at an old version only for its queue.
    for handle in sim.state.instances.with_queue().collect::<Vec<_>>() {
        if let Some(instance) = sim.state.instances.get(handle).filter(|instance| instance.activation.is_none()) {
            lifecycle::set_version(sim, handle, instance.definition);
        }
    }
    for handle in orphans {
        lifecycle::remove_instance(sim, handle, RemoveReason::ParentEnded);
    }
    for slot in 0..sim.state.agents.slot_count() as u32 {
        if let Some((id, _)) = sim.state.agents.at_slot(slot).filter(|(_, it)| it.archetype.index() >= archetype_count)
        {
            lifecycle::despawn(sim, id);
            has_changed = true;
        }
    }
    // If nothing has changed, the world is exactly as it was saved, and must stay so.
    if has_changed || sim.out.events.len() > events_before {
        actions::flush_hooks(sim);
    }
}

fn restart_tree(sim: &mut Sim<'_>, TreeRestart { agent: id, layer, mut instance, old_tree }: TreeRestart) {
    if sim.state.agents.awake(id).is_none() {
        return;
    }
    if let Some(old) = old_tree {
        act::stop_tree(sim, id, layer, &old.tree, &mut instance);
    } else {
        // Nothing tells which requests were that tree's, so all the agent's trees start again.
        for layer in Layer::ALL {
            act::stop_role_tree(sim, id, layer);
        }
        act::stop_own_tree(sim, id);
        for ticket in std::mem::take(&mut sim.minds.tickets_mut(id).open) {
            motion::withdraw(sim, id, ticket);
        }
    }
    if layer.is_none() {
        sim.state.agents.set_tree_priority(id, None);
        lifecycle::block_claims_until_tree_runs(sim, id);
    }
    sim.minds.force_wake(id);
}

/// Issues again the requests that the game was given before the save, and had not answered.
pub(crate) fn reissue_open_requests(sim: &mut Sim<'_>) {
    let mut unreported: Vec<_> = sim.out.requests.iter().map(|request| request.ticket).collect();
    unreported.sort_unstable();
    let is_for_game = |request: &Request| {
        sim.state.agents[request.ticket.agent].is_hosted || matches!(request.kind, RequestKind::Speak { .. })
    };
    let open =
        sim.state.open_requests.iter().filter(|it| is_for_game(it) && unreported.binary_search(&it.ticket).is_err());
    sim.out.requests.splice(0..0, open);
    crate::sim::motion::repeat_fixture_requests(sim);
}
