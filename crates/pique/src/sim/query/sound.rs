//! Questions about sound: by what route it reaches a listener, and who hears it.

use glam::Vec3;
use pique_core::AgentId;
use pique_perception::SoundRoute;

use super::{ShortList, SimView};

impl SimView<'_> {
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
