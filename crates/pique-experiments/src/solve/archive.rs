//! The moments that the search has reached, and the choice of which to go on from.
//!
//! Moments are grouped into stages by the player's deeds, and within a stage into [cells](super::cells). A cell keeps the
//! earliest moment at which she got there, and a few later ones, since the guards are elsewhere by then. A cell that has
//! seldom been tried, or is near the target, is chosen first.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use pique::{AgentId, Event, Snapshot, inspect};
use pique_core::Random;

use super::Problem;
use super::attempt::{AttemptResult, Reached, Start};
use super::cells::{Cell, CellKey, Cells};
use super::plan::{Deed, Step, StopReason, append};
use super::snapshots::{self, Snapshots};
use super::targets::{Survey, Target};

/// The share of the attempts that start from a standoff.
const STANDOFF_SHARE: f64 = 0.4;
/// The later moments that a cell keeps beside its earliest.
const LATER_MOMENTS: usize = 3;
/// Past this many stages, one is added only for a deed or an option that is new.
const MAX_STAGES: usize = 2000;
/// A stage's targets are looked for again after this many attempts, since things come and go.
const SURVEY_PERIOD: u32 = 24;
/// A cell that has been tried once more is worth as much as one that is this many metres further from the target.
const METRES_PER_TRY: f32 = 4.0;

pub(super) struct Moment {
    parent: Option<usize>,
    /// The steps that lead here from the parent.
    steps: Vec<Step>,
    pub tick: u64,
    pub at: Vec3,
}

pub(super) struct Stage {
    pub deeds: Vec<Deed>,
    pub objectives_done: usize,
    /// The deeds that she has done since the last objective.
    side_deeds: u32,
    /// How much this stage has turned up that no earlier one had. It is tried in proportion.
    merit: f32,
    tries: u32,
    pub survey: Survey,
    pub cells: Cells,
}

pub(super) struct Archive<'a> {
    problem: &'a Problem,
    pub moments: Vec<Moment>,
    pub stages: Vec<Stage>,
    stage_indices: BTreeMap<Vec<Deed>, usize>,
    pub first_snapshot: Arc<Snapshot>,
    snapshots: Snapshots,
    /// The deeds, the options and the cells that any stage has had, each with the number of objectives done.
    known_deeds: BTreeSet<(usize, Deed)>,
    known_options: BTreeSet<(usize, String)>,
    pub known_cells: BTreeSet<(usize, CellKey)>,
    /// How many attempts ended with each kind of event from each agent, with the first such event.
    pub failures: BTreeMap<(&'static str, Option<pique::Name>), (u64, Event)>,
}

impl<'a> Archive<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (world, player) = (&problem.start, problem.player);
        let mut archive = Self {
            problem,
            moments: vec![Moment { parent: None, steps: Vec::new(), tick: 0, at: player.position(world) }],
            stages: Vec::new(),
            stage_indices: BTreeMap::new(),
            first_snapshot: world.snapshot().into(),
            snapshots: snapshots::cache_for(inspect::population(world)),
            known_deeds: BTreeSet::new(),
            known_options: BTreeSet::new(),
            known_cells: BTreeSet::new(),
            failures: BTreeMap::new(),
        };
        archive.add_stage(None, Vec::new(), problem.hints.survey(world, player, &[]));
        archive.add_to_cell(0, CellKey::place(player.position(world)), 0, None, &mut Random::new(0));
        archive
    }

    pub fn has_stage(&self, deeds: &[Deed]) -> bool {
        self.stage_indices.contains_key(deeds)
    }

    /// Whether a moment would be the first in its cell, or clearly the earliest.
    pub fn is_improved_by(&self, deeds: &[Deed], key: CellKey, tick: u64) -> bool {
        let stage = self.stage_indices.get(deeds).map(|&index| &self.stages[index]);
        let cell = stage.and_then(|stage| Some(&stage.cells.all[stage.cells.index_of(key)?]));
        cell.is_none_or(|cell| self.is_clearly_earlier(tick, cell.earliest))
    }

    fn is_clearly_earlier(&self, tick: u64, moment: usize) -> bool {
        tick + tick / 16 < self.moments[moment].tick
    }

    /// The steps from one moment to a later one. With `None`, they are from the start.
    pub fn steps_between(&self, from: Option<usize>, to: usize) -> Vec<Step> {
        let line = std::iter::successors(Some(to), |&moment| self.moments[moment].parent);
        let line: Vec<usize> = line.take_while(|&moment| Some(moment) != from).collect();
        let mut plan = Vec::new();
        line.iter()
            .rev()
            .flat_map(|&moment| &self.moments[moment].steps)
            .for_each(|step| append(&mut plan, step.clone()));
        plan
    }

    fn choose_stage(&self, random: &mut Random) -> usize {
        let most_done = self.stages.iter().map(|stage| stage.objectives_done).max().unwrap_or(0);
        // An objective may have been done in a way that leads nowhere, so the search never stops looking for other ways.
        let done = if random.unit() < 0.6 { most_done } else { random.below(most_done as u32 + 1) as usize };
        let roll = random.unit();
        let cost = |stage: &Stage| {
            let (tries, depth) = (stage.tries as f32 + 1.0, stage.side_deeds as f32);
            match roll {
                ..0.3 => (stage.side_deeds == 0).then_some(tries),
                ..0.85 => (stage.merit > 0.0).then(|| tries / stage.merit),
                // Some goals need several deeds, none of which shows any gain alone.
                ..0.95 => (stage.merit == 0.0).then_some(tries * depth),
                _ => Some(tries / (1.0 + depth * depth * depth)),
            }
        };
        let stages = self.stages.iter().enumerate().filter(|(_, stage)| stage.objectives_done == done);
        let best = stages.min_by_key(|(_, stage)| (cost(stage).unwrap_or(f32::MAX).to_bits(), stage.tries));
        best.map_or(0, |(index, _)| index)
    }

    fn choose_target(survey: &Survey, random: &mut Random) -> Option<Target> {
        let mut pick = |list: &[Target]| list.get(random.below(list.len().max(1) as u32) as usize).cloned();
        let (lead, other) = (pick(&survey.leads), pick(&survey.others));
        let share_of_leads = lead.as_ref().map_or(0.0, |lead| if lead.is_reachable { 0.6 } else { 0.1 });
        match random.unit() {
            roll if roll < share_of_leads => lead,
            ..0.92 => other.or(lead),
            _ => None,
        }
    }

    /// Picks the best of a random few cells. The fewer they are, the more the search wanders.
    fn choose_cell(&self, stage: &Stage, target: Option<&Target>, random: &mut Random) -> usize {
        let (rivals, heeds_target) = ([4, 32, 256][random.below(3) as usize], random.unit() < 0.7);
        let cost = |cell: &Cell| {
            let moment = &self.moments[cell.earliest];
            // Something on another floor is further off than it looks.
            let gap = target
                .filter(|_| heeds_target)
                .map_or(0.0, |it| ((it.at - moment.at) * Vec3::new(1.0, 4.0, 1.0)).length());
            let lateness = moment.tick as f32 / (self.problem.last_tick + 1) as f32;
            let replaying = if self.snapshots.contains(&cell.earliest) { 0.0 } else { 2.0 };
            cell.tries as f32 + gap / METRES_PER_TRY + 3.0 * lateness + replaying
        };
        let Cells { all, places, standoffs, .. } = &stage.cells;
        let among = if !standoffs.is_empty() && random.unit() < STANDOFF_SHARE { standoffs } else { places };
        let picks = (0..rivals).map(|_| among[random.below(among.len() as u32) as usize]);
        picks.min_by_key(|&index| cost(&all[index]).to_bits()).unwrap_or(0)
    }

    pub fn choose_start(&mut self, random: &mut Random, work_limit: u64) -> Start {
        let index = self.choose_stage(random);
        let target = Self::choose_target(&self.stages[index].survey, random);
        let cell_index = self.choose_cell(&self.stages[index], target.as_ref(), random);
        let stage = &mut self.stages[index];
        let cell = &mut stage.cells.all[cell_index];
        (stage.tries, cell.tries) = (stage.tries + 1, cell.tries + 1);
        let later =
            cell.later.get(random.below(2 * LATER_MOMENTS as u32) as usize).filter(|it| self.snapshots.contains(it));
        let (moment, watcher) = (later.copied().unwrap_or(cell.earliest), cell.watcher);
        let (deeds, surveys) = (stage.deeds.clone(), stage.tries.is_multiple_of(SURVEY_PERIOD));
        let mut line = std::iter::successors(Some(moment), |&moment| self.moments[moment].parent);
        let (base, snapshot) = line
            .find_map(|it| Some((it, self.snapshots.get(&it)?.clone())))
            .unwrap_or((0, self.first_snapshot.clone()));
        Start {
            stage: index,
            cell: cell_index,
            watcher,
            moment,
            snapshot,
            last_order: self.moments[base].steps.last().map(|step| step.order.clone()),
            catch_up: self.steps_between(Some(base), moment),
            random: Random::new(random.bits()),
            deeds,
            target,
            surveys,
            work_limit,
        }
    }

    /// Adds what an attempt has found. It returns the whole plan, if the attempt reached the goal.
    pub fn merge(&mut self, start: &Start, result: AttemptResult, random: &mut Random) -> Option<Vec<Step>> {
        if let Some(snapshot) = result.start_snapshot {
            self.snapshots.put(start.moment, snapshot.into());
        }
        if let Some(survey) = result.survey {
            self.stages[start.stage].survey = survey;
        }
        let (mut parent, mut stage) = (start.moment, start.stage);
        for Reached { steps, at, standoff, deeds, snapshot, survey } in result.reached {
            self.moments.push(Moment { parent: Some(parent), steps, tick: snapshot.tick(), at });
            parent = self.moments.len() - 1;
            let known = self.stage_indices.get(&deeds).copied();
            if let Some(index) = known.or_else(|| self.add_stage(Some(stage), deeds, survey?)) {
                stage = index;
                for key in standoff.into_iter().chain([CellKey::place(at)]) {
                    self.add_to_cell(stage, key, parent, start.watcher, random);
                }
                self.snapshots.put(parent, snapshot.into());
            }
        }
        match result.ending {
            Some(StopReason::Goal(_)) => {
                let mut plan = self.steps_between(None, parent);
                result.last_steps.into_iter().for_each(|step| append(&mut plan, step));
                return Some(plan);
            }
            Some(StopReason::Avoided(event)) => {
                let watcher = event.agent.as_ref().map(|agent| agent.id).filter(|&id| id != self.problem.player.0);
                self.stages[start.stage].cells.all[start.cell].watcher = watcher;
                let agent = event.agent.as_ref().map(|agent| agent.name.clone());
                self.failures.entry((event.kind.name(), agent)).or_insert((0, *event)).0 += 1;
            }
            _ => {}
        }
        None
    }

    fn add_stage(&mut self, parent: Option<usize>, deeds: Vec<Deed>, survey: Survey) -> Option<usize> {
        let done = self.problem.hints.objectives_done(&deeds);
        let parent = parent.map(|index| &self.stages[index]).filter(|parent| parent.objectives_done == done);
        let side_deeds = parent.map_or(0, |parent| parent.side_deeds + 1);
        let new_deeds = deeds.iter().filter(|&deed| self.known_deeds.insert((done, deed.clone())));
        // There is always one more guard to knock out, so that counts for less than using something.
        let of_deeds =
            new_deeds.map(|deed| if matches!(deed, Deed::KnockedOut(_)) { 0.3 } else { 1.0 }).fold(0.0, f32::max);
        let new_options = survey.options.iter().filter(|&option| self.known_options.insert((done, option.clone())));
        let is_key = |option: &String| option.starts_with("key ");
        let of_options: f32 = new_options.map(|option| if is_key(option) { 8.0 } else { 4.0 }).sum();
        let merit = if side_deeds == 0 { 1.0 } else { of_deeds + of_options.min(12.0) };
        if merit == 0.0 && self.stages.len() >= MAX_STAGES {
            return None;
        }
        self.stage_indices.insert(deeds.clone(), self.stages.len());

        self.stages.push(Stage {
            deeds,
            objectives_done: done,
            side_deeds,
            merit,
            tries: 0,
            survey,
            cells: Cells::default(),
        });
        Some(self.stages.len() - 1)
    }

    fn add_to_cell(
        &mut self,
        stage: usize,
        key: CellKey,
        moment: usize,
        watcher: Option<AgentId>,
        random: &mut Random,
    ) {
        let (cells, tick) = (&self.stages[stage].cells, self.moments[moment].tick);
        let existing = cells.index_of(key);
        let is_earliest = existing.is_some_and(|cell| self.is_clearly_earlier(tick, cells.all[cell].earliest));
        let stage = &mut self.stages[stage];
        let Some(cell) = existing.map(|index| &mut stage.cells.all[index]) else {
            // A stage that gets her to places where no other has, as a disguise does, is worth more tries.
            if matches!(key, CellKey::Place(_))
                && self.known_cells.insert((stage.objectives_done, key))
                && stage.side_deeds > 0
            {
                stage.merit = stage.merit.max((stage.merit + 0.03).min(6.0));
            }
            return stage.cells.add(key, moment, watcher);
        };
        let mut later = moment;
        if is_earliest {
            (later, cell.earliest, cell.tries) = (cell.earliest, moment, cell.tries / 2);
        }
        match cell.later.len() < LATER_MOMENTS {
            true => cell.later.push(later),
            false => cell.later[random.below(LATER_MOMENTS as u32) as usize] = later,
        }
    }
}
