//! Changes that reach beyond one definition: renaming and deleting it with its uses, and declaring a tag or a fact.
//!
//! The loader finds the uses. Once the definition is renamed or gone, it reports each of them as an unknown name. So nothing
//! here needs to know which fields refer to what, and a word that is only spelt the same is left alone.

use std::path::{Path, PathBuf};

use pique::Diagnostic;
use pique::inspect::write_ron;
use pique_edit::{Change, Key, Node, Shape, parse, splice};
use serde::Deserialize;

use super::disk::File;
use super::files::{Files, Texts, definitions, is_same_problem, offset_of, path_in_file};
use super::form::Kind;

/// The loader may report only the first error of a definition or an expression, so it is asked up to this many times.
const MAX_ROUNDS: usize = 40;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Refactoring {
    Rename {
        kind: Kind,
        name: String,
        to: String,
    },
    Delete {
        kind: Kind,
        name: String,
    },
    /// A tag has no `value`.
    Declare {
        list: Declarations,
        name: String,
        value: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub enum Declarations {
    Tags,
    Facts,
    WorldFacts,
    Opinions,
}

/// The changed files, before they are written.
#[derive(Default)]
pub struct Plan {
    /// Each file as it was read.
    pub files: Vec<File>,
    pub texts: Texts,
    /// The place and the text of each use that is changed or removed.
    pub uses: Vec<(String, String)>,
}

impl Plan {
    fn text(&mut self, path: &Path) -> Result<&mut String, String> {
        if !self.texts.contains_key(path) {
            self.files.push(File::read(path)?);
        }
        let read = self.files.last().map(|file| &file.text);
        Ok(self.texts.entry(path.to_owned()).or_insert_with(|| read.cloned().unwrap_or_default()))
    }

    fn splice(&mut self, file: &Path, path: &[Key], change: Change) -> Result<(), String> {
        let text = self.text(file)?;
        splice(text, path, &change).map(|changed| *text = changed)
    }
}

pub fn plan(files: &Files, refactoring: &Refactoring) -> Result<Plan, String> {
    let mut plan = Plan::default();
    match refactoring {
        Refactoring::Rename { kind, name, to } => {
            let (path, index, node) = own_definition(files, *kind, name)?;
            if node.field("replaces").is_some_and(|it| it.text == "true") {
                return Err(format!("`{name}` replaces a used pack's definition, so it must keep that name"));
            }
            if to.trim().is_empty() || !definitions(&files.list(), kind.word(), to)?.is_empty() {
                return Err(format!("`{to}` cannot be its name, since that is empty or is taken"));
            }
            plan.splice(&path, &path_in_file(index, &[Key::Name("name".into())]), Change::Set(write_ron(to)))?;
            repair_uses(files, &mut plan, name, |text, offset, problem| rename_use(text, offset, problem, name, to))?;
        }
        Refactoring::Delete { kind, name } => {
            let (path, index, _) = own_definition(files, *kind, name)?;
            plan.splice(&path, &[Key::Index(index)], Change::Remove)?;
            repair_uses(files, &mut plan, name, remove_use)?;
        }
        Refactoring::Declare { list, name, value } => {
            declare(files, &mut plan, *list, name, value.as_deref())?;
            if let Some(error) = files.diagnostics_of_change(&plan.texts, |_| false).iter().find(|it| it.is_error) {
                return Err(format!("cannot declare `{name}`: {}", error.message));
            }
        }
    }
    Ok(plan)
}

fn own_definition(files: &Files, kind: Kind, name: &str) -> Result<(PathBuf, usize, Node), String> {
    match definitions(&files.list(), kind.word(), name)?.into_iter().next() {
        Some(own) if own.distance == 0 => Ok((own.path.to_owned(), own.index, own.node)),
        Some(_) => Err(format!("`{name}` belongs to a pack that this one uses, and that pack is never changed")),
        None => Err(format!("the pack has no `{name}`")),
    }
}

/// Repairs each use that the loader complains of, until it has no new complaint. `repair` is given a file's text, an offset and
/// the complaint. It returns the new text, the offset from which that differs, and the text of the use.
fn repair_uses(
    files: &Files,
    plan: &mut Plan,
    name: &str,
    repair: impl Fn(&str, usize, &Diagnostic) -> Option<(String, usize, String)>,
) -> Result<(), String> {
    let before =
        files.load(&Texts::new()).map_err(|_| "the pack has errors, so its uses cannot be found: see Problems")?;
    let own: Vec<&Path> =
        pique::inspect::layers(&before).pop().unwrap_or_default().into_iter().map(|it| it.0).collect();
    for _ in 0..MAX_ROUNDS {
        let mut problems = files.diagnostics(&plan.texts);
        let is_new = |it: &Diagnostic| !before.warnings().iter().any(|old| is_same_problem(it, old));
        problems.retain(|it| it.is_error || is_new(it) && it.message.starts_with("unknown"));
        // Going from the end of each file keeps the places of the earlier problems right.
        problems
            .sort_by_key(|it| std::cmp::Reverse(it.location.as_ref().map(|it| (it.path.clone(), it.line, it.column))));
        let mut changed_from: Option<(&Path, usize)> = None;
        for problem in &problems {
            let Some(place) = problem.location.as_ref().filter(|it| own.contains(&it.path.as_path())) else { continue };
            let text = plan.text(&place.path)?;
            let is_untouched =
                |&offset: &usize| changed_from.is_none_or(|(path, from)| path != place.path || offset < from);
            let offset = offset_of(problem, text).filter(is_untouched);
            if let Some((repaired, from, shown)) = offset.and_then(|offset| repair(text, offset, problem)) {
                (*text, changed_from) = (repaired, Some((place.path.as_path(), from)));
                plan.uses.push((files.display_path(&place.path), shown));
            }
        }
        match (changed_from, problems.iter().rfind(|it| it.is_error)) {
            (None, None) => return Ok(()),
            (None, Some(error)) => {
                return Err(format!(
                    "nothing was changed, since a use of `{name}` must be changed by hand first: {error}"
                ));
            }
            _ => {}
        }
    }
    Err(format!("nothing was changed, since the uses of `{name}` could not all be found"))
}

/// Renames the use at an offset. That is a whole string, a quoted name inside an expression, or a crowd's member.
fn rename_use(
    text: &str,
    offset: usize,
    problem: &Diagnostic,
    old: &str,
    new: &str,
) -> Option<(String, usize, String)> {
    [format!("`{old}`"), format!("`{old}#")].iter().find(|name| problem.message.contains(*name))?;
    let [old, new] = [old, new].map(write_ron);
    let [old, new] = [&old, &new].map(|quoted| &quoted[1..quoted.len() - 1]);
    let line_end = text[offset..].find(['\r', '\n']).map_or(text.len(), |length| offset + length);
    let is_whole =
        |&at: &usize| text[..at].ends_with(['"', '\'']) && text[at + old.len()..].starts_with(['"', '\'', '#']);
    let at = text[offset..line_end].match_indices(old).map(|(at, _)| offset + at).find(is_whole)?;
    let line = text[..line_end].rsplit(['\r', '\n']).next()?.trim().to_owned();
    Some(([&text[..at], new, &text[at + old.len()..]].concat(), offset, line))
}

/// Removes the entry of a list that holds a use, such as an action, a placed interest or an expectation. A use in an
/// expression or in `extends` is left for the designer, since there is no telling what should take its place.
fn remove_use(text: &str, offset: usize, problem: &Diagnostic) -> Option<(String, usize, String)> {
    let root = parse(text).ok()?;
    let mut path = root.path_to(offset);
    let node = root.at(&path)?;
    let is_name = node.shape == Shape::Text && problem.message.contains(&format!("`{}`", node.text));
    (is_name || node.shape == Shape::List && node.children.is_empty()).then_some(())?;
    while root.at(path.split_last()?.1)?.shape != Shape::List {
        path.pop();
    }
    let entry = root.at(&path).filter(|_| path.len() > 1)?;
    let changed = splice(text, &path, &Change::Remove).ok()?;
    let from = text.bytes().zip(changed.bytes()).take_while(|(old, new)| old == new).count().min(entry.entry.start);
    Some((changed, from, text[entry.value.clone()].split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// Adds a name to the pack's first list of its kind, or else starts such a list.
fn declare(files: &Files, plan: &mut Plan, list: Declarations, name: &str, value: Option<&str>) -> Result<(), String> {
    let (word, listed) = (format!("{list:?}"), files.list());
    let own = listed
        .iter()
        .filter(|it| it.distance == 0 && File::read(&it.path).is_ok_and(|it| it.target_inside(&files.root).is_ok()));
    let mut lists = own.filter_map(|file| {
        let root = parse(file.text().filter(|text| text.contains(&word))?).ok()?;
        let index = root.children.iter().position(|it| it.text == word)?;
        Some((file.path.clone(), index, root.children[index].children.first()?.children.len()))
    });
    let (path, index, length) = match lists.next() {
        Some(found) => found,
        None => {
            let (file, text) = files.file_for_new()?;
            let (index, empty) = (parse(&text)?.children.len(), if value.is_some() { "{}" } else { "[]" });
            *plan.text(&file.path)? = splice(&text, &[Key::Index(index)], &Change::Set(format!("{word}({empty})")))?;
            (file.path, index, 0)
        }
    };
    let (key, ron) =
        value.map_or_else(|| (Key::Index(length), write_ron(name)), |it| (Key::Name(name.to_owned()), it.to_owned()));
    plan.splice(&path, &path_in_file(index, &[Key::Index(0), key]), Change::Set(ron))
}
