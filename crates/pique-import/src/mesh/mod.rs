//! Imports levels that are triangle meshes. rerecast bakes their navmeshes, and an obvhs BVH answers their raycasts.

mod bake;
mod gltf;
mod obj;
mod regions;
mod triangle;

use pique_level::for_importers::{Draft, LevelData, Rect, Terrain, flat};
use pique_level::{MAX_EXTENT, Obstacle};
use std::ops::ControlFlow;
use std::path::Path;

use glam::Vec3;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};
use obvhs::ray::Ray;

use self::triangle::{Triangle, check_triangle_count, normal};

use crate::LevelFiles;

/// The fraction of its size by which a triangle overlaps its neighbours, so that no ray slips through a seam.
const SEAM_OVERLAP: f32 = 1e-4;

pub(crate) fn read(path: &Path, extension: &str, scale: f32, files: &dyn LevelFiles) -> Result<LevelData, String> {
    let mut warnings = Vec::new();
    let triangles =
        if extension == "obj" { obj::read(&files.read(path)?)? } else { gltf::read(path, files, &mut warnings)? };
    Ok(LevelData { warnings, ..scaled(triangles, scale)? })
}

/// Builds a level's data from triangles that are already in metres.
pub(crate) fn triangles(triangles: Vec<Triangle>) -> Result<LevelData, String> {
    check_triangle_count(triangles.len())?;
    scaled(triangles, 1.0)
}

fn scaled(mut triangles: Vec<Triangle>, scale: f32) -> Result<LevelData, String> {
    if triangles.is_empty() {
        return Err("it holds no faces".to_owned());
    }
    if let Some(index) = triangles.iter().position(|triangle| triangle.iter().any(|corner| !corner.is_finite())) {
        return Err(format!("triangle {} has a corner that is not a finite number", index + 1));
    }
    triangles.iter_mut().flatten().for_each(|corner| *corner *= scale);
    triangles.retain(|&triangle| normal(triangle) != Vec3::ZERO);
    // Duplicate faces add nothing, and many of them would make the BVH slow to build.
    triangles.sort_unstable_by_key(|triangle| triangle.map(|corner| corner.to_array().map(f32::to_bits)));
    triangles.dedup();
    if triangles.is_empty() {
        return Err("it is degenerate: none of its faces has any area".to_owned());
    }
    let corners = triangles.iter().flatten();
    let (low, high) = corners.fold((Vec3::MAX, Vec3::MIN), |(low, high), &corner| (low.min(corner), high.max(corner)));
    let mut data = LevelData::new(Rect { min: flat(low), max: flat(high) })?;
    if low.y < -MAX_EXTENT || high.y > MAX_EXTENT {
        return Err(format!("the level is too large: it reaches over {MAX_EXTENT} m above or below the origin"));
    }
    let voxels = bake::Voxels::new(&triangles, low, high)?;
    data.terrain = Some(Box::new(Mesh { tree: build_tree(&triangles), triangles, heights: (low.y, high.y), voxels }));
    Ok(data)
}

fn build_tree(triangles: &[Triangle]) -> Bvh2 {
    // The BVH's own arithmetic differs between targets. With padded boxes it never decides a hit, which is left to
    // `intersect`.
    let bounds = |&[a, b, c]: &Triangle| {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let margin = 0.02 + 4.0 * SEAM_OVERLAP * (high - low).max_element();
        Aabb::new((low - margin).to_array().into(), (high + margin).to_array().into())
    };
    let boxes: Vec<Aabb> = triangles.iter().map(bounds).collect();
    // obvhs's all-in-one builder reads the clock, which wasm32 lacks.
    PlocBuilder::new().build(PlocSearchDistance::Low, &boxes, (0..boxes.len() as u32).collect(), SortPrecision::U64, 0)
}

/// Returns where a segment passes through a triangle, from either side, as a fraction of `along`.
fn intersect(triangle: Triangle, from: Vec3, along: Vec3) -> Option<f32> {
    let [a, b, c] = triangle;
    let normal = normal(triangle);
    let (facing, offset) = (normal.dot(along), a - from);
    if facing * facing <= 1e-10 * normal.length_squared() * along.length_squared() {
        return None;
    }
    let sweep = offset.cross(along) / facing;
    let (toward_b, toward_c, fraction) = (sweep.dot(c - a), -sweep.dot(b - a), normal.dot(offset) / facing);
    let inside = toward_b >= -SEAM_OVERLAP && toward_c >= -SEAM_OVERLAP && toward_b + toward_c <= 1.0 + SEAM_OVERLAP;
    (inside && (0.0..=1.0).contains(&fraction)).then_some(fraction)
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
            let stop = intersect(triangle, from, to - from).is_some_and(|fraction| visit(fraction).is_break());
            if stop { 0.0 } else { f32::INFINITY }
        });
        if finished { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
