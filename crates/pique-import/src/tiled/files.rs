//! Reads the tilesets and the templates that a map refers to, each of them once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::object::Object;
use super::project::Project;
use super::properties::{Properties, size_in_bytes};
use super::tileset::{Tileset, Tilesets};
use super::xml::Element;
use crate::budget::Budget;
use crate::{LevelFiles, level_text};

/// A map has templates, which have tilesets, whose collision shapes have templates. Only a cycle goes much deeper.
const MAX_OPEN_FILES: usize = 8;

/// Returns the path that a reference in `file` means.
pub(super) fn beside(file: &Path, reference: &str) -> PathBuf {
    file.parent().unwrap_or(file).join(reference.replace('\\', "/"))
}

pub(super) struct MapFiles<'a> {
    source: &'a dyn LevelFiles,
    pub project: Project,
    pub budget: Budget,
    tilesets: HashMap<PathBuf, Rc<Tileset>>,
    templates: HashMap<PathBuf, Rc<Object>>,
    /// How many files are being read, each for the one before it.
    open: usize,
}

impl<'a> MapFiles<'a> {
    pub fn new(source: &'a dyn LevelFiles, project: Project) -> Self {
        let (budget, tilesets, templates, open) = Default::default();
        Self { source, project, budget, tilesets, templates, open }
    }

    pub fn tileset(&mut self, path: PathBuf) -> Result<Rc<Tileset>, String> {
        if let Some(tileset) = self.tilesets.get(&path) {
            return Ok(tileset.clone());
        }
        let tileset = self.read(&path, "tileset", |files, root| Tileset::read(root, &path, files))?;
        Ok(self.tilesets.entry(path).or_insert(tileset.into()).clone())
    }

    pub fn template(&mut self, path: PathBuf) -> Result<Rc<Object>, String> {
        if let Some(template) = self.templates.get(&path) {
            return Ok(template.clone());
        }
        let template = self.read(&path, "template", |files, root| {
            let tilesets = Tilesets::read(root, &path, files)?;
            Object::read_template(root.child("object").ok_or("it holds no object")?, &path, &tilesets, files)
        })?;
        Ok(self.templates.entry(path).or_insert(template.into()).clone())
    }

    fn read<T>(
        &mut self,
        path: &Path,
        root: &str,
        convert: impl FnOnce(&mut Self, &Element) -> Result<T, String>,
    ) -> Result<T, String> {
        if self.open == MAX_OPEN_FILES {
            return Err("it refers back to itself".to_owned());
        }
        self.open += 1;
        let outcome = self.source.read(path).and_then(|bytes| {
            self.budget.spend(bytes.len())?;
            convert(self, &Element::parse(&level_text(&bytes)?, root)?)
        });
        self.open -= 1;
        outcome.map_err(|cause| format!("its {root} {}: {cause}", path.display()))
    }

    /// Adds to `properties` those of `inherited` that it lacks.
    pub fn inherit(&self, properties: &mut Properties, inherited: &Properties) -> Result<(), String> {
        self.budget.spend(size_in_bytes(inherited))?;
        for (name, value) in inherited {
            properties.entry(name.clone()).or_insert_with(|| value.clone());
        }
        Ok(())
    }

    /// Adds to the properties of a `kind` of thing the defaults of its class.
    pub fn add_defaults(&self, properties: &mut Properties, class: &str, kind: &str) -> Result<(), String> {
        self.project.defaults(class, kind).map_or(Ok(()), |defaults| self.inherit(properties, defaults))
    }
}
