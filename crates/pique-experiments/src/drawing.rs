//! Draws a level from above as SVG, with one panel for each floor.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique::World;
use pique::inspect::{self, Scene};
use svg::Document;
use svg::node::element::{Circle, Group, Path, Rectangle, Text, Title};

/// The longer side of a floor's panel, the margin around it, and the room for the heading, in pixels.
const PANEL: f32 = 960.0;
const MARGIN: f32 = 28.0;
const HEADING: f32 = 104.0;
/// Agents and interests are named only if there are at most this many, since the names would hide the level.
const MAX_NAMED: usize = 40;
const MAX_MARKED: usize = 2000;
const INK: &str = "#222";
const GROUND: &str = "#f1efe9";
const DOOR: &str = "#009e73";
const LINK: &str = "#cc79a7";
const LIGHT: &str = "#e69f00";
const AGENT: &str = "#0072b2";
const BLOCK_COLOURS: [(&str, &str); 4] =
    [("water", "#a6cee3"), ("cover", "#9a9a9a"), ("window", "#56b4e9"), ("wall", "#333")];

/// Square cells that are painted over the floor.
pub(crate) struct Overlay<'a> {
    /// The side of a cell in metres.
    pub size: f32,
    /// The floor, the lowest corner and the value of each cell. The values are from 0 to 1.
    pub cells: Vec<(usize, Vec2, f64)>,
    /// The words for the two ends of the scale.
    pub scale: [&'a str; 2],
}

/// Draws a world's level as it was understood, with its agents and interests where they are now.
pub fn draw_level(world: &World, title: &str) -> String {
    draw(world, title, None)
}

pub(crate) fn draw(world: &World, title: &str, overlay: Option<&Overlay<'_>>) -> String {
    let scene = inspect::scene(world);
    let [left, top, right, bottom] = scene.bounds.unwrap_or([0.0, 0.0, 1.0, 1.0]);
    let (low, size) = (Vec2::new(left, top), Vec2::new(right - left, bottom - top).max(Vec2::splat(0.01)));
    let zoom = PANEL / size.max_element();
    let panel_height = size.y * zoom + 2.0 * MARGIN;
    let (width, height) = (PANEL + 2.0 * MARGIN, HEADING + panel_height * scene.floors.len() as f32);
    let mut page = Document::new()
        .set("viewBox", (0, 0, width, height))
        .set("width", width)
        .set("height", height)
        .set("font-family", "sans-serif")
        .add(rectangle(Vec2::ZERO, Vec2::new(width, height), "#fff"))
        .add(text(title, Vec2::new(MARGIN, 34.0), 20))
        .add(key(overlay));
    for floor in 0..scene.floors.len() {
        let origin = Vec2::new(MARGIN, HEADING + MARGIN + panel_height * floor as f32);
        let panel = Panel { scene: &scene, floor, low, size, zoom, origin };
        page = page
            .add(panel.ground())
            .add(panel.overlay(overlay))
            .add(panel.solids())
            .add(panel.markers(world, overlay.is_none()));
    }
    page.to_string()
}

/// Replaces the characters that XML cannot hold. The library escapes the rest.
pub fn for_xml(text: &str) -> String {
    text.replace(|it: char| it.is_control() || matches!(it, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}

fn text(words: &str, at: Vec2, size: u32) -> Text {
    Text::new(for_xml(words)).set("x", at.x).set("y", at.y).set("font-size", size).set("fill", INK)
}

fn rectangle(at: Vec2, size: Vec2, fill: &str) -> Rectangle {
    Rectangle::new().set("x", at.x).set("y", at.y).set("width", size.x).set("height", size.y).set("fill", fill)
}

fn heat_colour(value: f64) -> String {
    // The palest colours are left out, so that a low value can be told from none.
    format!("#{:x}", colorous::YELLOW_ORANGE_RED.eval_continuous(0.12 + 0.88 * value))
}

/// Says what the colours mean.
fn key(overlay: Option<&Overlay<'_>>) -> Group {
    let mut group = Group::new();
    let others = [("door", DOOR), ("link", LINK), ("agent", AGENT), ("light", LIGHT), ("interest", INK)];
    let kinds = BLOCK_COLOURS.into_iter().rev().chain(others.into_iter().take(if overlay.is_some() { 3 } else { 5 }));
    for (index, (name, colour)) in kinds.enumerate() {
        let at = Vec2::new(MARGIN + 92.0 * index as f32, 52.0);
        let swatch =
            rectangle(at, Vec2::splat(12.0), if name == "interest" { "#fff" } else { colour }).set("stroke", colour);
        group = group.add(swatch).add(text(name, at + Vec2::new(17.0, 11.0), 13));
    }
    if let Some(Overlay { scale: [least, most], .. }) = overlay {
        let (start, steps, step_width) = (Vec2::new(MARGIN + 16.0, 78.0), 24, 10.0);
        for step in 0..steps {
            let colour = heat_colour(f64::from(step) / f64::from(steps - 1));
            group = group.add(rectangle(
                start + Vec2::X * step_width * step as f32,
                Vec2::new(step_width + 0.5, 14.0),
                &colour,
            ));
        }
        let end = start + Vec2::new(step_width * steps as f32 + 8.0, 12.0);
        group = group.add(text(least, Vec2::new(MARGIN, end.y), 13)).add(text(most, end, 13));
    }
    group
}

/// One floor's part of the page.
struct Panel<'a> {
    scene: &'a Scene<'a>,
    floor: usize,
    /// The level's lowest corner and its size, in metres.
    low: Vec2,
    size: Vec2,
    /// The pixels for each metre.
    zoom: f32,
    origin: Vec2,
}

impl Panel<'_> {
    fn pixel(&self, point: Vec2) -> Vec2 {
        ((self.origin + (point - self.low) * self.zoom) * 100.0).round() / 100.0
    }

    fn holds(&self, point: Vec3) -> bool {
        self.scene.floor_of(point.y) == self.floor
    }

    /// Makes one path of several outlines, each of which is a run of X and Z.
    fn path<'b>(&self, outlines: impl Iterator<Item = &'b [f32]>) -> Path {
        let mut data = String::new();
        for outline in outlines {
            for (index, &point) in outline.as_chunks::<2>().0.iter().enumerate() {
                let at = self.pixel(point.into());
                data += &format!("{}{} {}", if index == 0 { 'M' } else { 'L' }, at.x, at.y);
            }
            data += "Z";
        }
        Path::new().set("d", data)
    }

    fn line(&self, from: Vec3, to: Vec3, colour: &str, name: &str) -> Path {
        let path = self.path([&[from.x, from.z, to.x, to.z][..]].into_iter());
        path.set("stroke", colour).set("stroke-width", 4).add(Title::new(for_xml(name)))
    }

    fn ground(&self) -> Group {
        let (floor, high) = (&self.scene.floors[self.floor], self.low + self.size);
        let height =
            if self.scene.floors.len() > 1 { format!("The floor at {} m. ", floor.height) } else { String::new() };
        let caption = format!(
            "{height}X runs right from {} to {}, and Z down from {} to {}.",
            self.low.x, high.x, self.low.y, high.y
        );
        let group = Group::new().add(text(&caption, self.origin - Vec2::Y * 8.0, 13));
        let frame =
            rectangle(self.origin, self.size * self.zoom, if floor.ground.is_empty() { GROUND } else { "#fff" });
        let walkable = self.path(floor.ground.iter().map(Vec::as_slice)).set("fill", GROUND).set("stroke", GROUND);
        group.add(frame.set("stroke", "#ccc")).add(walkable)
    }

    fn overlay(&self, overlay: Option<&Overlay<'_>>) -> Group {
        let mut group = Group::new().set("shape-rendering", "crispEdges");
        if let Some(Overlay { size, cells, .. }) = overlay {
            for &(_, corner, value) in cells.iter().filter(|cell| cell.0 == self.floor) {
                let far_corner = self.pixel((corner + *size).min(self.low + self.size));
                group = group.add(rectangle(self.pixel(corner), far_corner - self.pixel(corner), &heat_colour(value)));
            }
        }
        group
    }

    fn solids(&self) -> Group {
        let (floor, mut group) = (&self.scene.floors[self.floor], Group::new());
        for (kind, colour) in BLOCK_COLOURS {
            // Each block is a path of its own, since two outlines that wind in opposite ways would cancel out.
            for block in floor.blocks.iter().filter(|block| block.kind == kind) {
                group =
                    group.add(self.path([&block.outline[..]].into_iter()).set("fill", colour).set("stroke", colour));
            }
        }
        group =
            group.add(self.path(floor.cuts.iter().map(|cut| &cut[..])).set("stroke", "#333").set("stroke-width", 2));
        for door in self.scene.doors.iter().filter(|door| self.holds(door.from)) {
            group = group.add(self.line(door.from, door.to, DOOR, door.name));
        }
        for (&(from, to, _), name) in self.scene.links.iter().zip(&self.scene.link_names) {
            if self.holds(from) || self.holds(to) {
                group = group.add(self.line(from, to, LINK, name));
            }
        }
        group
    }

    /// Marks the agents, and with `marks_all` also the lights and the interests.
    fn markers(&self, world: &World, marks_all: bool) -> Group {
        let (view, mut group) = (world.view(), Group::new());
        let mut marks: Vec<_> = view.agents().map(|it| (Vec3::from(it.position()), it.name(), AGENT)).collect();
        if marks_all {
            marks.extend(view.interests().map(|it| (Vec3::from(it.position()), it.name(), "#fff")));
            marks.extend(self.scene.lights.iter().map(|it| (it.floor_point(), it.name, LIGHT)));
        }
        marks.retain(|mark| self.holds(mark.0));
        for &(at, name, colour) in marks.iter().take(MAX_MARKED) {
            let at = self.pixel(at.xz());
            let circle =
                Circle::new().set("cx", at.x).set("cy", at.y).set("r", 4).set("fill", colour).set("stroke", INK);
            group = group.add(circle.add(Title::new(for_xml(name))));
            if marks.len() <= MAX_NAMED && colour != LIGHT {
                let halo = text(name, at + Vec2::new(7.0, 4.0), 12).set("stroke", "#fff").set("stroke-width", 3);
                group = group.add(halo.set("paint-order", "stroke"));
            }
        }
        group
    }
}
