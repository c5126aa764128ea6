//! A scenario that the inspector runs itself. Any past tick is made again from a snapshot and the changes since.

use std::collections::BTreeMap;

use pique::{Command, Error, Pack, Scenario, Snapshot, Threads, World};

use super::moments::Moments;
use super::{Mode, Source, Span};

/// Past this many ticks with a change in them, the start of the timeline moves up.
const MOST_CHANGED_TICKS: usize = 50_000;
const TICKS_BETWEEN_SNAPSHOTS: u64 = 15;

enum Change {
    Call(Command),
    Reload(Pack),
}

pub struct Rehearsal {
    world: World,
    name: String,
    threads: Threads,
    /// The tick after the scenario's last. It can be run beyond that.
    end: u64,
    head: u64,
    /// Each is of the world before the changes of its tick.
    moments: Moments<Snapshot>,
    changes: BTreeMap<u64, Vec<Change>>,
}

impl Rehearsal {
    pub fn new(scenario: &Scenario, threads: Threads) -> Result<Self, Error> {
        let mut settings = scenario.settings();
        settings.threads = threads.clone();
        let world = World::from_scenario(scenario, settings)?;
        let mut moments = Moments::default();
        moments.offer(&world, TICKS_BETWEEN_SNAPSHOTS, || world.snapshot());
        let (name, end) = (scenario.name().to_owned(), world.tick_at(scenario.seconds()) + 1);
        Ok(Self { world, name, threads, end, head: 0, moments, changes: BTreeMap::new() })
    }

    fn repeat_changes(&mut self) {
        for change in self.changes.get(&self.world.tick()).into_iter().flatten() {
            // Under a changed pack, a call may have lost its meaning.
            match change {
                Change::Call(command) => self.world.call(command.clone()).ok(),
                Change::Reload(pack) => self.world.reload(pack).ok(),
            };
        }
    }

    fn note(&mut self, change: Change) {
        self.changes.entry(self.world.tick()).or_default().push(change);
        while self.changes.len() > MOST_CHANGED_TICKS && self.moments.forget_first() {
            self.changes = self.changes.split_off(&self.moments.first_tick().unwrap_or_default());
        }
    }

    fn branch(&mut self) {
        self.head = self.world.tick();
        self.moments.forget_from(self.head + 1);
    }
}

impl Source for Rehearsal {
    fn mode(&self) -> Mode {
        Mode::Scenario
    }

    fn title(&self) -> &str {
        &self.name
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn span(&self) -> Span {
        Span { first: self.moments.first_tick().unwrap_or_default(), head: self.head, end: self.end.max(self.head) }
    }

    fn step(&mut self) -> Result<bool, Error> {
        self.world.step();
        self.head = self.head.max(self.world.tick());
        self.moments.offer(&self.world, TICKS_BETWEEN_SNAPSHOTS, || self.world.snapshot());
        self.repeat_changes();
        Ok(true)
    }

    fn jump_toward(&mut self, tick: u64) -> Result<bool, Error> {
        if let Some(snapshot) = self.moments.shortcut(self.world.tick(), tick) {
            self.world.restore(snapshot)?;
            self.repeat_changes();
        }
        Ok(false)
    }

    fn call(&mut self, command: Command) -> Result<(), Error> {
        let result = self.world.call(command.clone());
        if matches!(result, Ok(()) | Err(Error::Refused(_))) {
            self.forget_future();
            self.note(Change::Call(command));
        }
        result
    }

    fn forget_future(&mut self) {
        self.branch();
        self.changes.split_off(&(self.head + 1));
    }

    /// What was dropped or played later on is kept, so that it happens again under the new data.
    fn reload(&mut self, pack: &Pack) -> Result<(), Error> {
        self.world.reload(pack)?;
        self.branch();
        for (_, changes) in self.changes.range_mut(self.head + 1..) {
            changes.retain(|change| matches!(change, Change::Call(_)));
        }
        self.note(Change::Reload(pack.clone()));
        self.end = pack.scenario(&self.name).map_or(self.end, |scenario| self.world.tick_at(scenario.seconds()) + 1);
        Ok(())
    }

    fn restart(&mut self, scenario: &Scenario) -> Result<(), Error> {
        *self = Self::new(scenario, self.threads.clone())?;
        Ok(())
    }
}
