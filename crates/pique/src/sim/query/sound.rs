//! Questions about sound: by what route it reaches a listener, and who hears it.

use glam::Vec3;
use pique_core::{AgentId, prefetch};
use pique_perception::SoundRoute;
use smallvec::SmallVec;

use super::{ShortList, SimView};
use crate::sim::state::AgentSummary;

impl SimView<'_> {
    /// The agents who are awake, pass a test, and are near enough to hear a sound if nothing is in its way, sorted by id.
    /// This reads the summaries, so it is for the parallel step of hearing.
    pub fn agents_in_earshot(
        self,
        source: Vec3,
        range: f32,
        passes: impl Fn(&AgentSummary) -> bool,
    ) -> ShortList<AgentId> {
        let (state, radius, mut found) =
            (self.state, range * self.content.best_hearing * 1.0001, SmallVec::<[u32; 128]>::new());
        let (summaries, positions) = (state.agents.summaries(), state.bodies.positions());
        state.spatial.prefetch_agents_around(source, radius, u32::MAX, true);
        state.spatial.agent_slots_around(source, radius, u32::MAX, |slot| {
            prefetch(&summaries[slot as usize].life);
            prefetch(&positions[slot as usize]);
            found.push(slot);
        });
        found.retain(|&mut slot| {
            let agent = &summaries[slot as usize];
            positions[slot as usize].distance_squared(source) <= radius * radius && agent.is_awake() && passes(agent)
        });
        found.sort_unstable();
        found.iter().map(|&slot| summaries[slot as usize].id(slot as usize)).collect()
    }

    /// The route of a sound to each listener. A route that is longer than `reach` may be left out.
    pub fn sound_routes(self, source: Vec3, reach: f32, listeners: &[AgentId]) -> ShortList<Option<SoundRoute>> {
        let ears: ShortList<[f32; 3]> = listeners.iter().map(|&id| self.position(id).into()).collect();
        let mut routes = ShortList::from_elem(None, ears.len());
        if !ears.is_empty() {
            self.with_surroundings(|surroundings| surroundings.sound_routes(source.into(), reach, &ears, &mut routes));
        }
        routes
    }

    /// The metres that background noise adds to the route of every sound that reaches an agent.
    pub fn masking_at(self, id: AgentId) -> f32 {
        self.with_surroundings(|surroundings| surroundings.masking(self.position(id).into()))
    }

    /// The listeners who hear a sound, each with the point that it seems to come from.
    pub fn hearers(
        self,
        source: Vec3,
        range: f32,
        listeners: ShortList<AgentId>,
    ) -> impl Iterator<Item = (AgentId, Vec3)> {
        let hearing = move |id: AgentId| self.state.agents[id].archetype(self.content).hearing;
        let best_hearing = listeners.iter().map(|&id| hearing(id)).fold(0.0, f32::max);
        let routes = self.sound_routes(source, range * best_hearing, &listeners);
        listeners.into_iter().zip(routes).filter_map(move |(id, route)| {
            let route = route.filter(|route| route.is_heard(range, hearing(id), self.masking_at(id)))?;
            Some((id, Some(Vec3::from(route.apparent_source)).filter(|point| point.is_finite()).unwrap_or(source)))
        })
    }
}
