//! Bakes a navmesh with rerecast. The triangles are voxelised once, and the voxels become polygons once for each
//! radius.

use glam::{IVec2, Vec2, Vec3};
use pique_level::Obstacle;
use pique_level::for_importers::{Corner, Draft, Heightfield, NONE, STOREY_HEIGHT, flat};
use rerecast::{Aabb3d, AreaType, CompactHeightfield, ConvexVolume, HeightfieldBuilder, PolygonNavmesh};

use super::regions::polygons;
use super::triangle::{Triangle, normal};

/// The candidate widths of a voxel in metres, each with the maximum number of columns that it is used for.
const VOXEL_WIDTHS: [(f32, f32); 4] = [(0.05, 0.5e6), (0.1, 4e6), (0.15, 4e6), (0.25, 4e6)];

/// The height of a voxel, in metres.
const VOXEL_HEIGHT: f32 = 0.05;

/// The headroom that a body needs (1.8 m), and the step that it can climb (0.5 m), in layers.
const HEADROOM: u16 = 36;
const CLIMB: u16 = 10;

/// The cosine of the steepest slope that can be walked on: 50 degrees.
const MIN_SLOPE_COSINE: f32 = 0.642;

/// The maximum height of a level in metres, and the maximum number of voxels that its faces may cover in total.
const MAX_HEIGHT: f32 = 3000.0;
const MAX_VOXELS: f32 = 16e6;

/// The greatest radius of a body, in voxels. rerecast counts half voxels in a byte.
const MAX_EROSION: f32 = 127.0;

pub(super) struct Voxels(CompactHeightfield);

fn failed(error: impl std::fmt::Display) -> String {
    format!("its navmesh cannot be baked: {error}")
}

impl Voxels {
    pub fn new(triangles: &[Triangle], low: Vec3, high: Vec3) -> Result<Self, String> {
        let size = high - low;
        let is_floor = |triangle: Triangle| normal(triangle).normalize_or_zero().y > MIN_SLOPE_COSINE;
        let covered: f32 = triangles.iter().map(|&triangle| normal(triangle).y.abs() / 2.0).sum();
        let fits = |&(cell, most): &(f32, f32)| {
            let columns = flat(size) / cell + 4.0;
            columns.element_product() <= most
                && columns.max_element() < 30_000.0
                && covered / (cell * cell) < MAX_VOXELS
        };
        let Some((cell, _)) = VOXEL_WIDTHS.into_iter().find(fits).filter(|_| size.y <= MAX_HEIGHT) else {
            return Err(format!(
                "the level is too large to bake: it is {} by {} m and {} m high, with {covered} m² of floors and \
                 ceilings. The limit is about 500 by 500 m, and 1,000,000 m². If its unit is not the metre, set the scale",
                size.x, size.z, size.y
            ));
        };
        if !triangles.iter().copied().any(is_floor) {
            return Err("it has no floor: no face looks upward. Y must be up, and faces wound anticlockwise".to_owned());
        }
        // The grid is offset by half a voxel, so that walls at round coordinates fall inside voxels and not between
        // them.
        let margin = Vec3::new(1.5 * cell, 0.5 * VOXEL_HEIGHT, 1.5 * cell);
        let aabb =
            Aabb3d { min: (low - margin).to_array().into(), max: (high + margin + VOXEL_HEIGHT).to_array().into() };
        let mut field =
            HeightfieldBuilder { aabb, cell_size: cell, cell_height: VOXEL_HEIGHT }.build().map_err(failed)?;
        for &triangle in triangles {
            let area = if is_floor(triangle) { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
            field.rasterize_triangle(triangle.map(|corner| corner.to_array().into()), area, CLIMB).map_err(failed)?;
        }
        field.filter_low_hanging_walkable_obstacles(CLIMB);
        field.filter_ledge_spans(HEADROOM, CLIMB);
        field.filter_walkable_low_height_spans(HEADROOM);
        field.into_compact(HEADROOM, CLIMB).map(Self).map_err(failed)
    }

    pub fn bake(&self, obstacles: &[&Obstacle], clearance: f32) -> Result<Draft, String> {
        let mut field = self.0.clone();
        let cell = field.cell_size;
        for obstacle in obstacles {
            field.mark_convex_poly_area(&ConvexVolume {
                // Voxels are marked by their centres, which a thin obstacle could miss.
                vertices: obstacle.rect().expanded(0.51 * cell).corners().map(|it| it.to_array().into()).into(),
                min_y: obstacle.base - STOREY_HEIGHT / 2.0,
                max_y: obstacle.base + STOREY_HEIGHT / 2.0,
                area: AreaType::NOT_WALKABLE,
            });
        }
        let erosion = (clearance / cell).round().max(f32::from(u8::from(clearance > 0.0)));
        if erosion > MAX_EROSION {
            return Err(failed(format!("in a mesh of this size, a radius may be at most {:.2} m", MAX_EROSION * cell)));
        }
        field.erode_walkable_area(erosion as u16);
        field.build_distance_field();
        let voxels_in = |square_metres: f32| (square_metres / (cell * cell)) as u16;
        field.build_regions(0, voxels_in(0.2), voxels_in(6.0)).map_err(failed)?;
        let max_error = (erosion / 3.0).clamp(0.75, 1.3);
        let mesh = polygons(&mut field, max_error, (6.0 / cell) as u16).map_err(failed)?;
        Ok(draft(&mesh, &field))
    }
}

fn draft(mesh: &PolygonNavmesh, field: &CompactHeightfield) -> Draft {
    // The floor's surface lies inside the voxel below the one that a body stands in.
    let origin = Vec3::from(field.aabb.min.to_array()) - Vec3::Y * VOXEL_HEIGHT / 2.0;
    let voxel = Vec3::new(field.cell_size, VOXEL_HEIGHT, field.cell_size);
    let width = usize::from(mesh.max_vertices_per_polygon);
    let polygons = mesh.polygons.chunks(width).zip(mesh.polygon_neighbors.chunks(width)).take(mesh.polygon_count());
    let polygons = polygons.map(|(vertices, neighbours)| {
        let count = vertices.iter().take_while(|&&vertex| vertex != PolygonNavmesh::NO_INDEX).count();
        // rerecast winds the other way, so each edge starts at what was its end.
        let corner = |edge: usize| Corner {
            vertex: vertices[(edge + 1) % count].into(),
            neighbour: if usize::from(neighbours[edge]) < mesh.polygon_count() {
                neighbours[edge].into()
            } else {
                NONE
            },
            gate: NONE,
        };
        (0..count).rev().map(corner).collect()
    });
    let (mut starts, mut floors) = (vec![0], Vec::new());
    for cell in &field.cells {
        let spans = field.spans[cell.index_range()].iter().filter(|span| span.region.bits() != 0);
        floors.extend(spans.map(|span| (span.region.bits(), origin.y + f32::from(span.y) * VOXEL_HEIGHT)));
        starts.push(floors.len() as u32);
    }
    Draft {
        vertices: mesh.vertices.iter().map(|it| origin + Vec3::from(it.to_array().map(f32::from)) * voxel).collect(),
        polygons: polygons.collect(),
        heightfield: Some(Heightfield {
            origin: Vec2::new(origin.x, origin.z),
            cell: field.cell_size,
            columns: IVec2::new(field.width.into(), field.height.into()),
            starts,
            floors,
            patches: mesh.regions.iter().take(mesh.polygon_count()).map(|region| region.bits()).collect(),
        }),
    }
}
