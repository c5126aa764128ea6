//! The tasks and conditions of the `UseInterest` tree, which play whatever the role's data says.

use glam::Vec3Swizzles;
use pique_core::{Handle, NEVER};
use pique_interest::{Approach, Phase, PhaseCondition, PhaseTask, Stint};
use pique_statetree::{Run, Status, Wake};

use super::agent::Part;
use super::eligibility::Casting;
use super::mind::{Ending, Intent};
use super::places::PLACE_TOLERANCE;
use super::scope::Reader;
use super::tasks::{mark, set_first_word};
use super::think::Thinker;
use super::{Channels, Stage, wake_for};

/// The mark of an Approach whose own place could not be reached, and that now goes anywhere near enough.
const GAVE_UP_PLACE: u32 = 1;

impl Thinker<'_> {
    pub fn role_condition(&self, condition: PhaseCondition) -> bool {
        let Some((part, casting)) = self.role.and_then(|(_, part)| Some((part, self.stage.casting(part)?))) else {
            return false;
        };
        let (role, walks) = (casting.role, casting.role.approach.is_some() && !self.agent.is_player);
        match condition {
            PhaseCondition::Wants(Phase::React) => role.react.is_some() && !part.has_opened,
            PhaseCondition::Wants(Phase::Converse) => role.wait_for.is_some() && !part.has_opened,
            PhaseCondition::Wants(Phase::Approach) => walks,
            PhaseCondition::Wants(phase) => role.stint(phase).is_some(),
            PhaseCondition::TrailGoesOn => walks && role.drives && self.stage.next_mark(casting.handle).is_some(),
        }
    }

    pub fn play(&mut self, task: PhaseTask, run: &mut Run<'_>, is_entering: bool) -> Status {
        let Some(((role_run, part), casting)) = self.role.and_then(|role| Some((role, self.stage.casting(role.1)?)))
        else {
            return Status::Failed;
        };
        let PhaseTask::Play(phase) = task else {
            if part.trail_ended {
                return Status::Succeeded;
            }
            self.intend(Intent::FollowTrail(role_run));
            return Status::Running(
                Wake::on(Channels::SOURCE.bits()) | Wake::at(self.stage.state.tick + self.stage.setup.look_period()),
            );
        };
        if is_entering {
            self.intend(Intent::Began(role_run, phase));
        }
        match (phase, casting.role) {
            (Phase::Approach, pique_interest::Role { approach: Some(approach), .. }) => {
                self.approach(*approach, part, casting, run)
            }
            (Phase::Converse, pique_interest::Role { wait_for: Some((cue, seconds)), .. }) => {
                if is_entering {
                    run.memory[1] = self.stage.after(*seconds);
                }
                let is_given = casting.activation.cues.iter().any(|given| given == cue.as_str());
                self.until(if is_given { 0 } else { run.memory[1] }, Wake::on(Channels::SOURCE.bits()))
            }
            (_, role) => {
                role.stint(phase).map_or(Status::Succeeded, |stint| self.stint(stint, role.timeout, run, is_entering))
            }
        }
    }

    fn stint(&mut self, stint: &Stint, timeout: f64, run: &mut Run<'_>, is_entering: bool) -> Status {
        let has_own_end = stint.seconds.is_some() || stint.until.is_some();
        if is_entering {
            stint
                .animation
                .iter()
                .for_each(|animation| self.start_animation(animation, stint.seconds, has_own_end, run));
            let is_waiting = stint.until.is_some() || stint.animation.is_some();
            run.memory[1] = self.stage.after(stint.seconds.unwrap_or(if is_waiting { timeout } else { 0.0 }));
        }
        let mut wake = Wake::on(Channels::BODY.bits());
        match &stint.until {
            // `on_interact` has yet to run, and may well be what makes the condition false.
            Some(_) if is_entering => wake = Wake::EVERY_TICK,
            Some(until) if Reader::new(self.stage, self.cast()).holds(until, &mut self.job.faults) => {
                return Status::Succeeded;
            }
            Some(until) => wake |= self.stage.paced(self.agent, wake_for(until, &self.stage.content.names)),
            None => {}
        }
        match (self.result(run), self.until(run.memory[1], wake)) {
            (Some(Ending::Failed), _) => Status::Failed,
            (Some(_), _) if !has_own_end => Status::Succeeded,
            (_, Status::Succeeded) if stint.seconds.is_none() && stint.until.is_some() => Status::Failed,
            (_, status) => status,
        }
    }

    fn approach(&mut self, approach: Approach, part: &Part, casting: Casting<'_>, run: &mut Run<'_>) -> Status {
        let (centre, here) = (self.stage.last_known(self.id, casting.handle), self.stage.position(self.id));
        let (to, within) = match part.place.filter(|_| mark(run) != GAVE_UP_PLACE) {
            Some(seat) if part.seat.is_some() => (centre + seat, approach.within),
            Some(place) => (centre + place, PLACE_TOLERANCE),
            None => (centre, approach.within),
        };
        let is_own_idea = part.place.is_some() && part.seat.is_none() && mark(run) != GAVE_UP_PLACE;
        match self.pursue(to, within, approach.run, run) {
            None => {
                Status::Running(Wake::on(Channels::BODY.bits() | Channels::SOURCE.bits()) | Wake::at(run.memory[1]))
            }
            Some(Ending::Done) => Status::Succeeded,
            Some(Ending::Crowded) if !is_own_idea || here.xz().distance(centre.xz()) <= approach.within => {
                Status::Succeeded
            }
            Some(_) if is_own_idea && run.memory[1] == NEVER => {
                self.release(run);
                set_first_word(run, GAVE_UP_PLACE, 0);
                self.approach(approach, part, casting, run)
            }
            Some(Ending::Crowded) => Status::Succeeded,
            Some(Ending::Failed) => {
                self.will.walk_failed = true;
                Status::Failed
            }
        }
    }
}

impl Stage<'_> {
    /// The next newer mark of a trail that is within its gap.
    pub(super) fn next_mark(self, mark: Handle) -> Option<Handle> {
        let instance = self.state.instances.get(mark)?;
        let gap = self.definition(instance).trail_gap?;
        let trail = self.state.trails.get(&(instance.definition, instance.cause))?;
        let mut newer = trail.marks.range(crate::InterestId(instance.id.0 + 1)..).map(|(_, &handle)| handle);
        newer.find(|&handle| {
            self.state.live(handle).is_some_and(|next| next.position.distance(instance.position) <= gap)
        })
    }
}
