//! Sweeps: one scenario, run for every combination of some values and seeds.
//!
//! Runs are numbered. The seed changes fastest, and the first field slowest. Any run can be done alone, so the command
//! can go on after an interruption, and a cluster can share the runs out.

mod results;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use pique::{Error, Level, Pack, Scenario};
use pique_core::key_of;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use results::{RunResult, Summary, Tally};

use crate::level_source::{CopiedFiles, LevelSource};
use crate::overrides::set_field;
use crate::pack_texts::{PackTexts, without_location};
use crate::pattern::{Matcher, Pattern};
use crate::seeds::MAX_RUNS;

/// At most this many compiled combinations are kept in memory.
const KEPT_COMBINATIONS: usize = 128;

/// What to run, and what to count.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    /// With `None`, each combination runs once, with the scenario's own seed.
    pub seeds: Option<Vec<u64>>,
    /// The path of each field, with the values that it takes.
    pub fields: Vec<(String, Vec<String>)>,
    /// The name of each measure, with its pattern.
    pub measures: Vec<(String, String)>,
    /// The time at which each run stops, in place of the scenario's.
    pub until: Option<f64>,
}

impl Request {
    /// Checks what can be checked without the pack.
    fn check(&self) -> Result<(), Error> {
        let refuse = |cause: String| Err(Error::BadValue(cause));
        crate::check_seconds("`until`", self.until)?;
        let counts = self.fields.iter().map(|(_, values)| values.len()).chain(self.seeds.as_ref().map(Vec::len));
        match counts.fold(1_usize, usize::saturating_mul) {
            0 => return refuse("a sweep needs at least one seed, and at least one value for each field".to_owned()),
            runs if runs > MAX_RUNS => return refuse(format!("this sweep is over the limit of {MAX_RUNS} runs")),
            _ => {}
        }
        for (index, (path, _)) in self.fields.iter().enumerate() {
            // A later field that holds an earlier one would wipe it out.
            let is_inside =
                |inner: &str| inner.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
            if let Some((earlier, _)) = self.fields[..index].iter().find(|(earlier, _)| is_inside(earlier)) {
                return refuse(format!("`{earlier}` is set twice, the second time by `{path}`"));
            }
            if self.seeds.is_some() && matches!(path.split('.').collect::<Vec<_>>()[..], ["Scenario", _, "seed"]) {
                return refuse(format!("`{path}` would change nothing, since the sweep gives the seeds"));
            }
        }
        for (index, (name, _)) in self.measures.iter().enumerate() {
            if name.is_empty() || self.measures[..index].iter().any(|(earlier, _)| earlier == name) {
                return refuse(format!("each measure needs a name of its own, and `{name}` is not one"));
            }
        }
        Ok(())
    }
}

pub struct Sweep {
    request: Request,
    pack: PackTexts,
    /// The level of the scenario as it is written.
    level: Option<Level>,
    /// The level's files, if the sweep came from another machine. Otherwise they are read from the disk.
    level_files: Option<CopiedFiles>,
    patterns: Vec<Pattern>,
    compiled: Mutex<BTreeMap<usize, Scenario>>,
}

impl Sweep {
    /// Checks the request and its measures. [`Sweep::check_values`] checks its fields.
    pub fn new(pack: &Pack, scenario: &Scenario, request: Request) -> Result<Self, Error> {
        Self::from_parts(PackTexts::new(pack, scenario), request, scenario.settings().level, None)
    }

    fn from_parts(
        pack: PackTexts,
        request: Request,
        level: Option<Level>,
        level_files: Option<CopiedFiles>,
    ) -> Result<Self, Error> {
        request.check()?;
        let patterns = request.measures.iter().map(|(_, text)| Pattern::new("the measure", text, &pack, &level));
        let patterns = patterns.collect::<Result<_, _>>()?;
        Ok(Self { request, pack, level, level_files, patterns, compiled: Mutex::default() })
    }

    /// Compiles every combination, so that a wrong path or value is refused before anything runs. It returns the
    /// warnings that the values cause.
    pub fn check_values(&self, threads: u32) -> Result<Vec<String>, Error> {
        let check = |combination| {
            let pack = self.compile(combination, self.level_source())?;
            self.keep(combination, pack.scenario(&self.pack.scenario)?, false);
            Ok(pack.warnings().iter().map(without_location).collect())
        };
        let checked: Vec<Result<Vec<String>, Error>> =
            crate::thread_pool(threads)?.install(|| (0..self.combination_count()).into_par_iter().map(check).collect());
        let mut warnings = checked.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
        if !warnings.is_empty() {
            let unchanged = self.pack.compile(self.level.clone(), self.level_source())?;
            warnings.retain(|warning| unchanged.warnings().iter().all(|it| without_location(it) != *warning));
            warnings.sort();
            warnings.dedup();
        }
        Ok(warnings)
    }

    /// Copies the level files that any combination reads.
    fn copy_level_files(&self) -> Result<CopiedFiles, Error> {
        let files = RefCell::new(self.level_files.clone().unwrap_or_default());
        if self.level_files.is_none() {
            self.pack.compile(None, LevelSource::Copying(&files))?;
            for combination in (0..self.combination_count()).filter(|_| self.may_change_level()) {
                self.compile(combination, LevelSource::Copying(&files))?;
            }
        }
        Ok(files.into_inner())
    }

    /// Packs the sweep with all its files, for [`Sweep::from_bytes`] on a machine that has none of them.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        postcard::to_stdvec(&(env!("CARGO_PKG_VERSION"), &self.pack, &self.request, self.copy_level_files()?))
            .map_err(|_| Error::BadValue("cannot send the sweep: a path in its pack is not valid Unicode".to_owned()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let damaged = |_| Error::BadValue("those bytes are not a sweep".to_owned());
        let (version, rest) = postcard::take_from_bytes::<&str>(bytes).map_err(damaged)?;
        if version != env!("CARGO_PKG_VERSION") {
            let own = env!("CARGO_PKG_VERSION");
            return Err(Error::BadValue(format!("the sweep is from Pique {version}, and this machine has {own}")));
        }
        let (pack, request, files): (PackTexts, Request, CopiedFiles) = postcard::from_bytes(rest).map_err(damaged)?;
        let level = pack.compile(None, LevelSource::Copied(&files))?.scenario(&pack.scenario)?.settings().level;
        Self::from_parts(pack, request, level, Some(files))
    }

    /// A hash of everything that decides the results.
    pub fn fingerprint(&self) -> Result<u64, Error> {
        let texts: Vec<&String> = self.pack.layers.iter().flatten().map(|(_, text)| text).collect();
        let level = self.level.as_ref().map(pique::tooling::level_bytes);
        let files = if self.may_change_level() { self.copy_level_files()? } else { CopiedFiles::default() };
        let all = (env!("CARGO_PKG_VERSION"), texts, &self.pack.scenario, level, files.contents(), &self.request);
        Ok(key_of(postcard::to_stdvec(&all).unwrap_or_default()))
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn combination_count(&self) -> usize {
        self.request.fields.iter().map(|(_, values)| values.len()).product()
    }

    pub fn seed_count(&self) -> usize {
        self.request.seeds.as_ref().map_or(1, Vec::len)
    }

    pub fn run_count(&self) -> usize {
        self.combination_count() * self.seed_count()
    }

    /// The value of each field in a combination.
    pub fn values(&self, mut combination: usize) -> Vec<&str> {
        let mut values = Vec::new();
        for (_, choices) in self.request.fields.iter().rev() {
            values.insert(0, choices[combination % choices.len()].as_str());
            combination /= choices.len();
        }
        values
    }

    fn may_change_level(&self) -> bool {
        self.request.fields.iter().any(|(path, _)| path.starts_with("Scenario."))
    }

    fn level_source(&self) -> LevelSource<'_> {
        self.level_files.as_ref().map_or(LevelSource::Disk, LevelSource::Copied)
    }

    fn compile(&self, combination: usize, source: LevelSource<'_>) -> Result<Pack, Error> {
        let (mut pack, mut settings) = (self.pack.clone(), Vec::new());
        for ((path, _), value) in self.request.fields.iter().zip(self.values(combination)) {
            set_field(&mut pack, path, value)
                .map_err(|cause| Error::BadValue(format!("cannot set `{path}`: {cause}")))?;
            settings.push(format!("`{path}={value}`"));
        }
        pack.compile(self.level.clone().filter(|_| !self.may_change_level()), source)
            .map_err(|cause| Error::BadValue(format!("cannot set {}: {cause}", settings.join(" with "))))
    }

    /// Keeps a compiled combination. Runs go in order, so the one to make room by is the lowest.
    fn keep(&self, combination: usize, scenario: &Scenario, makes_room: bool) {
        let mut kept = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if makes_room && kept.len() >= KEPT_COMBINATIONS {
            kept.pop_first();
        }
        if makes_room || combination < KEPT_COMBINATIONS {
            kept.insert(combination, scenario.clone());
        }
    }

    fn scenario(&self, combination: usize) -> Result<Scenario, Error> {
        if let Some(kept) = self.compiled.lock().unwrap_or_else(PoisonError::into_inner).get(&combination) {
            return Ok(kept.clone());
        }
        let pack = self.compile(combination, self.level_source())?;
        pack.scenario(&self.pack.scenario).inspect(|scenario| self.keep(combination, scenario, true)).cloned()
    }

    fn run_one(&self, run: usize) -> Result<RunResult, Error> {
        if run >= self.run_count() {
            return Err(Error::BadValue(format!("there is no run {run}: the sweep has {}", self.run_count())));
        }
        let scenario = self.scenario(run / self.seed_count())?;
        let mut world =
            crate::start_world(&scenario, self.request.seeds.as_ref().map(|seeds| seeds[run % seeds.len()]))?;
        let last = world.tick_at(self.request.until.unwrap_or(scenario.seconds()));
        let mut matchers: Vec<Matcher<'_>> = self.patterns.iter().map(Matcher::new).collect();
        let mut result =
            RunResult { seed: world.settings().seed, tallies: vec![Tally::default(); matchers.len()], warning: None };
        while world.tick() <= last {
            world.step();
            for (matcher, tally) in matchers.iter_mut().zip(&mut result.tallies) {
                for event in matcher.after_step(&world)? {
                    *tally = Tally { count: tally.count + 1, first: tally.first.or(Some(event.time)) };
                }
            }
            if result.warning.is_none() {
                result.warning = world.diagnostics().first().map(without_location);
            }
        }
        Ok(result)
    }

    /// Does the runs with these numbers in parallel. Each result is passed on when it is ready, so not in order.
    pub fn run<E: From<Error> + Send>(
        &self,
        runs: impl Iterator<Item = usize> + Send,
        threads: u32,
        on_result: impl FnMut(usize, RunResult) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let on_result = Mutex::new(on_result);
        crate::thread_pool(threads)?.install(|| {
            runs.par_bridge().try_for_each(|run| {
                let result = self.run_one(run)?;
                on_result.lock().unwrap_or_else(PoisonError::into_inner)(run, result)
            })
        })
    }
}
