//! Why an agent does, or does not, perceive an instance.

use glam::Vec3Swizzles;

use super::Report;
use crate::api::Sense;
use crate::sim::query::Candidate;
use crate::sim::state::SoundSource;

impl<'a> Report<'a> {
    pub(super) fn perception(&mut self, candidate: Candidate<'a>) -> bool {
        let (view, senses) = (self.view, &candidate.definition.senses);
        let known = view.state.percepts[candidate.id].interests.get(candidate.handle);
        if let Some(thing) = known.filter(|_| !candidate.needs_touch()) {
            return self.pass("perceived", format!("knows of it, and last sensed it at {}", self.time(thing.tick)));
        }
        let mut ways = Vec::new();
        let mut try_way = |has_it: bool, test: &dyn Fn(&mut Self) -> bool| {
            if has_it {
                let mut way = Self::new(view);
                test(&mut way);
                ways.push(way);
            }
        };
        let is_npc = !candidate.agent.is_player;
        try_way(is_npc && senses.sight.is_some(), &|way| way.sight(candidate));
        try_way(is_npc && senses.sound.is_some(), &|way| way.sound(candidate));
        try_way(is_npc && senses.nearby.is_some(), &|way| way.proximity(candidate, Sense::Nearby, senses.nearby));
        try_way(senses.touch.is_some(), &|way| way.proximity(candidate, Sense::Touch, senses.touch));
        match (ways.is_empty(), is_npc) {
            (true, true) => {
                self.fail("senses", "it has no senses, and nobody has notified this agent of it".to_owned())
            }
            (true, false) => self.fail("player", "a player is never cast, and has not chosen to `Use` it".to_owned()),
            (false, _) => self.any_of(ways),
        }
    }

    fn proximity(&mut self, candidate: Candidate<'a>, sense: Sense, range: Option<f32>) -> bool {
        let (distance, name) = (self.view.position(candidate.id).distance(candidate.instance.position), sense.name());
        let range = candidate.instance.effective_range(range).unwrap_or_default();
        if sense == Sense::Touch && distance <= range && !self.view.is_touching(candidate.id, candidate.instance) {
            return self
                .fail("blocked", "a wall, a window, a shut door or a floor keeps it from being touched".to_owned());
        }
        match distance <= range || sense == Sense::Touch && self.view.is_touching(candidate.id, candidate.instance) {
            true => self.pass("range", format!("it is {distance:.1} m away, within its {name} range of {range} m")),
            false => self
                .fail("range", format!("out of range: it is {distance:.1} m away, and its {name} range is {range} m")),
        }
    }

    fn sight(&mut self, candidate: Candidate<'a>) -> bool {
        let (view, sight) = (self.view, &candidate.agent.archetype(self.view.content).sight);
        let (viewer, target) = (view.viewer(candidate.id, candidate.agent), view.instance_target(candidate.instance));
        let (offset, cones) = (candidate.instance.position - view.position(candidate.id), &sight.settings().cones);
        let (distance, things) = (offset.length(), &view.state.percepts[candidate.id].interests);
        let Some(glance) = sight.glance(&viewer, &target, things.sees(candidate.handle)) else {
            let own = cones.iter().map(|cone| cone.range).fold(0.0, f32::max);
            if distance > own.min(target.range) {
                let limits = format!("it can be seen from {} m, and this agent sees to {own} m", target.range);
                return self.fail("range", format!("out of range of sight: it is {distance:.1} m away; {limits}"));
            }
            let facing = view.facing(candidate.id);
            let aside = libm::atan2f(facing.perp_dot(offset.xz()), facing.dot(offset.xz())).abs().to_degrees();
            let widest =
                cones.iter().filter(|cone| distance <= cone.range).map(|cone| cone.angle / 2.0).fold(0.0, f32::max);
            let cause = match aside > widest {
                true => format!(
                    "it is {aside:.0}° to the side, and at {distance:.1} m this agent sees {widest:.0}° either way"
                ),
                false => format!("it is {:.1} m above the eyes, which is too steep", offset.y - viewer.eye_height),
            };
            return self.fail("cone", format!("outside the cone of sight: {cause}"));
        };
        self.pass("range", format!("it is {distance:.1} m away, within range and cone of sight"));
        if !view.can_cast_rays() {
            let awareness = things.awareness(candidate.handle);
            return match things.sees(candidate.handle) {
                true => self.pass(
                    "awareness",
                    format!("the game's rays showed it at the last look: awareness is {awareness:.2} of 1"),
                ),
                false => self.fail(
                    "blocked",
                    "it was not in sight at the last look: the game's rays found it hidden or dark, or none were cast"
                        .to_owned(),
                ),
            };
        }
        let lights: Vec<Option<f32>> = view.with_rays(|rays| rays.cast_glance(&glance).collect());
        let Some(light) = lights.iter().flatten().copied().reduce(f32::max) else {
            return self.fail("blocked", "the line of sight is blocked by a wall, a shut door or cover".to_owned());
        };
        let (rate, least) = (glance.rate(lights), sight.settings().min_light);
        if rate > 0.0 {
            let awareness = things.awareness(candidate.handle);
            self.pass(
                "awareness",
                format!("it is in plain view: awareness is {awareness:.2} of 1, and would gain {rate:.2} a second"),
            )
        } else if light <= least {
            self.fail(
                "light",
                format!("too dark: the light there is {light:.2}, and this agent needs more than {least}"),
            )
        } else {
            let factors = format!("acuity is {}, and its visibility is {}", viewer.acuity, target.visibility);
            self.fail("awareness", format!("awareness of it cannot build: {factors}"))
        }
    }

    fn sound(&mut self, candidate: Candidate<'a>) -> bool {
        let (view, instance, here) = (self.view, candidate.instance, self.view.position(candidate.id));
        let range = instance.sound_range(view.content).unwrap_or_default();
        let hearing = candidate.agent.archetype(view.content).hearing;
        let (straight, carries) = (here.distance(instance.position), range * hearing);
        let limit = if hearing == 1.0 {
            format!("{range} m")
        } else {
            format!("{carries} m, being {range} m times a hearing of {hearing}")
        };
        if straight > carries || hearing == 0.0 {
            return self
                .fail("range", format!("out of range of its sound: it is {straight:.1} m away, and carries {limit}"));
        }
        if view.host.is_none() && view.state.sense_queue.host_lent_surroundings() {
            let range = format!("it is {straight:.1} m away, and carries {limit}");
            return self
                .fail("blocked", format!("it has not been heard: {range}, but only the game knows the sound's route"));
        }
        // The search continues well past the range, to distinguish a long path from no path.
        let Some(route) = view.sound_routes(instance.position, 4.0 * carries + 50.0, &[candidate.id])[0] else {
            return self.fail(
                "blocked",
                format!("its sound is blocked: it is {straight:.1} m away, behind walls with no way round"),
            );
        };
        let (length, masking) = (route.length, view.masking_at(candidate.id));
        if !route.is_heard(range, hearing, masking) {
            let noise = if masking > 0.0 { format!(", noise here adds {masking:.1} m") } else { String::new() };
            let way =
                format!("round walls and through doors its route is {length:.1} m{noise}, and it carries {limit}");
            return self.fail("range", format!("out of range of its sound: {way}"));
        }
        self.pass("range", format!("its sound's route is {length:.1} m, and it carries {limit}"));
        let is_sounding = view.state.sense_queue.sounds().contains(&SoundSource::Instance(candidate.handle));
        // In the tick of the sound, the other findings already say why an agent in range did not hear it.
        if instance.next_sound_at.is_none() && !is_sounding && instance.spawned_at + 1 < view.state.tick {
            let when = self.time(instance.spawned_at);
            return self
                .fail("silent", format!("it sounded once, at {when}, and this agent missed it or has forgotten"));
        }
        true
    }
}
