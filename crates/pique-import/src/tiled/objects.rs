//! Imports the objects of a Tiled map: obstacles, agents, patrols, interests, doors, links, regions, lights and noise zones.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use pique_level::for_importers::{Rect, at_height, check_door, check_light, check_link, check_zone};
use pique_level::{Door, DoorId, Light, LightId, Link, NoiseZone, Placed, PlacedKind};

use super::importer::{LayerContext, MapImporter};
use super::object::{Object, Shape};
use super::placement::Placement;
use super::properties::{
    CLASS_PROPERTIES, PLACING_CLASSES, Value, convert_properties, flag, keyword, names, number, obstacle_kind, text,
};
use super::shapes::{Outline, door_ends};
use super::tileset::TileRef;

/// Prefixes a message with the id and the name of the object that it is about.
pub(super) fn about_object(id: u32, name: &str, cause: &str) -> String {
    if name.is_empty() { format!("object {id}: {cause}") } else { format!("object {id} (\"{name}\"): {cause}") }
}

fn is_upright_rectangle(outline: &Outline) -> bool {
    let rect = outline.rect();
    let is_drawn = |corner: &Vec2| outline.points.iter().any(|point| point.distance(*corner) < 0.01);
    outline.closed
        && outline.points.len() == 4
        && rect.size().min_element() > 0.0
        && rect.corners().iter().all(is_drawn)
}

impl MapImporter<'_> {
    pub(super) fn add_object(&mut self, object: &Object, context: &LayerContext) -> Result<(), String> {
        // A text is a note for the designer, so its layer gives it no meaning.
        let layer_class = if object.shape == Shape::Text { "" } else { context.class };
        let class = Some(object.effective_class()).filter(|class| !class.is_empty()).unwrap_or(layer_class);
        let kind = obstacle_kind(class, &[&object.properties, context.properties])?;
        let outline = match &object.tile {
            Some(tile) => self.add_tile_object(object, tile, class, context)?,
            None => self.in_metres(Outline::of_shape(object).placed_as(object).map(|it| it + context.offset))?,
        };
        match kind {
            Some(_) if outline.is_empty() => self.warn_of(object, "it is ignored, because it has no area or length"),
            Some(kind) if object.tile.is_none() => self.block(kind, &outline)?,
            Some(_) => {}
            None => {
                let is_stray = outline.is_empty() && object.is_bare();
                match self.place(object, class, &outline) {
                    Err(cause) if is_stray => self.warn_of(object, &format!("it is empty, and is ignored: {cause}")),
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }

    fn warn_of(&mut self, object: &Object, message: &str) {
        self.data.warnings.push(about_object(object.id, &object.name, message));
    }

    /// Adds the obstacles of an object that shows a tile, and returns the outline of the tile as it is drawn.
    fn add_tile_object(
        &mut self,
        object: &Object,
        tile: &TileRef,
        class: &str,
        context: &LayerContext,
    ) -> Result<Outline, String> {
        if let Err(cause) = tile.check_exists() {
            self.warn_of(object, &cause);
        }
        let size = Vec2::select(object.size.cmpeq(Vec2::ZERO), tile.size(), object.size);
        let (placement, corner) = (Placement::new(tile, Some(size)), -size * tile.tileset.anchor);
        let on_map = |outline: Outline| outline.map(|it| it + corner).placed_as(object).map(|it| it + context.offset);
        if !PLACING_CLASSES.contains(&keyword(class).as_str()) {
            // An object of some other class still blocks as its tile does, if that has collision shapes.
            let tile_class = if tile.data().shapes.is_empty() { "" } else { tile.data().class.as_str() };
            let properties = [&object.properties, context.properties];
            for (kind, outline) in placement.obstacles(&[class, tile_class], &properties)? {
                self.block(kind, &self.in_metres(on_map(outline))?)?;
            }
        }
        self.in_metres(on_map(placement.outline()))
    }

    /// Warns of the properties that were meant to be read and will not be, because of their type or their spelling.
    fn warn_of_ignored_properties(&mut self, object: &Object, class: &str) {
        let Some(known) = CLASS_PROPERTIES.iter().find(|it| it.class == keyword(class)) else { return };
        for &name in known.texts {
            if object.properties.get(name).is_some_and(|value| value.as_text().is_none()) {
                self.warn_of(object, &format!("its property `{name}` is ignored, because it is not text"));
            }
        }
        for written in object.properties.keys() {
            let meant = known.texts.iter().chain(known.others).find(|it| it.eq_ignore_ascii_case(written.trim()));
            if let Some(meant) = meant.filter(|meant| *meant != written) {
                self.warn_of(object, &format!("its property `{written}` is ignored: did you mean `{meant}`?"));
            }
        }
    }

    fn place(&mut self, object: &Object, class: &str, outline: &Outline) -> Result<(), String> {
        self.warn_of_ignored_properties(object, class);
        let properties = &object.properties;
        let (data, name) = (&mut self.data, object.name.clone());
        let rect = outline.rect();
        let mut position = at_height(rect.min.midpoint(rect.max), 0.0);
        let required = |name: &str| {
            let missing = || format!("it needs a text property `{name}`");
            text(properties, name).map(str::to_owned).ok_or_else(missing)
        };
        let kind = match keyword(class).as_str() {
            "agent" => {
                let archetype = required("archetype")?;
                if let Some(patrol) = properties.get("patrol") {
                    self.patrols.push((data.placed.len(), patrol.clone()));
                }
                PlacedKind::Agent {
                    archetype,
                    facing: number(properties, "facing")?.unwrap_or(object.rotation),
                    tags: names(properties, "tags"),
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
                door.key = text(properties, "key").map(str::to_owned);
                check_door(&door, Rect::around(Vec2::ZERO, f32::INFINITY))?;
                data.doors.push(door);
                PlacedKind::Door(DoorId(data.doors.len() as u32 - 1))
            }
            "link" if !outline.closed && outline.points.len() == 2 => {
                let mut link = Link::new(name, at_height(outline.points[0], 0.0), at_height(outline.points[1], 0.0));
                link.seconds = number(properties, "seconds")?.unwrap_or(link.seconds);
                link.one_way = flag(properties, "one_way")?.unwrap_or(link.one_way);
                link.animation = text(properties, "animation").map(str::to_owned);
                link.requires = names(properties, "requires");
                check_link(&link)?;
                data.links.push(link);
                self.link_ids.push(object.id);
                return Ok(());
            }
            // A region is a box along the axes, so no other shape can be read as it was drawn.
            "region" if !name.is_empty() && is_upright_rectangle(outline) => PlacedKind::Region(rect),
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
                return check_zone(&zone).map(|()| data.noise_zones.push(zone));
            }
            _ => PlacedKind::Other { class: class.to_owned() },
        };
        if object.has_templates_name {
            self.named_by_template.push(data.placed.len());
        }
        data.placed.push(Placed { kind, id: object.id, name, position, properties: convert_properties(properties) });
        Ok(())
    }

    /// Adds `@` and the object's id to each name that comes from a template and is not unique. Agents, doors and lights
    /// need names of their own, and every instance of a template has the same.
    pub(super) fn separate_template_names(&mut self) {
        let key = |placed: &Placed| (std::mem::discriminant(&placed.kind), placed.name.clone());
        let mut counts = HashMap::<_, usize>::new();
        for placed in &self.data.placed {
            *counts.entry(key(placed)).or_default() += 1;
        }
        for &index in &self.named_by_template {
            let placed = &mut self.data.placed[index];
            if counts[&key(placed)] == 1 {
                continue;
            }
            let name = format!("{}@{}", placed.name, placed.id);
            match placed.kind {
                PlacedKind::Agent { .. } => {}
                PlacedKind::Door(door) => self.data.doors[door.0 as usize].name.clone_from(&name),
                PlacedKind::Light(light) => self.data.lights[light.0 as usize].name.clone_from(&name),
                _ => continue,
            }
            placed.name = name;
        }
    }

    /// Adds `@` and the object's id to the name of each link that shares it with another, since a game enters a link by name.
    pub(super) fn separate_link_names(&mut self) {
        let mut counts = HashMap::<String, usize>::new();
        for link in &self.data.links {
            *counts.entry(link.name.clone()).or_default() += 1;
        }
        for (link, id) in self.data.links.iter_mut().zip(&self.link_ids) {
            if !link.name.is_empty() && counts[&link.name] > 1 {
                link.name = format!("{}@{id}", link.name);
            }
        }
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
            let points = match (wanted, wanted.as_text()) {
                (Value::Object(0), _) | (_, Some("")) => continue,
                (Value::Object(id), _) => by_id.get(id).ok_or_else(|| format!("object {id} is not a patrol")),
                (_, Some(name)) => by_name.get(name).ok_or_else(|| format!("no patrol is named \"{name}\"")),
                _ => Err("its property `patrol` must be an object or a name".to_owned()),
            };
            let points = points.map_err(|cause| about_object(agent.id, &agent.name, &cause))?;
            self.files.budget.spend(size_of_val(&points[..]))?;
            if let PlacedKind::Agent { patrol, .. } = &mut agent.kind {
                patrol.clone_from(points);
            }
        }
        Ok(())
    }
}
