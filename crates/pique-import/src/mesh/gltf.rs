//! Reads glTF files, as JSON or as GLB. Only the triangles of the scene are used.

use std::io::Read;
use std::path::Path;

use base64::Engine;
use glam::{Mat3, Quat, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::Mode;
use gltf::{Accessor, Document, Gltf, Node, Primitive, Semantic};
use pique_core::source::{MAX_FILE_BYTES, decode_text};

use super::triangle::{MAX_TRIANGLES, Triangle, check_triangle_count};

/// The extensions that change how geometry is stored. All others can be ignored.
const COMPRESSIONS: [&str; 4] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression", "KHR_mesh_quantization"];

pub(super) fn read(path: &Path) -> Result<Vec<Triangle>, String> {
    let (document, mut blob) = parse(&read_bytes(path)?)?;
    let load = |buffer: gltf::Buffer| {
        let bytes = match buffer.source() {
            gltf::buffer::Source::Bin => blob.take().ok_or_else(|| "it is missing from the file".to_owned()),
            gltf::buffer::Source::Uri(uri) => read_uri(uri, path),
        };
        let whole = |bytes: Vec<u8>| match (bytes.len(), buffer.length()) {
            (found, stated) if found < stated => Err(format!("it is cut off at {found} of {stated} bytes")),
            _ => Ok(bytes),
        };
        bytes.and_then(whole).map_err(|cause| format!("buffer {}: {cause}", buffer.index()))
    };
    let buffers = document.buffers().map(load).collect::<Result<Vec<_>, _>>()?;

    let scene = document.default_scene().or_else(|| document.scenes().next()).ok_or("it holds no scene")?;
    let mut open: Vec<(Node, Transform)> = scene.nodes().map(|node| (node, (Mat3::IDENTITY, Vec3::ZERO))).collect();
    let (mut seen, mut triangles) = (vec![false; document.nodes().len()], Vec::new());
    while let Some((node, parent)) = open.pop() {
        if std::mem::replace(&mut seen[node.index()], true) {
            return Err(format!("node {} is its own ancestor, or has two parents", node.index()));
        }
        let own = transform_of(&node);
        let placement = (parent.0 * own.0, parent.0 * own.1 + parent.1);
        for primitive in node.mesh().iter().flat_map(|mesh| mesh.primitives()) {
            add_triangles(&primitive, &buffers, placement, &mut triangles)
                .map_err(|cause| format!("the mesh of node {}: {cause}", node.index()))?;
        }
        open.extend(node.children().map(|child| (child, placement)));
    }
    Ok(triangles)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let size = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file).map(|metadata| metadata.len());
    if size.is_none_or(|size| size > MAX_FILE_BYTES) {
        // This fails without reading, and says why in the same words as for any other file.
        return pique_core::source::read_text(path).map(String::into_bytes);
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| error.to_string())
}

fn read_uri(uri: &str, beside: &Path) -> Result<Vec<u8>, String> {
    if let Some((_, data)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        let decoded = base64::engine::general_purpose::STANDARD.decode(data);
        return decoded.map_err(|_| "its base64 data is damaged or cut off".to_owned());
    }
    if uri.contains("://") {
        return Err(format!("{uri} is not a file beside the level"));
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    read_bytes(&beside.with_file_name(&*name)).map_err(|cause| format!("cannot read {name}: {cause}"))
}

/// Parses and validates a file. The extra checks cover what the `gltf` crate does not validate.
fn parse(bytes: &[u8]) -> Result<(Document, Option<Vec<u8>>), String> {
    let parsed = if bytes.starts_with(b"glTF") {
        let stated = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|&length| u32::from_le_bytes(length) as usize);
        if stated.is_none_or(|stated| stated > bytes.len() || stated < 20) {
            return Err(format!("it is cut off or damaged: its {} bytes are not what its header states", bytes.len()));
        }
        Gltf::from_slice_without_validation(bytes)
    } else {
        Gltf::from_slice_without_validation(decode_text(bytes)?.as_bytes())
    };
    let Gltf { document, blob } = parsed.map_err(|error| match error {
        gltf::Error::Deserialize(error) if error.is_eof() => format!("it is empty or cut off: {error}"),
        error => format!("it is not valid glTF: {error}"),
    })?;
    let mut root = document.into_json();
    if let Some(name) = root.extensions_required.drain(..).find(|name| COMPRESSIONS.contains(&name.as_str())) {
        return Err(format!("its geometry is compressed with {name}: export it without compression"));
    }
    let mut accessors = root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|it| it.attributes.values());
    if let Some(accessor) = accessors.find(|accessor| accessor.value() >= root.accessors.len()) {
        return Err(format!("a mesh uses accessor {accessor}, which does not exist"));
    }
    // Materials, textures and animations are not used, so an error in them is no reason to refuse a level.
    root.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives).for_each(|primitive| primitive.material = None);
    (root.materials, root.textures, root.images, root.animations) = Default::default();
    Ok((Document::from_json(root).map_err(|error| format!("it is not valid glTF: {error}"))?, blob))
}

/// A linear map followed by a translation. glam's affine types would round differently from one target to the next.
type Transform = (Mat3, Vec3);

fn transform_of(node: &Node) -> Transform {
    match node.transform() {
        gltf::scene::Transform::Matrix { matrix } => {
            let [x, y, z, shift] = matrix.map(|column| Vec3::from_slice(&column));
            (Mat3::from_cols(x, y, z), shift)
        }
        gltf::scene::Transform::Decomposed { translation, rotation, scale } => {
            (Mat3::from_quat(Quat::from_array(rotation)) * Mat3::from_diagonal(scale.into()), translation.into())
        }
    }
}

/// Checks that an accessor's items are of an allowed kind and lie inside their buffer.
fn check(accessor: &Accessor, dimensions: Dimensions, types: &[DataType]) -> Result<(), String> {
    let fits = |view: gltf::buffer::View, offset: usize, count: usize, size: usize| {
        let stride = view.stride().unwrap_or(size) as u128;
        let end = offset as u128 + stride * (count as u128).saturating_sub(1) + size as u128;
        let view_end = view.offset() as u128 + view.length() as u128;
        count > 0
            && stride >= size as u128
            && end <= view.length() as u128
            && view_end <= view.buffer().length() as u128
    };
    let sparse_fits = |sparse: gltf::accessor::sparse::Sparse| {
        let (indices, values) = (sparse.indices(), sparse.values());
        fits(indices.view(), indices.offset(), sparse.count(), indices.index_type().size())
            && fits(values.view(), values.offset(), sparse.count(), accessor.size())
    };
    let problem = if accessor.dimensions() != dimensions || !types.contains(&accessor.data_type()) {
        "holds the wrong kind of number"
    } else if !(1..=3 * MAX_TRIANGLES).contains(&accessor.count()) {
        "is empty or too large"
    } else if !accessor.view().is_none_or(|view| fits(view, accessor.offset(), accessor.count(), accessor.size()))
        || !accessor.sparse().is_none_or(sparse_fits)
    {
        "reaches beyond its buffer"
    } else {
        return Ok(());
    };
    Err(format!("accessor {} {problem}", accessor.index()))
}

fn add_triangles(
    primitive: &Primitive,
    buffers: &[Vec<u8>],
    (linear, shift): Transform,
    triangles: &mut Vec<Triangle>,
) -> Result<(), String> {
    let (mode, positions) = (primitive.mode(), primitive.get(&Semantic::Positions));
    let Some(positions) =
        positions.filter(|_| matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan))
    else {
        return Ok(());
    };
    check(&positions, Dimensions::Vec3, &[DataType::F32])?;
    if let Some(indices) = primitive.indices() {
        check(&indices, Dimensions::Scalar, &[DataType::U8, DataType::U16, DataType::U32])?;
    }
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice));
    let points = reader.read_positions().ok_or("its positions cannot be read")?.take(positions.count());
    let points: Vec<Vec3> = points.map(|point| linear * Vec3::from(point) + shift).collect();
    let corners = match reader.read_indices().zip(primitive.indices()) {
        Some((indices, accessor)) => {
            let point = |index| points.get(index as usize).copied().ok_or_else(|| format!("it has no vertex {index}"));
            indices.into_u32().take(accessor.count()).map(point).collect::<Result<_, _>>()?
        }
        None => points,
    };
    let mirrored = linear.determinant() < 0.0;
    for (index, run) in corners.windows(3).enumerate().step_by(if mode == Mode::Triangles { 3 } else { 1 }) {
        let first = if mode == Mode::TriangleFan { corners[0] } else { run[0] };
        let flipped = mirrored != (mode == Mode::TriangleStrip && index % 2 == 1);
        triangles.push(if flipped { [first, run[2], run[1]] } else { [first, run[1], run[2]] });
    }
    check_triangle_count(triangles.len())
}
