//! The `Tell` and `Radio` actions: allies learn whom the teller treats as an enemy, and where the teller last knew things to be, and nothing fresher.
//!
//! What is news to each listener is worked out in parallel, from what everyone knew at the start of the Sense phase.

use glam::Vec3;
use pique_core::{AgentId, TagId, Tick, prefetch_list};

use crate::api::Sense;
use crate::pack::GroupSet;
use crate::sim::output::Warnings;
use crate::sim::query::SimView;
use crate::sim::state::{InstanceHandle, LARGE_CROWD};

#[derive(Clone, Copy)]
pub(super) enum News {
    /// An enemy was at this position at this tick.
    Enemy(AgentId, [f32; 3], Tick),
    Instance(InstanceHandle, Vec3),
    /// This agent is being treated as an enemy until this tick.
    Hostility(AgentId, Tick),
    /// The teller's shared opinion of this agent has this value.
    Opinion(AgentId, pique_core::FactId, f64),
}

impl News {
    pub fn of_enemy(self) -> Option<(AgentId, [f32; 3], Tick)> {
        if let Self::Enemy(enemy, position, tick) = self { Some((enemy, position, tick)) } else { None }
    }
}

/// One job's output, and its buffers for one `Tell` at a time.
#[derive(Default)]
pub(super) struct NewsBuffers {
    heard: Vec<(AgentId, News)>,
    /// The news for each agent who may be in earshot, sorted by agent.
    news: Vec<(AgentId, News)>,
    /// Sorted lists of the teller's instances, one after another.
    topics: Vec<InstanceHandle>,
    /// For each kind of listener so far, the groups that it may notice and the part of `topics` that is in those.
    topics_by_groups: Vec<(GroupSet, std::ops::Range<usize>)>,
}

impl NewsBuffers {
    pub fn drain_heard(&mut self) -> impl Iterator<Item = (AgentId, News)> {
        self.heard.drain(..)
    }

    pub fn tell(&mut self, view: SimView<'_>, teller: AgentId, range: f32, warnings: &mut Warnings) {
        let Some(speaker) = view.state.agents.summary(teller) else { return };
        let (source, factions, percepts) = (view.position(teller), &view.content.factions, &view.state.percepts);
        let mut listeners =
            view.agents_in_earshot(source, range, |it| factions.are_allies(it.faction, speaker.faction));
        let to_prefetch = if view.state.agents.slot_count() > LARGE_CROWD { &listeners[..] } else { &[] };
        to_prefetch.iter().for_each(|&id| percepts[id].prefetch());
        for &id in to_prefetch {
            prefetch_list(percepts[id].enemies.contacts());
            prefetch_list(percepts[id].interests.noticed());
        }
        self.start();
        // The route of the sound costs most, so it is not sought for a listener who would learn nothing.
        listeners.retain(|&mut listener| self.add_news(view, teller, listener, warnings));
        let mut hearers = view.hearers(source, range, listeners).map(|(id, _)| id).peekable();
        for news in self.news.chunk_by(|first, second| first.0 == second.0) {
            if hearers.next_if_eq(&news[0].0).is_some() {
                self.heard.extend_from_slice(news);
            }
        }
    }

    pub fn radio(&mut self, view: SimView<'_>, teller: AgentId, tag: TagId, warnings: &mut Warnings) {
        let agents = &view.state.agents;
        let Some(speaker) = agents.summary(teller) else { return };
        self.start();
        for (slot, agent) in agents.summaries().iter().enumerate() {
            let is_ally = agent.is_awake() && view.content.factions.are_allies(agent.faction, speaker.faction);
            if is_ally && agents[agent.id(slot)].tags.contains(tag) {
                self.add_news(view, teller, agent.id(slot), warnings);
            }
        }
        self.heard.append(&mut self.news);
    }

    fn start(&mut self) {
        self.news.clear();
        self.topics.clear();
        self.topics_by_groups.clear();
    }

    /// Adds what is news to one listener, and says whether there is any.
    #[inline(always)]
    fn add_news(&mut self, view: SimView<'_>, teller: AgentId, listener: AgentId, warnings: &mut Warnings) -> bool {
        let (first, relations) = (self.news.len(), &view.state.relations);
        if listener == teller || view.treats_as_enemy(teller, listener) {
            return false;
        }
        if relations.has_hostility() {
            let is_news = |&(subject, until): &_| relations.hostile_until((listener, subject)) < Some(until);
            let told = relations.personal_enemies(teller).filter(is_news);
            self.news.extend(told.map(|(subject, until)| (listener, News::Hostility(subject, until))));
        }
        if !view.content.shared_opinions.is_empty() {
            self.add_opinions(view, teller, listener);
        }
        self.add_enemies(view, teller, listener);
        self.add_instances(view, teller, listener, warnings);
        self.news.len() > first
    }

    #[inline(always)]
    fn add_enemies(&mut self, view: SimView<'_>, teller: AgentId, listener: AgentId) {
        let (agents, percepts) = (&view.state.agents, &view.state.percepts);
        let (faction, mut known) =
            (agents.summaries()[listener.index()].faction, percepts[listener].enemies.contacts());
        for enemy in percepts[teller].enemies.contacts() {
            // Both lists are sorted.
            while let [first, rest @ ..] = known
                && first.subject < enemy.subject
            {
                known = rest;
            }
            if let [own, rest @ ..] = known
                && own.subject == enemy.subject
            {
                known = rest;
                if own.noticed && own.sensed_at >= enemy.sensed_at {
                    continue;
                }
            }
            let subject = &agents.summaries()[enemy.subject.index()];
            if enemy.noticed
                && enemy.subject != listener
                && (view.content.factions.are_enemies(faction, subject.faction)
                    || view.treats_as_enemy(teller, enemy.subject)
                    || view.treats_as_enemy(listener, enemy.subject))
                && (subject.is_awake() || !agents[listener].ignores(view.content, &agents[enemy.subject]))
            {
                self.news.push((listener, News::Enemy(enemy.subject, enemy.position, enemy.sensed_at)));
            }
        }
    }

    fn add_opinions(&mut self, view: SimView<'_>, teller: AgentId, listener: AgentId) {
        for (subject, fact, code) in view.state.relations.opinions_of(teller) {
            if subject != listener
                && view.content.shared_opinions.contains(&fact)
                && code > view.opinion(listener, subject, fact)
            {
                self.news.push((listener, News::Opinion(subject, fact, code)));
            }
        }
    }

    /// The part of `topics` that lists the teller's instances of some groups. Most listeners are of a few kinds.
    fn topics_in(&mut self, view: SimView<'_>, teller: AgentId, groups: GroupSet) -> std::ops::Range<usize> {
        if let Some((_, range)) = self.topics_by_groups.iter().find(|(listed, _)| *listed == groups) {
            return range.clone();
        }
        let is_topic =
            |&handle: &_| view.state.instances.summary(handle).is_some_and(|it| it.is_in(groups) && !it.needs_touch);
        let first = self.topics.len();
        self.topics.extend(view.state.percepts[teller].interests.noticed().iter().copied().filter(is_topic));
        self.topics_by_groups.push((groups, first..self.topics.len()));
        first..self.topics.len()
    }

    fn add_instances(&mut self, view: SimView<'_>, teller: AgentId, listener: AgentId, warnings: &mut Warnings) {
        let (state, first) = (view.state, self.news.len());
        let (told, agent) = (&state.percepts[teller].interests, &state.agents.summaries()[listener.index()]);
        let topics = self.topics_in(view, teller, if agent.is_player { 0 } else { agent.may_fit });
        for_each_missing(&self.topics[topics], state.percepts[listener].interests.noticed(), |handle| {
            if let Some(instance) = state.instances.summary(handle)
                && view.can_perceive((listener, agent), instance, Sense::Notified, warnings)
                && let Some(sensed) = told.get(handle)
            {
                self.news.push((listener, News::Instance(handle, sensed.position)));
            }
        });
        // An instance's slot depends on what else there has been, so its id decides the order.
        if self.news.len() > first + 1 {
            self.news[first..].sort_unstable_by_key(|&(_, news)| match news {
                News::Instance(handle, _) => state.instances.get(handle).map(|instance| instance.id),
                _ => None,
            });
        }
    }
}

/// Visits each handle of `all` that is not in `known`. Both lists are sorted, and they are often nearly the same.
#[inline(always)]
fn for_each_missing(mut all: &[InstanceHandle], mut known: &[InstanceHandle], mut visit: impl FnMut(InstanceHandle)) {
    loop {
        let same = all.iter().zip(known).take_while(|(left, right)| left == right).count();
        (all, known) = (&all[same..], &known[same..]);
        let [handle, rest @ ..] = all else { return };
        if known.first().is_some_and(|other| other < handle) {
            known = &known[1..];
        } else {
            visit(*handle);
            all = rest;
        }
    }
}
