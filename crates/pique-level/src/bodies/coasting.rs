//! Coasting: a walker with a clear straight line ahead only adds its velocity, for a number of steps that is worked out
//! once. Such a step reads 21 bytes, where a full one reads the body, its route and the navmesh.

use glam::{Vec2, Vec3};

use super::body::Body;
use super::context::StepContext;
use super::plan::locate;
use crate::geometry::{fast_min, flat};
use crate::nav::Trace;
use crate::view::LevelView;

/// A body never coasts further than this many metres at a time.
pub const LONGEST_COAST: f32 = 4.0;
/// Rounding adds up over a coast, so it has no more steps than this.
pub(super) const MAX_COASTING_STEPS: u8 = 48;
/// In place of a count, this marks a body that a step without avoidance has nothing to do for. It only saves work.
pub(super) const IDLE: u8 = u8::MAX;

/// Takes one step from each of up to 64 counts that has any left. Returns a bit for each of those, and one for each
/// count that was 0. Eight counts are handled at once, as the bytes of a word.
#[inline(always)]
pub(super) fn count_down(counts: &mut [u8]) -> (u64, u64) {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    const _: () = assert!(MAX_COASTING_STEPS < 0x80 && IDLE == 0xff);
    let to_bits = |ones: u64| ones.wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let ((words, rest), mut coasting, mut zero) = (counts.as_chunks_mut::<8>(), 0, 0);
    for (index, bytes) in words.iter_mut().enumerate() {
        let word = u64::from_le_bytes(*bytes);
        let (is_idle, is_positive) = (word >> 7 & ONES, ((word & (0x7f * ONES)) + 0x7f * ONES) >> 7 & ONES);
        *bytes = (word - (is_positive & !is_idle)).to_le_bytes();
        coasting |= to_bits(is_positive & !is_idle) << (8 * index);
        zero |= to_bits(is_positive ^ ONES) << (8 * index);
    }
    for (index, count) in (8 * words.len()..).zip(rest) {
        let is_coasting = !matches!(*count, 0 | IDLE);
        (coasting, zero) = (coasting | u64::from(is_coasting) << index, zero | u64::from(*count == 0) << index);
        *count -= u8::from(is_coasting);
    }
    (coasting, zero)
}

/// Returns a walker's direction, and the number of steps from this one on that need nothing but to follow it: they are on
/// flat ground, and short of the corner, the goal and every door.
#[inline(always)]
pub(super) fn plan_coast(body: &Body, position: Vec3, context: &StepContext) -> Option<(Vec2, u8)> {
    let (from, stride) = (flat(position), body.speed * context.seconds);
    let distance = from.distance(body.corner);
    let direction = (body.corner - from) * (1.0 / distance);
    let mut room = fast_min(fast_min(distance, from.distance(body.goal) - body.within), LONGEST_COAST);
    room = fast_min(room, stride * f32::from(MAX_COASTING_STEPS + 1));
    // Far from the origin, rounding would take too large a share of a short stride.
    if !(position.y == 0.0 && room > 1.5 * stride && stride > 1e-5 * from.abs().max_element() + 1e-6) {
        return None;
    }
    if body.needs_mesh_checks {
        room = room_before_doors(context.view?, body, position, direction * room, stride)?;
    }
    Some((direction, (room / stride - 0.5) as u8)).filter(|&(_, steps)| steps > 0)
}

/// Returns how much of a move keeps a body on the navmesh, and so far from any door that it need not ask for it.
fn room_before_doors(view: LevelView, body: &Body, position: Vec3, by: Vec2, stride: f32) -> Option<f32> {
    if body.off_mesh || !view.level.is_flat() {
        return None;
    }
    let (mesh, margin) = (view.mesh(body.radius), 1.05 * body.radius + 2.0 * stride);
    let (spot, (direction, length)) = (locate(mesh, body, position)?, by.normalize_and_length());
    // A door may shut at any time, so an open one counts too.
    let room = match mesh.trace(spot, spot.point + by, |_| false) {
        Trace::Reached(_) => length,
        Trace::Gate(distance) => distance - 1.5 * margin,
        Trace::Wall => return None,
    };
    (room > 1.5 * stride && !view.brushes_a_door(spot.point, spot.point + direction * room, margin)).then_some(room)
}
