//! Limits and cooldowns, and the record of what has run.

use std::collections::BTreeMap;

use pique_core::Tick;
use serde::{Deserialize, Serialize};

/// Who shares a limit or a cooldown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// Each agent has its own.
    Agent,
    /// The members of the agent's faction share one.
    Faction,
    /// Everyone within this many metres of where the rule ran shares one.
    Area(f32),
    /// Everyone shares one.
    World,
}

/// How often a rule or a situation may run.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    /// Identifies the rule or the situation. The key is a hash of names and text, so it survives a patch to any other
    /// part of the pack.
    pub key: u64,
    /// The most runs that are allowed in all.
    pub limit: Option<u32>,
    /// The least time between two runs, in seconds.
    pub cooldown: f64,
    /// Who shares the limit and the cooldown.
    pub scope: Scope,
}

/// The usage record of one rule or situation, for one agent, faction or area, or for the world.
#[derive(Clone, Copy, Debug, Default)]
pub struct Use {
    /// How many times the rule or the situation has run.
    pub count: u32,
    /// The tick at which the last run's cooldown ends.
    pub ready_at: Tick,
    /// In an area's record, the X and Z of the place where the runs happened.
    pub place: [f32; 2],
    /// In an agent's record of a situation, the key of the rule that the agent picked last.
    pub last_pick: u64,
}

/// One agent's usage records, sorted by key.
#[derive(Clone, Debug, Default)]
pub struct AgentUsage(pub Box<[(u64, Use)]>);

/// The owner of a shared usage record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UsageOwner {
    /// The record belongs to the world.
    World,
    /// The record belongs to the faction whose name has this hash.
    Faction(u64),
    /// The record belongs to one cell of a grid. A cell is as wide as the area's radius.
    Square(i32, i32),
}

/// The usage records of factions, areas and the world.
#[derive(Clone, Debug, Default)]
pub struct SharedUsage(pub BTreeMap<(u64, UsageOwner), Vec<Use>>);

/// The agent for whom a rule would run.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    /// The hash of the name of the agent's faction.
    pub faction: u64,
    /// The X and Z of the agent's position.
    pub place: [f32; 2],
    /// The current tick.
    pub now: Tick,
}

impl AgentUsage {
    /// Returns the record with a key.
    pub fn get(&self, key: u64) -> Option<&Use> {
        self.0.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| &self.0[index].1)
    }

    /// Returns the record with a key, and creates it if there is none.
    pub fn entry(&mut self, key: u64) -> &mut Use {
        let index = self.0.binary_search_by_key(&key, |entry| entry.0).unwrap_or_else(|index| {
            self.0 = [&self.0[..index], &[(key, Use::default())], &self.0[index..]].concat().into();
            index
        });
        &mut self.0[index].1
    }
}

impl Quota {
    /// Whether the quota has neither a limit nor a cooldown.
    pub fn is_unlimited(&self) -> bool {
        self.limit.is_none() && self.cooldown == 0.0
    }

    fn holder(&self, caller: Caller, [across, down]: [i32; 2]) -> UsageOwner {
        match self.scope {
            Scope::Faction => UsageOwner::Faction(caller.faction),
            Scope::Area(metres) => {
                let [x, z] = caller.place.map(|coordinate| (coordinate / metres).floor() as i32);
                UsageOwner::Square(x.saturating_add(across), z.saturating_add(down))
            }
            Scope::Agent | Scope::World => UsageOwner::World,
        }
    }

    /// Returns how many runs count against a caller, and the tick at which the last of their cooldowns ends.
    pub fn spent(&self, own: &AgentUsage, shared: &SharedUsage, caller: impl FnOnce() -> Caller) -> (u32, Tick) {
        let reach = match self.scope {
            Scope::Agent => return own.get(self.key).map_or((0, 0), |uses| (uses.count, uses.ready_at)),
            Scope::Area(metres) => Some(metres),
            Scope::Faction | Scope::World => None,
        };
        let (caller, squares) = (caller(), if reach.is_some() { -1..=1 } else { 0..=0 });
        let is_near = |uses: &&Use| {
            let (x, z) = (uses.place[0] - caller.place[0], uses.place[1] - caller.place[1]);
            reach.is_none_or(|metres| x * x + z * z <= metres * metres)
        };
        (squares.clone())
            .flat_map(|across| squares.clone().map(move |down| [across, down]))
            .filter_map(|square| shared.0.get(&(self.key, self.holder(caller, square))))
            .flatten()
            .filter(is_near)
            .fold((0, 0), |(count, ready_at), uses| (uses.count.saturating_add(count), uses.ready_at.max(ready_at)))
    }

    /// Whether another run is allowed at the tick `now`, given the result of [`Quota::spent`].
    pub fn allows(&self, (count, ready_at): (u32, Tick), now: Tick) -> bool {
        ready_at <= now && self.limit.is_none_or(|limit| count < limit)
    }

    /// Records a run whose cooldown ends at `ready_at`.
    pub fn charge(&self, own: &mut AgentUsage, shared: &mut SharedUsage, caller: Caller, ready_at: Tick) {
        if self.is_unlimited() {
            return;
        }
        let uses = if self.scope == Scope::Agent {
            own.entry(self.key)
        } else {
            let records = shared.0.entry((self.key, self.holder(caller, [0, 0]))).or_default();
            records.retain(|uses| self.limit.is_some() || uses.ready_at > caller.now);
            let place = if matches!(self.scope, Scope::Area(_)) { caller.place } else { [0.0; 2] };
            let index = records.iter().position(|uses| uses.place == place).unwrap_or_else(|| {
                records.push(Use { place, ..Use::default() });
                records.len() - 1
            });
            &mut records[index]
        };
        (uses.count, uses.ready_at) = (uses.count.saturating_add(1), ready_at);
    }
}
