//! Builds a scenario's level, and collects the agents and interests that a level file places.

use std::path::{Path, PathBuf};

use pique_core::source::{Located, Span};
use pique_core::{MAX_METRES, MAX_SECONDS, Problems};
use pique_import::LevelFiles;
use pique_level::{Door, LevelBuilder, LevelError, LevelPart, Light, Link, NoiseZone, ObstacleKind, PlacedKind};

use super::schema::{AgentSource, LevelSource, ObstacleSource, PlacedSource, ScenarioSource};
use crate::api::{Level, Sources};
use crate::pack::compile::CompileContext;

/// Stands for all that a level is built from. Scenarios that inherit all of it have the same key.
pub(crate) type LevelKey = ([usize; 6], [Option<u64>; 2]);

impl ScenarioSource {
    /// Builds the level, unless another scenario has built the same one. Baking a mesh is most of the time that a load takes.
    pub(super) fn shared_level(&self, context: &mut CompileContext<'_>) -> Option<Level> {
        let parts = [
            self.level.address(),
            self.doors.address(),
            self.links.address(),
            self.obstacles.address(),
            self.lights.address(),
            self.noise.address(),
        ];
        let key = (parts, [&self.ambient, &self.wall_loss].map(|number| number.as_ref().map(|it| it.value.to_bits())));
        if let Some(built) = context.level_override.as_ref().or(context.levels.get(&key)) {
            return Some(built.clone());
        }
        let level = self.build_level(context.sources, context.level_files, &mut context.problems)?;
        context.levels.insert(key, level.clone());
        Some(level)
    }

    fn build_level(&self, sources: &Sources, files: &dyn LevelFiles, problems: &mut Problems) -> Option<Level> {
        let before = problems.0.len();
        let built = self.base_geometry(self.level.value()?, sources, files, problems).and_then(|mut builder| {
            self.add_features(&mut builder, problems);
            builder.build()
        });
        // A bad number has already been reported at its own span, and the builder's error would only repeat that.
        let has_reported = problems.0.len() > before;
        match built {
            Ok(level) => Some(Level(level.into())),
            Err(_) if has_reported => None,
            Err(error) => {
                problems.error(self.span_of(error.part), error.message);
                None
            }
        }
    }

    fn base_geometry(
        &self,
        level: &LevelSource,
        sources: &Sources,
        files: &dyn LevelFiles,
        problems: &mut Problems,
    ) -> Result<LevelBuilder, LevelError> {
        let mut size = |field, written: &Option<_>| {
            written.as_ref().map_or(1.0, |it| problems.positive(field, it, MAX_METRES) as f32)
        };
        match level {
            LevelSource::Open { size } => LevelBuilder::open(size.value.into()),
            LevelSource::Grid { rows, cell } => {
                LevelBuilder::grid(&rows.iter().map(|row| row.as_str()).collect::<Vec<_>>(), size("`cell`", cell))
            }
            LevelSource::File { scale, .. } => pique_import::level_from_source(
                &self.level_file(sources).unwrap_or_default(),
                size("`scale`", scale),
                files,
            ),
        }
    }

    pub(super) fn level_file(&self, sources: &Sources) -> Option<PathBuf> {
        let LevelSource::File { path, .. } = self.level.value()? else { return None };
        let folder = sources.file(path.span).and_then(|file| file.path.parent()).unwrap_or(Path::new(""));
        Some(folder.join(path.replace('\\', "/")))
    }

    /// Adds the doors, links, obstacles, lights and noise zones that the scenario lists, and its lighting and sound settings.
    fn add_features(&self, builder: &mut LevelBuilder, problems: &mut Problems) {
        problems.distinct("door", self.doors.iter().map(|door| &door.name));
        for source in &self.doors {
            let mut door =
                Door::new(source.name.as_str(), problems.point(&source.from).into(), problems.point(&source.to).into());
            (door.open, door.locked) = (source.open, source.locked);
            door.loss = source.loss.as_ref().map_or(door.loss, |loss| problems.metres("`loss`", loss));
            door.key = source.key.as_ref().map(|key| key.value.clone());
            builder.door(door);
        }
        problems.distinct("link", self.links.iter().map(|link| &link.name));
        for source in &self.links {
            builder.link(Link {
                name: source.name.value.clone(),
                from: problems.point(&source.from).into(),
                to: problems.point(&source.to).into(),
                seconds: problems.within_or("`seconds`", &source.seconds, 0.0..=MAX_SECONDS, 1.0) as f32,
                animation: source.animation.as_ref().map(|name| name.value.clone()),
                requires: source.requires.iter().map(|tag| tag.value.clone()).collect(),
                one_way: source.one_way,
            });
        }
        for source in &self.obstacles {
            let (kind, from, to) = match source {
                ObstacleSource::Wall { from, to } => (ObstacleKind::Wall, from, to),
                ObstacleSource::Window { from, to } => (ObstacleKind::Window, from, to),
                ObstacleSource::Cover { from, to, height: None } => (ObstacleKind::LOW_COVER, from, to),
                ObstacleSource::Cover { from, to, height: Some(height) } => {
                    (ObstacleKind::Cover { height: problems.metres("`height`", height) }, from, to)
                }
            };
            builder.obstacle(kind, problems.point(from).into(), problems.point(to).into());
        }
        problems.distinct("light", self.lights.iter().map(|light| &light.name));
        for source in &self.lights {
            builder.light(Light {
                name: source.name.value.clone(),
                position: problems.point(&source.at).into(),
                range: problems.positive("`range`", &source.range, MAX_METRES) as f32,
                brightness: problems.within_or("`brightness`", &source.brightness, 0.0..=1000.0, 1.0) as f32,
                on: source.on.unwrap_or(true),
            });
        }
        for source in &self.noise {
            builder.noise_zone(NoiseZone {
                centre: problems.point(&source.at).into(),
                radius: problems.positive("`radius`", &source.radius, MAX_METRES) as f32,
                masking: problems.metres("`masking`", &source.masking),
            });
        }
        if let Some(ambient) = &self.ambient {
            builder.ambient(problems.within("`ambient`", ambient, 0.0..=1.0) as f32);
        }
        if let Some(loss) = &self.wall_loss {
            builder.wall_loss(problems.metres("`wall_loss`", loss));
        }
    }

    /// Returns the span in the scenario of the part of the level that an error is about.
    fn span_of(&self, part: LevelPart) -> Span {
        let own = match (part, self.level.value()) {
            (LevelPart::Row(row), Some(LevelSource::Grid { rows, .. })) => rows.get(row).map(|row| row.span),
            (LevelPart::Door(door), _) => self.doors.get(door).map(|door| door.name.span),
            (LevelPart::Link(link), _) => self.links.get(link).map(|link| link.name.span),
            (LevelPart::Light(light), _) => self.lights.get(light).map(|light| light.name.span),
            (LevelPart::NoiseZone(zone), _) => self.noise.get(zone).map(|zone| zone.at.span),
            (LevelPart::Obstacle(obstacle), _) => self.obstacles.get(obstacle).map(|obstacle| {
                let (ObstacleSource::Wall { from, .. }
                | ObstacleSource::Window { from, .. }
                | ObstacleSource::Cover { from, .. }) = obstacle;
                from.span
            }),
            _ => None,
        };
        own.unwrap_or(self.level_span())
    }

    pub(crate) fn level_span(&self) -> Span {
        match self.level.value() {
            Some(LevelSource::Open { size }) => size.span,
            Some(LevelSource::Grid { rows, .. }) => rows.first().map_or(self.name.span, |row| row.span),
            Some(LevelSource::File { path, .. }) => path.span,
            None => self.name.span,
        }
    }

    /// Returns the listed agents and interests, followed by those that the level file places. The latter get the span
    /// of the file's path.
    pub(super) fn placed_agents_and_interests(&self, level: Option<&Level>) -> (Vec<AgentSource>, Vec<PlacedSource>) {
        fn at<T>(span: Span, value: T) -> Located<T> {
            Located { value, span }
        }
        let (mut agents, mut interests, span) = (self.agents.to_vec(), self.interests.to_vec(), self.level_span());
        for object in level.iter().flat_map(|level| level.0.placed()) {
            let (name, position) =
                (Some(&object.name).filter(|name| !name.is_empty()).cloned(), at(span, object.position.into()));
            match &object.kind {
                PlacedKind::Agent { archetype, facing, tags, patrol } => agents.push(AgentSource {
                    name: at(span, name.unwrap_or_else(|| format!("{archetype}@{}", object.id))),
                    archetype: at(span, archetype.clone()),
                    at: position,
                    facing: Some(at(span, f64::from(*facing))),
                    tags: tags.iter().map(|tag| at(span, tag.clone())).collect(),
                    facts: Default::default(),
                    routine: Default::default(),
                    patrol: patrol.iter().map(|&point| at(span, point.into())).collect(),
                }),
                PlacedKind::Interest { interest } => interests.push(PlacedSource {
                    interest: at(span, interest.clone()),
                    at: Some(position),
                    count: None,
                    region: None,
                    label: name.map(|name| at(span, name)),
                    with: Default::default(),
                }),
                _ => {}
            }
        }
        (agents, interests)
    }
}
