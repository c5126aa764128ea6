//! Why an agent is, or is not, getting where it wants to go.

use glam::Vec3;
use pique_core::AgentId;
use pique_level::Journey;

use super::{Explanation, Report};
use crate::sim::query::SimView;
use crate::sim::state::{FailedWalk, Layer, LinkStage, Mind, Route, WalkFailure, degrees};

/// A walker that has made no progress for this many seconds is reported as held up.
const HELD_UP_SECONDS: f32 = 0.5;

pub(crate) fn explain_movement(view: SimView<'_>, id: AgentId, mind: &Mind) -> Explanation {
    let (mut report, agent) = (Report::new(view), &view.state.agents[id]);
    if agent.is_awake() {
        report.movement(id, mind);
        report.place_query(id);
    } else {
        report.fail("awake", "is knocked out".to_owned());
    }
    let (holds, name) = (report.first_failure().is_none(), &agent.name);
    let verdict = match report.first_failure() {
        Some(cause) => format!("{name} cannot get there: {cause}"),
        None if agent.walk_ticket.is_some() => format!("{name} is on the way to {}", place(mind.tickets.walk_goal)),
        None if agent.role(Layer::Body).is_some_and(|held| held.is_queued) => format!("{name} is waiting in line"),
        None => format!("{name} has nowhere to go"),
    };
    report.conclude(holds, verdict)
}

/// Adds to the answer to another question whatever keeps the agent from moving.
pub(crate) fn add_movement_problems(view: SimView<'_>, id: AgentId, mind: &Mind, explanation: &mut Explanation) {
    let mut report = Report::new(view);
    report.movement(id, mind);
    explanation.findings.extend(report.findings.into_iter().filter(|finding| !finding.passed));
}

pub(super) fn place(point: Vec3) -> String {
    format!("({:.1}, {:.1}, {:.1})", point.x, point.y, point.z)
}

impl Report<'_> {
    fn movement(&mut self, id: AgentId, mind: &Mind) {
        let (agent, bodies, goal) =
            (&self.view.state.agents[id], &self.view.state.bodies, place(mind.tickets.walk_goal));
        let held_up = bodies.seconds_held_up(id.slot());
        match agent.walk_ticket {
            None => {}
            Some(_) if agent.is_hosted => {
                _ = self.pass("walk", format!("the game has been asked to move it to {goal}"))
            }
            Some(_) if self.link_walk(id) => {}
            Some(_) if held_up >= HELD_UP_SECONDS => {
                let cause = "others are in the way, or a door";
                self.fail("held_up", format!("it has got no nearer to {goal} for {held_up:.1} s: {cause}"));
            }
            Some(_) if bodies.awaits_path(id.slot()) => {
                self.fail("path", format!("it is waiting for its turn to find a path to {goal}"));
            }
            Some(_) => _ = self.pass("walk", format!("it is walking to {goal}")),
        }
        if let Route::Routine(routine) = &agent.post.route {
            self.pass(
                "routine",
                format!("its routine is at stop {} of {}", mind.tickets.stop_of(routine) + 1, routine.stops.len()),
            );
        }
        if let Some(turn) = self.view.state.turns.get(id).filter(|turn| turn.toward != self.view.facing(id)) {
            self.pass(
                "turn",
                format!(
                    "it faces {:.0}°, and is still turning to {:.0}°",
                    degrees(self.view.facing(id)),
                    degrees(turn.toward)
                ),
            );
        }
        if let Some(&FailedWalk { cause, goal, at, is_latest, .. }) = mind.tickets.last_failure.as_deref() {
            let to = if matches!(cause, WalkFailure::NoGoal | WalkFailure::NoPlace) {
                String::new()
            } else {
                format!(" to {}", place(goal))
            };
            let text = format!("its walk{to} failed at {}: {}", self.time(at), self.walk_failure(id, cause, goal));
            if is_latest {
                self.fail("walk", text)
            } else {
                self.pass("walk", format!("earlier, {text}"))
            };
        }
    }

    /// Puts the cause of a failed walk into words.
    pub(super) fn walk_failure(&self, id: AgentId, cause: WalkFailure, goal: Vec3) -> String {
        if cause != WalkFailure::NoRoute {
            return cause.in_words().to_owned();
        }
        let journey = self.view.journey(id, goal, 1.0);
        match self.view.level_for(id).and_then(|level| Some(level.level.door(level.locked_door_on(journey)?))) {
            Some(pique_level::Door { name, key: Some(key), .. }) => {
                format!("there is no route, because the door `{name}` is locked, and it lacks the key `{key}`")
            }
            Some(door) => format!("there is no route, because the door `{}` is locked", door.name),
            None => self.no_route(id, journey),
        }
    }

    /// Says what an agent is doing about the next link on its way, and whether there is one.
    fn link_walk(&mut self, id: AgentId) -> bool {
        let Some(walk) = self.view.state.link_walks.get(id) else { return false };
        let name = self.view.setup.link(walk.crossing.link).map_or("", |link| &link.name);
        match walk.stage {
            LinkStage::Approaching => self.pass("link", format!("its way leads over the link `{name}`")),
            LinkStage::Waiting { .. } => self.fail("link", format!("it is waiting for its turn on the link `{name}`")),
            LinkStage::Crossing { .. } => self.pass("link", format!("it is crossing the link `{name}`")),
        };
        walk.stage != LinkStage::Approaching
    }

    /// Puts into words why a journey has no route, when no locked door is the cause.
    fn no_route(&self, id: AgentId, journey: Journey) -> String {
        let cause = self.view.level_for(id).and_then(|level| {
            let crossings = level.with_keys(u64::MAX).crossings_on(journey, &mut 0).unwrap_or_default();
            if let Some(barred) = crossings.iter().find(|&&crossing| level.ends_of(crossing, journey.radius).is_none())
            {
                let link = &level.level.links()[barred.link.0 as usize];
                return Some(format!("the link `{}` requires `{}`", link.name, link.requires.join("` and `")));
            }
            let bare = pique_level::LevelState::new(level.level);
            let bare = level.level.view(&bare).with_keys(u64::MAX);
            let is_blocked = !self.view.state.obstacles_and_lights.blocks().is_empty()
                && bare.route_length(journey, &mut 0, &mut |_, _| {}).is_some();
            is_blocked.then(|| "an instance's obstacle is in the way".to_owned())
        });
        cause.map_or("there is no route".to_owned(), |cause| format!("there is no route, because {cause}"))
    }
}
