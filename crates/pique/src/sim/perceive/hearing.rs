//! Hearing. Each sound finds its listeners, so that it reaches everyone in range exactly once.

use glam::Vec3;
use pique_core::AgentId;

use super::job::SenseJob;
use super::news::{News, NewsBuffers};
use super::noticing::inform;
use crate::api::Sense;
use crate::sim::actions;
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::{ShortList, SimView};
use crate::sim::state::{AGENTS_PER_JOB, InstanceHandle, SoundSource};

const SOUNDS_PER_JOB: usize = 8;

#[derive(Default)]
pub(crate) struct HearingJob {
    /// Each listener with an instance that it has heard, and the point that the sound seemed to come from.
    heard: Vec<(AgentId, InstanceHandle, Vec3)>,
    buffers: NewsBuffers,
    /// Each listener with what it has been told to think of someone.
    relations: Vec<(AgentId, News)>,
    warnings: Warnings,
}

/// Finds who hears each of the queued sounds, in parallel.
pub(crate) fn find_listeners(view: SimView<'_>, jobs: &mut Vec<HearingJob>) {
    let sounds = view.state.sense_queue.sounds();
    jobs.resize_with(jobs.len().max(sounds.len().div_ceil(SOUNDS_PER_JOB)), HearingJob::default);
    view.setup.workers.each(sounds.chunks(SOUNDS_PER_JOB).zip(jobs), |(sounds, job)| {
        for &sound in sounds {
            match sound {
                SoundSource::Instance(handle) => spread(view, handle, job),
                SoundSource::Tell(teller, range) => job.buffers.tell(view, teller, range, &mut job.warnings),
                SoundSource::Radio(teller, Some(tag)) => job.buffers.radio(view, teller, tag, &mut job.warnings),
                SoundSource::Radio(_, None) => {}
            }
        }
    });
}

fn spread(view: SimView<'_>, handle: InstanceHandle, job: &mut HearingJob) {
    let instances = &view.state.instances;
    let range = instances.live(handle).and_then(|instance| instance.sound_range(view.content));
    let Some((instance, range)) = instances.summary(handle).zip(range) else { return };
    let mut listeners: ShortList<AgentId> = view.agents_in_earshot(instance.position, range, |_| true);
    listeners.retain(|&mut id| {
        view.can_perceive((id, &view.state.agents.summaries()[id.index()]), instance, Sense::Sound, &mut job.warnings)
    });
    let hearers = view.hearers(instance.position, range, listeners);
    job.heard.extend(hearers.map(|(id, apparent)| (id, handle, apparent)));
}

/// Tells each listener what it has heard, in job order.
pub(crate) fn deliver_sounds(sim: &mut Sim<'_>, jobs: &mut [HearingJob]) {
    sim.state.counters.sounds += sim.state.sense_queue.sounds().len() as u64;
    sim.state.sense_queue.clear_sounds();
    for job in jobs {
        sim.out.warnings.append(&mut job.warnings);
        for (listener, news) in job.relations.drain(..) {
            match news {
                News::Hostility(subject, until) => actions::treat_as_enemy(sim, listener, subject, until),
                News::Opinion(subject, fact, code) => actions::share_opinion(sim, (listener, subject), fact, code),
                News::Enemy(..) | News::Instance(..) => {}
            }
        }
        for (listener, handle, apparent) in job.heard.drain(..) {
            let position = sim.state.instances.get(handle).map_or(apparent, |instance| instance.position);
            inform(sim, listener, handle, Sense::Sound, position, apparent);
        }
    }
}

/// Hands what each agent has been told to the job that updates its memory.
pub(crate) fn pass_on_news(hearing: &mut [HearingJob], jobs: &mut [SenseJob]) {
    for HearingJob { buffers, relations, .. } in hearing {
        for (listener, news) in buffers.drain_heard() {
            match news {
                News::Hostility(..) | News::Opinion(..) => relations.push((listener, news)),
                _ => jobs[listener.index() / AGENTS_PER_JOB].news.push((listener, news)),
            }
        }
    }
}
