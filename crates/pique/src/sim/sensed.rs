//! What follows from sensing: first in each agent's own memory, in parallel, and then in the world, in order.

use glam::Vec3;
use pique_core::{AgentId, Handle};
use pique_perception::Contact;
use pique_voice::rules::Trigger;

use super::sense::{Job, Subject};
use super::state::Percepts;
use super::{Agent, Channels, Context, JOB_SIZE, Life, Sim, Stage};
use crate::{EventKind, Sense};

/// A delayed look counts for no more than this many seconds of watching.
const LONGEST_LOOK: f64 = 0.5;
/// The most things that an agent keeps in mind beyond those that it still senses.
pub(super) const CROWDED_MEMORY: usize = 256;

pub(super) enum Note {
    /// The agent sensed an instance, perhaps for the first time.
    Sensed {
        agent: AgentId,
        instance: Handle,
        sense: Sense,
        is_first: bool,
    },
    Forgot(AgentId, Handle),
    Saw(AgentId, AgentId),
    Lost(AgentId, AgentId, [f32; 3]),
    /// Something that its trees may be waiting for has changed.
    Changed(AgentId, u64),
    Reconsider(Handle),
    /// It no longer fits a role that it holds.
    Misfit(AgentId),
    /// Its level of detail is to change.
    Detail(AgentId),
}

/// Reads a world whose percepts have been taken out to be written.
#[derive(Clone, Copy)]
pub(super) struct Resolver<'a>(pub Stage<'a>);

impl Resolver<'_> {
    pub fn resolve(self, job: &mut Job, percepts: &mut [Percepts]) {
        let Job { looks, felt, forgetful, notes, .. } = job;
        for (id, is_thorough) in forgetful.drain(..) {
            self.forget(id, is_thorough, &mut percepts[id.index() % JOB_SIZE], notes);
        }
        for (id, handle, sense) in felt.drain(..) {
            let Some(instance) = self.0.state.live(handle) else { continue };
            let things = &mut percepts[id.index() % JOB_SIZE].things;
            let before = things.get(handle).map(|thing| thing.position);
            let is_first = things.learn(handle, instance.position, instance.position, self.0.state.tick);
            self.note_sensing(id, handle, sense, is_first, before != Some(instance.position.into()), notes);
        }
        // Rays that the game never answered count as blocked.
        let mut lights = looks.lights.iter().copied().chain(std::iter::repeat(None));
        for (id, glances) in looks.each() {
            let rates =
                glances.iter().map(|(subject, glance)| (*subject, glance.rate(lights.by_ref()), glance.position()));
            match self.0.state.agent(id).filter(|agent| agent.life == Life::Awake) {
                Some(agent) => self.look(id, agent, rates, &mut percepts[id.index() % JOB_SIZE], notes),
                None => rates.for_each(drop),
            }
        }
        looks.lookers.clear();
        looks.glances.clear();
        looks.lights.clear();
    }

    /// Only what somebody acts on is noted, so that standing and staring costs the ordered phases nothing.
    fn note_sensing(
        self,
        agent: AgentId,
        handle: Handle,
        sense: Sense,
        is_first: bool,
        has_moved: bool,
        notes: &mut Vec<Note>,
    ) {
        if is_first
            || has_moved
            || self.0.state.live(handle).is_some_and(|instance| self.0.definition(instance).alert.is_some())
        {
            notes.push(Note::Sensed { agent, instance: handle, sense, is_first });
        }
    }

    fn look(
        self,
        id: AgentId,
        agent: &Agent,
        rates: impl Iterator<Item = (Subject, f32, [f32; 3])>,
        own: &mut Percepts,
        notes: &mut Vec<Note>,
    ) {
        let (stage, now) = (self.0, self.0.state.tick);
        let period = stage.look_period(agent);
        // A look with nothing in it is not resolved at all, so only a rationed one can stand for more than a period.
        let is_watching = stage.setup.settings.ray_budget.is_some()
            && own.enemies.contacts().iter().any(|enemy| enemy.awareness > 0.0);
        let waited = if is_watching { stage.setup.rate.seconds(now - own.looked_at).min(LONGEST_LOOK) } else { 0.0 };
        let seconds = waited.max(stage.setup.rate.seconds(period)) as f32;
        own.looked_at = now;

        let mut enemies_changed = own.enemies.contacts().iter().any(|enemy| enemy.awareness > 0.0);
        for (subject, rate, position) in rates.filter(|&(_, rate, _)| rate > 0.0) {
            match subject {
                Subject::Enemy(enemy) if stage.state.agent(enemy).is_some() => {
                    enemies_changed = true;
                    notes.extend(
                        own.enemies.glimpse(enemy, rate * seconds, position, now).then_some(Note::Saw(id, enemy)),
                    );
                }
                Subject::Thing(_, handle) if stage.state.live(handle).is_some() => {
                    let before = own.things.get(handle).filter(|thing| thing.noticed).map(|thing| thing.position);
                    if own.things.glimpse(handle, rate * seconds, position, now) || before.is_some() {
                        self.note_sensing(id, handle, Sense::Sight, before.is_none(), before != Some(position), notes);
                    }
                }
                _ => {}
            }
        }
        let drain = stage.content.archetypes[agent.archetype.index()].sight.drain() * seconds;
        own.enemies.end_look(drain, |enemy| notes.push(Note::Lost(id, enemy.subject, enemy.position)));
        own.things.end_look(drain, |_| {});
        own.may_be_watching = own.is_watching();
        notes.extend(enemies_changed.then_some(Note::Changed(id, Channels::ENEMIES.bits())));
    }

    fn forget(self, id: AgentId, is_thorough: bool, own: &mut Percepts, notes: &mut Vec<Note>) {
        let Some(agent) = self.0.state.agent(id) else { return };
        let crowded_out = if is_thorough { self.0.crowded_out(id, agent, own.things.contacts()) } else { Vec::new() };
        own.things.forget(|thing| {
            let is_forgotten = self.0.forgets_thing(id, agent, thing, is_thorough)
                || crowded_out.binary_search(&thing.subject).is_ok();
            notes.extend(
                (is_forgotten && self.0.state.live(thing.subject).is_some()).then_some(Note::Forgot(id, thing.subject)),
            );
            is_forgotten
        });
        own.enemies.forget(|enemy| {
            let is_forgotten = self.0.forgets_enemy(agent, enemy, is_thorough);
            notes.extend((is_forgotten && enemy.in_sight).then_some(Note::Lost(id, enemy.subject, enemy.position)));
            notes.extend(is_forgotten.then_some(Note::Changed(id, Channels::ENEMIES.bits())));
            is_forgotten
        });
    }
}

impl Stage<'_> {
    fn has_faded<K>(self, agent: &Agent, contact: &Contact<K>) -> bool {
        let memory = self.setup.rate.ticks(self.content.archetypes[agent.archetype.index()].memory);
        // What it senses at every look must not fade between two of them.
        !contact.in_sight && contact.sensed_at.saturating_add(memory.max(self.look_period(agent))) < self.state.tick
    }

    /// The things that do not fit in a memory, by handle: of those no longer sensed, the least urgent and then the oldest.
    fn crowded_out(self, id: AgentId, agent: &Agent, things: &[Contact<Handle>]) -> Vec<Handle> {
        if things.len() <= CROWDED_MEMORY {
            return Vec::new();
        }
        let is_past =
            |thing: &&Contact<Handle>| thing.sensed_at.saturating_add(self.look_period(agent)) < self.state.tick;
        let rank = |thing: &Contact<Handle>| {
            let instance = self.pair(id, thing.subject).filter(|pairing| !pairing.takes_part())?.instance;
            (!instance.is_removed).then(|| (self.priority(instance), thing.sensed_at, instance.id, thing.subject))
        };
        let mut past: Vec<_> = things.iter().filter(is_past).filter_map(rank).collect();
        past.sort_unstable();
        let mut excess: Vec<_> = past[..past.len().saturating_sub(CROWDED_MEMORY)].iter().map(|rank| rank.3).collect();
        excess.sort_unstable();
        excess
    }

    pub(super) fn forgets_enemy(self, agent: &Agent, enemy: &Contact<AgentId>, is_thorough: bool) -> bool {
        // One who vanished out of sight is remembered like any other: the agent cannot know that he has gone.
        is_thorough && self.has_faded(agent, enemy) || (enemy.in_sight && self.state.agent(enemy.subject).is_none())
    }

    pub(super) fn forgets_thing(self, id: AgentId, agent: &Agent, thing: &Contact<Handle>, is_thorough: bool) -> bool {
        let Some((pairing, instance)) = self.pair(id, thing.subject).zip(self.state.instances.get(thing.subject))
        else {
            return is_thorough;
        };
        let has_let_go =
            !instance.is_removed && pairing.needs_touch() && !self.is_felt(instance, Sense::Touch, self.position(id));
        // One that it left unfinished is kept in mind until it has been offered again.
        let awaits_retry = || {
            instance.back_offs.get(&id).is_some_and(|wait| {
                let is_busy = agent.claim(super::agent::BODY, self.state.tick).is_some();
                is_busy || wait.until.max(agent.freed_at).saturating_add(self.look_period(agent)) >= self.state.tick
            })
        };
        let has_faded = || self.has_faded(agent, thing) && !awaits_retry();
        (has_let_go || is_thorough && (instance.is_removed || has_faded())) && !pairing.takes_part()
    }

    /// Where an agent takes an instance to be.
    pub(super) fn last_known(self, id: AgentId, handle: Handle) -> Vec3 {
        let remembered = self.state.percepts[id.index()].things.get(handle).map(|thing| thing.position.into());
        remembered.or_else(|| Some(self.state.instances.get(handle)?.position)).unwrap_or_else(|| self.position(id))
    }
}

impl Sim<'_> {
    pub(super) fn take_note(&mut self, note: Note) {
        match note {
            Note::Sensed { agent, instance, sense, is_first } => self.sensed(agent, instance, sense, is_first),
            Note::Forgot(agent, instance) => self.forget_instance(agent, instance),
            Note::Saw(agent, enemy) => {
                self.emit(Some(agent), None, EventKind::Saw { target: self.agent_ref(enemy) });
                self.remark_on(agent, enemy, Trigger::Saw);
            }
            Note::Lost(agent, enemy, at) => {
                self.emit(Some(agent), None, EventKind::Lost { target: Some(self.agent_ref(enemy)), at });
                self.remark_on(agent, enemy, Trigger::Lost);
            }
            Note::Changed(agent, channels) => self.minds.notify(agent, channels),
            Note::Reconsider(instance) => self.state.unsettled.push(instance),
            Note::Detail(agent) => self.refresh_detail(agent),
            Note::Misfit(agent) => self.state.to_recheck.push(agent),
        }
    }

    fn remark_on(&mut self, id: AgentId, enemy: AgentId, trigger: Trigger<'_>) {
        self.occasion(id, trigger, |sim| Context {
            target: Some(enemy),
            ..Context::of_agent(id, sim.stage().position(id))
        });
    }

    /// Tells an agent of an instance by sound or by word, from the direction of `apparent`.
    pub(super) fn inform(&mut self, id: AgentId, handle: Handle, sense: Sense, position: Vec3, apparent: Vec3) {
        let is_first = self.state.percepts[id.index()].things.learn(handle, position, apparent, self.state.tick);
        // Each sound is a perception of its own.
        self.sensed(id, handle, sense, is_first || sense == Sense::Sound);
    }

    /// Makes an instance known to an agent that could perceive it, without its senses.
    pub fn notify(&mut self, id: AgentId, handle: Handle) {
        let stage = super::stage!(self);
        let position = stage.state.live(handle).map(|instance| instance.position);
        if let Some(position) = position
            .filter(|_| stage.pair(id, handle).is_some_and(|it| it.senses(Sense::Notified, &mut self.out.faults)))
        {
            self.inform(id, handle, Sense::Notified, position, position);
        }
    }

    /// Makes sure that a participant knows where its instance is, with no event.
    pub(super) fn know_of(&mut self, id: AgentId, handle: Handle) {
        let things = &mut self.state.percepts[id.index()].things;
        if let Some(instance) =
            self.state.instances.get_mut(handle).filter(|_| !things.get(handle).is_some_and(|thing| thing.noticed))
        {
            things.learn(handle, instance.position, instance.position, self.state.tick);
            instance.aware.insert(id);
        }
    }

    fn sensed(&mut self, id: AgentId, handle: Handle, sense: Sense, is_first: bool) {
        let Some(instance) = self.state.instances.get_mut(handle).filter(|instance| !instance.is_removed) else {
            return;
        };
        instance.aware.insert(id);
        let (kind, is_dormant, position) = (instance.definition, instance.activation.is_none(), instance.position);
        let definition = &self.content.interests[instance.edition.index()];
        let Some((is_news, takes_part)) =
            self.stage().pair(id, handle).map(|pairing| (pairing.is_news(), pairing.takes_part()))
        else {
            return;
        };
        if takes_part {
            self.minds.notify(id, Channels::SOURCE.bits());
        }
        if is_first && is_news {
            let apparent =
                self.state.percepts[id.index()].things.get(handle).map_or(position.into(), |thing| thing.apparent);
            self.emit(Some(id), Some(handle), EventKind::Perceived { sense, apparent });
            self.state.unsettled.push(handle);
            if is_dormant {
                self.is_gathering(handle, definition);
            }
            if is_dormant && definition.gives_way() {
                let stage = self.stage();
                let is_alike = |part: &&super::agent::Part| {
                    stage.casting(part).is_some_and(|casting| casting.instance.definition == kind)
                };
                let alike = self.state.agents[id.index()]
                    .parts()
                    .map(|(_, part)| part)
                    .find(is_alike)
                    .map(|part| part.activation);
                self.state.newer.extend(alike.map(|activation| (activation, handle)));
            }
        }
        if let Some(level) = definition.alert {
            let activation = self.state.instances.get(handle).and_then(|instance| instance.activation);
            self.raise_alert(id, level, &Context { activation, ..Context::at(position) });
        }
    }

    pub(super) fn forget_instance(&mut self, id: AgentId, handle: Handle) {
        if let Some(instance) = self.state.instances.get_mut(handle) {
            instance.aware.remove(&id);
            if instance.aware.is_empty() {
                instance.gathered_at = None;
            }
        }
    }

    /// Loses sight of everything, as someone does who is knocked out or gone.
    pub(super) fn shut_eyes(&mut self, id: AgentId) {
        let (own, mut lost) = (&mut self.state.percepts[id.index()], Vec::new());
        own.enemies.end_look(1.0, |enemy| lost.push(Note::Lost(id, enemy.subject, enemy.position)));
        own.things.end_look(1.0, |_| {});
        lost.into_iter().for_each(|note| self.take_note(note));
    }
}
