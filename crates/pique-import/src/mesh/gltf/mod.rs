//! Reads glTF 2.0 files, as JSON or as GLB. Only the triangles of the scene are used, as they are before any animation.

mod accessors;
mod document;
mod extensions;
mod nodes;
mod primitive;

use std::path::Path;

use glam::Vec3;
use serde::Deserialize;

use self::accessors::{Accessors, Items, MATRICES, QUADRUPLES, VECTORS};
use self::document::{Attributes, Document, Node, Primitive, Skin, find};
use self::extensions::{INSTANCING, VISIBILITY};
use self::nodes::{Layout, Transform};
use self::primitive::{Pose, add_triangles};
use super::triangle::Triangle;
use crate::LevelFiles;

pub(super) fn read(path: &Path, files: &dyn LevelFiles, warnings: &mut Vec<String>) -> Result<Vec<Triangle>, String> {
    let bytes = files.read(path)?;
    let (document, blob) = Document::parse(&bytes)?;
    extensions::check_required(&document)?;
    let layout = Layout::of(&document)?;
    let (mut data, mut triangles) = (Accessors::new(&document, blob, path, files), Vec::new());
    for &index in &layout.shown {
        let node = &document.nodes[index];
        let label = || format!("node {index}{}", node.name.as_ref().map_or(String::new(), |it| format!(" (\"{it}\")")));
        if node.extensions.get(VISIBILITY).is_some_and(|visibility| visibility["visible"] == false) {
            warnings.push(format!("{} is hidden with {VISIBILITY}, but its faces still count", label()));
        }
        add_node(&document, &layout, index, &mut data, &mut triangles)
            .map_err(|cause| format!("the mesh of {}: {cause}", label()))?;
    }
    Ok(triangles)
}

fn add_node(
    document: &Document,
    layout: &Layout,
    index: usize,
    data: &mut Accessors,
    triangles: &mut Vec<Triangle>,
) -> Result<(), String> {
    let (node, place) = (&document.nodes[index], layout.places[index].unwrap_or(Transform::IDENTITY));
    let Some(mesh) = node.mesh else { return Ok(()) };
    let mesh = find(&document.meshes, mesh, "mesh")?;
    let joints = match node.skin {
        Some(_) if node.extensions.contains_key(INSTANCING) => {
            return Err(format!("it has both a skin and {INSTANCING}, and glTF does not say how they combine"));
        }
        Some(skin) => joints(find(&document.skins, skin, "skin")?, layout, data)?,
        None => Vec::new(),
    };
    let weights = node.weights.as_deref().unwrap_or(&mesh.weights);
    let pose = Pose { weights, joints, instances: instances(node, place, data)? };
    data.budget.spend(mesh.primitives.len() * size_of::<Primitive>())?;
    mesh.primitives.iter().try_for_each(|primitive| add_triangles(primitive, &pose, data, triangles))
}

fn joints(skin: &Skin, layout: &Layout, data: &mut Accessors) -> Result<Vec<Transform>, String> {
    data.budget.spend(skin.joints.len() * size_of::<Transform>())?;
    let inverses = skin.inverse_bind_matrices.map(|matrices| data.read(matrices, MATRICES)).transpose()?;
    let joints = skin.joints.iter().enumerate().map(|(number, &node)| {
        let place =
            find(&layout.places, node, "node")?.ok_or_else(|| format!("node {} is its own ancestor", node.0))?;
        let Some(inverses) = &inverses else { return Ok(place) };
        Ok(place.after(Transform::from_matrix(inverses.get(number, "inverse bind matrix")?)))
    });
    joints.collect()
}

/// Returns where each copy of a node's mesh is. Without instancing there is one, at the node's own place.
fn instances(node: &Node, place: Transform, data: &mut Accessors) -> Result<Vec<Transform>, String> {
    let Some(extension) = node.extensions.get(INSTANCING) else { return Ok(vec![place]) };
    let attributes = Attributes::deserialize(&extension["attributes"]);
    let attributes = attributes.map_err(|error| format!("its {INSTANCING} is not valid: {error}"))?;
    let mut read = |name: &str, kind| attributes.get(name).map(|&index| data.read(index, kind)).transpose();
    let parts = [read("TRANSLATION", VECTORS)?, read("ROTATION", QUADRUPLES)?, read("SCALE", VECTORS)?];
    let count = parts.iter().flatten().map(Items::count).max().unwrap_or(1);
    data.budget.spend(count * size_of::<Transform>())?;
    let instances = (0..count).map(|index| {
        let [shift, rotation, scale] =
            parts.each_ref().map(|part| part.as_ref().map(|items| items.get(index, "instance")).transpose());
        let (shift, scale) = (shift?.map_or(Vec3::ZERO, Vec3::from_slice), scale?.map_or(Vec3::ONE, Vec3::from_slice));
        Ok(place.after(Transform::from_parts(shift, rotation?.map_or([0.0, 0.0, 0.0, 1.0], unit_rotation), scale)))
    });
    instances.collect()
}

/// Scales a quaternion to a length of 1, which one that is stored in whole numbers has only roughly.
fn unit_rotation(numbers: &[f32]) -> [f32; 4] {
    let length = numbers.iter().map(|number| number * number).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    std::array::from_fn(|index| numbers[index] / length)
}
