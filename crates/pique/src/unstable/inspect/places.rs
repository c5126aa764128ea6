//! What the map draws of places: instances' obstacles and lights, and an agent's last query and `unseen` map.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use pique_core::AgentId;
use serde::Serialize;

use super::scene::kind_name;
use crate::sim::query::SimView;
use crate::sim::state::{FloorCell, Verdict};
use crate::world::World;

/// The most obstacles, and the most lamps, that one frame holds.
const MAX_OBSTACLES_OR_LIGHTS: usize = 500;
/// The `unseen` map is sent for this many metres to each side of the agent.
const MAP_REACH: i32 = 30;

#[derive(Serialize)]
struct Places {
    /// The kind, the height of the base, and the corners of each obstacle.
    obstacles: Vec<(&'static str, f32, [Vec2; 4])>,
    /// The position, the range, the direction and the cosine of half the angle of each lamp.
    lamps: Vec<(Vec3, f32, Vec2, f32)>,
    /// Each point of the agent's last query, with what became of it and with its score.
    points: Vec<(Vec3, &'static str, Option<f64>)>,
    /// The lowest corner of each cell that the agent's faction has seen, with the seconds since.
    seen: Vec<(IVec2, f32)>,
}

/// `is_in_view` tests a point, with a margin in metres.
pub fn places(
    world: &World,
    agent: Option<AgentId>,
    is_in_view: &dyn Fn([f32; 3], f32) -> bool,
) -> impl Serialize + use<> {
    let view = world.sim_view();
    let (obstacles_and_lights, agent) =
        (&view.state.obstacles_and_lights, agent.filter(|&id| view.state.agents.exists(id)));
    let blocks =
        obstacles_and_lights.blocks().values().filter(|it| is_in_view(it.centre.into(), it.size.xz().length()));
    let lamps = obstacles_and_lights.lamps().iter().filter(|it| is_in_view(it.position.into(), it.range));
    Places {
        obstacles: blocks
            .take(MAX_OBSTACLES_OR_LIGHTS)
            .map(|it| (kind_name(it.kind), it.centre.y, it.outline(0.0)))
            .collect(),
        lamps: lamps.take(MAX_OBSTACLES_OR_LIGHTS).map(|it| (it.position, it.range, it.direction, it.cosine)).collect(),
        points: agent.map(|id| tried_points(view, id)).unwrap_or_default(),
        seen: agent.map(|id| seen_cells(view, id)).unwrap_or_default(),
    }
}

fn tried_points(view: SimView<'_>, id: AgentId) -> Vec<(Vec3, &'static str, Option<f64>)> {
    let Some((query, best)) = view.state.places.report(id).map(|it| (it, it.best())) else { return Vec::new() };
    let points = query.points.iter().enumerate().map(|(index, &(point, verdict))| match verdict {
        Verdict::Scored { score, .. } => (point, if Some(index) == best { "chosen" } else { "scored" }, Some(score)),
        Verdict::ReservedBy(_) => (point, "reserved", None),
        Verdict::NoRoute | Verdict::FailsWhen | Verdict::HasNoScore => (point, "refused", None),
    });
    points.collect()
}

fn seen_cells(view: SimView<'_>, id: AgentId) -> Vec<(IVec2, f32)> {
    let (faction, own) = (view.state.agents[id].faction, FloorCell::at(view.position(id)));
    let offsets = (-MAP_REACH..=MAP_REACH).flat_map(|z| (-MAP_REACH..=MAP_REACH).map(move |x| IVec2::new(x, z)));
    let cells = offsets.map(|offset| FloorCell { square: own.square + offset, ..own }).filter_map(|cell| {
        let tick = view.state.seen.last_seen(&view.content.names.factions[faction.index()], cell)?;
        Some((cell.square, super::since(view, tick).round() as f32))
    });
    cells.collect()
}
