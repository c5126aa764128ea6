//! Vision cones, and the rate at which a viewer becomes aware of a target.

use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::surroundings::Surroundings;

/// At the far end of a cone, awareness builds at this fraction of the cone's rate.
const FAR_RATE_FRACTION: f32 = 0.5;
/// A ray stops this many metres short, so that a mark on a wall is not hidden by that wall.
const STOP_SHORT: f32 = 0.02;
/// A target is fully "moving" at this many metres a second.
const FULL_MOVEMENT: f32 = 4.0;

/// One field of view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cone {
    /// The range in metres. The minimum is 0.
    pub range: f32,
    /// The full horizontal angle, from 0 to 360 degrees.
    pub angle: f32,
    /// The full vertical angle, from 0 to 180 degrees. The default is 180.
    pub vertical: f32,
    /// The awareness gained in a second from a still, upright, fully lit target close by. The minimum is 0.
    pub rate: f32,
    /// Whether the cone needs light. A close-range sense does not. The default is true.
    pub needs_light: bool,
}

impl Cone {
    /// Creates a cone that needs light and has no vertical limit.
    pub fn new(range: f32, angle: f32, rate: f32) -> Self {
        Self { range, angle, vertical: 180.0, rate, needs_light: true }
    }
}

/// The sight settings of one kind of character.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SightSettings {
    /// The vision cones. The first cone that contains a target, and that has the light it needs, sets the rate.
    pub cones: Vec<Cone>,
    /// Each cone reaches this many times as far for a target that is already seen. The minimum is 1, and the default is
    /// 1.1.
    pub lose_factor: f32,
    /// Nothing is seen in light at or below this, from 0 to 0.99. The default is 0.15.
    pub min_light: f32,
    /// A running target is noticed this many times faster than a still one. The minimum is 0, and the default is 2.
    pub movement: f32,
    /// The awareness lost in a second while the target is not in view. The minimum is 0, and the default is 0.25.
    pub drain: f32,
    /// The points that rays aim at on a target, as fractions of its height from 0 to 1. There must be from 1 to 8 of
    /// them. The defaults are the head, the chest and the knees.
    pub samples: Vec<f32>,
}

impl SightSettings {
    /// Creates a focus cone and a peripheral cone, neither wider than `angle`. They notice a lit person in plain view
    /// within a second.
    pub fn new(range: f32, angle: f32) -> Self {
        let focus = Cone { vertical: 90.0, ..Cone::new(range, angle / 2.0, 6.0) };
        let cones = vec![focus, Cone::new(range, angle, 3.0)];
        Self { cones, lose_factor: 1.1, min_light: 0.15, movement: 2.0, drain: 0.25, samples: vec![0.95, 0.7, 0.3] }
    }
}

/// A setting that is out of its range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("`{setting}` is out of range: it must be from {low} to {high}, not {value}")]
#[non_exhaustive]
pub struct SettingError {
    /// The name of the field.
    pub setting: &'static str,
    value: f32,
    low: f32,
    high: f32,
}

/// A character that looks.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Viewer {
    /// The point between the feet. Range is measured from here to the target's position.
    pub position: [f32; 3],
    /// The direction that the viewer faces. Only X and Z count, and the length does not.
    pub forward: [f32; 3],
    /// The height of the eyes above the feet, in metres. The default is 1.6.
    pub eye_height: f32,
    /// A multiplier on how fast awareness builds. The default is 1.
    pub acuity: f32,
}

impl Viewer {
    /// Creates an upright viewer of ordinary acuity.
    pub fn new(position: impl Into<[f32; 3]>, forward: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), forward: forward.into(), eye_height: 1.6, acuity: 1.0 }
    }
}

/// Someone or something that may be seen.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Target {
    /// The target's lowest point.
    pub position: [f32; 3],
    /// The target's height in metres. A target lower than 0.5 m takes a single ray, to its top.
    pub height: f32,
    /// The target's speed in metres a second.
    pub speed: f32,
    /// A multiplier on how fast awareness of the target builds: less for a crouch, and more for something striking.
    pub visibility: f32,
    /// The target cannot be seen from further than this many metres, whatever the viewer's range.
    pub range: f32,
}

impl Target {
    /// Creates a still, upright person, 1.75 m tall.
    pub fn person(position: impl Into<[f32; 3]>) -> Self {
        Self { position: position.into(), height: 1.75, speed: 0.0, visibility: 1.0, range: f32::INFINITY }
    }

    /// Creates a low object that is noticed at the first look in full light.
    pub fn thing(position: impl Into<[f32; 3]>) -> Self {
        Self { height: 0.2, visibility: 6.0, ..Self::person(position) }
    }
}

/// A line of sight to test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ray {
    /// The position of the viewer's eyes.
    pub from: [f32; 3],
    /// A point on the target. The light at this point is needed too.
    pub to: [f32; 3],
}

impl Ray {
    #[doc(hidden)]
    pub fn between(from: [f32; 3], to: [f32; 3]) -> Self {
        Self { from, to }
    }
}

#[derive(Clone, Debug)]
struct CompiledCone {
    range: f32,
    /// The cosine of half the horizontal angle.
    cosine: f32,
    /// The sine of half the vertical angle.
    sine: f32,
    rate: f32,
    needs_light: bool,
}

/// Validated [`SightSettings`], shared by every character of a kind.
#[derive(Clone, Debug)]
pub struct Sight {
    cones: Vec<CompiledCone>,
    settings: SightSettings,
    reach: f32,
    /// A little less than the cosine of half the widest cone.
    widest: f32,
}

impl Sight {
    /// Validates the settings and precomputes the cones.
    pub fn new(settings: &SightSettings) -> Result<Self, SettingError> {
        const MAX: f32 = 1e6;
        let check = |setting, value: f32, low: f32, high: f32| {
            if (low..=high).contains(&value) { Ok(value) } else { Err(SettingError { setting, value, low, high }) }
        };
        check("lose_factor", settings.lose_factor, 1.0, 100.0)?;
        check("min_light", settings.min_light, 0.0, 0.99)?;
        check("movement", settings.movement, 0.0, MAX)?;
        check("drain", settings.drain, 0.0, MAX)?;
        check("samples", settings.samples.len() as f32, 1.0, 8.0)?;
        settings.samples.iter().try_for_each(|&share| check("samples", share, 0.0, 1.0).map(drop))?;
        let cones = settings.cones.iter().map(|cone| {
            Ok(CompiledCone {
                range: check("range", cone.range, 0.0, MAX)?,
                cosine: libm::cosf(check("angle", cone.angle, 0.0, 360.0)?.to_radians() / 2.0),
                sine: libm::sinf(check("vertical", cone.vertical, 0.0, 180.0)?.to_radians() / 2.0),
                rate: check("rate", cone.rate, 0.0, MAX)?,
                needs_light: cone.needs_light,
            })
        });
        let cones = cones.collect::<Result<Vec<_>, _>>()?;
        let reach = cones.iter().map(|cone| cone.range).fold(0.0, f32::max) * settings.lose_factor;
        let widest = cones.iter().map(|cone| cone.cosine).fold(1.0, f32::min) - 1e-3;
        Ok(Self { cones, settings: settings.clone(), reach, widest })
    }

    /// Returns the settings that this was created from.
    pub fn settings(&self) -> &SightSettings {
        &self.settings
    }

    /// Returns the distance in metres beyond which nothing can be in view.
    pub fn reach(&self) -> f32 {
        self.reach
    }

    /// Returns the awareness lost in a second while a target is not in view.
    pub fn drain(&self) -> f32 {
        self.settings.drain
    }

    /// Runs a quick first test. If this returns false, no [`glance`](Self::glance) would find a target at that
    /// position.
    #[inline]
    pub fn may_see(&self, viewer: &Viewer, position: impl Into<[f32; 3]>) -> bool {
        let (offset, forward) =
            (Vec3::from(position.into()) - Vec3::from(viewer.position), Vec3::from(viewer.forward).xz());
        // Signed squares compare in the same order as the cosines, which avoids a square root.
        let (along, lengths) = (offset.xz().dot(forward), offset.xz().length_squared() * forward.length_squared());
        (offset.length_squared() <= self.reach * self.reach * 1.001)
            & (along * along.abs() >= self.widest * self.widest.abs() * lengths - 1e-12)
    }

    /// Tests range and cones. `None` means that the target is out of view, and no ray is needed.
    pub fn glance(&self, viewer: &Viewer, target: &Target, is_seen: bool) -> Option<Glance> {
        // This tolerance keeps a target that lies exactly on a cone's edge inside the cone.
        const EDGE: f32 = 1e-5;
        let (feet, base) = (Vec3::from(viewer.position), Vec3::from(target.position));
        let (offset, eye) = (base - feet, feet + Vec3::Y * viewer.eye_height);
        let distance = offset.length();
        let stretch = if is_seen { self.settings.lose_factor } else { 1.0 };
        let forward = Vec3::from(viewer.forward).xz().normalize_or_zero();
        let cosine = offset.xz().try_normalize().map_or(1.0, |toward| toward.dot(forward));
        let nearest_to_eye_level = base.with_y(eye.y.min(base.y + target.height).max(base.y));
        let sine = (nearest_to_eye_level - eye).normalize_or_zero().y.abs();

        let mut containing = self.cones.iter().filter(|cone| {
            let is_in_range = distance <= cone.range.min(target.range) * stretch;
            is_in_range && cone.range > 0.0 && cosine + EDGE >= cone.cosine && sine - EDGE <= cone.sine
        });
        let first = containing.next()?;
        let in_darkness = std::iter::once(first).chain(containing).find(|cone| !cone.needs_light);
        let moving = 1.0 + (self.settings.movement - 1.0) * (target.speed / FULL_MOVEMENT).clamp(0.0, 1.0);
        let rate = |cone: &CompiledCone| {
            let nearness = 1.0 - (1.0 - FAR_RATE_FRACTION) * (distance / cone.range).min(1.0);
            cone.rate * nearness * moving * target.visibility * viewer.acuity
        };
        let samples = if target.height < 0.5 { &[1.0] } else { &self.settings.samples[..] };
        let mut heights = SmallVec::new();
        samples.iter().for_each(|share| heights.push(share * target.height));
        Some(Glance {
            eye,
            base,
            heights,
            rate_in_light: rate(first),
            rate_in_darkness: in_darkness.map_or(0.0, rate),
            min_light: self.settings.min_light,
        })
    }
}

/// A target that is within a cone, and whose rays are still to be cast.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Glance {
    eye: Vec3,
    base: Vec3,
    heights: SmallVec<[f32; 4]>,
    rate_in_light: f32,
    rate_in_darkness: f32,
    min_light: f32,
}

impl Glance {
    /// Returns the target's position at the time of the glance.
    pub fn position(&self) -> [f32; 3] {
        self.base.into()
    }

    #[doc(hidden)]
    #[inline]
    pub fn eye(&self) -> [f32; 3] {
        self.eye.into()
    }

    /// Returns the rays to cast.
    #[inline]
    pub fn rays(&self) -> impl ExactSizeIterator<Item = Ray> + '_ {
        self.heights.iter().map(|height| {
            let point = self.base + Vec3::Y * height;
            Ray { from: self.eye.into(), to: point.move_towards(self.eye, STOP_SHORT).into() }
        })
    }

    /// Returns the awareness gained in a second. `lights` gives the light at the end of each ray, or `None` for a
    /// blocked ray.
    pub fn rate(&self, lights: impl IntoIterator<Item = Option<f32>>) -> f32 {
        let rates = lights.into_iter().take(self.heights.len()).flatten().map(|light| {
            let lit = ((light - self.min_light) / (1.0 - self.min_light)).clamp(0.0, 1.0);
            // `max` also discards a light that is not a number.
            (self.rate_in_light * lit).max(self.rate_in_darkness)
        });
        rates.sum::<f32>() / self.heights.len() as f32
    }

    /// Casts the rays, and returns the awareness gained in a second.
    pub fn cast(&self, surroundings: &(impl Surroundings + ?Sized)) -> f32 {
        self.rate(self.rays().map(|ray| surroundings.clear_line(ray.from, ray.to).then(|| surroundings.light(ray.to))))
    }
}
