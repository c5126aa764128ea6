//! Read-only access to a world's internals, for `pique-inspector` and `pique-experiments`. It is not part of the API, and
//! may change in any release.
//!
//! Agents are given by [`AgentId::to_bits`], and lengths of time in seconds.
#![allow(missing_docs, reason = "the fields are those that the inspector's page reads")]

mod agent;
mod controls;
mod figures;
mod hud;
mod instance;
mod places;
mod reach;
mod routes;
mod scene;
mod sight;

use std::path::Path;
use std::sync::Arc;

use pique_core::source::Span;
pub use pique_core::source::{decode_text, write_ron};
use pique_core::{AgentId, Value};
use serde::Serialize;

pub use agent::agent;
pub use controls::*;
pub use figures::{Figure, Marker, Sound, SoundField, close_up, figures, fixtures, markers, sound_field, sounds};
pub use hud::{Hud, ObjectiveText, OfferedKey, hud, key_letters, keys_with_pointer, objective_texts, offered_keys};
pub use instance::instance;
pub use places::places;
pub use reach::{Usable, can_walk, flight, is_clear, is_player, reach, usable, visibility};
pub use routes::{floors_at, is_floor_open, places_to_stand, points_in_regions, random_point_near, route_lengths};
pub use scene::{Scene, scene, vocabulary};
pub use sight::{Sighted, Sighting, find_sightings, is_tangible, sight_range, would_see_someone_at};

use crate::api::{EVENT_FIELDS, Level, OBSERVER_ONLY_KINDS};
use crate::pack::{Content, Extensions, Pack};
use crate::sim::query::SimView;
use crate::sim::setup::Setup;
use crate::world::World;

/// A reference to an agent or an instance, which the page shows as a link.
#[derive(Serialize)]
struct Link<'a> {
    id: u64,
    name: &'a str,
}

/// Facts for showing. One that refers to something is given as that thing's name.
fn named_facts<'a>(view: SimView<'_>, facts: impl Iterator<Item = (&'a str, Value)>) -> Vec<(&'a str, Value)> {
    let named =
        |value: Value| if value.kind().is_reference() { view.value_in_words(&value).as_str().into() } else { value };
    facts.map(|(name, value)| (name, named(value))).collect()
}

pub fn world_facts(world: &World) -> Vec<(&str, Value)> {
    named_facts(world.sim_view(), world.view().facts())
}

fn link_to(view: SimView<'_>, id: AgentId) -> Option<Link<'_>> {
    Some(Link { id: id.to_bits(), name: &view.state.agents.get_even_if_gone(id)?.name })
}

/// The seconds until a tick, if it is still to come.
fn until(view: SimView<'_>, tick: u64) -> Option<f64> {
    (tick > view.state.tick && tick != pique_core::NEVER).then(|| view.setup.rate.seconds(tick - view.state.tick))
}

fn since(view: SimView<'_>, tick: u64) -> f64 {
    view.setup.rate.seconds(view.state.tick.saturating_sub(tick))
}

/// The pack and the level that a world had at one time, for telling when its `scene` is out of date.
pub struct Backdrop(Arc<Content>, Option<Level>);

impl Backdrop {
    pub fn of(world: &World) -> Self {
        Self(world.sim_view().setup.content.clone(), world.settings().level.clone())
    }

    pub fn is_current(&self, world: &World) -> bool {
        let address = |level: &Option<Level>| level.as_ref().map(|level| Arc::as_ptr(&level.0));
        Arc::ptr_eq(&self.0, &world.sim_view().setup.content) && address(&self.1) == address(&world.settings().level)
    }
}

/// Whether a world runs this exact load of a pack, and not just an equal one.
pub fn is_on(world: &World, pack: &Pack) -> bool {
    Arc::ptr_eq(&world.sim_view().content.identity, &pack.content.identity)
}

/// An empty world into which another's snapshots can be restored. The two share their log of the game's answers, so it
/// must not be stepped while the other is recording.
pub fn twin(world: &World) -> Option<World> {
    let setup = world.sim_view().setup;
    let setup = Setup::new(setup.content.clone(), None, setup.settings.clone(), setup.host_log.clone()).ok()?;
    Some(World::blank(setup))
}

/// How many agents and instances a snapshot would copy.
pub fn population(world: &World) -> usize {
    let state = world.sim_view().state;
    state.agents.slot_count() + state.instances.live_count()
}

/// The extensions that a pack was loaded with.
pub fn extensions(pack: &Pack) -> &Extensions {
    &pack.content.extensions
}

/// The path and the text of each file, by pack. Used packs come first.
pub fn layers(pack: &Pack) -> Vec<Vec<(&Path, &str)>> {
    let file = |&number: &u32| {
        let file = pack.content.sources.file(Span::new(number, 0..0))?;
        Some((file.path.as_path(), &*file.text))
    };
    pack.content.layers.iter().map(|layer| layer.iter().filter_map(file).collect()).collect()
}

/// The names of the interests that a world's pack defines.
pub fn interest_names(world: &World) -> impl Iterator<Item = &str> {
    world.sim_view().content.names.interests.iter()
}

/// Whether the interest of this name can be heard.
pub fn makes_a_sound(world: &World, interest: &str) -> bool {
    let content = world.sim_view().content;
    let definition = content.names.interests.find::<pique_core::DefinitionId>(interest);
    definition.is_some_and(|it| content.interests[it.index()].senses.sound.is_some())
}

/// The kinds of event that a world reports.
pub fn event_kinds() -> impl Iterator<Item = &'static str> {
    EVENT_FIELDS.iter().map(|kind| kind.0).filter(|kind| !OBSERVER_ONLY_KINDS.contains(kind))
}

/// The active states of an agent's own tree, from the root down.
pub fn active_states(world: &World, id: AgentId) -> Vec<&str> {
    let Some(agent) = world.sim_view().state.agents.get(id) else { return Vec::new() };
    let tree = &agent.own_tree(world.sim_view().content).tree;
    world.minds()[id].tree.active(tree).iter().map(|&state| tree.state_name(state)).collect()
}
