//! Changes to agents: their coming and going, tags, facts, alert and posts.

use glam::Vec3;
use pique_core::action::{Stance, Steps};
use pique_core::{AgentId, AlertId, FactId, Handle, NEVER, Name, TagId, key_of};
use pique_level::Driver;
use pique_statetree::Wake;
use pique_voice::rules::Trigger;

use super::agent::{Post, Speech, UNDECIDED};
use super::eligibility::Subject;
use super::mind::{Mind, Sleep};
use super::state::{Percepts, Timer};
use super::{Agent, Channels, Context, Detail, Life, NewAgent, Route, Sim, direction};
use crate::{EventKind, LeaveReason, RemoveReason};

impl Sim<'_> {
    pub fn spawn_agent(&mut self, new: NewAgent) -> AgentId {
        let archetype = &self.content.archetypes[new.archetype.index()];
        let slot = self.state.free_slots.pop().unwrap_or(self.state.agents.len() as u32);
        let generation = self.state.agents.get(slot as usize).map_or(0, |gone| gone.generation.wrapping_add(1));
        let is_anonymous = new.name.is_none();
        let name = new.name.unwrap_or_else(|| {
            let kind = &self.content.names.archetypes[new.archetype.index()];
            format!("{kind}#{}", self.state.counters.agents_spawned).into()
        });
        let mut tags = new.tags;
        tags.extend(archetype.tags.iter());
        let mut facts = smallvec::SmallVec::from_slice(&archetype.facts);
        new.facts.into_iter().for_each(|(fact, code)| facts[fact.index()] = code);
        let facing = direction(new.facing);
        let agent = Agent {
            generation,
            life: Life::Awake,
            number: self.state.counters.agents_spawned,
            is_anonymous,
            key: key_of(name.as_str()),
            name,
            archetype: new.archetype,
            faction: archetype.faction,
            is_player: archetype.is_player,
            is_hosted: new.is_hosted,
            own_tags: tags.clone(),
            tags,
            facts,
            alert: AlertId(0),
            alert_decays_at: NEVER,
            stance: Stance::Standing,
            acuity: 1.0,
            detail: Detail::Full,
            fixed_detail: None,
            post: Post {
                position: new.position,
                facing: Some(facing),
                route: new.route,
                is_ordered: false,
                run: false,
                version: 0,
            },
            parts: [None, None],
            tree_priority: None,
            walking: None,
            speech: Speech::default(),
            uses: Default::default(),
            castable_from: [0; 2],
            freed_at: 0,
        };
        put(&mut self.state.agents, slot, agent);
        put(&mut self.state.percepts, slot, Percepts { looked_at: self.state.tick, ..Percepts::default() });
        put(&mut self.minds.minds, slot, Mind::default());
        put(&mut self.minds.sleep, slot, Sleep { wake: Wake::EVERY_TICK, changed: 0 });
        let driver = if new.is_hosted { Driver::Host } else { Driver::BuiltIn };
        self.state.bodies.insert(slot, new.position, facing, archetype.radius, driver);
        self.state.bodies.anchor(slot, archetype.is_player);
        self.index.set_agent(slot, new.position, &self.state.agents[slot as usize]);
        self.state.counters.agents_spawned += 1;
        let id = AgentId::new(slot, generation);
        self.await_tree(id);
        id
    }

    /// Makes room for exactly this many more, where growing by doubles would leave up to half of it unused.
    pub(super) fn reserve_agents(&mut self, count: usize) {
        self.state.agents.reserve_exact(count);
        self.state.percepts.reserve_exact(count);
        self.minds.minds.reserve_exact(count);
        self.minds.sleep.reserve_exact(count);
    }

    /// Keeps an agent from being cast until its tree has chosen a state, which may be one that no interest outranks.
    pub fn await_tree(&mut self, id: AgentId) {
        let agent = &mut self.state.agents[id.index()];
        if self.content.tree_of(agent).has_priorities {
            agent.tree_priority = Some(UNDECIDED);
        }
    }

    /// Has Cast look again at everything that an agent remembers.
    pub(super) fn offer_again(&mut self, id: AgentId) {
        self.state.agents[id.index()].freed_at = self.state.tick;
        self.state.freed.push(id);
    }

    pub fn knock_out(&mut self, id: AgentId) {
        if self.state.agents[id.index()].life == Life::Awake {
            self.emit(Some(id), None, EventKind::KnockedOut);
            self.halt(id, LeaveReason::KnockedOut);
            self.set_life(id, Life::KnockedOut);
            self.state.bodies.set_solid(id.slot(), false);
            self.shut_eyes(id);
        }
    }

    pub fn wake_up(&mut self, id: AgentId) {
        if self.state.agents[id.index()].life == Life::KnockedOut {
            self.set_life(id, Life::Awake);
            self.state.bodies.set_solid(id.slot(), true);
            self.minds.rouse(id);
            self.await_tree(id);
            self.emit(Some(id), None, EventKind::WokeUp);
        }
    }

    fn set_life(&mut self, id: AgentId, life: Life) {
        self.state.agents[id.index()].life = life;
        let ([activation, origin], is_out) = (self.scratch.credited, life == Life::KnockedOut);
        let by = Context { activation, origin, ..Context::at(Vec3::ZERO) };
        self.note_change(id, &by, Subject::KnockedOut, (!is_out).into(), is_out.into());
    }

    pub fn despawn(&mut self, id: AgentId) {
        let hooks_before = self.scratch.raised.len();
        self.halt(id, LeaveReason::Despawned);
        if self.scratch.raised.len() > hooks_before {
            // The hooks of its leaving need it as self, so it goes once they have run, and cannot act meanwhile.
            self.state.agents[id.index()].life = Life::KnockedOut;
            return self.raise(&Steps::despawn(), Context::of_agent(id, self.stage().position(id)));
        }
        self.shut_eyes(id);
        let mut riders: Vec<Handle> = self.state.riders_of(id).collect();
        riders.sort_by_key(|&rider| self.state.instances.get(rider).map(|rider| rider.id));
        riders.into_iter().for_each(|rider| self.remove_instance(rider, RemoveReason::ParentEnded));
        self.release_dependents(crate::Subject::Agent(id));
        self.emit(Some(id), None, EventKind::Despawned);

        for thing in std::mem::take(&mut self.state.percepts[id.index()]).things.contacts() {
            self.forget_instance(id, thing.subject);
        }
        let agent = &mut self.state.agents[id.index()];
        agent.life = Life::Gone;
        self.state.timers.remove(&(agent.alert_decays_at, Timer::AlertDecay(id)));
        self.state.bodies.remove(id.slot());
        self.state.open_requests.remove(&id);
        self.state.overdue_looks.remove(&id.slot());
        self.index.remove_agent(id.slot());
        // Its name is still needed for the `lost` of those who were watching it.
        let longest_look = self.setup.look_period() * u64::from(Detail::Low.factor());
        self.state.timers.insert((self.state.tick + longest_look + 2, Timer::FreeSlot(id.slot())));
    }

    /// Stops everything that an agent is doing, at once.
    fn halt(&mut self, id: AgentId, reason: LeaveReason) {
        for layer in 0..2 {
            self.drop_out(id, layer, reason);
        }
        self.stop_main_tree(id);
        self.stop_speaking(id);
        self.state.agents[id.index()].tree_priority = None;
        self.minds.sleep[id.index()].wake = Wake::NEVER;
    }

    /// Gives an agent a tag of its own, or takes it away.
    pub fn set_tag(&mut self, id: AgentId, tag: TagId, present: bool, by: &Context) {
        self.state.agents[id.index()].own_tags.set(tag, present);
        self.refresh_tag(id, tag, by);
    }

    /// Works out again whether an agent has a tag, of its own or through a role.
    pub(super) fn refresh_tag(&mut self, id: AgentId, tag: TagId, by: &Context) {
        let (stage, agent) = (self.stage(), &self.state.agents[id.index()]);
        let through_role =
            agent.parts().any(|(_, part)| stage.casting(part).is_some_and(|casting| casting.role.tags.contains(tag)));
        let present = through_role || agent.own_tags.contains(tag);
        if present == agent.tags.contains(tag) {
            return;
        }
        self.state.agents[id.index()].tags.set(tag, present);
        self.minds.notify(id, Channels::TAGS.bits());
        self.note_change(id, by, Subject::Tag(tag), (!present).into(), present.into());
        let tag = self.content.names.tags[tag.index()].clone();
        self.emit(Some(id), None, if present { EventKind::TagAdded { tag } } else { EventKind::TagRemoved { tag } });
    }

    pub fn set_agent_fact(&mut self, id: AgentId, fact: FactId, code: f64, by: &Context) {
        let before = std::mem::replace(&mut self.state.agents[id.index()].facts[fact.index()], code);
        if before != code {
            self.minds.notify(id, Channels::own_fact(fact, &self.content.names).bits());
            self.note_change(id, by, Subject::Fact(fact), before, code);
        }
    }

    /// Raising to the level that it is at holds it there.
    pub(super) fn raise_alert(&mut self, id: AgentId, level: AlertId, by: &Context) {
        if level >= self.state.agents[id.index()].alert {
            self.set_alert(id, level, Some(by));
        }
    }

    /// With nobody behind it, the change is a decay.
    pub fn set_alert(&mut self, id: AgentId, level: AlertId, by: Option<&Context>) {
        let decay = self.content.alerts[level.index()].decay.filter(|_| level.0 > 0);
        let decays_at = decay.map_or(NEVER, |seconds| self.after(seconds).max(self.state.tick + 1));
        let agent = &mut self.state.agents[id.index()];
        self.state.timers.remove(&(std::mem::replace(&mut agent.alert_decays_at, decays_at), Timer::AlertDecay(id)));
        if decays_at != NEVER {
            self.state.timers.insert((decays_at, Timer::AlertDecay(id)));
        }
        let before = std::mem::replace(&mut agent.alert, level);
        if before != level {
            self.minds.notify(id, Channels::ALERT.bits());
            match by {
                Some(by) => self.note_change(id, by, Subject::Alert, before.0.into(), level.0.into()),
                None => self.state.to_recheck.push(id),
            }
            self.emit(Some(id), None, EventKind::Alert { level: self.content.names.alerts[level.index()].clone() });
            self.occasion(id, Trigger::AlertChanged, |sim| Context::of_agent(id, sim.stage().position(id)));
        }
    }

    pub fn set_stance(&mut self, id: AgentId, stance: Stance) {
        self.state.agents[id.index()].stance = stance;
        self.minds.notify(id, Channels::STANCE.bits());
    }

    pub fn change_post(&mut self, id: AgentId, change: impl FnOnce(&mut Post)) {
        let post = &mut self.state.agents[id.index()].post;
        change(post);
        post.version = post.version.wrapping_add(1);
        self.minds.notify(id, Channels::POST.bits());
    }

    pub fn move_to(&mut self, id: AgentId, position: Vec3, run: bool) {
        self.change_post(id, |post| {
            *post = Post { position, facing: None, route: Route::None, is_ordered: true, run, ..*post }
        });
    }

    pub fn set_route(&mut self, id: AgentId, route: Route) {
        self.minds.minds[id.index()].will.legs = 0;
        self.change_post(id, |post| (post.route, post.is_ordered) = (route, false));
    }

    /// Keeps a text, so that the fact that holds its code can be read out.
    pub fn keep_text(&mut self, text: &Name) {
        let code = pique_core::text_code(text);
        if self.stage().text(code).is_none() {
            self.state.texts.insert(code.to_bits(), text.clone());
        }
    }
}

fn put<T>(column: &mut Vec<T>, slot: u32, value: T) {
    match column.get_mut(slot as usize) {
        Some(place) => *place = value,
        None => column.push(value),
    }
}
