//! Answers the page's questions about the world. None of them changes it.

use std::time::{Duration, Instant};

use pique::inspect::{self, Backdrop};
use pique::{AgentId, InterestId, Pack, Scenario};
use serde_json::{Value, json};

use super::Controller;
use crate::find::find;
use crate::frame::frame;
use crate::hindsight::Case;
use crate::panels::Panels;
use crate::player::first_player;
use crate::protocol::{Answer, FrameRequest, PanelsRequest, Problem, Reply, json};
use crate::source::{Mode, Source};

/// How long a request for a frame waits for something to change.
const FRAME_WAIT: Duration = Duration::from_millis(500);
/// A world with more agents and instances than this is not taken back in time for an explanation while it is playing.
const MAX_POPULATION_FOR_HINDSIGHT: usize = 500;

impl Controller {
    /// Sends a frame to each request that has something new to see, or has waited long enough.
    pub fn send_frames(&mut self, source: &dyn Source) {
        let world = source.world();
        if !self.backdrop.as_ref().is_some_and(|backdrop| backdrop.is_current(world)) {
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
                "view": self.view,
                "is_outdated": self.pack.as_ref().is_some_and(|pack| !inspect::is_on(world, pack)),
                "is_pack_broken": self.problems.iter().any(|problem| problem.is_error),
                "refusal": self.refusal,
                "player": self.player.as_ref().zip(self.pack.as_ref()).map(|(player, pack)| player.prompts(world, pack)),
            });
            reply.send(frame(world, &self.log, &request, status)).ok();
        }
    }

    pub(super) fn scene(&self, source: &dyn Source) -> Answer {
        let scenarios = self.pack.iter().filter(|_| source.mode() == Mode::Scenario).flat_map(Pack::scenarios);
        json(&json!({
            "version": self.scene,
            "run": self.runs,
            "mode": source.mode(),
            "title": source.title(),
            "scenarios": scenarios.map(Scenario::name).collect::<Vec<_>>(),
            "can_edit": self.pack.is_some(),
            "can_play": source.mode() == Mode::Scenario && first_player(source.world()).is_some(),
            "event_kinds": inspect::event_kinds().collect::<Vec<_>>(),
            "world": inspect::scene(source.world()),
        }))
    }

    /// Returns the panels of the selection, and the cases that they lack an explanation for.
    fn selected(&self, request: &PanelsRequest, source: &dyn Source) -> (Value, Vec<Case>) {
        let mut panels = Panels::new(source.world(), &self.log, &self.hindsight);
        let (state, situation) = (request.state.as_deref(), request.situation.as_deref());
        let answer = json!({
            "agent": request.agent.and_then(|id| panels.agent(AgentId::from_bits(id), state, situation)),
            "interest": request.interest.and_then(|id| panels.interest(InterestId(id))),
            "gone": request.interest.and_then(|id| panels.gone_interest(InterestId(id))),
        });
        (answer, panels.missing)
    }

    pub(super) fn panels(&mut self, request: &PanelsRequest, source: &mut dyn Source) -> Answer {
        let (mut answer, missing) = self.selected(request, source);
        let is_busy = self.is_playing || self.target.is_some();
        if !missing.is_empty() && (!is_busy || inspect::population(source.world()) <= MAX_POPULATION_FOR_HINDSIGHT) {
            for cases in missing.chunk_by(|first, second| first.2 == second.2) {
                cases.iter().for_each(|case| self.hindsight.note(None, case.0, case.1));
                let note_all = &mut |then: &pique::World| {
                    cases.iter().for_each(|case| self.hindsight.note(Some(then), case.0, case.1))
                };
                source.look_back(cases[0].2 + 1, note_all);
            }
            answer = self.selected(request, source).0;
        }
        let (world, refusal) = (source.world(), self.refusal.clone().map(Problem::error));
        if request.filter.has_words() {
            self.log.names.learn(world);
        }
        answer["tick"] = json!(world.tick());
        answer["facts"] = json!(inspect::world_facts(world));
        answer["found"] = json!(request.find.as_ref().map(|text| find(world, text)));
        answer["events"] = json!(self.log.list(&request.filter, world.tick(), request.events_from));
        answer["problems"] =
            json!(self.problems.iter().chain(&refusal).chain(&self.runtime_problems).collect::<Vec<_>>());
        json(&answer)
    }
}
