//! Writes a change to several files, and keeps it so that it can be undone and redone.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::disk::File;
use super::refactor::Plan;

const MAX_STEPS: usize = 100;

/// One file's part in a step, with its text before and after. The text of a file that did not exist is empty.
struct FileChange {
    path: PathBuf,
    texts: [String; 2],
}

#[derive(Default)]
pub struct History {
    steps: VecDeque<(u64, Vec<FileChange>)>,
    last_number: u64,
}

impl History {
    /// Writes a plan's files, and returns the number of the step.
    pub fn write(&mut self, mut plan: Plan, root: &Path) -> Result<u64, String> {
        let changed = plan.files.into_iter().filter_map(|file| Some((plan.texts.remove(&file.path)?, file)));
        let changed: Vec<(String, File)> = changed.filter(|(text, file)| *text != file.text).collect();
        write_all(&changed, root)?;
        let changes = changed.into_iter().map(|(text, file)| FileChange { path: file.path, texts: [file.text, text] });
        self.last_number += 1;
        self.steps.push_back((self.last_number, changes.collect()));
        self.steps.drain(..self.steps.len().saturating_sub(MAX_STEPS));
        Ok(self.last_number)
    }

    /// Undoes or redoes a step. Whatever has been changed on other lines since then is kept.
    pub fn revisit(&self, number: u64, is_undo: bool, root: &Path) -> Result<(), String> {
        let (_, changes) = self.steps.iter().find(|step| step.0 == number).ok_or("that step is no longer kept")?;
        let merge = |FileChange { path, texts: [before, after] }: &FileChange| {
            let (file, (from, to)) = (File::read(path)?, if is_undo { (after, before) } else { (before, after) });
            let text = diffy::merge(from, &file.text, to).map_err(|_| {
                format!("nothing was changed, since the same lines of `{}` have been edited since then", path.display())
            })?;
            Ok((text, file))
        };
        write_all(&changes.iter().map(merge).collect::<Result<Vec<_>, String>>()?, root)
    }
}

/// Writes every file, or none: if one fails, those before it are put back.
fn write_all(changed: &[(String, File)], root: &Path) -> Result<(), String> {
    changed.iter().try_for_each(|(_, file)| file.target_inside(root).map(drop))?;
    for (done, (text, file)) in changed.iter().enumerate() {
        if let Err(cause) = write(file, text, root) {
            changed[..done].iter().try_for_each(|(_, old)| write(&File::read(&old.path)?, &old.text, root))?;
            return Err(cause);
        }
    }
    Ok(())
}

fn write(file: &File, text: &str, root: &Path) -> Result<(), String> {
    let shown = file.path.display();
    // Only the undoing of a step that made the file leaves it with no text.
    if text.is_empty() {
        return std::fs::remove_file(file.target_inside(root)?)
            .map_err(|error| format!("cannot remove `{shown}`: {error}"));
    }
    file.replace(text, root)?
        .then_some(())
        .ok_or_else(|| format!("nothing was changed, since `{shown}` is being changed"))
}
