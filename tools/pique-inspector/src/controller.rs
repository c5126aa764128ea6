//! Holds the state of the page's controls and answers the page's requests, on the thread that owns the world.

use std::time::{Duration, Instant};

use pique::inspect::{self, Backdrop};
use pique::{AgentId, Command, Error, InterestId, InterestSpec, LoadError, Pack, Scenario};
use serde_json::json;

use crate::event_log::{EventLog, Filter, Row};
use crate::frame::frame;
use crate::panels;
use crate::player::{Keys, Player, PlayerInput, first_player};
use crate::protocol::{Answer, FrameRequest, Message, PanelsRequest, Problem, Reply, Request, json};
use crate::source::{Mode, Source};

/// Stepping pauses after this long, so that the page's requests get a turn.
const TIME_SLICE: Duration = Duration::from_millis(25);
/// How long a request for a frame waits for something to change.
const FRAME_WAIT: Duration = Duration::from_millis(500);
/// A page that has sent no request for this long is taken to be closed, and its keys are released.
const PAGE_TIMEOUT: Duration = Duration::from_secs(3);
const SPEEDS: std::ops::RangeInclusive<f64> = 0.01..=64.0;
const MAX_RUNTIME_PROBLEMS: usize = 50;
const MAX_BREAKS: usize = 64;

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
    breaks: Vec<Filter>,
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
    backdrop: Option<Backdrop>,
    /// The requests for a frame that are waiting for a change, each with the time at which it arrived.
    waiting: Vec<(FrameRequest, Reply, Instant)>,
    last_asked: Instant,
}

impl Controller {
    pub fn new() -> Self {
        let (pack, log, target, breaks, broke_on, player, problems, runtime_problems, backdrop, waiting) =
            Default::default();
        Self {
            pack,
            log,
            is_playing: true,
            speed: 1.0,
            steps_due: 0.0,
            target,
            breaks,
            broke_on,
            player,
            problems,
            runtime_problems,
            version: 0,
            // The count starts from the process id, so that a page which was left open does not mistake another run's
            // scene for the one that it has.
            scene: u64::from(std::process::id()) << 20,
            loads: 0,
            backdrop,
            waiting,
            last_asked: Instant::now(),
        }
    }

    pub fn set_pack(&mut self, pack: Pack) {
        self.problems = pack.warnings().iter().map(Problem::from).collect();
        (self.pack, self.scene) = (Some(pack), self.scene + 1);
    }

    /// Pauses at the start of a run.
    pub fn start(&mut self, source: &dyn Source) {
        (self.is_playing, self.target, self.player, self.log, self.runtime_problems) = Default::default();
        self.log.record(source.world());
    }

    /// Catches up with whatever the game has done to its world since the last update.
    pub fn follow(&mut self, game: &mut crate::source::Game<'_>) {
        if let Some(tick) = game.catch_up() {
            self.log.truncate(tick);
            self.version += 1;
        }
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn ticks_until_due(&self) -> Option<f64> {
        let of_playing = self.is_playing.then(|| (1.0 - self.steps_due).max(0.0) / self.speed);
        self.target.map(|_| 0.0).or(of_playing)
    }

    pub fn receive(&mut self, message: Message, source: &mut dyn Source) {
        match message {
            Message::Loaded(loaded) => self.on_pack_loaded(loaded, source),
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

    fn on_pack_loaded(&mut self, loaded: Result<Pack, LoadError>, source: &mut dyn Source) {
        (self.loads, self.version) = (self.loads + 1, self.version + 1);
        match loaded {
            Ok(pack) => {
                self.set_pack(pack);
                self.runtime_problems.clear();
                self.reload(source);
            }
            Err(error) => self.problems = error.diagnostics.iter().map(Problem::from).collect(),
        }
    }

    fn reload(&mut self, source: &mut dyn Source) {
        match self.pack.as_ref().map(|pack| source.reload(pack)) {
            Some(Ok(())) => self.log.truncate(source.world().tick()),
            Some(Err(error)) => {
                self.report(Problem::error(format!("the world cannot take up the changed pack: {error}")))
            }
            None => {}
        }
    }

    /// Reloads a scenario's world if it is on an older pack, so that playing from before an edit uses the new data.
    fn bring_up_to_date(&mut self, source: &mut dyn Source) {
        if source.mode() == Mode::Scenario
            && self.pack.as_ref().is_some_and(|pack| !inspect::is_on(source.world(), pack))
        {
            self.reload(source);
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
            Request::Step => {
                (self.is_playing, self.target, self.broke_on) = Default::default();
                self.play_one(source);
            }
            Request::Seek(tick) => {
                let span = source.span();
                let tick = tick.min(span.end).max(span.first);
                (self.is_playing, self.broke_on, self.player) = Default::default();
                self.target = (!source.jump_toward(tick)?).then_some(tick);
            }
            Request::Breaks(breaks) if breaks.len() <= MAX_BREAKS => self.breaks = breaks,
            Request::Breaks(_) => return refuse("there may be at most 64 breaks"),
            Request::Restart(name) => {
                let Some(pack) = &self.pack else { return refuse("no pack is open") };
                source.restart(pack.scenario(&name)?)?;
                (self.scene, self.broke_on) = (self.scene + 1, None);
                self.start(source);
            }
            Request::Drop { interest, at } => {
                self.bring_up_to_date(source);
                self.call(Command::SpawnInterest(InterestSpec::new(&interest, at)), source)?;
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
                (self.player, self.is_playing, self.target, self.broke_on) = (Some(Player::new(id)), true, None, None);
                source.forget_future();
                self.log.truncate(source.world().tick());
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
            Request::Scene | Request::Frame(_) | Request::Panels(_) | Request::SoundField(_) => {}
        }
        Ok(())
    }

    fn call(&mut self, command: Command, source: &mut dyn Source) -> Result<(), Error> {
        let result = source.call(command);
        // A refused use produces an event, so it is part of the run like any other call.
        if matches!(result, Ok(()) | Err(Error::Refused(_))) {
            self.target = None;
            self.log.truncate(source.world().tick());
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
        if self.is_playing {
            self.steps_due += ticks * self.speed;
        }
        while self.is_playing && self.steps_due >= 1.0 {
            self.steps_due -= 1.0;
            self.play_one(source);
            // A world that cannot keep up runs slower, and does not catch up later.
            if start.elapsed() > TIME_SLICE {
                self.steps_due = self.steps_due.min(1.0 - f64::EPSILON);
            }
        }
    }

    fn play_one(&mut self, source: &mut dyn Source) {
        self.bring_up_to_date(source);
        self.steer(source);
        let from = source.world().tick();
        let has_stepped = self.step(source);
        self.broke_on = self.log.find(from..source.world().tick(), &self.breaks);
        self.is_playing &= has_stepped && self.broke_on.is_none();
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

    /// Sends a frame to each request that has something new to see, or has waited long enough.
    pub fn send_frames(&mut self, source: &dyn Source) {
        let world = source.world();
        if !self.backdrop.as_ref().is_some_and(|backdrop| backdrop.is_behind(world)) {
            (self.backdrop, self.scene, self.version) = (Some(Backdrop::of(world)), self.scene + 1, self.version + 1);
        }
        let version = self.version;
        let is_due = |(request, _, since): &mut (FrameRequest, Reply, Instant)| {
            request.seen != Some(version) || since.elapsed() >= FRAME_WAIT
        };
        let due: Vec<_> = self.waiting.extract_if(.., is_due).collect();
        for (request, reply, _) in due.into_iter().filter(|(_, reply, _)| !reply.is_closed()) {
            let status = json!({
                "version": self.version,
                "scene": self.scene,
                "loads": self.loads,
                "span": source.span(),
                "is_playing": self.is_playing,
                "speed": self.speed,
                "target": self.target,
                "broke_on": self.broke_on,
                "is_outdated": self.pack.as_ref().is_some_and(|pack| !inspect::is_on(world, pack)),
                "player": self.player.as_ref().zip(self.pack.as_ref()).map(|(player, pack)| player.prompts(world, pack)),
            });
            reply.send(frame(world, &self.log, &request, status)).ok();
        }
    }

    fn scene(&self, source: &dyn Source) -> Answer {
        let scenarios = self.pack.iter().filter(|_| source.mode() == Mode::Scenario).flat_map(Pack::scenarios);
        json(&json!({
            "version": self.scene,
            "mode": source.mode(),
            "title": source.title(),
            "scenarios": scenarios.map(Scenario::name).collect::<Vec<_>>(),
            "can_edit": self.pack.is_some(),
            "can_play": source.mode() == Mode::Scenario && first_player(source.world()).is_some(),
            "event_kinds": inspect::event_kinds().collect::<Vec<_>>(),
            "world": inspect::scene(source.world()),
        }))
    }

    fn panels(&self, request: &PanelsRequest, source: &dyn Source) -> Answer {
        let world = source.world();
        let (state, situation) = (request.state.as_deref(), request.situation.as_deref());
        json(&json!({
            "tick": world.tick(),
            "agent": request.agent.and_then(|id| panels::agent(world, AgentId::from_bits(id), state, situation)),
            "interest": request.interest.and_then(|id| panels::interest(world, InterestId(id))),
            "facts": panels::facts(world),
            "events": self.log.list(&request.filter, world.tick()),
            "problems": self.problems.iter().chain(&self.runtime_problems).collect::<Vec<_>>(),
        }))
    }
}
