//! The checks on numbers and parts that the builder, the importers and recipes share.

use glam::Vec3;

use crate::geometry::{Rect, flat};
use crate::parts::{Door, Light, Link, NoiseZone, ObstacleKind};

/// The farthest that any point of a level may be from the origin along an axis, in metres.
pub const MAX_EXTENT: f32 = 32_768.0;

/// The shortest door and the thinnest obstacle, in metres.
const MIN_SIZE: f32 = 0.01;

/// Checks that a value is finite and above 0. `what` names the value in the error.
pub fn check_positive(what: &str, value: f32) -> Result<(), String> {
    if value > 0.0 && value.is_finite() { Ok(()) } else { Err(format!("{what} is {value}, but must be above 0")) }
}

pub(crate) fn check_not_negative(what: &str, value: f32) -> Result<(), String> {
    if value >= 0.0 && value.is_finite() { Ok(()) } else { Err(format!("{what} is {value}, but must be 0 or more")) }
}

/// Checks that a point is within [`MAX_EXTENT`] of the origin along every axis.
pub fn check_extent(point: Vec3) -> Result<(), String> {
    if point.abs().cmple(Vec3::splat(MAX_EXTENT)).all() {
        return Ok(());
    }
    Err(format!("the point ({}, {}, {}) is not within {MAX_EXTENT} m of the origin", point.x, point.y, point.z))
}

/// Checks that the box between two corners overlaps the level's area.
fn check_in_level(from: Vec3, to: Vec3, area: Rect) -> Result<(), String> {
    check_extent(from).and(check_extent(to))?;
    if Rect::of([flat(from), flat(to)]).overlaps(area) {
        return Ok(());
    }
    let Rect { min, max } = area;
    Err(format!("it is outside the level, which spans x {} to {} and z {} to {}", min.x, max.x, min.y, max.y))
}

/// Refuses a door that has a bad value, or that does not fit the level.
pub fn check_door(door: &Door, area: Rect) -> Result<(), String> {
    check_in_level(door.from, door.to, area)?;
    if flat(door.from).distance(flat(door.to)) < MIN_SIZE {
        return Err("its two ends are at the same place on the floor".to_owned());
    }
    if door.open && door.locked {
        return Err("it cannot be both open and locked".to_owned());
    }
    check_not_negative("its loss", door.loss)
}

/// Refuses a link that has a bad value.
pub fn check_link(link: &Link) -> Result<(), String> {
    check_extent(link.from).and(check_extent(link.to))?;
    if link.from.distance(link.to) < MIN_SIZE {
        return Err("its two ends are at the same place".to_owned());
    }
    check_not_negative("its time", link.seconds)
}

/// Refuses a light that has a bad value.
pub fn check_light(light: &Light) -> Result<(), String> {
    check_extent(light.position).and(check_positive("its range", light.range))?;
    check_not_negative("its brightness", light.brightness)
}

/// Refuses a zone of noise that has a bad value.
pub fn check_zone(zone: &NoiseZone) -> Result<(), String> {
    check_extent(zone.centre).and(check_positive("its radius", zone.radius))?;
    check_not_negative("its masking", zone.masking)
}

pub(crate) fn check_block(kind: ObstacleKind, from: Vec3, to: Vec3, area: Rect) -> Result<(), String> {
    check_in_level(from, to, area)?;
    if flat(from - to).abs().min_element() < MIN_SIZE * 0.9 {
        return Err(format!("it has no thickness: its corners must differ by {MIN_SIZE} m or more in both x and z"));
    }
    match kind {
        ObstacleKind::Cover { height } => check_positive("its height", height),
        _ => Ok(()),
    }
}
