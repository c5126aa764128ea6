//! What does not change from tick to tick: the level by floor, and the names of the pack.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use pique_level::{DEFAULT_RADIUS, Level, ObstacleKind};

use serde::Serialize;

use crate::pack::Pack;
use crate::world::World;

/// The least height between two floors.
const STOREY: f32 = 2.0;
/// A mesh is cut this far above each floor to find its walls, as in an architect's plan.
const CUT: f32 = 1.3;

#[derive(Serialize)]
pub struct Scene<'a> {
    rate: f64,
    /// The lowest X and Z, and the highest. A world with no level has none.
    pub bounds: Option<[f32; 4]>,
    ambient: f32,
    pub floors: Vec<Floor>,
    pub doors: Vec<Door<'a>>,
    pub lights: Vec<Light<'a>>,
    /// The two ends of each link, and whether it is one way.
    pub links: Vec<(Vec3, Vec3, bool)>,
    #[serde(skip)]
    pub link_names: Vec<&'a str>,
    alerts: Vec<&'a str>,
    archetypes: Vec<Archetype<'a>>,
    interests: Vec<Interest<'a>>,
}

impl Scene<'_> {
    /// The index of the floor on which something at a height is drawn.
    pub fn floor_of(&self, height: f32) -> usize {
        floor_of(&self.floors, height)
    }
}

/// The page places agents by the same rule.
fn floor_of(floors: &[Floor], height: f32) -> usize {
    floors.iter().rposition(|it| it.height <= height + STOREY / 2.0).unwrap_or(0)
}

#[derive(Default, Serialize)]
pub struct Floor {
    pub height: f32,
    /// Where a mesh can be walked on. Each outline is a run of X and Z.
    pub ground: Vec<Vec<f32>>,
    /// The lines along which a mesh is cut.
    pub cuts: Vec<[f32; 4]>,
    pub blocks: Vec<Block>,
}

#[derive(Serialize)]
pub struct Block {
    pub kind: &'static str,
    pub outline: Vec<f32>,
}

#[derive(Serialize)]
pub struct Door<'a> {
    pub name: &'a str,
    pub from: Vec3,
    pub to: Vec3,
}

#[derive(Serialize)]
pub struct Light<'a> {
    pub name: &'a str,
    pub at: Vec3,
    pub range: f32,
    brightness: f32,
}

impl Light<'_> {
    /// A point at about the height of the floor that the light hangs over, which tells what floor to draw it on.
    pub fn floor_point(&self) -> Vec3 {
        const HANGING_HEIGHT: f32 = 1.5;
        self.at - Vec3::Y * HANGING_HEIGHT
    }
}

#[derive(Serialize)]
struct Archetype<'a> {
    name: &'a str,
    faction: u32,
    radius: f32,
    /// The range and the angle of each view cone.
    cones: Vec<[f32; 2]>,
}

#[derive(Serialize)]
struct Interest<'a> {
    name: &'a str,
    priority: i32,
    tangible: bool,
    is_for_players: bool,
    senses: Vec<(&'static str, f32)>,
}

pub fn scene(world: &World) -> Scene<'_> {
    let view = world.sim_view();
    let (content, level) = (view.content, view.setup.level());
    let archetypes = content.archetypes.iter().zip(content.names.archetypes.iter()).map(|(it, name)| Archetype {
        name,
        faction: it.faction.0,
        radius: it.radius,
        cones: it.sight.settings().cones.iter().map(|cone| [cone.range, cone.angle]).collect(),
    });
    let interests = content.interests.iter().take(content.names.interests.len()).map(|it| {
        let (senses, sound) = (&it.senses, it.senses.sound.map(|sound| sound.range));
        let senses = [("sight", senses.sight), ("sound", sound), ("nearby", senses.nearby), ("touch", senses.touch)];
        let senses = senses.into_iter().filter_map(|(sense, range)| Some((sense, range?))).collect();
        Interest {
            name: &it.name,
            priority: it.priority,
            is_for_players: it.users.include(true),
            tangible: it.tangible,
            senses,
        }
    });
    let doors = level.into_iter().flat_map(Level::doors);
    let lights = level.into_iter().flat_map(Level::lights);
    Scene {
        rate: view.setup.rate.per_second(),
        bounds: level.map(Level::bounds).map(|(low, high)| [low.x, low.z, high.x, high.z]),
        ambient: level.map_or(1.0, Level::ambient),
        floors: level.map_or_else(|| vec![Floor::default()], floors),
        doors: doors.map(|it| Door { name: &it.name, from: it.from, to: it.to }).collect(),
        lights: lights
            .map(|it| Light { name: &it.name, at: it.position, range: it.range, brightness: it.brightness })
            .collect(),
        links: level.into_iter().flat_map(Level::links).map(|it| (it.from, it.to, it.one_way)).collect(),
        link_names: level.into_iter().flat_map(Level::links).map(|it| it.name.as_str()).collect(),
        alerts: content.names.alerts.iter().collect(),
        archetypes: archetypes.collect(),
        interests: interests.collect(),
    }
}

pub(super) fn kind_name(kind: ObstacleKind) -> &'static str {
    match kind {
        ObstacleKind::Wall => "wall",
        ObstacleKind::Cover { .. } => "cover",
        ObstacleKind::Window => "window",
        ObstacleKind::Water => "water",
    }
}

fn floors(level: &Level) -> Vec<Floor> {
    let ground: Vec<Vec<Vec3>> =
        if level.triangles().is_empty() { Vec::new() } else { level.polygons(DEFAULT_RADIUS).collect() };
    let mut floors: Vec<Floor> =
        heights(&ground).into_iter().map(|height| Floor { height, ..Floor::default() }).collect();

    for polygon in &ground {
        let floor = floor_of(&floors, middle_height(polygon));
        floors[floor].ground.push(polygon.iter().flat_map(|corner| [corner.x, corner.z]).collect());
    }
    for obstacle in level.obstacles() {
        let kind = kind_name(obstacle.kind());
        let floor = floor_of(&floors, obstacle.base());
        floors[floor]
            .blocks
            .push(Block { kind, outline: obstacle.outline().iter().flat_map(|it| it.to_array()).collect() });
    }
    for floor in &mut floors {
        floor.cuts = level.triangles().iter().filter_map(|face| cut(face, floor.height + CUT)).collect();
    }
    floors
}

fn middle_height(polygon: &[Vec3]) -> f32 {
    polygon.iter().map(|corner| corner.y).sum::<f32>() / polygon.len().max(1) as f32
}

/// The heights that have the most ground, at least a storey apart, from the lowest up. There is always one.
fn heights(ground: &[Vec<Vec3>]) -> Vec<f32> {
    const BAND: f32 = 0.25;
    const MOST: usize = 64;
    let mut areas = BTreeMap::<i32, f32>::new();
    for polygon in ground {
        let sides = polygon.iter().zip(polygon.iter().cycle().skip(1));
        let area = sides.map(|(from, to)| from.xz().perp_dot(to.xz())).sum::<f32>().abs();
        *areas.entry((middle_height(polygon) / BAND).floor() as i32).or_default() += area;
    }
    let mut bands: Vec<_> = areas.into_iter().collect();
    bands.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut heights: Vec<f32> = Vec::new();
    for height in bands.into_iter().map(|(band, _)| band as f32 * BAND) {
        if heights.len() < MOST && heights.iter().all(|other| (other - height).abs() >= STOREY) {
            heights.push(height);
        }
    }
    heights.sort_by(f32::total_cmp);
    if heights.is_empty() { vec![0.0] } else { heights }
}

/// The segment in which a triangle meets a horizontal plane.
fn cut(&[a, b, c]: &[Vec3; 3], height: f32) -> Option<[f32; 4]> {
    let crossing = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from.y < height) != (to.y < height));
    let mut points = crossing.map(|(from, to)| from.lerp(to, (height - from.y) / (to.y - from.y)));
    let (from, to) = (points.next()?, points.next()?);
    Some([from.x, from.z, to.x, to.z])
}

/// The names that the editor offers, by kind.
pub fn vocabulary(pack: &Pack) -> BTreeMap<&'static str, Vec<&str>> {
    let names = &pack.content.names;
    let tables = [
        ("tag", &names.tags),
        ("alert", &names.alerts),
        ("faction", &names.factions),
        ("interest", &names.interests),
        ("archetype", &names.archetypes),
        ("action", &names.actions),
        ("tree", &pack.content.tree_texts.names),
    ];
    let scripts = pack.files().filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sud")));
    let scripts = ("conversation", scripts.filter_map(|path| path.file_stem()?.to_str()).collect());
    tables.into_iter().map(|(kind, names)| (kind, names.iter().collect())).chain([scripts]).collect()
}
