//! Sounds find their listeners, so each reaches everyone in range exactly once.

use glam::Vec3;
use pique_core::source::Problem;
use pique_core::{AgentId, Handle};
use pique_perception::SoundRoute;

use super::{Channels, Few, Life, Sim, Stage, note};
use crate::Sense;

/// Sounds in one job.
const JOB_SIZE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sounding {
    Instance(Handle),
    /// An agent passing on what it knows, over this many metres.
    Telling(AgentId, f32),
}

#[derive(Default)]
pub(super) struct Job {
    /// Each sound with a listener, and where it seemed to come from.
    heard: Vec<(Sounding, AgentId, Vec3)>,
    faults: Vec<Problem>,
}

impl Stage<'_> {
    fn spread(self, sound: Sounding, job: &mut Job) -> Option<()> {
        let (source, range) = match sound {
            Sounding::Telling(teller, range) => (self.state.agent(teller).map(|_| self.position(teller))?, range),
            Sounding::Instance(handle) => {
                let instance = self.state.live(handle)?;
                (instance.position, instance.reach(self.definition(instance).senses.sound.map(|sound| sound.range))?)
            }
        };
        let reach = range * self.content.best_hearing;
        let mut listeners = self.agents_within(source, reach * 1.0001);
        listeners.retain(|&mut id| match sound {
            Sounding::Instance(handle) => {
                self.pair(id, handle).is_some_and(|pairing| pairing.senses(Sense::Sound, &mut job.faults))
            }
            Sounding::Telling(teller, _) => {
                let [listener, speaker] = [id, teller].map(|id| &self.state.agents[id.index()]);
                id != teller
                    && listener.life == Life::Awake
                    && self.content.factions.are_allies(listener.faction, speaker.faction)
            }
        });
        job.heard.extend(self.hearers(source, range, listeners).map(|(id, apparent)| (sound, id, apparent)));
        Some(())
    }

    /// The route of a sound to each listener. One that is longer than `reach` may be left out.
    pub(super) fn routes(self, source: Vec3, reach: f32, listeners: &[AgentId]) -> Few<Option<SoundRoute>> {
        let ears: Few<[f32; 3]> = listeners.iter().map(|&id| self.position(id).into()).collect();
        let mut routes = Few::from_elem(None, ears.len());
        if !ears.is_empty() {
            self.with_surroundings(|surroundings| surroundings.sound_routes(source.into(), reach, &ears, &mut routes));
        }
        routes
    }

    /// Those of the listeners who hear a sound, each with where it seems to come from.
    pub fn hearers(self, source: Vec3, range: f32, listeners: Few<AgentId>) -> impl Iterator<Item = (AgentId, Vec3)> {
        let hearing =
            move |id: AgentId| self.content.archetypes[self.state.agents[id.index()].archetype.index()].hearing;
        let routes =
            self.routes(source, range * listeners.iter().map(|&id| hearing(id)).fold(0.0, f32::max), &listeners);
        listeners.into_iter().zip(routes).filter_map(move |(id, route)| {
            let masking = || self.with_surroundings(|surroundings| surroundings.masking(self.position(id).into()));
            let route = route.filter(|route| route.is_heard(range, hearing(id), masking()))?;
            Some((id, Some(Vec3::from(route.apparent_source)).filter(|it| it.is_finite()).unwrap_or(source)))
        })
    }
}

impl Sim<'_> {
    pub(super) fn hear(&mut self) {
        let mut sounds = std::mem::take(&mut self.state.sounds);
        self.state.counters.sounds += sounds.len() as u64;
        let mut jobs = std::mem::take(&mut self.scratch.hearing);
        jobs.resize_with(jobs.len().max(sounds.len().div_ceil(JOB_SIZE)), Job::default);
        let stage = self.stage();
        self.setup.workers.each(sounds.chunks(JOB_SIZE).zip(&mut jobs), |(sounds, job)| {
            for &sound in sounds {
                stage.spread(sound, job);
            }
        });
        sounds.clear();
        self.state.sounds = sounds;
        for job in &mut jobs {
            job.faults.drain(..).for_each(|fault| note(&mut self.out.faults, fault));
            for (sound, listener, apparent) in job.heard.drain(..) {
                match sound {
                    Sounding::Telling(teller, _) => self.pass_on(teller, listener),
                    Sounding::Instance(handle) => {
                        let position = self.state.instances.get(handle).map_or(apparent, |instance| instance.position);
                        self.inform(listener, handle, Sense::Sound, position, apparent);
                    }
                }
            }
        }
        self.scratch.hearing = jobs;
    }

    /// The listener learns where the teller last knew things to be, and nothing fresher.
    fn pass_on(&mut self, teller: AgentId, listener: AgentId) {
        let known = self.state.percepts[teller.index()].clone();
        let (factions, own) = (&self.content.factions, self.state.agents[listener.index()].faction);
        let is_own_enemy =
            |id: AgentId| id != listener && factions.are_enemies(own, self.state.agents[id.index()].faction);
        for enemy in known.enemies.contacts().iter().filter(|enemy| enemy.noticed && is_own_enemy(enemy.subject)) {
            self.state.percepts[listener.index()].enemies.learn(
                enemy.subject,
                enemy.position,
                enemy.position,
                enemy.sensed_at,
            );
            self.minds.notify(listener, Channels::ENEMIES.bits());
        }
        let mut things: Vec<_> = known.noticed_things().collect();
        things.sort_by_key(|thing| self.state.instances.get(thing.subject).map(|instance| instance.id));
        for thing in things {
            let stage = super::stage!(self);
            let is_unknown =
                !stage.state.percepts[listener.index()].things.get(thing.subject).is_some_and(|own| own.noticed);
            let pairing =
                stage.pair(listener, thing.subject).filter(|_| is_unknown && stage.state.live(thing.subject).is_some());
            if pairing
                .is_some_and(|pairing| !pairing.needs_touch() && pairing.senses(Sense::Notified, &mut self.out.faults))
            {
                self.inform(listener, thing.subject, Sense::Notified, thing.position.into(), thing.position.into());
            }
        }
    }
}
