//! Turns a glTF primitive into triangles, in the pose that its morph weights and its skin give it.

use glam::{Mat3, Vec3};

use super::accessors::{Accessors, INDICES, Items, JOINTS, QUADRUPLES, VECTORS};
use super::document::Primitive;
use super::extensions::{COMPRESSIONS, compressed};
use super::nodes::Transform;
use crate::mesh::triangle::{Triangle, check_triangle_count};

/// glTF's numbers for the ways to join vertices. Those below the first are points and lines.
const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

/// How a node poses its mesh.
pub(super) struct Pose<'a> {
    /// The weight of each morph target.
    pub weights: &'a [f32],
    /// The transform that each joint of the node's skin gives to its vertices. It is empty if there is no skin.
    pub joints: Vec<Transform>,
    /// Where each copy of the mesh is.
    pub instances: Vec<Transform>,
}

struct Vertices {
    positions: Items,
    /// The displacements of each morph target that has a weight, with that weight.
    morphs: Vec<(Items, f32)>,
    /// The joints that move each vertex and their weights, in sets of four.
    influences: Vec<(Items, Items)>,
}

impl Vertices {
    fn read(primitive: &Primitive, positions: Items, pose: &Pose, data: &mut Accessors) -> Result<Self, String> {
        let (mut morphs, mut influences) = (Vec::new(), Vec::new());
        data.budget.spend(size_of_val(&primitive.targets[..]))?;
        for (target, &weight) in primitive.targets.iter().zip(pose.weights) {
            if let Some(&displacements) = target.get("POSITION").filter(|_| weight != 0.0) {
                morphs.push((data.read(displacements, VECTORS)?, weight));
            }
        }
        let of_set = |name: &str, set: usize| primitive.attributes.get(&format!("{name}_{set}")).copied();
        while let Some(joints) = of_set("JOINTS", influences.len()).filter(|_| !pose.joints.is_empty()) {
            let weights = of_set("WEIGHTS", influences.len()).ok_or("it has joints with no weights")?;
            influences.push((data.read(joints, JOINTS)?, data.read(weights, QUADRUPLES)?));
        }
        Ok(Self { positions, morphs, influences })
    }

    /// Returns where a vertex is, and whether it has been mirrored. A skin takes the place of the node's own transform.
    fn place(&self, index: usize, node: Transform, joints: &[Transform]) -> Result<(Vec3, bool), String> {
        let mut point = Vec3::from_slice(self.positions.get(index, "vertex")?);
        for (displacements, weight) in &self.morphs {
            point += Vec3::from_slice(displacements.get(index, "morph target for vertex")?) * *weight;
        }
        let (mut linear, mut shift, mut total) = (Mat3::ZERO, Vec3::ZERO, 0.0);
        for (numbers, weights) in &self.influences {
            let pairs = numbers.get(index, "joints for vertex")?.iter().zip(weights.get(index, "weights for vertex")?);
            for (&number, &weight) in pairs.filter(|(_, weight)| **weight != 0.0) {
                let joint = joints.get(number as usize).ok_or_else(|| format!("its skin has no joint {number}"))?;
                (linear, shift, total) = (linear + joint.linear * weight, shift + joint.shift * weight, total + weight);
            }
        }
        let transform = if total == 0.0 { node } else { Transform { linear: linear / total, shift: shift / total } };
        Ok((transform.apply(point), transform.linear.determinant() < 0.0))
    }
}

/// Adds a primitive's triangles. One that has no positions, or is of points or lines, adds none.
pub(super) fn add_triangles(
    primitive: &Primitive,
    pose: &Pose,
    data: &mut Accessors,
    triangles: &mut Vec<Triangle>,
) -> Result<(), String> {
    let mode = primitive.mode.map_or(TRIANGLES, |mode| mode.0);
    if mode > FAN {
        return Err(format!("its mode {mode} is unknown"));
    }
    let Some(&accessor) = primitive.attributes.get("POSITION").filter(|_| mode >= TRIANGLES) else { return Ok(()) };
    // Compressed geometry can be read only if the file also has a plain copy. Without one, it would read as zeros.
    if let Some(name) = COMPRESSIONS.into_iter().find(|&name| primitive.extensions.contains_key(name))
        && !primitive.indices.into_iter().chain([accessor]).all(|index| data.is_stored(index))
    {
        return Err(compressed(name));
    }
    let vertices = Vertices::read(primitive, data.read(accessor, VECTORS)?, pose, data)?;
    let indices = primitive.indices.map(|indices| data.read(indices, INDICES)).transpose()?;
    let corners = indices.as_ref().unwrap_or(&vertices.positions).count();
    if corners > 0 && vertices.positions.count() == 0 {
        return Err(format!("accessor {} is empty", accessor.0));
    }
    let count = if mode == TRIANGLES { corners / 3 } else { corners.saturating_sub(2) };
    let (all, parts) = (count.saturating_mul(pose.instances.len()), vertices.morphs.len() + vertices.influences.len());
    check_triangle_count(triangles.len().saturating_add(all))?;
    data.budget.spend(all.max(1).saturating_mul((1 + parts) * size_of::<Triangle>()))?;
    for &instance in pose.instances.iter().take(all) {
        let corner = |at: usize| {
            let index = indices.as_ref().map_or(Ok(at), |indices| indices.get(at, "index").map(|it| it[0] as usize))?;
            vertices.place(index, instance, &pose.joints)
        };
        for number in 0..count {
            let start = if mode == TRIANGLES { 3 * number } else { number };
            let (first, is_mirrored) = corner(if mode == FAN { 0 } else { start })?;
            let (second, third) = (corner(start + 1)?.0, corner(start + 2)?.0);
            let is_flipped = is_mirrored != (mode == STRIP && number % 2 == 1);
            triangles.push(if is_flipped { [first, third, second] } else { [first, second, third] });
        }
    }
    Ok(())
}
