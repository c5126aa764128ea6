//! Reads a pack, with those that it uses, from files that a game gives in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use pique_core::source::{MAX_NESTING, Span, decode_text};

use super::files::{Files, Written, is_hidden, is_pack_file};
use super::source::DefinitionSource;

/// The files of each pack that was given in memory, by its folder. The pack that is being loaded has none.
type GivenPacks = BTreeMap<Option<PathBuf>, Vec<(PathBuf, Vec<Written>)>>;

pub(super) fn read_memory(given: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>) -> Files {
    let mut files = Files::default();
    let mut texts = Vec::new();
    for (path, bytes) in given {
        let (path, bytes) = (path.as_ref(), bytes.as_ref());
        if path.file_name().is_some_and(is_hidden) || is_backup(path) {
            continue;
        }
        if let Err(cause) = files.count(bytes.len() as u64) {
            files.problems.error(Span::NOWHERE, format!("cannot load the pack: {cause}"));
            return files;
        }
        texts.push((path.to_owned(), decode_text(bytes)));
    }
    texts.sort();
    let read = texts.into_iter().map(|(path, text)| (tidy(&path), files.read_file(path, text))).collect();
    files.share_out(read);
    files
}

/// A path with each `.` and `..` worked out, from its text alone.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => _ = tidied.pop(),
            part => tidied.push(part),
        }
    }
    tidied
}

/// The folder that each `uses` means, taken from the file that says it.
fn uses_in<'a>(file: &'a Path, written: &'a [Written]) -> impl Iterator<Item = (PathBuf, Span)> + 'a {
    let uses = written.iter().flat_map(|(definition, _)| match definition {
        DefinitionSource::Pack(pack) => &pack.uses[..],
        _ => &[],
    });
    uses.map(move |used| (tidy(&file.parent().unwrap_or(file).join(used.value.replace('\\', "/"))), used.span))
}

/// The folders of the packs that one file says that it uses, for a host that fetches a pack's files itself.
pub fn used_folders(file: &Path, bytes: &[u8]) -> Vec<PathBuf> {
    let text = decode_text(bytes).ok().filter(|text| text.contains("uses"));
    let written = text.map(|text| Files::default().read_file(file.to_owned(), Ok(text))).unwrap_or_default();
    uses_in(file, &written).map(|(folder, _)| folder).collect()
}

/// Such as `x.ron~`, `x.ron.bak` and `#x.ron#`.
fn is_backup(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    !is_pack_file(path) && (name.contains(".ron") || name.contains(".sud"))
}

impl Files {
    /// Sorts files that were given in memory into packs. A file belongs to the deepest used folder that holds it, or else
    /// to the pack that is being loaded.
    fn share_out(&mut self, files: Vec<(PathBuf, Vec<Written>)>) {
        let used: BTreeSet<PathBuf> =
            files.iter().flat_map(|(file, written)| uses_in(file, written)).map(|(folder, _)| folder).collect();
        let mut packs: GivenPacks = BTreeMap::new();
        for (file, written) in files {
            let owner = file.ancestors().find(|folder| used.contains(*folder)).map(Path::to_owned);
            packs.entry(owner).or_default().push((file, written));
        }
        if !packs.is_empty() && !packs.contains_key(&None) {
            return self.give_up(Span::NOWHERE, "cannot load the pack: packs use each other in a cycle".to_owned());
        }
        self.take_given(None, &mut packs, &mut Vec::new());
    }

    /// Adds a pack that is in memory, after those that it uses. One that has been taken is left empty.
    fn take_given(&mut self, folder: Option<PathBuf>, packs: &mut GivenPacks, open: &mut Vec<Option<PathBuf>>) {
        let files = packs.get_mut(&folder).map(std::mem::take).unwrap_or_default();
        open.push(folder);
        for (file, written) in &files {
            self.check_format(written);
            for (used, span) in uses_in(file, written) {
                let key = Some(used.clone());
                match packs.get(&key) {
                    None => self.read_pack(&used, span),
                    Some(_) if open.contains(&key) || open.len() > MAX_NESTING => {
                        let cause =
                            format!("packs use each other in a cycle, or deeper than the limit of {MAX_NESTING}");
                        self.give_up(span, format!("cannot load the pack `{}`: {cause}", used.display()));
                    }
                    Some(files) if files.is_empty() => {}
                    Some(_) => self.take_given(key, packs, open),
                }
            }
        }
        open.pop();
        self.packs.push(files.into_iter().flat_map(|(_, written)| written).collect());
    }
}
