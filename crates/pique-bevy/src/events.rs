//! Publishes a step's events and requests as Bevy messages and observer events.

use bevy_ecs::prelude::*;
use pique::{Event as Happening, Request};

use crate::Pique;

/// Something that happened in a step. Read it as a message, or observe it.
#[derive(Message, Event, Clone, Debug)]
#[non_exhaustive]
pub struct PiqueEvent {
    /// What happened.
    pub event: Happening,
    /// The entity of the event's agent. This entity, like the two below, may have despawned since.
    pub agent: Option<Entity>,
    /// The entity of the event's instance.
    pub interest: Option<Entity>,
    /// The entity of the enemy that was seen or lost.
    pub target: Option<Entity>,
}

/// An event for the observers of one entity. It is triggered on the event's agent, and then on the event's instance, or
/// on the door or the light that it asks something of. A signal is triggered on its agent alone, and its
/// [`PiqueEvent`] has the instance that sent it.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct Involved {
    /// The agent, the instance, the door or the light.
    pub entity: Entity,
    /// What happened.
    pub event: Happening,
}

/// Something for an [`OwnBody`](crate::OwnBody) to do, or with recorded voices a line for any agent to speak.
/// Read it as a message, or observe it, and then
/// [`answer`](pique::World::answer) its ticket.
#[derive(Message, EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct BodyRequest {
    /// The entity whose body the request is for.
    pub entity: Entity,
    /// The request.
    pub request: Request,
}

pub(crate) fn publish(
    pique: Res<Pique>,
    mut events: MessageWriter<PiqueEvent>,
    mut requests: MessageWriter<BodyRequest>,
    mut commands: Commands,
) {
    for event in pique.events() {
        let message = PiqueEvent {
            event: event.clone(),
            agent: event.agent.as_ref().and_then(|agent| pique.agent_entity(agent.id)),
            interest: event.interest.as_ref().and_then(|interest| pique.interest_entity(interest.id)),
            target: event.target().and_then(|target| pique.agent_entity(target.id)),
        };
        commands.trigger(message.clone());
        let instance = message.interest.filter(|_| event.about_interest().is_some());
        for entity in message.agent.into_iter().chain(instance).chain(pique.fixtures.asked_by(event)) {
            commands.trigger(Involved { entity, event: event.clone() });
        }
        events.write(message);
    }
    for request in pique.requests() {
        if let Some(entity) = pique.agent_entity(request.ticket.agent()) {
            let message = BodyRequest { entity, request: request.clone() };
            commands.trigger(message.clone());
            requests.write(message);
        }
    }
    pique.diagnostics().iter().for_each(|diagnostic| tracing::warn!("{diagnostic}"));
}
