//! A level's answers to perception: lines of sight, light, sound routes and background noise.

mod glances;
mod sound;
mod visible_floor;

use glam::Vec3;
use pique_perception::{SoundRoute, Surroundings};

use crate::geometry::flat;
use crate::parts::LightId;
use crate::view::LevelView;

impl LevelView<'_> {
    /// Adds up the light at a point. Each light comes with whether its line to the point is already known to be clear.
    #[inline]
    fn light_from(&self, lights: impl Iterator<Item = (LightId, bool)>, at: Vec3) -> f32 {
        let mut total = self.level.data.ambient;
        for (id, is_clear) in lights {
            if total >= 1.0 {
                break;
            }
            let light = &self.level.lights()[id.0 as usize];
            let left = 1.0 - light.position.distance_squared(at) / (light.range * light.range);
            if left > 0.0 && self.state.light(id) && (is_clear || self.clear_line(light.position.into(), at.into())) {
                total += light.brightness * left;
            }
        }
        total.min(1.0)
    }
}

impl Surroundings for LevelView<'_> {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        self.level.occluders.clear_line(&self.ray_scene(), from.into(), to.into())
    }

    fn can_touch(&self, stand: [f32; 3], target: [f32; 3]) -> bool {
        LevelView::can_touch(self, stand.into(), target.into())
    }

    fn light(&self, at: [f32; 3]) -> f32 {
        let candidates = self.level.light_cells.at(flat(at.into())).iter().map(|&id| (LightId(id), false));
        self.light_from(candidates, at.into())
    }

    fn sound_routes(&self, source: [f32; 3], reach: f32, listeners: &[[f32; 3]], routes: &mut [Option<SoundRoute>]) {
        sound::find_routes(self, source.into(), reach, listeners, routes);
    }

    fn masking(&self, at: [f32; 3]) -> f32 {
        let at = Vec3::from(at);
        let zones = self.level.noise_cells.at(flat(at)).iter().map(|&id| &self.level.data.noise_zones[id as usize]);
        zones.filter(|zone| zone.centre.distance(at) <= zone.radius).map(|zone| zone.masking).fold(0.0, f32::max)
    }
}
