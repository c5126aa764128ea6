//! Questions about where things are: what is near a point, and where an agent believes something to be.

use glam::Vec3;
use pique_core::AgentId;
use pique_core::action::Label;
use pique_core::expression::Party;
use pique_perception::Contact;

use super::{Bindings, Evaluator, ShortList, SimView};
use crate::api::{DependentId, Subject};
use crate::sim::state::{Instance, InstanceHandle, direction};

impl<'a> SimView<'a> {
    /// Visits the agents of the factions in `layers` that are within `radius`, in no set order.
    pub fn agents_near(self, centre: Vec3, radius: f32, layers: u32, visit: impl FnMut(AgentId)) {
        self.agents_where(centre, radius, layers, |there| there.distance_squared(centre) <= radius * radius, visit);
    }

    /// Visits the agents of the factions in `layers` whose positions pass a test. No point beyond `radius` may pass it.
    #[inline]
    pub fn agents_where(
        self,
        centre: Vec3,
        radius: f32,
        layers: u32,
        passes: impl Fn(Vec3) -> bool,
        mut visit: impl FnMut(AgentId),
    ) {
        self.state.spatial.agent_slots_around(centre, radius, layers, |slot| {
            if passes(self.state.bodies.positions()[slot as usize])
                && let Some((id, _)) = self.state.agents.at_slot(slot)
            {
                visit(id);
            }
        });
    }

    /// The agents within `radius`, sorted by id.
    pub fn agents_within(self, centre: Vec3, radius: f32) -> ShortList<AgentId> {
        let mut found = ShortList::new();
        self.agents_near(centre, radius, u32::MAX, |id| found.push(id));
        found.sort_unstable();
        found
    }

    /// The distance to the nearest player, if there is one within `radius`.
    pub fn nearest_player(self, centre: Vec3, radius: f32) -> Option<f32> {
        let mut nearest = f32::INFINITY;
        self.state.spatial.player_slots_around(centre, radius, |slot| {
            nearest = nearest.min(self.state.bodies.positions()[slot as usize].distance(centre));
        });
        Some(nearest).filter(|&nearest| nearest <= radius)
    }

    /// Visits the live instances within `radius`, in no set order.
    pub fn instances_near(self, centre: Vec3, radius: f32, mut visit: impl FnMut(InstanceHandle, &'a Instance)) {
        self.state.spatial.instance_slots_within(centre, radius, |slot| {
            if let Some((handle, instance)) = self.state.instances.at_slot(slot) {
                visit(handle, instance);
            }
        });
    }

    /// The live instance that an action or a routine names.
    pub fn find_instance(self, label: &Label, bindings: Bindings) -> Option<InstanceHandle> {
        match label {
            Label::This => bindings.source.filter(|&source| self.state.instances.live(source).is_some()),
            Label::Named(label) => self.state.instances.with_label(label),
            Label::Fact(Party::Instance(which)) => Some(Evaluator::new(self, bindings).instance(which)?.0),
            Label::Fact(_) => None,
        }
    }

    /// Whether a point is in a region that the game or the scenario has named.
    pub fn is_inside(self, point: Vec3, name: &str) -> bool {
        let of_game = self.state.environment.region(name).map(std::slice::from_ref);
        let boxes = of_game.or_else(|| Some(self.setup.plan.as_ref()?.regions.get(name)?));
        boxes.into_iter().flatten().any(|region| region.contains(point))
    }

    /// Where an agent believes an instance to be.
    pub fn last_known_position(self, id: AgentId, handle: InstanceHandle) -> Vec3 {
        let remembered = self.state.percepts[id].interests.get(handle).map(|sighting| sighting.position);
        remembered.or_else(|| Some(self.state.instances.get(handle)?.position)).unwrap_or_else(|| self.position(id))
    }

    /// The enemy that matters most to an agent: the nearest in sight, or else the one that it sensed last. Of those in
    /// sight, any who is on his feet comes first.
    pub fn main_enemy(self, id: AgentId) -> Option<&'a Contact<AgentId>> {
        let enemies = &self.state.percepts[id].enemies;
        if let Some(enemy) = enemies.foremost() {
            return Some(enemy);
        }
        let here = self.position(id);
        let rank = |enemy: &&Contact<AgentId>| {
            let is_down = enemy.in_sight && self.state.agents.awake(enemy.subject).is_none();
            (is_down, std::cmp::Reverse(enemy.sensed_at), here.distance(enemy.position.into()).to_bits())
        };
        enemies.contacts().iter().filter(|enemy| enemy.in_sight == enemies.sees_any()).min_by_key(rank)
    }

    pub fn enemy_in_sight(self, id: AgentId) -> Option<AgentId> {
        Some(self.state.percepts[id].enemies.sees_any().then(|| self.main_enemy(id))??.subject)
    }

    /// The next newer mark of a trail that is within the trail's gap of this one.
    pub fn next_trail_mark(self, mark: InstanceHandle) -> Option<InstanceHandle> {
        let instances = &self.state.instances;
        let instance = instances.get(mark)?;
        let gap = self.definition(instance).trail_gap?;
        let newer = instances.trail_of(instance)?.marks.range(crate::api::InterestId(instance.id.0 + 1)..);
        newer
            .map(|(_, &handle)| handle)
            .find(|&handle| instances.live(handle).is_some_and(|next| next.position.distance(instance.position) <= gap))
    }

    /// The agent that carries a dependent, through any number of owners, and where the dependent is at a tick.
    pub fn locate_dependent(self, id: DependentId, tick: u64) -> Option<(AgentId, Vec3)> {
        let Subject::Agent(carrier) = self.state.dependents.with_owners(id).last()?.owner else { return None };
        self.state.agents.get(carrier)?;
        let offsets = self.state.dependents.with_owners(id).map(|dependent| {
            let orbit = dependent.orbit;
            let way = if orbit.period > 0.0 {
                direction((self.setup.rate.seconds(tick) % orbit.period / orbit.period) as f32 * 360.0 + orbit.phase)
            } else {
                self.facing(carrier).rotate(direction(orbit.phase))
            };
            Vec3::new(way.x, 0.0, way.y) * orbit.radius
        });
        Some((carrier, self.position(carrier) + offsets.sum::<Vec3>()))
    }
}
