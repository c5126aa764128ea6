//! The state of the page's controls, and the answers to what it asks. It lives on the thread that has the world.

use std::time::{Duration, Instant};

use pique::inspect::{self, Backdrop};
use pique::{AgentId, Command, Error, InterestId, InterestSpec, LoadError, Pack, Scenario};
use serde_json::json;

use crate::frame::frame;
use crate::journal::{Filter, Journal, Row};
use crate::panels;
use crate::player::{Keys, Order, Player, first_player};
use crate::protocol::{Answer, FrameRequest, Message, PanelsRequest, Problem, Reply, Request, json};
use crate::source::{Mode, Source};

/// Stepping stops for a turn at the page's requests after this long.
const SLICE: Duration = Duration::from_millis(25);
/// How long a request for a frame waits for something to change.
const LONGEST_WAIT: Duration = Duration::from_millis(500);
/// A page that has asked nothing for this long has gone, and holds no keys.
const ABSENCE: Duration = Duration::from_secs(3);
const SPEEDS: std::ops::RangeInclusive<f64> = 0.01..=64.0;
const MOST_FAULTS: usize = 50;
const MOST_BREAKS: usize = 64;

pub struct Session {
    /// The last version of the pack that loaded, if the page may edit it.
    pack: Option<Pack>,
    journal: Journal,
    is_playing: bool,
    speed: f64,
    /// The steps that are owed.
    credit: f64,
    /// The tick that it is on its way to.
    target: Option<u64>,
    breaks: Vec<Filter>,
    broke_on: Option<Row>,
    player: Option<Player>,
    /// Those of the last load, and those of the run.
    problems: Vec<Problem>,
    faults: Vec<Problem>,
    /// These count changes, so that the page can tell when to ask again: of anything, of the scene, of the pack's files.
    version: u64,
    scene: u64,
    loads: u64,
    backdrop: Option<Backdrop>,
    waiting: Vec<(FrameRequest, Reply, Instant)>,
    last_asked: Instant,
}

impl Session {
    pub fn new() -> Self {
        let (pack, journal, target, breaks, broke_on, player, problems, faults, backdrop, waiting) = Default::default();
        Self {
            pack,
            journal,
            is_playing: true,
            speed: 1.0,
            credit: 0.0,
            target,
            breaks,
            broke_on,
            player,
            problems,
            faults,
            version: 0,
            // A page that was left open must not take another run's scene for its own.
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

    /// Stands paused at the start of a run.
    pub fn start(&mut self, source: &dyn Source) {
        (self.is_playing, self.target, self.player, self.journal, self.faults) = Default::default();
        self.journal.note(source.world());
    }

    /// Keeps up with whatever a game has done to its world since the last update.
    pub fn follow(&mut self, game: &mut crate::source::Game<'_>) {
        if let Some(tick) = game.catch_up() {
            self.journal.cut(tick);
            self.version += 1;
        }
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn ticks_until_due(&self) -> Option<f64> {
        let of_playing = self.is_playing.then(|| (1.0 - self.credit).max(0.0) / self.speed);
        self.target.map(|_| 0.0).or(of_playing)
    }

    pub fn receive(&mut self, message: Message, source: &mut dyn Source) {
        match message {
            Message::Loaded(loaded) => self.take_up(loaded, source),
            Message::Ask(request, reply) => {
                self.last_asked = Instant::now();
                match request {
                    Request::Frame(request) => self.waiting.push((request, reply, Instant::now())),
                    // Nobody is left to hear the answer, so it is too late to act.
                    _ if reply.is_closed() => {}
                    request => drop(reply.send(self.ask(request, source))),
                }
            }
        }
    }

    fn take_up(&mut self, loaded: Result<Pack, LoadError>, source: &mut dyn Source) {
        (self.loads, self.version) = (self.loads + 1, self.version + 1);
        match loaded {
            Ok(pack) => {
                self.set_pack(pack);
                self.faults.clear();
                self.reload(source);
            }
            Err(error) => self.problems = error.diagnostics.iter().map(Problem::from).collect(),
        }
    }

    fn reload(&mut self, source: &mut dyn Source) {
        match self.pack.as_ref().map(|pack| source.reload(pack)) {
            Some(Ok(())) => self.journal.cut(source.world().tick()),
            Some(Err(error)) => {
                self.fault(Problem::error(format!("the world cannot take up the changed pack: {error}")))
            }
            None => {}
        }
    }

    /// Going on from a moment before the pack was changed tries that moment again with the new data.
    fn bring_up_to_date(&mut self, source: &mut dyn Source) {
        if source.mode() == Mode::Scenario
            && self.pack.as_ref().is_some_and(|pack| !inspect::is_on(source.world(), pack))
        {
            self.reload(source);
        }
    }

    fn fault(&mut self, fault: Problem) {
        if self.faults.len() < MOST_FAULTS && !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    fn ask(&mut self, request: Request, source: &mut dyn Source) -> Answer {
        match request {
            Request::Scene => self.scene(source),
            Request::Panels(request) => self.panels(&request, source),
            Request::SoundField(sound) => json(&inspect::sound_field(source.world(), sound)),
            request => {
                self.version += 1;
                self.obey(request, source).map_err(|error| error.to_string())?;
                json(&())
            }
        }
    }

    fn obey(&mut self, request: Request, source: &mut dyn Source) -> Result<(), Error> {
        let refuse = |reason: &str| Err(Error::BadValue(reason.to_owned()));
        match request {
            Request::Play(is_playing) => (self.is_playing, self.credit, self.broke_on) = (is_playing, 0.0, None),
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
            Request::Breaks(breaks) if breaks.len() <= MOST_BREAKS => self.breaks = breaks,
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
            Request::Order(Order::Control(false)) => {
                self.player.iter_mut().for_each(|player| player.hold(Keys::default()));
                self.steer(source);
                self.player = None;
            }
            Request::Order(Order::Control(true)) => {
                let player = first_player(source.world()).filter(|_| source.mode() == Mode::Scenario);
                let Some(id) = player else { return refuse("there is no player to steer") };
                (self.player, self.is_playing, self.target, self.broke_on) = (Some(Player::new(id)), true, None, None);
                source.forget_future();
                self.journal.cut(source.world().tick());
            }
            Request::Order(order) => {
                let Some((player, pack)) = self.player.as_mut().zip(self.pack.as_ref()) else {
                    return refuse("no player is being steered");
                };
                if let Order::Hold(keys) = order {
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
        // A refused use is an event, and so a part of the run like any other call.
        if matches!(result, Ok(()) | Err(Error::Refused(_))) {
            self.target = None;
            self.journal.cut(source.world().tick());
        }
        result
    }

    fn steer(&mut self, source: &mut dyn Source) {
        let Some((player, pack)) = self.player.as_mut().zip(self.pack.as_ref()) else { return };
        if self.last_asked.elapsed() > ABSENCE {
            player.hold(Keys::default());
        }
        for command in player.steer(source.world(), pack) {
            self.call(command, source).ok();
        }
    }

    /// Lets the time of that many ticks pass.
    pub fn advance(&mut self, source: &mut dyn Source, ticks: f64) {
        let start = Instant::now();
        while let Some(target) = self.target {
            if source.world().tick() >= target || !self.step(source) {
                (self.target, self.version) = (None, self.version + 1);
            } else if start.elapsed() > SLICE {
                return;
            }
        }
        if self.is_playing {
            self.credit += ticks * self.speed;
        }
        while self.is_playing && self.credit >= 1.0 {
            self.credit -= 1.0;
            self.play_one(source);
            // A world that cannot keep up runs slower, and owes nothing for it.
            if start.elapsed() > SLICE {
                self.credit = self.credit.min(1.0 - f64::EPSILON);
            }
        }
    }

    fn play_one(&mut self, source: &mut dyn Source) {
        self.bring_up_to_date(source);
        self.steer(source);
        let from = source.world().tick();
        let goes_on = self.step(source);
        self.broke_on = self.journal.find(from..source.world().tick(), &self.breaks);
        self.is_playing &= goes_on && self.broke_on.is_none();
    }

    /// Says whether there was a step to take.
    fn step(&mut self, source: &mut dyn Source) -> bool {
        let stepped = source.step();
        self.version += 1;
        if self.journal.note(source.world()) {
            source.world().diagnostics().iter().for_each(|fault| self.fault(fault.into()));
        }
        stepped.unwrap_or_else(|error| {
            let has_diverged = matches!(error, Error::Diverged { .. });
            // Once a replay has gone astray, every later tick differs too.
            if !has_diverged || !self.faults.iter().any(|fault| fault.is_error) {
                self.fault(Problem::error(error.to_string()));
            }
            has_diverged
        })
    }

    /// Sends a frame to each request that has something new to see, or has waited long enough.
    pub fn answer(&mut self, source: &dyn Source) {
        let world = source.world();
        if !self.backdrop.as_ref().is_some_and(|backdrop| backdrop.is_behind(world)) {
            (self.backdrop, self.scene, self.version) = (Some(Backdrop::of(world)), self.scene + 1, self.version + 1);
        }
        let version = self.version;
        let is_due = |(request, _, since): &mut (FrameRequest, Reply, Instant)| {
            request.seen != Some(version) || since.elapsed() >= LONGEST_WAIT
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
            reply.send(frame(world, &self.journal, &request, status)).ok();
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
            "events": self.journal.list(&request.filter, world.tick()),
            "problems": self.problems.iter().chain(&self.faults).collect::<Vec<_>>(),
        }))
    }
}
