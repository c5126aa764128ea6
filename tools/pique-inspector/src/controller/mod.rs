//! Holds the state of the page's controls and answers the page's requests, on the thread that owns the world.

mod answers;
mod reloading;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use pique::inspect::{self, Backdrop};
use pique::{Command, Error, InterestId, InterestSpec, Pack};

use crate::event_log::{EventLog, Row};
use crate::hindsight::Hindsight;
use crate::player::{Keys, Player, PlayerInput, first_player};
use crate::protocol::{Answer, FrameRequest, Message, Problem, Reply, Request, json};
use crate::script::{Cue, Script};
use crate::source::{Mode, Source};
use crate::view::View;

/// Stepping pauses after this long, so that the page's requests get a turn.
const TIME_SLICE: Duration = Duration::from_millis(25);

/// A page that has sent no request for this long is taken to be closed, and its keys are released.
const PAGE_TIMEOUT: Duration = Duration::from_secs(3);
const SPEEDS: std::ops::RangeInclusive<f64> = 0.01..=64.0;
const MAX_RUNTIME_PROBLEMS: usize = 50;
/// The most ticks that one press of a key can ask for.
const MAX_MOVE: u64 = 100_000;

pub struct Controller {
    /// The last version of the pack that loaded, if the page may edit it.
    pack: Option<Pack>,
    log: EventLog,
    is_playing: bool,
    speed: f64,
    /// The number of steps that are due and have not been run.
    steps_due: f64,
    /// The tick that a seek is stepping toward.
    target: Option<u64>,
    /// The ticks that each press of a step key has yet to run. They come after the seek.
    presses: VecDeque<u64>,
    view: View,
    script: Script,
    hindsight: Hindsight,
    /// The reason that the world is not running `pack`, if it has refused it.
    refusal: Option<String>,
    broke_on: Option<Row>,
    player: Option<Player>,
    /// The errors and warnings of the last load of the pack.
    problems: Vec<Problem>,
    /// The errors and warnings of the run.
    runtime_problems: Vec<Problem>,
    /// Counts changes to anything, so that the page can tell when to ask for another frame.
    version: u64,
    /// Counts changes to the scene, which is the pack and the level.
    scene: u64,
    /// Counts loads of the pack's files.
    loads: u64,
    /// Counts the starts of a scenario.
    runs: u64,
    backdrop: Option<Backdrop>,
    /// The requests for a frame that are waiting for a change, each with the time at which it arrived.
    waiting: Vec<(FrameRequest, Reply, Instant)>,
    last_asked: Instant,
}

impl Controller {
    pub fn new() -> Self {
        let (pack, log, target, broke_on, player, problems, runtime_problems, backdrop, waiting) = Default::default();
        let (presses, view, script, hindsight, refusal) = Default::default();
        Self {
            pack,
            log,
            is_playing: true,
            speed: 1.0,
            steps_due: 0.0,
            target,
            presses,
            view,
            script,
            hindsight,
            refusal,
            broke_on,
            player,
            problems,
            runtime_problems,
            version: 0,
            // The count starts from the process id, so that a page which was left open does not mistake another run's
            // scene for the one that it has.
            scene: u64::from(std::process::id()) << 20,
            loads: 0,
            runs: 0,
            backdrop,
            waiting,
            last_asked: Instant::now(),
        }
    }

    /// Pauses at the start of a run.
    pub fn start(&mut self, source: &dyn Source) {
        (self.is_playing, self.target, self.player, self.log, self.runtime_problems) = Default::default();
        (self.presses, self.script, self.hindsight, self.refusal) = Default::default();
        self.runs += 1;
        self.log.record(source.world());
        self.log.names.learn(source.world());
    }

    /// Forgets what is known of a tick and of all later ones, since they will go differently.
    fn forget_from(&mut self, tick: u64) {
        self.log.truncate(tick);
        self.hindsight = Hindsight::default();
    }

    /// Forgets whatever had been run, dropped or played after the tick that is being shown.
    fn forget_future(&mut self, source: &dyn Source) {
        if self.log.has_events_from(source.world().tick()) {
            self.hindsight = Hindsight::default();
        }
        self.log.truncate(source.world().tick());
        self.script.forget_after(source.world().tick());
    }

    /// Catches up with whatever the game has done to its world since the last update.
    pub fn follow(&mut self, game: &mut crate::source::Game<'_>) {
        if let Some(tick) = game.catch_up() {
            self.forget_from(tick);
            self.version += 1;
        }
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn ticks_until_due(&self) -> Option<f64> {
        let of_playing = self.is_playing.then(|| (1.0 - self.steps_due).max(0.0) / self.speed);
        (self.target.is_some() || !self.presses.is_empty()).then_some(0.0).or(of_playing)
    }

    pub fn receive(&mut self, message: Message, source: &mut dyn Source) {
        match message {
            Message::Loaded(loaded, reply) => {
                let outcome = self.on_pack_loaded(loaded, source);
                reply.map(|reply| reply.send(outcome));
            }
            Message::Ask(request, reply) => {
                self.last_asked = Instant::now();
                match request {
                    Request::Frame(request) => self.waiting.push((request, reply, Instant::now())),
                    // The page has stopped waiting for the response, so it is too late to act.
                    _ if reply.is_closed() => {}
                    request => drop(reply.send(self.respond(request, source))),
                }
            }
        }
    }

    fn report(&mut self, problem: Problem) {
        if self.runtime_problems.len() < MAX_RUNTIME_PROBLEMS && !self.runtime_problems.contains(&problem) {
            self.runtime_problems.push(problem);
        }
    }

    fn respond(&mut self, request: Request, source: &mut dyn Source) -> Answer {
        match request {
            Request::Scene => self.scene(source),
            Request::Panels(request) => self.panels(&request, source),
            Request::SoundField(sound) => json(&inspect::sound_field(source.world(), sound)),
            Request::Script(tick) => json(&self.script.to_ron(source.world(), tick)?),
            Request::View(change) => {
                self.view.change(change, source.title())?;
                self.log.names.learn(source.world());
                // The page ignores the views in frames from before this version, which would undo its change.
                self.version += 1;
                json(&self.version)
            }
            request => {
                self.version += 1;
                self.apply_control(request, source).map_err(|error| error.to_string())?;
                json(&())
            }
        }
    }

    fn apply_control(&mut self, request: Request, source: &mut dyn Source) -> Result<(), Error> {
        let refuse = |reason: &str| Err(Error::BadValue(reason.to_owned()));
        match request {
            Request::Play(is_playing) => (self.is_playing, self.steps_due, self.broke_on) = (is_playing, 0.0, None),
            Request::Speed(speed) if SPEEDS.contains(&speed) => self.speed = speed,
            Request::Speed(_) => return refuse("a speed must be from 0.01 to 64"),
            Request::Step => self.move_by(1, source)?,
            Request::Move(ticks) => self.move_by(ticks, source)?,
            Request::Seek(tick) => self.seek(tick, source)?,
            Request::Breaks(filters) => self.view.set_breaks(filters, source.title()).or_else(refuse)?,
            Request::Restart(name) => {
                let Some(pack) = &self.pack else { return refuse("no pack is open") };
                let is_same_scenario = name == source.title();
                source.restart(pack.scenario(&name)?)?;
                self.view.on_start(source.world(), &name, is_same_scenario);
                (self.scene, self.broke_on) = (self.scene + 1, None);
                let was_played = self.player.is_some();
                self.start(source);
                if was_played && first_player(source.world()).is_some() {
                    self.apply_control(Request::Order(PlayerInput::Control(true)), source)?;
                }
            }
            Request::Drop { interest, at } => {
                self.bring_up_to_date(source);
                self.call(Command::SpawnInterest(InterestSpec::new(&interest, at)), source)?;
                self.script.add(source.world().tick(), Cue::spawn(&interest, at));
            }
            Request::Remove(id) => self.call(Command::RemoveInterest(InterestId(id)), source)?,
            Request::Order(PlayerInput::Control(false)) => {
                if let Some(player) = &mut self.player {
                    player.hold(Keys::default());
                }
                self.steer(source);
                self.player = None;
            }
            Request::Order(PlayerInput::Control(true)) => {
                let player = first_player(source.world()).filter(|_| source.mode() == Mode::Scenario);
                let Some(id) = player else { return refuse("there is no player to steer") };
                (self.player, self.is_playing, self.target, self.broke_on) =
                    (Some(Player::new(source.world(), id)), true, None, None);
                self.presses.clear();
                source.forget_future();
                self.forget_future(source);
            }
            Request::Order(order) => {
                let Some((player, pack)) = self.player.as_mut().zip(self.pack.as_ref()) else {
                    return refuse("no player is being steered");
                };
                if let PlayerInput::Hold(keys) = order {
                    player.hold(keys);
                }
                let command = player.act(&order, source.world(), pack);
                command.map_or(Ok(()), |command| self.call(command, source))?;
            }
            Request::Scene
            | Request::Frame(_)
            | Request::Panels(_)
            | Request::SoundField(_)
            | Request::Script(_)
            | Request::View(_) => {}
        }
        Ok(())
    }

    fn seek(&mut self, tick: u64, source: &mut dyn Source) -> Result<(), Error> {
        let span = source.span();
        let tick = tick.min(span.end).max(span.first);
        (self.is_playing, self.broke_on, self.player, self.presses) = Default::default();
        self.target = (!source.jump_toward(tick)?).then_some(tick);
        Ok(())
    }

    /// Moves by some ticks from where the earlier presses and any seek will end, so that every press counts.
    fn move_by(&mut self, ticks: i64, source: &mut dyn Source) -> Result<(), Error> {
        let mut count = ticks.unsigned_abs().min(MAX_MOVE);
        (self.is_playing, self.broke_on) = Default::default();
        if ticks > 0 {
            self.presses.push_back(count);
            return Ok(());
        }
        while let Some(last) = self.presses.pop_back() {
            if last > count {
                self.presses.push_back(last - count);
                return Ok(());
            }
            count -= last;
        }
        self.seek(self.target.unwrap_or(source.world().tick()).saturating_sub(count), source)
    }

    fn call(&mut self, command: Command, source: &mut dyn Source) -> Result<(), Error> {
        let cue = Cue::of(&command, source.world());
        let result = source.call(command);
        // A refused use produces an event, so it is part of the run like any other call.
        if matches!(result, Ok(()) | Err(Error::Refused(_))) {
            self.target = None;
            self.forget_future(source);
            cue.into_iter().for_each(|cue| self.script.add(source.world().tick(), cue));
        }
        result
    }

    fn steer(&mut self, source: &mut dyn Source) {
        let Some((player, pack)) = self.player.as_mut().zip(self.pack.as_ref()) else { return };
        if self.last_asked.elapsed() > PAGE_TIMEOUT {
            player.hold(Keys::default());
        }
        for command in player.steer(source.world(), pack) {
            self.call(command, source).ok();
        }
    }

    /// Runs the steps that are due after that many ticks of real time, or continues a seek.
    pub fn advance(&mut self, source: &mut dyn Source, ticks: f64) {
        let start = Instant::now();
        while let Some(target) = self.target {
            if source.world().tick() >= target || !self.step(source) {
                (self.target, self.version) = (None, self.version + 1);
            } else if start.elapsed() > TIME_SLICE {
                return;
            }
        }
        while let Some(ticks) = self.presses.pop_front() {
            // A break ends one press, and the later ones go on from there.
            if self.play_one(source) && ticks > 1 {
                self.presses.push_front(ticks - 1);
            }
            if start.elapsed() > TIME_SLICE {
                return;
            }
        }
        if self.is_playing {
            self.steps_due += ticks * self.speed;
        }
        while self.is_playing && self.steps_due >= 1.0 {
            self.steps_due -= 1.0;
            self.is_playing = self.play_one(source);
            // A world that cannot keep up runs slower, and does not catch up later.
            if start.elapsed() > TIME_SLICE {
                self.steps_due = self.steps_due.min(1.0 - f64::EPSILON);
            }
        }
    }

    /// Plays one step, and returns whether play can go on.
    fn play_one(&mut self, source: &mut dyn Source) -> bool {
        self.bring_up_to_date(source);
        self.steer(source);
        let from = source.world().tick();
        let has_stepped = self.step(source);
        self.broke_on = self.log.find(from..source.world().tick(), self.view.breaks_in(source.title()));
        has_stepped && self.broke_on.is_none()
    }

    /// Runs one step, and returns whether there was a step to run.
    fn step(&mut self, source: &mut dyn Source) -> bool {
        let stepped = source.step();
        self.version += 1;
        if self.log.record(source.world()) {
            source.world().diagnostics().iter().for_each(|problem| self.report(problem.into()));
        }
        stepped.unwrap_or_else(|error| {
            let has_diverged = matches!(error, Error::Diverged { .. });
            // Once a replay has diverged, every later tick differs too, so only the first difference is reported.
            if !has_diverged || !self.runtime_problems.iter().any(|problem| problem.is_error) {
                self.report(Problem::error(error.to_string()));
            }
            has_diverged
        })
    }
}
