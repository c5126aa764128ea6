//! Takes built-in bodies over links. A walk is cut into legs: to the next link, across it, and then on from its far end.

use pique_core::AgentId;
use pique_level::{Crossing, Journey};

use super::animation::animate;
use super::requests::{face, fail_ticket};
use super::teleporting::{place_body, step_out_of_obstacles};
use crate::api::EventKind;
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::{Destination, LinkStage, LinkWalk, WalkFailure};

/// A walk to a link ends this many metres from it.
const AT_LINK: f32 = 0.1;
/// Someone whom others keep from getting that near may start across from this many metres away.
const WITHIN_REACH: f32 = 1.0;
/// A walk fails when its agent has been kept from a free link this many times.
const MAX_TRIES: u32 = 20;

fn first_crossing(view: SimView<'_>, id: AgentId, Destination { to, within, speed }: Destination) -> Option<Crossing> {
    let level = view.level_for(id).filter(|level| !level.level.links().is_empty())?;
    level.crossings_on(Journey { speed, ..view.journey(id, to, within) }, &mut 0)?.first().copied()
}

/// Sends a built-in body toward a destination, by way of the first link on the quickest route if that has one.
pub(super) fn start_route(sim: &mut Sim<'_>, id: AgentId, destination: Destination) {
    let (view, earlier) = (sim.view(), sim.state.link_walks.get(id));
    let next = match earlier {
        Some(walk) if walk.is_crossing() => Some(walk.crossing),
        _ => first_crossing(view, id, destination),
    };
    let Some(crossing) = next else {
        if earlier.is_some() {
            sim.state.link_walks.remove(id);
        }
        return sim.state.bodies.go(id.slot(), destination.to, destination.within, destination.speed);
    };
    // Someone whose goal has moved keeps his place in the line for the link.
    let (stage, tries) =
        earlier.filter(|walk| walk.crossing == crossing).map_or((LinkStage::Approaching, 0), |it| (it.stage, it.tries));
    let ends = view.level_for(id).and_then(|level| level.ends_of(crossing, view.radius(id)));
    sim.state.link_walks.set(id, LinkWalk { crossing, stage, destination: Some(destination), tries });
    if let Some([entry, _]) = ends.filter(|_| stage == LinkStage::Approaching) {
        sim.state.bodies.go(id.slot(), entry, AT_LINK, destination.speed);
    }
}

/// Calls off an agent's walk over links. A crossing that has begun is finished first.
pub(super) fn stop_using_links(sim: &mut Sim<'_>, id: AgentId) {
    match sim.state.link_walks.get(id) {
        Some(walk) if walk.is_crossing() => sim.state.link_walks.set(id, LinkWalk { destination: None, ..walk }),
        Some(_) => _ = sim.state.link_walks.remove(id),
        None => {}
    }
}

/// Ends a crossing at once, at whichever end is nearer. It gives the destination, if the agent had one beyond a link.
pub(crate) fn get_off_link(sim: &mut Sim<'_>, id: AgentId) -> Option<Destination> {
    sim.state.game_fixtures.end_crossing(id);
    let walk = sim.state.link_walks.remove(id)?;
    if let LinkStage::Crossing { from, to, .. } = walk.stage {
        let here = sim.view().position(id);
        place_body(sim, id, if here.distance(from) < here.distance(to) { from } else { to });
        sim.state.bodies.set_solid(id.slot(), sim.state.agents[id].is_awake());
        step_out_of_obstacles(sim, id);
    }
    walk.destination
}

/// If the leg that a body has just finished led to a link, has it wait for its turn there, and says so.
pub(super) fn wait_at_link(sim: &mut Sim<'_>, id: AgentId) -> bool {
    let Some(walk) = sim.state.link_walks.get(id) else { return false };
    let stage = LinkStage::Waiting { serial: sim.state.serials.next() };
    sim.state.link_walks.set(id, LinkWalk { stage, ..walk });
    true
}

/// Looks for another way when a leg has turned out to have no route, and says whether there is one to try.
pub(super) fn find_another_way(sim: &mut Sim<'_>, id: AgentId) -> bool {
    let walk = sim.state.link_walks.get(id);
    let (to, within, speed) = sim.state.bodies.last_goal(id.slot());
    let destination = walk.and_then(|walk| walk.destination).unwrap_or(Destination { to, within, speed });
    let is_new = first_crossing(sim.view(), id, destination) != walk.map(|walk| walk.crossing);
    if is_new {
        start_route(sim, id, destination);
    }
    is_new
}

/// Moves those who are on a link, and gives each free link to whoever has waited longest for it.
pub(crate) fn advance_crossings(sim: &mut Sim<'_>) {
    let (mut busy, mut waiting) = (Vec::new(), Vec::new());
    for (id, walk) in
        sim.state.link_walks.iter().filter(|(_, it)| it.stage != LinkStage::Approaching).collect::<Vec<_>>()
    {
        match walk.stage {
            LinkStage::Crossing { from, to, began_at, ends_at } if sim.state.tick < ends_at => {
                let share =
                    sim.state.tick.saturating_sub(began_at) as f32 / ends_at.saturating_sub(began_at).max(1) as f32;
                place_body(sim, id, from.lerp(to, share));
                busy.push(walk.crossing.link);
            }
            LinkStage::Crossing { to, .. } => finish_crossing(sim, id, walk.crossing, to),
            LinkStage::Waiting { serial } => waiting.push((serial, id, walk)),
            LinkStage::Approaching => {}
        }
    }
    waiting.sort_unstable_by_key(|&(serial, ..)| serial);
    for (_, id, walk) in waiting {
        let link = sim.setup.link(walk.crossing.link);
        let is_used_by_game = link.is_some_and(|link| sim.state.game_fixtures.crosser(&link.name).is_some());
        if !is_used_by_game && !busy.contains(&walk.crossing.link) && begin_crossing(sim, id, walk) {
            busy.push(walk.crossing.link);
        }
    }
}

/// Starts an agent across its link, and says whether it could. One who cannot sets off again.
fn begin_crossing(sim: &mut Sim<'_>, id: AgentId, walk: LinkWalk) -> bool {
    let (view, from) = (sim.view(), sim.view().position(id));
    let ends = view.level_for(id).and_then(|level| level.ends_of(walk.crossing, view.radius(id)));
    let is_at = |entry| from.distance(entry) <= WITHIN_REACH + view.radius(id) && view.can_touch(from, entry);
    let link = sim.setup.link(walk.crossing.link);
    let Some(([_, to], link)) = ends.filter(|&[entry, _]| is_at(entry)).zip(link) else {
        sim.state
            .link_walks
            .set(id, LinkWalk { stage: LinkStage::Approaching, tries: walk.tries.saturating_add(1), ..walk });
        match walk.destination.zip(sim.state.agents[id].walk_ticket) {
            Some((destination, _)) if walk.tries < MAX_TRIES => start_route(sim, id, destination),
            Some((_, ticket)) => fail_ticket(sim, id, ticket, WalkFailure::Stuck),
            None => stop_using_links(sim, id),
        }
        return false;
    };
    let stage = LinkStage::Crossing { from, to, began_at: sim.state.tick, ends_at: sim.after(link.seconds.into()) };
    sim.state.link_walks.set(id, LinkWalk { stage, ..walk });
    sim.state.bodies.set_solid(id.slot(), false);
    face(sim, id, glam::Vec3Swizzles::xz(to - from));
    if let Some(animation) = &link.animation {
        animate(sim, id, animation.as_str().into(), None, None);
    }
    true
}

fn finish_crossing(sim: &mut Sim<'_>, id: AgentId, crossing: Crossing, to: glam::Vec3) {
    place_body(sim, id, to);
    let destination = get_off_link(sim, id);
    if let Some(link) = sim.setup.link(crossing.link) {
        sim.emit(Some(id), None, EventKind::Crossed { name: link.name.as_str().into() });
    }
    destination.into_iter().for_each(|destination| start_route(sim, id, destination));
}

/// Gives a body the keys that its agent's tags now stand for. A walk to a link is planned again.
pub(crate) fn update_keys(sim: &mut Sim<'_>, id: AgentId) {
    let keys = sim.setup.keys_for(&sim.state.agents[id].tags);
    if sim.setup.level().is_some_and(|level| !level.key_tags().is_empty()) && keys != sim.state.bodies.keys(id.slot()) {
        sim.state.bodies.set_keys(id.slot(), keys);
        if let Some(destination) = sim.state.link_walks.get(id).and_then(|walk| walk.destination) {
            start_route(sim, id, destination);
        }
    }
}
