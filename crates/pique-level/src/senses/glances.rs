//! Casts all the rays of a glance at once. The results are those of casting each on its own.
//!
//! The rays of a glance differ only in the height that they aim at. Seen from above they are almost one line, and so are
//! the lines from a light to their ends.

use glam::Vec3;
use pique_perception::{Glance, Surroundings};
use smallvec::SmallVec;

use crate::geometry::{Rect, flat};
use crate::parts::LightId;
use crate::view::LevelView;

/// Seen from above, a glance's rays all end within this many metres of its target.
const SPREAD: f32 = 0.025;

/// The number of targets whose lights are kept from one glance to the next.
const CACHED_TARGETS: usize = 16;

/// The lights that may reach a target, in order, each with whether it certainly does.
type Lights = SmallVec<[(LightId, bool); 4]>;

impl LevelView<'_> {
    /// Adds the light at the end of each ray of each glance, or `None` for a ray that is blocked.
    pub fn cast_glances<'a>(&self, glances: impl Iterator<Item = &'a Glance> + Clone, results: &mut Vec<Option<f32>>) {
        if self.level.occluders.is_large() {
            glances
                .clone()
                .for_each(|it| self.level.occluders.prefetch(flat(it.eye().into()), flat(it.position().into())));
        }
        let mut cache = [const { (Vec3::NAN, Lights::new_const()) }; CACHED_TARGETS];
        for glance in glances {
            let (target, count) = (Vec3::from(glance.position()), glance.rays().len());
            let is_clear = self.level.occluders.clear_bundle(&self.ray_scene(), glance.eye().into(), target, SPREAD);
            if is_clear == Some(false) {
                results.extend(std::iter::repeat_n(None, count));
                continue;
            }
            if is_clear == Some(true) && self.level.data.ambient >= 1.0 {
                results.extend(std::iter::repeat_n(Some(1.0), count));
                continue;
            }
            // Neighbours often look at the same intruder or the same body.
            let hash = (target.x.to_bits() ^ target.z.to_bits().rotate_left(7)).wrapping_mul(0x9e37_79b9) >> 16;
            let (lit_target, lights) = &mut cache[hash as usize % CACHED_TARGETS];
            if std::mem::replace(lit_target, target) != target {
                self.find_lights(target, lights);
            }
            results.extend(glance.rays().map(|ray| {
                let is_clear = is_clear.is_some() || self.clear_line(ray.from, ray.to);
                is_clear.then(|| self.light_from(lights.iter().copied(), ray.to.into()))
            }));
        }
    }

    fn find_lights(&self, target: Vec3, lights: &mut Lights) {
        lights.clear();
        if self.level.data.ambient >= 1.0 {
            return;
        }
        for row in self.level.light_cells.rows_near(Rect::around(flat(target), SPREAD)) {
            for &id in row {
                let light = &self.level.lights()[id as usize];
                let reach = light.range + 2.0 * SPREAD;
                if flat(light.position).distance_squared(flat(target)) <= reach * reach
                    && self.state.light(LightId(id))
                    && let Err(place) = lights.binary_search_by_key(&id, |(listed, _)| listed.0)
                {
                    match self.level.occluders.clear_bundle(&self.ray_scene(), light.position, target, SPREAD) {
                        Some(false) => {}
                        is_clear => lights.insert(place, (LightId(id), is_clear.is_some())),
                    }
                }
            }
        }
    }
}
