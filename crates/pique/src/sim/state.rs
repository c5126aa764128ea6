//! Everything that decides what a world does next, apart from its agents' minds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pique_core::{AgentId, DefinitionId, Handle, Name, Slots, Tick};
use pique_interest::Family;
use pique_level::{Bodies, LevelState};
use pique_perception::{Contact, Memory};

use super::agent::{Agent, Life};
use super::doors::Closing;
use super::hearing::Sounding;
use super::instance::{Activation, Instance, Trail};
use super::reaction::{Chain, Frame, Reaction};
use super::sense::Looks;
use crate::{Counters, DependentId, InterestId, Subject, Viewpoint};

/// Something that falls due at a tick. Within one tick they run in this order, in which no slot shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    /// A despawned agent's slot can be used again, as everyone who saw it has now lost it.
    FreeSlot(u32),
    AlertDecay(AgentId),
    /// A built-in body has played an animation, or a game's body has not answered in time.
    Ticket(AgentId, u32),
    RepeatSound(InterestId),
    /// A wait that kept an instance from being cast is over.
    Reconsider(Handle),
}

/// What one agent knows.
#[derive(Clone, Default)]
pub(crate) struct Percepts {
    pub enemies: Memory<AgentId>,
    pub things: Memory<Handle>,
    /// The tick of its last look, or of its spawning.
    pub looked_at: Tick,
    /// It is false only if [`Percepts::is_watching`] is, and spares most looks from reading their memory.
    pub may_be_watching: bool,
}

impl Percepts {
    /// Whether it has anything in sight, or any awareness left to drain.
    pub fn is_watching(&self) -> bool {
        self.enemies.contacts().iter().any(|enemy| enemy.awareness > 0.0 || enemy.in_sight)
            || self.things.contacts().iter().any(|thing| thing.awareness > 0.0 || thing.in_sight)
    }

    /// The instances that it has noticed, and not merely glimpsed.
    pub fn noticed_things(&self) -> impl Iterator<Item = &Contact<Handle>> {
        self.things.contacts().iter().filter(|thing| thing.noticed)
    }
}

/// Ordered maps and sets throughout, so that no result depends on a hasher.
#[derive(Clone, Default)]
pub(crate) struct State {
    /// The tick that is running, or between steps the next to run.
    pub tick: Tick,
    /// The last number given to an activation, a tenure or a delayed action.
    pub serial: u64,
    pub counters: Counters,
    pub facts: Vec<f64>,
    /// The text behind each code that a fact came to hold, and that the pack does not know.
    pub texts: BTreeMap<u64, Name>,
    pub timers: BTreeSet<(Tick, Timer)>,

    // Columns, by agent slot.
    pub agents: Vec<Agent>,
    pub percepts: Vec<Percepts>,
    pub bodies: Bodies,
    pub free_slots: Vec<u32>,
    /// What the game's bodies have been asked, so that it can be asked again after a load. Some may be over.
    pub open_requests: BTreeMap<AgentId, Vec<(u32, crate::RequestKind)>>,

    pub instances: Slots<Instance>,
    pub activations: Slots<Activation>,
    pub families: Slots<Family>,
    pub last_instance: u64,
    /// The live instances.
    pub by_id: BTreeMap<InterestId, Handle>,
    pub labels: BTreeSet<(Name, InterestId)>,
    pub trails: BTreeMap<(DefinitionId, Option<AgentId>), Trail>,
    pub riders: BTreeSet<(AgentId, Handle)>,
    pub expiries: BTreeSet<(Tick, InterestId)>,
    /// Removed instances and unheld families, kept to the end of the tick for the hooks that read them.
    pub dead_instances: Vec<Handle>,
    pub dead_families: Vec<Handle>,
    pub dead_chains: Vec<u64>,

    /// For Sense: sounds made since it last ran, looks that the budget put off, and looks that await the host's rays.
    pub sounds: Vec<Sounding>,
    pub overdue_looks: BTreeMap<u32, Tick>,
    pub pending_looks: Vec<Looks>,
    /// For Cast: instances that may have a seat to fill, and activations whose members perceived a newer instance.
    pub unsettled: Vec<Handle>,
    pub newer: Vec<(Handle, Handle)>,
    /// Agents who may now be free for something that they remember.
    pub freed: Vec<AgentId>,
    /// The activations whose own action last wrote each of the world's facts.
    pub fact_writers: BTreeMap<pique_core::FactId, [Option<Handle>; 2]>,
    /// Participants whose tags or alert have changed.
    pub to_recheck: Vec<AgentId>,

    pub delayed: BTreeMap<(Tick, u64), Frame>,
    pub later: VecDeque<Frame>,
    /// Reactions that ran past their budget.
    pub carried: VecDeque<Reaction>,
    pub chains: BTreeMap<u64, Chain>,
    /// How often each weighted pick has been made for each agent in this tick.
    pub rolls: BTreeMap<(u64, u64), u64>,
    /// The next run of each of the scenario's cues.
    pub cues: BTreeSet<(Tick, u32)>,

    /// Each activation's conversation, and the `global.` variables that scripts share.
    pub talking: BTreeMap<Handle, super::talking::Talking>,
    pub script_globals: pique_voice::script::Globals,

    /// What the rules of factions, areas and the world have used up, and the rules that may yet get a reply.
    pub shared_uses: pique_voice::rules::SharedUses,
    pub utterances: Vec<super::replies::Utterance>,
    /// The regions that the game has named.
    pub regions: BTreeMap<Name, super::Region>,

    pub dependents: BTreeMap<DependentId, super::Dependent>,
    pub last_dependent: u64,
    /// Each owner with each of its dependents.
    pub owned: BTreeSet<(Subject, DependentId)>,
    /// What the game has revealed to a side, or hidden from it.
    pub disclosures: BTreeMap<Viewpoint, BTreeMap<Subject, bool>>,
    /// Whether the game lent its own surroundings for the last step. They cannot be asked between steps.
    pub was_lent_surroundings: bool,
    /// Nothing else in the world depends on them.
    pub observers: crate::observe::Observers,

    pub level: Option<LevelState>,
    /// Doors that will shut when nobody stands in them.
    pub closing: BTreeMap<u32, Closing>,
    /// The instances bound to each door as it now stands.
    pub door_children: BTreeMap<u32, Vec<Handle>>,
}

impl State {
    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// An agent that has not despawned.
    pub fn agent(&self, id: AgentId) -> Option<&Agent> {
        self.in_slot(id).filter(|agent| agent.life != Life::Gone)
    }

    /// An agent that may have despawned, for as long as its slot has not been used again.
    pub fn in_slot(&self, id: AgentId) -> Option<&Agent> {
        self.agents.get(id.index()).filter(|agent| agent.generation == id.generation())
    }

    /// Whoever is in a slot.
    pub fn agent_at(&self, slot: u32) -> Option<(AgentId, &Agent)> {
        let agent = self.agents.get(slot as usize).filter(|agent| agent.life != Life::Gone)?;
        Some((AgentId::new(slot, agent.generation), agent))
    }

    /// Whether a task, or a line, still waits on a request.
    pub fn awaits_answer(&self, minds: &super::Minds, id: AgentId, number: u32) -> bool {
        let (speech, tickets) = (&self.agents[id.index()].speech, &minds.minds[id.index()].will.tickets);
        (speech.ticket == number && self.tick < speech.until)
            || tickets.iter().any(|ticket| ticket.number == number && ticket.result.is_none())
    }

    /// The instances that ride on an agent.
    pub fn riders_of(&self, id: AgentId) -> impl Iterator<Item = Handle> + '_ {
        self.riders.range((id, Handle::FIRST)..).take_while(move |rider| rider.0 == id).map(|rider| rider.1)
    }

    pub fn holds(&self, subject: Subject) -> bool {
        match subject {
            Subject::Agent(id) => self.agent(id).is_some(),
            Subject::Interest(id) => self.by_id.contains_key(&id),
            Subject::Dependent(id) => self.dependents.contains_key(&id),
        }
    }

    /// An instance that has not been removed.
    pub fn live(&self, handle: Handle) -> Option<&Instance> {
        self.instances.get(handle).filter(|instance| !instance.is_removed)
    }
}
