//! Levels that are triangle meshes: a navmesh baked by rerecast, and rays through an obvhs tree.

mod bake;
mod gltf;
mod obj;

use std::ops::ControlFlow;
use std::path::Path;

use glam::Vec3;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};
use obvhs::ray::Ray;

use super::Ground;
use crate::builder::MAX_EXTENT;
use crate::geometry::{Rect, flat};
use crate::nav::Draft;
use crate::parts::Obstacle;
use crate::terrain::Terrain;

const MAX_TRIANGLES: usize = 4_000_000;

/// The share of its size by which a triangle overlaps its neighbours, so that no ray slips through a seam.
const SEAM: f32 = 1e-4;

type Triangle = [Vec3; 3];

pub(super) fn read(path: &Path, ending: &str, scale: f32) -> Result<Ground, String> {
    scaled(if ending == "obj" { obj::read(path)? } else { gltf::read(path)? }, scale)
}

/// The ground of triangles that are in metres already.
pub(crate) fn triangles(triangles: Vec<Triangle>) -> Result<Ground, String> {
    check_triangle_count(triangles.len())?;
    scaled(triangles, 1.0)
}

fn scaled(mut triangles: Vec<Triangle>, scale: f32) -> Result<Ground, String> {
    if triangles.is_empty() {
        return Err("it holds no faces".to_owned());
    }
    if let Some(index) = triangles.iter().position(|triangle| triangle.iter().any(|corner| !corner.is_finite())) {
        return Err(format!("triangle {} has a corner that is not a finite number", index + 1));
    }
    triangles.iter_mut().flatten().for_each(|corner| *corner *= scale);
    triangles.retain(|&triangle| normal(triangle) != Vec3::ZERO);
    // Copies of a face add nothing, and many of them would make the tree slow to build.
    triangles.sort_unstable_by_key(|triangle| triangle.map(|corner| corner.to_array().map(f32::to_bits)));
    triangles.dedup();
    if triangles.is_empty() {
        return Err("it is degenerate: none of its faces has any area".to_owned());
    }
    let corners = triangles.iter().flatten();
    let (low, high) = corners.fold((Vec3::MAX, Vec3::MIN), |(low, high), &corner| (low.min(corner), high.max(corner)));
    let mut ground = Ground::new(Rect { min: flat(low), max: flat(high) })?;
    if low.y < -MAX_EXTENT || high.y > MAX_EXTENT {
        return Err(format!("the level is too large: it reaches over {MAX_EXTENT} m above or below the origin"));
    }
    let voxels = bake::Voxels::new(&triangles, low, high)?;
    ground.terrain = Some(Box::new(Mesh { tree: build_tree(&triangles), triangles, heights: (low.y, high.y), voxels }));
    Ok(ground)
}

fn check_triangle_count(count: usize) -> Result<(), String> {
    if count > MAX_TRIANGLES {
        return Err(format!("the level is too large: it has over {MAX_TRIANGLES} triangles"));
    }
    Ok(())
}

/// Points to the side from which the corners run anticlockwise. Its length is twice the area.
fn normal([a, b, c]: Triangle) -> Vec3 {
    (b - a).cross(c - a)
}

fn build_tree(triangles: &[Triangle]) -> Bvh2 {
    // The tree's own arithmetic differs between targets. With roomy boxes it decides nothing: `crossing` does.
    let bounds = |&[a, b, c]: &Triangle| {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let margin = 0.02 + 4.0 * SEAM * (high - low).max_element();
        Aabb::new((low - margin).to_array().into(), (high + margin).to_array().into())
    };
    let boxes: Vec<Aabb> = triangles.iter().map(bounds).collect();
    // obvhs's all-in-one builder reads the clock, which wasm32 lacks.
    PlocBuilder::new().build(PlocSearchDistance::Low, &boxes, (0..boxes.len() as u32).collect(), SortPrecision::U64, 0)
}

/// Where a segment passes through a triangle, from either side, as a share of `along`.
fn crossing(triangle: Triangle, from: Vec3, along: Vec3) -> Option<f32> {
    let [a, b, c] = triangle;
    let normal = normal(triangle);
    let (facing, offset) = (normal.dot(along), a - from);
    if facing * facing <= 1e-10 * normal.length_squared() * along.length_squared() {
        return None;
    }
    let sweep = offset.cross(along) / facing;
    let (toward_b, toward_c, share) = (sweep.dot(c - a), -sweep.dot(b - a), normal.dot(offset) / facing);
    let inside = toward_b >= -SEAM && toward_c >= -SEAM && toward_b + toward_c <= 1.0 + SEAM;
    (inside && (0.0..=1.0).contains(&share)).then_some(share)
}

struct Mesh {
    triangles: Vec<Triangle>,
    heights: (f32, f32),
    tree: Bvh2,
    voxels: bake::Voxels,
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "a mesh of {} triangles", self.triangles.len())
    }
}

impl Terrain for Mesh {
    fn triangles(&self) -> &[Triangle] {
        &self.triangles
    }

    fn heights(&self) -> (f32, f32) {
        self.heights
    }

    fn bake(&self, obstacles: &[&Obstacle], clearance: f32) -> Result<Draft, String> {
        self.voxels.bake(obstacles, clearance)
    }

    fn hits(&self, from: Vec3, to: Vec3, visit: &mut dyn FnMut(f32) -> ControlFlow<()>) -> ControlFlow<()> {
        let (direction, length) = (to - from).normalize_and_length();
        let ray = Ray::new(from.to_array().into(), direction.to_array().into(), 0.0, length + 0.01);
        let finished = self.tree.ray_traverse_miss(ray, |_, leaf| {
            let triangle = self.triangles[self.tree.primitive_indices[leaf] as usize];
            let stop = crossing(triangle, from, to - from).is_some_and(|share| visit(share).is_break());
            if stop { 0.0 } else { f32::INFINITY }
        });
        if finished { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
