//! The plugin, which schedules the systems, starts the world and reloads it.

use std::path::PathBuf;
use std::sync::Arc;

use bevy_app::{App, FixedUpdate, Plugin, PreUpdate};
use bevy_asset::{AssetApp, AssetEvent, AssetPath, AssetPlugin, AssetServer, AssetTrackingSystems, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use pique::{Error, Extensions, Pack, Scenario, Settings, World};

use crate::asset::{PackLoader, ServerHandle, find_new_files};
use crate::{BodyRequest, PackAsset, Pique, PiqueEvent, SpawnFailed, events, fixtures, lifecycle, poses};

/// Runs one Pique world on Bevy's fixed timestep. Add it after `AssetPlugin` and `TimePlugin`, which are both among
/// Bevy's `DefaultPlugins`.
#[derive(Resource, Clone)]
#[must_use]
pub struct PiquePlugin {
    source: Source,
    adjust: Arc<dyn Fn(&mut Settings) + Send + Sync>,
    scenario: Option<String>,
    extensions: Extensions,
}

#[derive(Clone)]
enum Source {
    Asset(AssetPath<'static>),
    Loaded(Pack),
}

/// The plugin's systems in `FixedUpdate`, in order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PiqueSystems {
    /// New entities, moved transforms and players' commands go into the world. Move your own bodies before this.
    Read,
    /// The world steps.
    Step,
    /// Transforms, events and requests come out. Answer requests and rays after this.
    Write,
}

#[derive(Resource)]
struct RunningPack(Handle<PackAsset>);

impl PiquePlugin {
    /// Runs the pack that has this asset in its top folder, such as `"stealth/pack.ron"`. If Bevy watches its assets, a
    /// change to the pack reloads the running world.
    pub fn new(path: impl Into<AssetPath<'static>>) -> Self {
        Self::of(Source::Asset(path.into()))
    }

    /// Runs a pack that is loaded already.
    pub fn from_pack(pack: Pack) -> Self {
        Self::of(Source::Loaded(pack))
    }

    fn of(source: Source) -> Self {
        Self { source, adjust: Arc::new(|_| {}), scenario: None, extensions: Extensions::default() }
    }

    /// Changes the settings, which start as the defaults or the scenario's. The rate is always that of `Time<Fixed>`.
    pub fn settings(self, adjust: impl Fn(&mut Settings) + Send + Sync + 'static) -> Self {
        Self { adjust: Arc::new(adjust), ..self }
    }

    /// Starts the world from one of the pack's scenarios, with its level, its doors' hooks and its script. Each agent
    /// and interest that the scenario places gets an entity.
    pub fn scenario(self, name: &str) -> Self {
        Self { scenario: Some(name.to_owned()), ..self }
    }

    /// Sets the game's own actions, functions, tasks and behaviours for the packs that load as assets.
    pub fn extensions(self, extensions: Extensions) -> Self {
        Self { extensions, ..self }
    }

    fn start(&self, pack: &Pack, time: &Time<Fixed>) -> Result<World, Error> {
        let scenario = self.scenario.as_ref().map(|name| pack.scenario(name)).transpose()?;
        let mut settings = scenario.map(Scenario::settings).unwrap_or_default();
        (self.adjust)(&mut settings);
        // The rate is rounded, because a timestep is a whole number of nanoseconds, which turns 30 Hz into 30.0000003.
        settings.rate = (1e3 / time.timestep().as_secs_f64()).round() / 1e3;
        match scenario {
            Some(scenario) => World::from_scenario(scenario, settings),
            None => World::new(pack, settings),
        }
    }
}

impl std::fmt::Debug for PiquePlugin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("PiquePlugin").field("scenario", &self.scenario).finish_non_exhaustive()
    }
}

impl Plugin for PiquePlugin {
    fn build(&self, app: &mut App) {
        let Some(server) = app.world().get_resource::<AssetServer>().cloned() else {
            return tracing::error!("Pique will not run: add `AssetPlugin` before `PiquePlugin`");
        };
        let shared_server = ServerHandle(Arc::new(server.clone()));
        let loader = PackLoader {
            server: Arc::downgrade(&shared_server.0),
            extensions: self.extensions.clone(),
            root: asset_root(app),
        };
        app.init_asset::<PackAsset>().register_asset_loader(loader).insert_resource(shared_server);
        let handle = match &self.source {
            Source::Asset(path) => server.load(path.clone()),
            Source::Loaded(pack) => app.world_mut().resource_mut::<Assets<PackAsset>>().add(pack.clone()),
        };

        let sets = (PiqueSystems::Read, PiqueSystems::Step, PiqueSystems::Write);
        let read = (
            lifecycle::unlink_stale_entities,
            lifecycle::mirror_world,
            poses::place_newly_linked,
            lifecycle::spawn_agents,
            lifecycle::spawn_interests,
            poses::hand_over,
            poses::read,
            fixtures::report,
            lifecycle::apply_player_commands,
        );
        let write = (lifecycle::mirror_instances, poses::write, events::publish, lifecycle::unlink_removed);
        app.insert_resource(self.clone())
            .insert_resource(RunningPack(handle))
            .add_message::<PiqueEvent>()
            .add_message::<BodyRequest>()
            .add_systems(PreUpdate, apply_pack_changes.after(AssetTrackingSystems))
            .add_systems(PreUpdate, find_new_files)
            .add_observer(fixtures::remove_door)
            .add_observer(fixtures::remove_light)
            .configure_sets(FixedUpdate, sets.chain().run_if(resource_exists::<Pique>))
            .add_systems(FixedUpdate, read.chain().in_set(PiqueSystems::Read))
            .add_systems(FixedUpdate, step.in_set(PiqueSystems::Step))
            .add_systems(FixedUpdate, write.chain().in_set(PiqueSystems::Write));
        lifecycle::observe(app);
    }
}

#[cfg(not(any(target_arch = "wasm32", target_os = "android")))]
fn asset_root(app: &App) -> PathBuf {
    let folder = app.get_added_plugins::<AssetPlugin>().first().map(|plugin| plugin.file_path.clone());
    bevy_asset::io::file::FileAssetReader::get_base_path().join(folder.unwrap_or_default())
}

#[cfg(any(target_arch = "wasm32", target_os = "android"))]
fn asset_root(app: &App) -> PathBuf {
    app.get_added_plugins::<AssetPlugin>().first().map(|plugin| plugin.file_path.clone().into()).unwrap_or_default()
}

fn step(mut pique: ResMut<Pique>) {
    pique.step();
}

/// Starts the world when its pack has loaded, and reloads the world when the pack changes. A pack with errors changes
/// nothing.
fn apply_pack_changes(
    mut changes: MessageReader<AssetEvent<PackAsset>>,
    (running, packs): (Res<RunningPack>, Res<Assets<PackAsset>>),
    (plugin, time): (Res<PiquePlugin>, Res<Time<Fixed>>),
    pique: Option<ResMut<Pique>>,
    failed: Query<Entity, With<SpawnFailed>>,
    mut commands: Commands,
) {
    let is_ours = |change: &&AssetEvent<PackAsset>| change.is_added(&running.0) || change.is_modified(&running.0);
    let has_changed = changes.read().filter(is_ours).count() > 0;
    let pack = match packs.get(&running.0).filter(|_| has_changed).map(PackAsset::get) {
        Some(Ok(pack)) => pack,
        Some(Err(load_errors)) => return tracing::error!("the pack did not load:\n{load_errors}"),
        None => return,
    };
    pack.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
    let outcome = match pique {
        Some(mut pique) => pique.reload(pack),
        None => plugin.start(pack, &time).map(|world| commands.insert_resource(Pique::new(world, pack.clone()))),
    };
    match outcome {
        Ok(()) => failed.iter().for_each(|entity| _ = commands.entity(entity).try_remove::<SpawnFailed>()),
        Err(error) => tracing::error!("the world cannot run this pack: {error}"),
    }
}
