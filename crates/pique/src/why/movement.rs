//! Why an agent is, or is not, getting where it wants to go.

use glam::Vec3;
use pique_core::AgentId;
use pique_level::Journey;

use super::{Explanation, Report};
use crate::sim::query::SimView;
use crate::sim::state::{FailedWalk, Mind, WalkFailure};

/// A walker that has made no progress for this many seconds is reported as held up.
const HELD_UP_SECONDS: f32 = 0.5;

pub(crate) fn explain_movement(view: SimView<'_>, id: AgentId, mind: &Mind) -> Explanation {
    let (mut report, agent) = (Report::new(view), &view.state.agents[id]);
    if agent.is_awake() {
        report.movement(id, mind);
    } else {
        report.fail("awake", "is knocked out".to_owned());
    }
    let (holds, name) = (report.first_failure().is_none(), &agent.name);
    let verdict = match report.first_failure() {
        Some(cause) => format!("{name} cannot get there: {cause}"),
        None if agent.walk_ticket.is_some() => format!("{name} is on the way to {}", place(mind.tickets.walk_goal)),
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

fn place(point: Vec3) -> String {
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
            Some(_) if held_up >= HELD_UP_SECONDS => {
                let cause = "others are in the way, or a door";
                self.fail("held_up", format!("it has got no nearer to {goal} for {held_up:.1} s: {cause}"));
            }
            Some(_) if bodies.awaits_path(id.slot()) => {
                self.fail("path", format!("it is waiting for its turn to find a path to {goal}"));
            }
            Some(_) => _ = self.pass("walk", format!("it is walking to {goal}")),
        }
        if let Some(&FailedWalk { cause, goal, at, is_latest }) = mind.tickets.last_failure.as_deref() {
            let text = format!(
                "its walk to {} failed at {}: {}",
                place(goal),
                self.time(at),
                self.walk_failure(id, cause, goal)
            );
            if is_latest {
                self.fail("walk", text)
            } else {
                self.pass("walk", format!("earlier, {text}"))
            };
        }
    }

    /// Puts the cause of a failed walk into words.
    pub(super) fn walk_failure(&self, id: AgentId, cause: WalkFailure, goal: Vec3) -> String {
        match cause {
            WalkFailure::NoRoute => {
                let (from, radius) = (self.view.position(id), self.view.state.bodies.radius(id.slot()));
                let journey = Journey { from, to: goal, within: 1.0, radius };
                match self.view.level().and_then(|level| Some(level.level.door(level.locked_door_on(journey)?))) {
                    Some(door) => return format!("there is no route, because the door `{}` is locked", door.name),
                    None => "there is no route",
                }
            }
            WalkFailure::Stuck => "it was stuck, blocked by other bodies with no way round them",
            WalkFailure::RefusedByGame => "the game answered that the body cannot get there",
            WalkFailure::TimedOut => "the game did not answer in time",
            WalkFailure::GoalKeptMoving => "the goal kept moving for too long",
            WalkFailure::NoTouch => {
                "it cannot touch what it came for, because of a wall, a window, a shut door or a floor"
            }
            WalkFailure::NotThere => "what it came for is no longer there",
            WalkFailure::SeatTaken => "someone is standing on its seat",
        }
        .to_owned()
    }
}
