//! What the ordered phases can do to an agent's running trees: stop them, and send them events.

use pique_core::AgentId;
use pique_core::source::Span;
use pique_statetree::{ExitReason, Instance as TreeInstance};

use super::commit::apply_intent;
use super::intent::ThinkJob;
use super::thinker::Thinker;
use crate::pack::Tree;
use crate::sim::motion;
use crate::sim::ordered::Sim;
use crate::sim::state::Layer;

/// Stops a tree now: the agent's own, or that of the role in a layer. Its states exit leaf first. This happens in the
/// middle of a change, so their actions are only queued.
pub(crate) fn stop_tree(
    sim: &mut Sim<'_>,
    id: AgentId,
    layer: Option<Layer>,
    tree: &Tree,
    instance: &mut TreeInstance,
) {
    let (mut job, (view, minds)) = (ThinkJob::default(), sim.view_and_minds());
    let mut thinker = Thinker::new(view, id, minds.tickets_mut(id), &mut job);
    if let Some(layer) = layer {
        thinker.enter_role(layer);
    }
    instance.stop(tree, &mut thinker, ExitReason::Stopped);
    sim.out.warnings.append(&mut job.warnings);
    for (id, intent) in job.intents {
        apply_intent(sim, id, intent);
    }
}

pub(crate) fn stop_role_tree(sim: &mut Sim<'_>, id: AgentId, layer: Layer) {
    if let Some(mut playing) = sim.minds.mind_mut(id).roles[layer].take() {
        stop_tree(sim, id, Some(layer), playing.definition(sim.content), &mut playing.tree);
    }
    let tickets = sim.minds.tickets_mut(id);
    if let Some(kept) = tickets.background_walk.take_if(|_| layer == Layer::Body)
        && let Some(open) = tickets.close(kept.ticket).filter(|ticket| ticket.result.is_none())
    {
        motion::withdraw(sim, id, open);
    }
}

pub(crate) fn stop_own_tree(sim: &mut Sim<'_>, id: AgentId) {
    let mut instance = std::mem::take(&mut sim.minds.mind_mut(id).tree);
    stop_tree(sim, id, None, &sim.state.agents[id].own_tree(sim.content).tree, &mut instance);
    sim.minds.mind_mut(id).tree = instance;
}

/// Sends an event to a role's tree, and says whether that listens for it.
pub(crate) fn send_to_role_tree(sim: &mut Sim<'_>, id: AgentId, layer: Layer, event: &str) -> bool {
    let playing = sim.minds.mind_mut(id).roles[layer].as_mut();
    playing.is_some_and(|playing| playing.tree.send(playing.definition(sim.content), event, None).is_ok())
}

/// Sends an event to an agent's own tree and to its body role's. It warns if neither listens for it.
pub(crate) fn send_to_trees(sim: &mut Sim<'_>, id: AgentId, event: &str) {
    let Some(agent) = sim.state.agents.awake(id) else { return };
    let kind = &sim.content.names.archetypes[agent.archetype.index()];
    let to_own_tree = sim.minds.mind_mut(id).tree.send(&agent.own_tree(sim.content).tree, event, None);
    let role_listens = send_to_role_tree(sim, id, Layer::Body, event);
    sim.minds.force_wake(id);
    if let Some(refusal) = to_own_tree.err().filter(|_| !role_listens) {
        sim.warn(Span::NOWHERE, format!("in the tree of a `{kind}`: {refusal}"));
    }
}
