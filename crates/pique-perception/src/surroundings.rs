//! The interface through which the senses query a level.

use glam::Vec3;

/// Line of sight, light and sound routes, as answered by a level or by a game's physics.
///
/// Calls come from several threads at once. For a run to be repeatable, the same question must get the same answer
/// until the level changes. Points are in metres, with Y up.
pub trait Surroundings: Sync {
    /// Returns whether nothing opaque lies between the two points.
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool;

    /// Returns whether a body that stands at `stand` could touch `target`, however far apart they are: no wall, window
    /// or shut door is between them, and they are on one floor.
    ///
    /// By default this tests up to three lines of sight at chest height. Implement it if the level has windows, or tall
    /// things that can be reached past.
    fn can_touch(&self, stand: [f32; 3], target: [f32; 3]) -> bool {
        const CHEST_HEIGHT: f32 = 1.5;
        /// A target that is inside something solid, such as a cupboard, can be touched from this many metres away.
        const DEPTH: f32 = 0.6;
        let chest = Vec3::from(stand) + Vec3::Y * CHEST_HEIGHT;
        // The end is raised, so that a line to something on the floor above has to pass through that floor.
        let end = Vec3::from(target).with_y(chest.y.max(target[1] + 0.3));
        let is_clear = |short_by: f32| {
            chest.distance(end) <= short_by + 0.05
                || self.clear_line(chest.into(), end.move_towards(chest, short_by).into())
        };
        let is_embedded = || !self.clear_line(end.into(), (end + Vec3::Y * 0.05).into());
        target[1] >= stand[1] - CHEST_HEIGHT && (is_clear(0.05) || is_embedded() && is_clear(DEPTH))
    }

    /// Tests many lines at once, for a place query. Each result goes to the same index of `clear`. By default this
    /// calls [`clear_line`](Self::clear_line) for each.
    fn clear_lines(&self, lines: &[[[f32; 3]; 2]], clear: &mut [bool]) {
        for (&[from, to], clear) in lines.iter().zip(clear) {
            *clear = self.clear_line(from, to);
        }
    }

    /// Returns the points that a place query is to try: those within `reach` metres of `centre` at which a body of this
    /// radius can stand, about `spacing` metres apart.
    ///
    /// By default this returns `None`. The built-in level then gives the points, or without one a flat grid does.
    fn standable_points(&self, _centre: [f32; 3], _reach: f32, _spacing: f32, _radius: f32) -> Option<Vec<[f32; 3]>> {
        None
    }

    /// Returns the length in metres of the path that a body of this radius would take from one point to each goal, or
    /// `None` for a goal that it cannot reach. `tags` are those of its agent, for keys and ladders.
    ///
    /// By default this returns `None`. The built-in level then gives the routes, or without one they are straight.
    fn route_lengths(
        &self,
        _from: [f32; 3],
        _goals: &[[f32; 3]],
        _radius: f32,
        _tags: &[&str],
    ) -> Option<Vec<Option<f32>>> {
        None
    }

    /// Returns how brightly a point is lit, from 0 (black) to 1 (full light).
    fn light(&self, _at: [f32; 3]) -> f32 {
        1.0
    }

    /// Finds the shortest route from one sound to each listener, and writes it to the same index of `routes`.
    ///
    /// `routes` arrives filled with `None`. A route longer than `reach` metres may be left as `None`. By default sound
    /// travels in a straight line, through anything.
    fn sound_routes(&self, source: [f32; 3], _reach: f32, listeners: &[[f32; 3]], routes: &mut [Option<SoundRoute>]) {
        for (&listener, route) in listeners.iter().zip(routes) {
            *route = Some(SoundRoute::new(Vec3::from(source).distance(listener.into()), source));
        }
    }

    /// Returns the metres of range that background noise takes from every sound heard at a point.
    fn masking(&self, _at: [f32; 3]) -> f32 {
        0.0
    }
}

/// The route that a sound took to one listener.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SoundRoute {
    /// The metres travelled, plus the loss of each shut door on the way.
    pub length: f32,
    /// The point that the sound seems to come from: the last corner or doorway that it passed, or else its source.
    pub apparent_source: [f32; 3],
}

impl SoundRoute {
    /// Creates a route of `length` metres whose last straight leg starts at `apparent_source`.
    pub fn new(length: f32, apparent_source: impl Into<[f32; 3]>) -> Self {
        Self { length, apparent_source: apparent_source.into() }
    }

    /// Returns whether a sound that carries `range` metres is heard at the end of this route. The listener's `hearing`
    /// multiplies that range, and background noise takes `masking` metres from it.
    pub fn is_heard(&self, range: f32, hearing: f32, masking: f32) -> bool {
        hearing > 0.0 && self.length + masking <= range * hearing
    }
}

/// Surroundings with nothing in them: every line is clear and fully lit.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenAir;

impl Surroundings for OpenAir {
    fn clear_line(&self, _from: [f32; 3], _to: [f32; 3]) -> bool {
        true
    }
}
