//! Imports the objects of a Tiled map: obstacles, agents, patrols, interests, doors, lights and noise zones.

use pique_level::for_importers::{Rect, at_height, check_door, check_light, check_obstacle_count, check_zone};
use pique_level::{Door, DoorId, Light, LightId, NoiseZone, Placed, PlacedKind};
use std::collections::HashMap;

use glam::{BVec2, Vec2, Vec3};
use tiled::{Object, ObjectAlignment, Properties, PropertyValue};

use super::importer::{LayerContext, MapImporter, tile_size};
use super::properties::{PLACING_CLASSES, convert_properties, flag, keyword, number, obstacle_kind, text};
use super::shapes::{Outline, door_ends};

/// Prefixes an error with the id and the name of the object that caused it.
pub(super) fn object_error(id: u32, name: &str, cause: &str) -> String {
    if name.is_empty() { format!("object {id}: {cause}") } else { format!("object {id} (\"{name}\"): {cause}") }
}

/// Returns the point of a tile object that its position refers to, as fractions of its size.
fn anchor(alignment: ObjectAlignment) -> Vec2 {
    match alignment {
        ObjectAlignment::TopLeft => Vec2::new(0.0, 0.0),
        ObjectAlignment::Top => Vec2::new(0.5, 0.0),
        ObjectAlignment::TopRight => Vec2::new(1.0, 0.0),
        ObjectAlignment::Left => Vec2::new(0.0, 0.5),
        ObjectAlignment::Center => Vec2::new(0.5, 0.5),
        ObjectAlignment::Right => Vec2::new(1.0, 0.5),
        ObjectAlignment::BottomLeft | ObjectAlignment::Unspecified => Vec2::new(0.0, 1.0),
        ObjectAlignment::Bottom => Vec2::new(0.5, 1.0),
        ObjectAlignment::BottomRight => Vec2::new(1.0, 1.0),
    }
}

impl MapImporter {
    pub(super) fn add_object(&mut self, object: Object, context: &LayerContext) -> Result<(), String> {
        let tile = object.get_tile();
        let tile_data = tile.as_ref().and_then(|tile| tile.get_tile());
        let tile_class = tile_data.as_ref().map_or("", |data| data.user_type.as_str());
        let classes = [object.user_type.as_str(), tile_class, context.class];
        let class = classes.into_iter().find(|class| !class.is_empty()).unwrap_or_default();
        let mut properties = tile_data.as_ref().map(|data| data.properties.clone()).unwrap_or_default();
        properties.extend(object.properties.clone());

        let shape = Outline::of_shape(&object.shape);
        let size = shape.rect().size();
        let corner = tile.as_ref().map_or(Vec2::ZERO, |tile| -size * anchor(tile.get_tileset().object_alignment));
        let on_map =
            |shape: Outline| shape.map(|point| point + corner).placed_as(&object).map(|it| it + context.offset);
        let outline = self.in_metres(on_map(shape))?;
        let kind = obstacle_kind(class, &[&properties, context.properties])?;

        let places = PLACING_CLASSES.contains(&keyword(class).as_str());
        let shaped = tile.as_ref().zip(tile_data.as_ref().filter(|data| data.collision.is_some() && !places));
        if let Some((tile, data)) = shaped {
            let drawn = tile_size(data, tile.get_tileset());
            let place = |point: Vec2| {
                let point = Vec2::select(BVec2::new(tile.flip_h, tile.flip_v), drawn - point, point);
                on_map(Outline { points: vec![point * size / drawn], closed: false }).points[0]
            };
            self.add_tile_obstacles(data, drawn, &LayerContext { class, properties: &properties, ..*context }, place)?;
        } else if let Some(kind) = kind
            && !outline.add_obstacles(kind, &mut self.data.obstacles)
        {
            return Err(format!("a {} needs an area or a length", keyword(class)));
        }
        check_obstacle_count(self.data.obstacles.len())?;
        if kind.is_none() { self.place(&object, class, &outline, &properties) } else { Ok(()) }
    }

    fn place(
        &mut self,
        object: &Object,
        class: &str,
        outline: &Outline,
        properties: &Properties,
    ) -> Result<(), String> {
        let (data, name) = (&mut self.data, object.name.clone());
        let rect = outline.rect();
        let mut position = at_height(rect.min.midpoint(rect.max), 0.0);
        let required = |name: &str| {
            let missing = || format!("it needs a text property `{name}`");
            text(properties, name).map(str::to_owned).ok_or_else(missing)
        };
        let kind = match keyword(class).as_str() {
            "agent" => {
                if let Some(patrol) = properties.get("patrol") {
                    self.patrols.push((data.placed.len(), patrol.clone()));
                }
                let tags = text(properties, "tags").unwrap_or_default().split(',').map(str::trim);
                PlacedKind::Agent {
                    archetype: required("archetype")?,
                    facing: number(properties, "facing")?.unwrap_or(object.rotation),
                    tags: tags.filter(|tag| !tag.is_empty()).map(str::to_owned).collect(),
                    patrol: Vec::new(),
                }
            }
            "patrol" => {
                let points: Vec<Vec3> = outline.points.iter().map(|&point| at_height(point, 0.0)).collect();
                position = *points.first().ok_or("a patrol needs at least one point")?;
                PlacedKind::Patrol(points)
            }
            "interest" => {
                position.y = number(properties, "height")?.unwrap_or(0.0);
                PlacedKind::Interest { interest: required("interest")? }
            }
            "door" => {
                let [from, to] = door_ends(outline).ok_or("a door must be a rectangle, or a line of two points")?;
                let mut door = Door::new(&name, from, to);
                door.open = flag(properties, "open")?.unwrap_or(door.open);
                door.locked = flag(properties, "locked")?.unwrap_or(door.locked);
                door.loss = number(properties, "loss")?.unwrap_or(door.loss);
                check_door(&door, Rect::around(Vec2::ZERO, f32::INFINITY))?;
                data.doors.push(door);
                PlacedKind::Door(DoorId(data.doors.len() as u32 - 1))
            }
            "light" => {
                position.y = number(properties, "height")?.unwrap_or(2.0);
                let light = Light {
                    name: name.clone(),
                    position,
                    range: number(properties, "range")?.unwrap_or(8.0),
                    brightness: number(properties, "brightness")?.unwrap_or(1.0),
                    on: flag(properties, "on")?.unwrap_or(true),
                };
                check_light(&light)?;
                data.lights.push(light);
                PlacedKind::Light(LightId(data.lights.len() as u32 - 1))
            }
            "noise" => {
                let radius = number(properties, "radius")?.unwrap_or(rect.size().max_element() / 2.0);
                let masking = number(properties, "masking")?.ok_or("it needs a number property `masking`")?;
                let zone = NoiseZone { centre: position, radius, masking };
                data.noise_zones.push(zone);
                return check_zone(&zone);
            }
            _ => PlacedKind::Other { class: class.to_owned() },
        };
        data.placed.push(Placed { kind, id: object.id(), name, position, properties: convert_properties(properties) });
        Ok(())
    }

    /// Gives each agent the points of the patrol that it names, or refers to.
    pub(super) fn assign_patrols(&mut self) -> Result<(), String> {
        let (mut by_id, mut by_name) = (HashMap::new(), HashMap::new());
        for placed in self.data.placed.iter().rev() {
            if let PlacedKind::Patrol(points) = &placed.kind {
                by_id.insert(placed.id, points.clone());
                by_name.insert(placed.name.clone(), points.clone());
            }
        }
        for (index, wanted) in &self.patrols {
            let agent = &mut self.data.placed[*index];
            let points = match wanted {
                PropertyValue::ObjectValue(0) => continue,
                PropertyValue::StringValue(name) if name.is_empty() => continue,
                PropertyValue::ObjectValue(id) => by_id.get(id).ok_or_else(|| format!("object {id} is not a patrol")),
                PropertyValue::StringValue(name) => {
                    by_name.get(name).ok_or_else(|| format!("no patrol is named \"{name}\""))
                }
                _ => Err("its property `patrol` must be an object or a name".to_owned()),
            };
            let points = points.map_err(|cause| object_error(agent.id, &agent.name, &cause))?;
            if let PlacedKind::Agent { patrol, .. } = &mut agent.kind {
                patrol.clone_from(points);
            }
        }
        Ok(())
    }
}
