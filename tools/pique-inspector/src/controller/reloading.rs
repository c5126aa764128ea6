//! Gives the world each new version of the pack, and keeps the reason when it does not take one.

use pique::{LoadError, Pack, Scenario, inspect};

use super::Controller;
use crate::protocol::Problem;
use crate::source::{Mode, Source};

impl Controller {
    pub fn set_pack(&mut self, pack: Pack) {
        self.problems = pack.warnings().iter().map(Problem::from).collect();
        (self.pack, self.refusal, self.scene) = (Some(pack), None, self.scene + 1);
    }

    /// The error says why the world is not running what is on disk.
    pub(super) fn on_pack_loaded(
        &mut self,
        loaded: Result<Pack, LoadError>,
        source: &mut dyn Source,
    ) -> Result<(), String> {
        (self.loads, self.version) = (self.loads + 1, self.version + 1);
        let pack = loaded.map_err(|error| {
            self.problems = error.diagnostics.iter().map(Problem::from).collect();
            error.diagnostics.iter().find(|it| it.is_error).map(ToString::to_string).unwrap_or_default()
        })?;
        if let Some(name) = self.pack.as_ref().and_then(|old| new_name(source.title(), old, &pack)) {
            self.view.rename_scenario(source.title(), name);
            source.rename(name);
        }
        self.set_pack(pack);
        self.runtime_problems.clear();
        self.reload(source);
        self.refusal.clone().map_or(Ok(()), Err)
    }

    fn reload(&mut self, source: &mut dyn Source) {
        match self.pack.as_ref().map(|pack| source.reload(pack)) {
            Some(Ok(())) => self.forget_from(source.world().tick()),
            Some(Err(error)) => self.refusal = Some(format!("the world cannot reload the changed pack: {error}")),
            None => {}
        }
    }

    /// Reloads a scenario's world if it is on an older pack, so that playing from before an edit uses the new data.
    pub(super) fn bring_up_to_date(&mut self, source: &mut dyn Source) {
        let is_behind = self.pack.as_ref().is_some_and(|pack| !inspect::is_on(source.world(), pack));
        if source.mode() == Mode::Scenario && is_behind && self.refusal.is_none() {
            self.reload(source);
        }
    }
}

/// Returns the name that a scenario has been given. It is taken to be renamed if it has gone and just one other has come.
fn new_name<'a>(name: &str, old: &Pack, new: &'a Pack) -> Option<&'a str> {
    let mut added = new.scenarios().iter().map(Scenario::name).filter(|it| old.scenario(it).is_err());
    (old.scenario(name).is_ok() && new.scenario(name).is_err()).then_some(())?;
    added.next().filter(|_| added.next().is_none())
}
