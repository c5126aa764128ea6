//! What an agent has in view, for heat maps and for the observations of the learning environments.

use glam::Vec3;
use pique_core::AgentId;
use pique_perception::Target;

use crate::sim::state::LookTarget;
use crate::world::World;

/// An agent or an instance that is in an agent's range, cones, light and line of sight.
pub struct Sighting {
    /// The way from the one who looks to what is seen.
    pub offset: Vec3,
    pub subject: Sighted,
}

pub enum Sighted {
    Agent {
        facing: [f32; 2],
        is_enemy: bool,
        is_knocked_out: bool,
    },
    /// `definition` is an index into `Pack::interests`.
    Instance {
        definition: usize,
        is_for_players: bool,
    },
}

/// Whether an instance is a thing, and not a sound or the like.
pub fn is_tangible(world: &World, id: crate::api::InterestId) -> bool {
    let (view, instances) = (world.sim_view(), &world.sim_view().state.instances);
    instances.handle_of(id).and_then(|handle| instances.get(handle)).is_some_and(|it| view.definition(it).tangible)
}

/// The furthest that an agent can see, in metres.
pub fn sight_range(world: &World, id: AgentId) -> f32 {
    let view = world.sim_view();
    view.state.agents.get(id).map_or(0.0, |agent| agent.archetype(view.content).sight.reach())
}

/// Whether an agent would see someone of the usual height who stood at a point.
pub fn would_see_someone_at(world: &World, id: AgentId, at: Vec3) -> bool {
    world.sim_view().could_see(id, &Target::person(at))
}

/// Adds what an agent has in view to `found`, in no particular order.
pub fn find_sightings(world: &World, id: AgentId, found: &mut Vec<Sighting>) {
    let view = world.sim_view();
    if view.state.agents.awake(id).is_none() {
        return;
    }
    let (here, range) = (view.position(id), sight_range(world, id));
    view.agents_near(here, range, u32::MAX, |other| {
        if other != id && view.has_in_view(id, LookTarget::Agent(other)) {
            let subject = Sighted::Agent {
                facing: view.facing(other).into(),
                is_enemy: view.recognises_enemy(id, other),
                is_knocked_out: !view.state.agents[other].is_awake(),
            };
            found.push(Sighting { offset: view.position(other) - here, subject });
        }
    });
    view.instances_near(here, range, |_, instance| {
        let definition = view.definition(instance);
        let is_visible = definition.tangible || definition.senses.sight.is_some();
        if is_visible && instance.carrier() != Some(id) && view.could_see(id, &view.instance_target(instance)) {
            let subject = Sighted::Instance {
                definition: instance.definition.index(),
                is_for_players: definition.users.include(true),
            };
            found.push(Sighting { offset: instance.position - here, subject });
        }
    });
}
