//! A scenario that the inspector runs itself. A past tick is rebuilt from a snapshot and the changes that followed it.

use std::collections::BTreeMap;

use pique::{Command, Error, Pack, Scenario, Snapshot, Threads, World};

use super::checkpoints::Checkpoints;
use super::{Mode, Source, Span};

/// When more ticks than this have changes, the start of the timeline moves forward.
const MAX_CHANGED_TICKS: usize = 50_000;
const TICKS_BETWEEN_SNAPSHOTS: u64 = 15;

enum Change {
    Call(Command),
    Reload(Pack),
}

pub struct ScenarioRun {
    world: World,
    name: String,
    threads: Threads,
    /// The tick after the scenario's last. The world can be run beyond it.
    end: u64,
    head: u64,
    /// Each snapshot is taken before the changes of its tick.
    checkpoints: Checkpoints<Snapshot>,
    changes: BTreeMap<u64, Vec<Change>>,
}

impl ScenarioRun {
    pub fn new(scenario: &Scenario, threads: Threads) -> Result<Self, Error> {
        let mut settings = scenario.settings();
        settings.threads = threads.clone();
        let world = World::from_scenario(scenario, settings)?;
        let mut checkpoints = Checkpoints::default();
        checkpoints.offer(&world, TICKS_BETWEEN_SNAPSHOTS, || world.snapshot());
        let (name, end) = (scenario.name().to_owned(), world.tick_at(scenario.seconds()) + 1);
        Ok(Self { world, name, threads, end, head: 0, checkpoints, changes: BTreeMap::new() })
    }

    fn reapply_changes(changes: &BTreeMap<u64, Vec<Change>>, world: &mut World) {
        for change in changes.get(&world.tick()).into_iter().flatten() {
            // Errors are ignored, because a call may no longer be valid after the pack has changed.
            match change {
                Change::Call(command) => world.call(command.clone()).ok(),
                Change::Reload(pack) => world.reload(pack).ok(),
            };
        }
    }

    fn record_change(&mut self, change: Change) {
        self.changes.entry(self.world.tick()).or_default().push(change);
        while self.changes.len() > MAX_CHANGED_TICKS && self.checkpoints.forget_first() {
            self.changes = self.changes.split_off(&self.checkpoints.first_tick().unwrap_or_default());
        }
    }

    fn branch(&mut self) {
        self.head = self.world.tick();
        self.checkpoints.forget_from(self.head + 1);
    }
}

impl Source for ScenarioRun {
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
        Span { first: self.checkpoints.first_tick().unwrap_or_default(), head: self.head, end: self.end.max(self.head) }
    }

    fn step(&mut self) -> Result<bool, Error> {
        self.world.step();
        self.head = self.head.max(self.world.tick());
        self.checkpoints.offer(&self.world, TICKS_BETWEEN_SNAPSHOTS, || self.world.snapshot());
        Self::reapply_changes(&self.changes, &mut self.world);
        Ok(true)
    }

    fn jump_toward(&mut self, tick: u64) -> Result<bool, Error> {
        if let Some(snapshot) = self.checkpoints.shortcut(self.world.tick(), tick) {
            self.world.restore(snapshot)?;
            Self::reapply_changes(&self.changes, &mut self.world);
        }
        Ok(false)
    }

    fn look_back(&mut self, tick: u64, look: &mut dyn FnMut(&World)) {
        let checkpoint = self.checkpoints.before(tick).filter(|checkpoint| checkpoint.0 <= tick);
        if let Some(((_, snapshot), mut past)) = checkpoint.zip(pique::inspect::twin(&self.world))
            && past.restore(snapshot).is_ok()
        {
            while past.tick() < tick {
                Self::reapply_changes(&self.changes, &mut past);
                past.step();
            }
            look(&past);
        }
    }

    fn rename(&mut self, name: &str) {
        self.name = name.to_owned();
    }

    fn call(&mut self, command: Command) -> Result<(), Error> {
        let result = self.world.call(command.clone());
        if matches!(result, Ok(()) | Err(Error::Refused(_))) {
            self.forget_future();
            self.record_change(Change::Call(command));
        }
        result
    }

    fn forget_future(&mut self) {
        self.branch();
        self.changes.split_off(&(self.head + 1));
    }

    /// Later calls, such as dropped interests and the player's moves, are kept, so that they happen again with the new
    /// data.
    fn reload(&mut self, pack: &Pack) -> Result<(), Error> {
        self.world.reload(pack)?;
        self.branch();
        for (_, changes) in self.changes.range_mut(self.head + 1..) {
            changes.retain(|change| matches!(change, Change::Call(_)));
        }
        self.record_change(Change::Reload(pack.clone()));
        self.end = pack.scenario(&self.name).map_or(self.end, |scenario| self.world.tick_at(scenario.seconds()) + 1);
        Ok(())
    }

    fn restart(&mut self, scenario: &Scenario) -> Result<(), Error> {
        *self = Self::new(scenario, self.threads.clone())?;
        Ok(())
    }
}
