//! Formats an event as a sentence.

use std::fmt::{self, Display, Formatter};

use super::{AgentRef, Event, EventKind, InterestRef, LeaveReason, RemoveReason, Sense};

impl Display for AgentRef {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        self.name.fmt(formatter)
    }
}

impl Display for InterestRef {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} #{}", self.name, self.id.0)?;
        if let Some(label) = &self.label {
            write!(formatter, " ({label})")?;
        }
        Ok(())
    }
}

fn format_point([x, y, z]: [f32; 3]) -> String {
    // Adding 0.0 turns -0.0 into 0.0, so that a coordinate never prints as "-0".
    let [x, y, z] = [x, y, z].map(|metres| (metres * 10.0).round() / 10.0 + 0.0);
    format!("({x}, {y}, {z})")
}

fn with_spaces(name: &str) -> String {
    name.replace('_', " ")
}

impl Display for Event {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let who = self.agent.as_ref().map_or("The world", |agent| &agent.name);
        let what = self.interest.as_ref().map_or("something".to_owned(), ToString::to_string);
        match &self.kind {
            EventKind::Spawned { at, parent: None } => write!(out, "{what} appears at {}", format_point(*at)),
            EventKind::Spawned { at, parent: Some(parent) } => {
                write!(out, "{what} appears at {}, from #{}", format_point(*at), parent.0)
            }
            EventKind::Merged { at } => write!(out, "{what} takes in another at {}", format_point(*at)),
            EventKind::Perceived { sense, .. } => {
                let verb = match sense {
                    Sense::Sight => "sees",
                    Sense::Sound => "hears",
                    Sense::Nearby => "notices",
                    Sense::Touch => "touches",
                    Sense::Notified => "learns of",
                };
                write!(out, "{who} {verb} {what}")
            }
            EventKind::Activated => write!(out, "{what} begins"),
            EventKind::Completed => write!(out, "{what} is complete"),
            EventKind::Cancelled { reason } => write!(out, "{what} is cancelled: {}", with_spaces(reason.name())),
            EventKind::Retargeted { from } => write!(out, "{what} takes over from #{}", from.0),
            EventKind::Removed { reason: RemoveReason::Removed } => write!(out, "{what} is removed"),
            EventKind::Removed { reason } => write!(out, "{what} is gone: {}", with_spaces(reason.name())),
            EventKind::Joined { role } => write!(out, "{who} joins {what} as {role}"),
            EventKind::Interacted { at, .. } => write!(out, "{who} gets to work on {what}, at {}", format_point(*at)),
            EventKind::Left { reason: LeaveReason::Completed, .. } => write!(out, "{who} is done with {what}"),
            EventKind::Left { reason, .. } => write!(out, "{who} leaves {what}: {}", with_spaces(reason.name())),
            EventKind::Refused { reason } => write!(out, "{who} cannot use {what}: {}", with_spaces(reason.name())),
            EventKind::TagAdded { tag } => write!(out, "{who} gains the tag {tag}"),
            EventKind::TagRemoved { tag } => write!(out, "{who} loses the tag {tag}"),
            EventKind::Alert { level } => write!(out, "{who}'s alert is now {level}"),
            EventKind::Saw { target } => write!(out, "{who} spots {target}"),
            EventKind::Lost { target, at } => {
                let target = target.as_ref().map_or("someone", |target| &target.name);
                write!(out, "{who} loses sight of {target}, last seen at {}", format_point(*at))
            }
            EventKind::Pinged { name, at } => write!(out, "{who} pings {name} at {}", format_point(*at)),
            EventKind::Heard { at } => write!(out, "{what} is heard from {}", format_point(*at)),
            EventKind::Appeared { entity, at } => {
                write!(out, "{} comes into view at {}", entity.name, format_point(*at))
            }
            EventKind::Moved { entity, at } => write!(out, "{} moves to {}", entity.name, format_point(*at)),
            EventKind::Vanished { entity } => write!(out, "{} passes out of view", entity.name),
            EventKind::Placeholder { entity } => {
                write!(out, "{} is hidden, and something of theirs is not", entity.name)
            }
            EventKind::Said { text, .. } => write!(out, "{who} says, \"{text}\""),
            EventKind::Offered { choices } => write!(out, "{who} may choose from {choices:?}"),
            EventKind::Animated { animation } => write!(out, "{who} plays the animation {animation}"),
            EventKind::Signal { name, .. } => write!(out, "{who} signals {name}"),
            EventKind::DoorRequested { name, state } => write!(out, "{who} asks for the door {name} to be {state}"),
            EventKind::LightRequested { name, state } => write!(out, "{who} asks for the light {name} to be {state}"),
            EventKind::Arrived { at } => write!(out, "{who} arrives at {}", format_point(*at)),
            EventKind::Crossed { name } => write!(out, "{who} has crossed the link {name}"),
            EventKind::ObjectiveDone { name } => write!(out, "{who} completes the objective {name}"),
            EventKind::MissionWon { text } if text.is_empty() => write!(out, "The mission is won"),
            EventKind::MissionWon { text } => write!(out, "The mission is won: {text}"),
            EventKind::MissionLost { text } => write!(out, "The mission is lost: {text}"),
            EventKind::KnockedOut => write!(out, "{who} is knocked out"),
            EventKind::PickedUp { .. } => write!(out, "{who} picks up {what}"),
            EventKind::PutDown { at } => write!(out, "{who} puts down {what} at {}", format_point(*at)),
            EventKind::Queued { role } => write!(out, "{who} queues for {what} as {role}"),
            EventKind::WokeUp => write!(out, "{who} comes round"),
            EventKind::Despawned => write!(out, "{who} is gone"),
            EventKind::Door { name, state } | EventKind::Light { name, state } => {
                write!(out, "The {} {name} is now {state}", self.kind.name())?;
                if let Some(agent) = &self.agent {
                    write!(out, ", by {agent}'s hand")?;
                }
                Ok(())
            }
        }
    }
}
