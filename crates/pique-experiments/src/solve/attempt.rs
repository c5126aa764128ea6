//! One attempt: from a moment in the archive, a few random moves, and then a dash toward a target.

use std::sync::Arc;

use glam::Vec3;
use pique::{AgentId, AgentView, Error, Name, Snapshot, inspect};
use pique_core::Random;

use super::Problem;
use super::archive::Archive;
use super::cells::CellKey;
use super::plan::{Deed, Order, Playthrough, Step, StopReason, append};
use super::targets::{Subject, Survey, Target};
use crate::player::{Gait, Press};

/// The seconds between two decisions. A press of a key takes as long, so that a person could keep up.
const STEP_SECONDS: f64 = 0.5;
/// A walk is given up after this many steps without moving.
const STEPS_UNTIL_STUCK: u32 = 6;
/// A moment at which someone's awareness of the player is above this is not kept, since it seldom leads anywhere.
const MAX_AWARENESS: f32 = 0.5;
/// The work of the questions that an attempt asks about the level, and of a survey.
const WORK_OF_ATTEMPT: u64 = 100;
const WORK_OF_SURVEY: u64 = 1000;

/// Where an attempt starts, and what it is after.
pub(super) struct Start {
    pub stage: usize,
    pub cell: usize,
    /// The agent with whom standoffs are looked for.
    pub watcher: Option<AgentId>,
    pub moment: usize,
    /// The snapshot of the moment or of an earlier one, the order that was in force then, and the steps from there.
    pub snapshot: Arc<Snapshot>,
    pub last_order: Option<Order>,
    pub catch_up: Vec<Step>,
    pub deeds: Vec<Deed>,
    pub target: Option<Target>,
    /// Whether to look for the stage's targets again.
    pub surveys: bool,
    pub random: Random,
    pub work_limit: u64,
}

/// A moment that is worth keeping.
pub(super) struct Reached {
    /// The steps since the last such moment.
    pub steps: Vec<Step>,
    pub at: Vec3,
    pub standoff: Option<CellKey>,
    pub deeds: Vec<Deed>,
    pub snapshot: Snapshot,
    /// The targets from here, if this moment begins a stage.
    pub survey: Option<Survey>,
}

#[derive(Default)]
pub(super) struct AttemptResult {
    /// The snapshot of the starting moment, if that had to be played again.
    pub start_snapshot: Option<Snapshot>,
    pub survey: Option<Survey>,
    pub reached: Vec<Reached>,
    /// The steps after the last moment that was kept.
    pub last_steps: Vec<Step>,
    pub ending: Option<StopReason>,
    pub work: u64,
}

pub(super) fn play(problem: &Problem, archive: &Archive<'_>, start: &Start) -> Result<AttemptResult, Error> {
    problem.with_world(&start.snapshot, |world| {
        let (mut game, mut result) =
            (Playthrough::new(problem, world, start.last_order.clone()), AttemptResult::default());
        result.ending = game.play_all(&start.catch_up).err();
        result.start_snapshot = (!start.catch_up.is_empty()).then(|| game.world.snapshot());
        result.survey = start.surveys.then(|| problem.hints.survey(game.world, problem.player, &start.deeds));
        game.work += WORK_OF_ATTEMPT + if start.surveys { WORK_OF_SURVEY } else { 0 };
        game.deeds.clone_from(&start.deeds);
        let mut attempt = Attempt {
            work_limit: game.work + start.work_limit,
            last_cell: CellKey::place(problem.player.position(game.world)),
            last_standoff: None,
            watcher: start.watcher,
            deeds_kept: start.deeds.len(),
            random: start.random,
            game,
            archive,
            result,
        };
        if attempt.result.ending.is_none() {
            attempt.result.ending = attempt.run(start.target.as_ref()).err();
        }
        AttemptResult { work: attempt.game.work, ..attempt.result }
    })
}

struct Attempt<'a> {
    game: Playthrough<'a>,
    archive: &'a Archive<'a>,
    random: Random,
    work_limit: u64,
    result: AttemptResult,
    watcher: Option<AgentId>,
    /// The cells and the number of deeds of the last moment that was kept.
    last_standoff: Option<CellKey>,
    last_cell: CellKey,
    deeds_kept: usize,
}

/// Every move goes on until it is over, or until the plan ends.
type Move = Result<(), StopReason>;

impl Attempt<'_> {
    fn run(&mut self, target: Option<&Target>) -> Move {
        let moves = self.random.weighted([3.0, 4.0, 2.0, 1.0].into_iter()).unwrap_or(0);
        for _ in 0..moves.max(usize::from(target.is_none())) {
            match self.random.weighted([30.0, 40.0, 12.0, 5.0, 6.0, 4.0].into_iter()) {
                Some(0) => self.wait_a_while()?,
                Some(1) => self.wander()?,
                Some(2) => self.throw()?,
                Some(3) => self.use_something_in_reach()?,
                Some(4) => self.attack_someone_near()?,
                _ => self.press_keys(None)?,
            }
        }
        if let Some(target) = target.filter(|_| self.chance(0.85)) {
            let (gait, seconds) = (self.gait(), self.between(4.0, 60.0));
            match target.subject {
                Subject::Agent(id) => self.attack(id, gait, seconds)?,
                _ => self.go_for(target, gait, seconds)?,
            }
        }
        Ok(())
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.unit() < probability
    }

    /// A random number that is as likely to be in one octave of the range as in another.
    fn between(&mut self, least: f64, most: f64) -> f64 {
        least * libm::pow(most / least, self.random.unit())
    }

    fn pick<T>(&mut self, mut choices: Vec<T>) -> Option<T> {
        (!choices.is_empty()).then(|| choices.swap_remove(self.random.below(choices.len() as u32) as usize))
    }

    fn gait(&mut self) -> Gait {
        [Gait::Sneak, Gait::Sneak, Gait::Walk, Gait::Run][self.random.below(4) as usize]
    }

    fn position(&self) -> Vec3 {
        self.game.problem.player.position(self.game.world)
    }

    fn steps_in(seconds: f64) -> u32 {
        (seconds / STEP_SECONDS).ceil() as u32
    }

    /// Plays one step, and keeps the moment if it is worth keeping.
    fn step(&mut self, order: Order) -> Move {
        if self.game.work >= self.work_limit {
            return Err(StopReason::Stuck);
        }
        let step = Step { order, ticks: self.game.world.tick_at(STEP_SECONDS).max(1) };
        append(&mut self.result.last_steps, step.clone());
        self.game.play(&step)?;
        let choices = std::mem::take(&mut self.game.choices);
        if choices > 0 {
            let choice = self.random.below(choices as u32);
            return self.step(Order::Press(Press::Choose(choice)));
        }
        let (at, tick) = (self.position(), self.game.world.tick());
        let is_elsewhere = CellKey::place(at) != self.last_cell;
        let standoff = self.watcher.and_then(|watcher| CellKey::standoff(self.game.world, at, watcher));
        let is_improved = |key| self.archive.is_improved_by(&self.game.deeds, key, tick);
        if self.game.deeds.len() > self.deeds_kept
            || is_elsewhere && is_improved(CellKey::place(at))
            || standoff != self.last_standoff && standoff.is_some_and(is_improved)
            || self.chance(if is_elsewhere { 0.1 } else { 0.02 })
        {
            self.keep_moment(at, standoff);
        }
        Ok(())
    }

    fn keep_moment(&mut self, at: Vec3, standoff: Option<CellKey>) {
        let (Problem { player, hints, .. }, world) = (self.game.problem, &*self.game.world);
        if world.view().agents().any(|other| other.awareness_of(player.0) > MAX_AWARENESS)
            && self.is_afraid_of_being_seen()
        {
            return;
        }
        let deeds = self.game.deeds.clone();
        let begins_stage = deeds.len() > self.deeds_kept && !self.archive.has_stage(&deeds);
        let survey = begins_stage.then(|| hints.survey(world, *player, &deeds));
        self.game.work += 2 * inspect::population(world) as u64 + if begins_stage { WORK_OF_SURVEY } else { 0 };
        (self.last_cell, self.last_standoff, self.deeds_kept) = (CellKey::place(at), standoff, deeds.len());
        let steps = std::mem::take(&mut self.result.last_steps);
        self.result.reached.push(Reached { steps, at, standoff, deeds, snapshot: world.snapshot(), survey });
    }

    fn is_afraid_of_being_seen(&self) -> bool {
        self.game.problem.avoid.iter().any(|pattern| pattern.written.text_of("event") == Some("saw"))
    }

    fn wait(&mut self, seconds: f64) -> Move {
        let is_crouching = self.chance(0.7);
        (0..Self::steps_in(seconds)).try_for_each(|_| self.step(Order::Wait { is_crouching }))
    }

    fn wait_a_while(&mut self) -> Move {
        let longest = if self.chance(0.15) { 150.0 } else { 15.0 };
        let seconds = self.between(longest / 15.0, longest);
        self.wait(seconds)
    }

    /// Walks until she is there, is stuck, runs out of time, or `is_near_enough`. It returns whether she got there.
    fn walk(
        &mut self,
        to: Vec3,
        gait: Gait,
        seconds: f64,
        is_near_enough: impl Fn(&Self) -> bool,
    ) -> Result<bool, StopReason> {
        let mut still_steps = 0;
        for _ in 0..Self::steps_in(seconds) {
            let before = self.position();
            if is_near_enough(self) || before.distance(to) < 0.3 {
                return Ok(true);
            }
            self.step(Order::Go(to, gait))?;
            still_steps = if self.position().distance(before) < 0.05 { still_steps + 1 } else { 0 };
            if still_steps >= STEPS_UNTIL_STUCK {
                return Ok(self.position().distance(to) < 1.5);
            }
        }
        Ok(false)
    }

    fn wander(&mut self) -> Move {
        let (metres, gait) = (self.between(3.0, 24.0) as f32, self.gait());
        let to = inspect::random_point_near(self.game.world, self.game.problem.player.0, metres, &mut self.random);
        to.map_or(Ok(()), |to| self.walk(to, gait, 12.0, |_| false).map(drop))
    }

    fn throw(&mut self) -> Move {
        if !inspect::has_action(self.game.world, inspect::THROW) {
            return self.wander();
        }
        let (sine, cosine) = libm::sincosf(self.random.unit() as f32 * std::f32::consts::TAU);
        let metres = inspect::THROW_METRES * (0.3 + self.random.unit() as f32).min(1.0);
        self.step(Order::Press(Press::Throw(self.position() + Vec3::new(cosine, 0.0, sine) * metres)))?;
        let seconds = self.between(0.5, 10.0);
        self.wait(seconds)
    }

    /// Presses the key, and waits for the role that it may have given her.
    fn press_and_wait(&mut self, press: Press) -> Move {
        self.step(Order::Press(press))?;
        let player = self.game.problem.player;
        let is_crouching =
            player.awake(self.game.world).is_some_and(|agent| agent.stance() == pique::Stance::Crouching);
        for _ in 0..Self::steps_in(self.between(10.0, 120.0)) {
            if !player.has_role(self.game.world) {
                break;
            }
            self.step(Order::Wait { is_crouching })?;
        }
        Ok(())
    }

    fn use_something_in_reach(&mut self) -> Move {
        let (player, world) = (self.game.problem.player, &*self.game.world);
        let mut choices = player.doors_in_reach(world);
        choices.extend(world.usable_nearby(player.0).into_iter().flatten().map(Press::Use));
        self.pick(choices).map_or(Ok(()), |press| self.press_and_wait(press))
    }

    fn go_for(&mut self, target: &Target, gait: Gait, seconds: f64) -> Move {
        let player = self.game.problem.player;
        let instance = if let Subject::Instance(id) = target.subject { Some(id) } else { None };
        let can_use =
            |attempt: &Self| instance.is_some_and(|id| attempt.game.world.can_use(player.0, id, None).is_ok());
        if !self.walk(target.at, gait, seconds, can_use)? {
            return Ok(());
        }
        // Some things have to be used at the right time, and some take a while to have their effect.
        if self.chance(0.2) {
            self.wait_a_while()?;
        }
        match instance.filter(|_| can_use(self)) {
            Some(id) => self.press_and_wait(Press::Use(id))?,
            None if self.chance(0.5) => self.use_something_in_reach()?,
            None => self.wait(1.0)?,
        }
        if self.chance(0.2) { self.wait_a_while() } else { Ok(()) }
    }

    /// Presses a few of the scenario's own keys, with the pointer on an agent.
    fn press_keys(&mut self, aimed: Option<AgentId>) -> Move {
        for _ in 0..1 + self.random.below(3) {
            let mut keys = self.game.problem.player.offered_keys(self.game.world, aimed);
            if keys.iter().any(|key| key.target.is_some()) && self.random.unit() < 0.8 {
                keys.retain(|key| key.target.is_some());
            }
            let letters: Vec<Name> = keys.iter().map(|key| key.letter.into()).collect();
            if let Some(letter) = self.pick(letters) {
                self.step(Order::Press(Press::Key(letter, aimed)))?;
            }
        }
        Ok(())
    }

    fn attack_someone_near(&mut self) -> Move {
        let (player, world) = (self.game.problem.player, &*self.game.world);
        if !inspect::has_action(world, inspect::STRIKE) && inspect::key_letters(world).is_empty() {
            return self.wait_a_while();
        }
        let near =
            world.view().agents_within(self.position(), 12.0).filter(|it| it.id() != player.0 && !it.is_knocked_out());
        let mut near: Vec<AgentId> = near.map(AgentView::id).collect();
        near.sort_unstable();
        let gait = self.gait();
        self.pick(near).map_or(Ok(()), |id| self.attack(id, gait, 12.0))
    }

    /// Follows an agent until he is in reach, and strikes him or presses a key. On the way she may try the keys that aim.
    fn attack(&mut self, id: AgentId, gait: Gait, seconds: f64) -> Move {
        let (player, eagerness) = (self.game.problem.player, self.between(0.03, 1.0));
        for _ in 0..Self::steps_in(seconds) {
            let world = &*self.game.world;
            let Some(at) = world.view().agent(id).filter(|it| !it.is_knocked_out()).map(AgentView::position) else {
                break;
            };
            let is_in_reach = inspect::victim(world, player.0).is_some_and(|victim| victim.id() == id);
            let can_strike = is_in_reach && inspect::has_action(world, inspect::STRIKE);
            let has_keys = !player.offered_keys(world, Some(id)).is_empty();
            let can_aim = has_keys && inspect::is_clear(world, self.position().into(), at);
            if can_strike && (!has_keys || self.chance(0.4)) {
                return self.step(Order::Press(Press::Strike));
            }
            if is_in_reach || can_aim && self.chance(eagerness) {
                return self.press_keys(Some(id));
            }
            self.step(Order::Follow(id, gait))?;
        }
        Ok(())
    }
}
