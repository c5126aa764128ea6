//! Reads Wavefront OBJ files. Only vertices and faces are used.

use pique_level::for_importers::{side, sides};

use glam::{Vec2, Vec3};

use super::triangle::{self, Triangle, check_triangle_count};
use crate::level_text;

/// The maximum number of corners of a concave face. The time to triangulate one grows with the cube of that number.
const MAX_CONCAVE_CORNERS: usize = 256;

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Triangle>, String> {
    let text = geometry_only(&level_text(bytes)?)?;
    let mut unread = text.as_bytes();
    let loaded = tobj::load_obj_buf(&mut unread, &tobj::LoadOptions::default(), |_| Ok(Default::default()));
    let (models, _) = loaded.map_err(|error| {
        let line = text.lines().count() - unread.iter().filter(|&&byte| byte == b'\n').count();
        match error {
            tobj::LoadError::PositionParseError => format!("line {line}: a vertex needs three numbers"),
            error => format!("line {line}: {error}"),
        }
    })?;
    let mut triangles = Vec::new();
    for mesh in models.into_iter().map(|model| model.mesh) {
        let mut corners = mesh.indices.iter().map(|&index| Vec3::from_slice(&mesh.positions[3 * index as usize..]));
        // tobj lists no sizes when every face is a triangle.
        let mut sizes = mesh.face_arities.iter().map(|&size| size as usize);
        while corners.len() > 0 {
            triangulate(corners.by_ref().take(sizes.next().unwrap_or(3)).collect(), &mut triangles)?;
            check_triangle_count(triangles.len())?;
        }
    }
    Ok(triangles)
}

/// Strips the text down to vertices and the vertex numbers of faces, and keeps each statement on the line where it
/// ended.
///
/// As a result a missing material or normal is not an error, and an invalid face is reported with its line.
fn geometry_only(text: &str) -> Result<String, String> {
    let (mut kept, mut statement) = (String::new(), String::new());
    let (mut vertices, mut highest) = (0, (0, 0));
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or_default().trim();
        statement.extend([line.strip_suffix('\\').unwrap_or(line), " "]);
        if !line.ends_with('\\') {
            let mut words = statement.split_whitespace();
            match words.next() {
                Some("v") => {
                    vertices += 1;
                    kept.push('v');
                    words.take(3).for_each(|word| kept.extend([" ", word]));
                }
                Some("f" | "fo") if words.clone().count() < 3 => {
                    return Err(format!("line {number}: a face needs three corners or more. The file may be cut off"));
                }
                Some("f" | "fo") => {
                    kept.push('f');
                    for word in words.map(|word| word.split('/').next().unwrap_or_default()) {
                        let index = word.parse::<i64>().ok().filter(|&index| index != 0 && index >= -vertices);
                        let index = index.ok_or_else(|| format!("line {number}: {word:?} is not a vertex's number"))?;
                        highest = highest.max((index, number));
                        kept.extend([" ", word]);
                    }
                }
                Some("surf") => {
                    return Err(format!("line {number}: `surf` is a curved surface: export it as polygons"));
                }
                Some("call") => {
                    return Err(format!("line {number}: `call` takes in another file: export the level as one file"));
                }
                _ => {}
            }
            statement.clear();
        }
        kept.push('\n');
    }
    match highest {
        (index, line) if index > vertices => {
            Err(format!("line {line}: a face uses vertex {index}, but there are {vertices}. The file may be cut off"))
        }
        _ => Ok(kept),
    }
}

/// Triangulates a face by ear clipping. tobj would make a fan, which fills in the notch of an L-shaped floor.
fn triangulate(mut corners: Vec<Vec3>, triangles: &mut Vec<Triangle>) -> Result<(), String> {
    let Some(&origin) = corners.first() else { return Ok(()) };
    let normal = sides(&corners).map(|(start, end)| (start - origin).cross(end - origin)).sum::<Vec3>();
    let normal = normal.normalize_or(Vec3::Y);
    let across = normal.any_orthonormal_vector();
    let on_face = |point: Vec3| Vec2::new((point - origin).dot(across), (point - origin).dot(normal.cross(across)));
    let corner_at = |corners: &[Vec3], index: usize| [0, 1, 2].map(|step| corners[(index + step) % corners.len()]);
    let turn = |triangle: Triangle| triangle::normal(triangle).dot(normal);
    while corners.len() > 3 && (0..corners.len()).any(|index| turn(corner_at(&corners, index)) < -1e-6) {
        if corners.len() > MAX_CONCAVE_CORNERS {
            return Err(format!(
                "a face that is not convex has over {MAX_CONCAVE_CORNERS} corners: export it as triangles"
            ));
        }
        let is_ear = |&index: &usize| {
            let ear = corner_at(&corners, index);
            let contains =
                |point: Vec3| sides(&ear.map(on_face)).all(|(start, end)| side(start, end, on_face(point)) >= 0.0);
            turn(ear) > 0.0 && !corners.iter().any(|&point| !ear.contains(&point) && contains(point))
        };
        let Some(index) = (0..corners.len()).find(is_ear) else { break };
        triangles.push(corner_at(&corners, index));
        corners.remove((index + 1) % corners.len());
    }
    triangles.extend(corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]));
    Ok(())
}
