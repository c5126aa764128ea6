//! Decides which of a file's extensions stop it from being read.

use super::document::Document;

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";

/// The extensions that are read. Quantisation only allows more kinds of number.
const UNDERSTOOD: [&str; 3] = [INSTANCING, VISIBILITY, "KHR_mesh_quantization"];

pub(super) const COMPRESSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];

/// An extension with one of these words in its name is about looks, sound, behaviour or notes, and moves no face.
const HARMLESS_WORDS: [&str; 20] = [
    "animation",
    "audio",
    "behavior",
    "emitter",
    "features",
    "hoverability",
    "image",
    "interactivity",
    "light",
    "lightmap",
    "lights",
    "lod",
    "material",
    "materials",
    "metadata",
    "outline",
    "selectability",
    "techniques",
    "texture",
    "xmp",
];

pub(super) fn compressed(name: &str) -> String {
    format!("its geometry is compressed with {name}: export it without compression")
}

/// Refuses a file that requires an extension which may change its geometry. One that is only used is optional, and one
/// that extends only materials, textures, cameras or animations is on nothing that is read.
pub(super) fn check_required(document: &Document) -> Result<(), String> {
    let Document { scenes, nodes, meshes, skins, accessors, buffer_views, buffers, .. } = document;
    let of_geometry = (scenes.iter().map(|it| &it.extensions))
        .chain(nodes.iter().map(|it| &it.extensions))
        .chain(meshes.iter().map(|it| &it.extensions))
        .chain(meshes.iter().flat_map(|mesh| &mesh.primitives).map(|it| &it.extensions))
        .chain(skins.iter().map(|it| &it.extensions))
        .chain(accessors.iter().map(|it| &it.extensions))
        .chain(buffer_views.iter().map(|it| &it.extensions))
        .chain(buffers.iter().map(|it| &it.extensions))
        .chain([&document.extensions]);
    let of_geometry: std::collections::BTreeSet<&String> = of_geometry.flat_map(|it| it.keys()).collect();
    for name in &document.extensions_required {
        if COMPRESSIONS.contains(&name.as_str()) {
            return Err(compressed(name));
        }
        let is_harmless = name.split('_').any(|word| HARMLESS_WORDS.contains(&word));
        if of_geometry.contains(name) && !is_harmless && !UNDERSTOOD.contains(&name.as_str()) {
            return Err(format!("it requires the extension {name}, which may change its geometry: export it without"));
        }
    }
    Ok(())
}
