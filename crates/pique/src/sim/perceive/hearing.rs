//! Hearing. Each sound finds its listeners, so that it reaches everyone in range exactly once.

use glam::Vec3;
use pique_core::AgentId;

use super::noticing::inform;
use crate::api::Sense;
use crate::pack::Channels;
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::SimView;
use crate::sim::state::SoundSource;

const SOUNDS_PER_JOB: usize = 16;

#[derive(Default)]
pub(crate) struct HearingJob {
    /// Each sound with an agent who heard it, and the point that it seemed to come from.
    heard: Vec<(SoundSource, AgentId, Vec3)>,
    warnings: Warnings,
}

/// Finds who hears each of the queued sounds, in parallel.
pub(crate) fn find_listeners(view: SimView<'_>, jobs: &mut Vec<HearingJob>) {
    let sounds = view.state.sense_queue.sounds();
    jobs.resize_with(jobs.len().max(sounds.len().div_ceil(SOUNDS_PER_JOB)), HearingJob::default);
    view.setup.workers.each(sounds.chunks(SOUNDS_PER_JOB).zip(jobs), |(sounds, job)| {
        for &sound in sounds {
            spread(view, sound, job);
        }
    });
}

fn spread(view: SimView<'_>, sound: SoundSource, job: &mut HearingJob) {
    let state = view.state;
    let origin = match sound {
        SoundSource::Tell(teller, range) => state.agents.get(teller).map(|_| (view.position(teller), range)),
        SoundSource::Instance(handle) => {
            state.instances.live(handle).and_then(|it| Some((it.position, it.sound_range(view.content)?)))
        }
    };
    let Some((source, range)) = origin else { return };
    let mut listeners = view.agents_within(source, range * view.content.best_hearing * 1.0001);
    listeners.retain(|&mut id| match sound {
        SoundSource::Instance(handle) => {
            view.candidate(id, handle).is_some_and(|candidate| candidate.can_perceive(Sense::Sound, &mut job.warnings))
        }
        SoundSource::Tell(teller, _) => {
            let (listener, speaker) = (&state.agents[id], &state.agents[teller]);
            id != teller && listener.is_awake() && view.content.factions.are_allies(listener.faction, speaker.faction)
        }
    });
    job.heard.extend(view.hearers(source, range, listeners).map(|(id, apparent)| (sound, id, apparent)));
}

/// Tells each listener what it has heard, in job order.
pub(crate) fn deliver_sounds(sim: &mut Sim<'_>, jobs: &mut [HearingJob]) {
    sim.state.counters.sounds += sim.state.sense_queue.sounds().len() as u64;
    sim.state.sense_queue.clear_sounds();
    for job in jobs {
        sim.out.warnings.append(&mut job.warnings);
        for (sound, listener, apparent) in job.heard.drain(..) {
            match sound {
                SoundSource::Tell(teller, _) => share_knowledge(sim, teller, listener),
                SoundSource::Instance(handle) => {
                    let position = sim.state.instances.get(handle).map_or(apparent, |instance| instance.position);
                    inform(sim, listener, handle, Sense::Sound, position, apparent);
                }
            }
        }
    }
}

/// The listener learns where the teller last knew things to be, and nothing fresher.
fn share_knowledge(sim: &mut Sim<'_>, teller: AgentId, listener: AgentId) {
    let (known, faction) = (sim.state.percepts[teller].clone(), sim.state.agents[listener].faction);
    for enemy in known.enemies.contacts().iter().filter(|enemy| enemy.noticed && enemy.subject != listener) {
        let subject = &sim.state.agents[enemy.subject];
        if sim.content.factions.are_enemies(faction, subject.faction)
            && !sim.state.agents[listener].ignores(sim.content, subject)
        {
            let enemies = &mut sim.state.percepts.memory_mut(listener).enemies;
            enemies.learn(enemy.subject, enemy.position, enemy.position, enemy.sensed_at);
            sim.minds.notify(listener, Channels::ENEMIES);
        }
    }
    let mut interests: Vec<_> = known.noticed_interests().collect();
    interests.sort_by_key(|contact| sim.state.instances.get(contact.subject).map(|instance| instance.id));
    for contact in interests {
        let (handle, position) = (contact.subject, contact.position.into());
        let (view, warnings) = sim.view_and_warnings();
        if !view.state.percepts[listener].has_noticed(handle)
            && view.state.instances.live(handle).is_some()
            && let Some(candidate) = view.candidate(listener, handle)
            && !candidate.needs_touch()
            && candidate.can_perceive(Sense::Notified, warnings)
        {
            inform(sim, listener, handle, Sense::Notified, position, position);
        }
    }
}
