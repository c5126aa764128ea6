//! The triangles that the mesh readers produce, and the limit on their number.

use glam::Vec3;

pub(super) const MAX_TRIANGLES: usize = 4_000_000;

pub(super) type Triangle = [Vec3; 3];

pub(super) fn check_triangle_count(count: usize) -> Result<(), String> {
    if count > MAX_TRIANGLES {
        return Err(format!("the level is too large: it has over {MAX_TRIANGLES} triangles"));
    }
    Ok(())
}

/// Returns the normal on the side from which the corners run anticlockwise. Its length is twice the triangle's area.
pub(super) fn normal([a, b, c]: Triangle) -> Vec3 {
    (b - a).cross(c - a)
}
