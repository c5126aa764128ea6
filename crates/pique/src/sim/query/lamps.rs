//! Adds the light of instances to that of the level, or of the game.

use pique_perception::{OpenAir, SoundRoute, Surroundings};

use super::SimView;
use crate::sim::state::ObstaclesAndLights;

/// Surroundings that are also lit by instances.
pub(super) struct WithLamps<'a>(pub &'a dyn Surroundings, pub &'a ObstaclesAndLights);

impl SimView<'_> {
    /// Adds the light of instances to the light at a point, with the shadows of the built-in level.
    pub fn add_light_of_instances(self, light: f32, at: [f32; 3]) -> f32 {
        let level = self.level();
        let walls: &dyn Surroundings = level.as_ref().map_or(&OpenAir, |level| level);
        self.state.obstacles_and_lights.add_light(light, at.into(), |lamp| walls.clear_line(lamp.into(), at))
    }
}

impl Surroundings for WithLamps<'_> {
    fn light(&self, at: [f32; 3]) -> f32 {
        self.1.add_light(self.0.light(at), at.into(), |lamp| self.0.clear_line(lamp.into(), at))
    }

    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        self.0.clear_line(from, to)
    }

    fn clear_lines(&self, lines: &[[[f32; 3]; 2]], clear: &mut [bool]) {
        self.0.clear_lines(lines, clear);
    }

    fn can_touch(&self, stand: [f32; 3], target: [f32; 3]) -> bool {
        self.0.can_touch(stand, target)
    }

    fn standable_points(&self, centre: [f32; 3], reach: f32, spacing: f32, radius: f32) -> Option<Vec<[f32; 3]>> {
        self.0.standable_points(centre, reach, spacing, radius)
    }

    fn route_lengths(
        &self,
        from: [f32; 3],
        goals: &[[f32; 3]],
        radius: f32,
        tags: &[&str],
    ) -> Option<Vec<Option<f32>>> {
        self.0.route_lengths(from, goals, radius, tags)
    }

    fn sound_routes(&self, source: [f32; 3], reach: f32, listeners: &[[f32; 3]], routes: &mut [Option<SoundRoute>]) {
        self.0.sound_routes(source, reach, listeners, routes);
    }

    fn masking(&self, at: [f32; 3]) -> f32 {
        self.0.masking(at)
    }
}
