//! Follows `uses` from pack to pack, and puts the packs in order with each used pack before its user.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pique_core::source::{MAX_FILE_BYTES, MAX_NESTING, Problem, Span, decode_text};

use super::PackSource;
use super::built_in::{built_in_source, is_built_in};
use super::parse::{ParsedFile, ParsedPacks};
use super::paths::{has_extension, is_hidden, is_pack_file, normalise};

/// The most files that a pack may have, together with the packs that it uses.
const MAX_FILES: usize = 50_000;
/// The most bytes that those files may hold in all.
const MAX_BYTES: u64 = 1 << 30;

/// Returns the path that one entry of `uses` refers to. `file` is the file that holds the entry.
///
/// The entry is relative to the pack's folder. If nothing is there, it is tried from the file's folder, because a file
/// in a subfolder may belong to a pack of its own. The files of `Pack::from_files` have no pack folder, so their
/// entries are relative to the file's folder, unless `LooseFiles` has found that they mean another.
pub(crate) fn resolve_use(source: &dyn PackSource, pack_folder: Option<&Path>, file: &Path, entry: &str) -> PathBuf {
    let relative = PathBuf::from(entry.replace('\\', "/"));
    if is_built_in(&relative) {
        return relative;
    }
    let from_file = source.join(file.parent().unwrap_or(file), &relative);
    let Some(pack_folder) = pack_folder else { return normalise(&from_file) };
    let from_pack = source.join(pack_folder, &relative);
    if !source.exists(&from_pack) && source.exists(&from_file) { from_file } else { from_pack }
}

/// Counts the files of one load against the limits.
#[derive(Default)]
pub(super) struct FileBudget {
    files: usize,
    bytes: u64,
}

impl FileBudget {
    /// Counts one file. The bytes of a file that is too large by itself are left out, because reading it reports that.
    pub fn count(&mut self, bytes: u64) -> Result<(), String> {
        self.files += 1;
        self.bytes += if bytes > MAX_FILE_BYTES { 0 } else { bytes };
        if self.files > MAX_FILES {
            Err(format!("it has more than the limit of {MAX_FILES} files"))
        } else if self.bytes > MAX_BYTES {
            Err(format!("it is larger than the limit of {} GiB", MAX_BYTES >> 30))
        } else {
            Ok(())
        }
    }
}

/// The state of a depth-first walk over `uses`.
pub(super) struct Resolver<'a> {
    source: &'a dyn PackSource,
    parsed: ParsedPacks,
    budget: FileBudget,
    /// The canonical paths of the source's packs that have been added.
    finished: Vec<PathBuf>,
    /// The canonical paths of the source's packs whose `uses` are being followed, outermost first.
    open: Vec<PathBuf>,
    /// The used packs that came with `Pack::from_files`, by folder. A pack is left empty once it has been added.
    preloaded: BTreeMap<PathBuf, Vec<ParsedFile>>,
    /// The folders of the preloaded packs whose `uses` are being followed, outermost first.
    open_preloaded: Vec<PathBuf>,
    /// The folder that each entry of `uses` in a preloaded file means, by the entry's span.
    preloaded_uses: BTreeMap<Span, PathBuf>,
}

impl<'a> Resolver<'a> {
    fn new(source: &'a dyn PackSource, parsed: ParsedPacks, budget: FileBudget) -> Self {
        let (finished, open, preloaded, open_preloaded, preloaded_uses) = Default::default();
        Self { source, parsed, budget, finished, open, preloaded, open_preloaded, preloaded_uses }
    }

    /// Reads the pack at `path`, and the packs that it uses, from a source.
    pub fn load(source: &'a dyn PackSource, path: &Path) -> ParsedPacks {
        let mut resolver = Self::new(source, ParsedPacks::default(), FileBudget::default());
        resolver.add_from_source(path, Span::NOWHERE);
        resolver.parsed
    }

    /// Orders packs whose files have been parsed already. A used pack that is not among them is read from `fallback`.
    pub fn load_preloaded(
        fallback: &'a dyn PackSource,
        parsed: ParsedPacks,
        budget: FileBudget,
        own_files: Vec<ParsedFile>,
        used_packs: BTreeMap<PathBuf, Vec<ParsedFile>>,
        preloaded_uses: BTreeMap<Span, PathBuf>,
    ) -> ParsedPacks {
        let mut resolver = Self { preloaded: used_packs, preloaded_uses, ..Self::new(fallback, parsed, budget) };
        resolver.add_used_packs(&own_files, None);
        resolver.parsed.push_pack(own_files);
        resolver.parsed
    }

    /// Adds every pack that these files use. `pack_folder` is `None` for preloaded files.
    fn add_used_packs(&mut self, files: &[ParsedFile], pack_folder: Option<&Path>) {
        for file in files {
            self.parsed.check_format(file);
            for entry in file.uses() {
                let path = self.preloaded_uses.remove(&entry.span);
                let path = path.unwrap_or_else(|| resolve_use(self.source, pack_folder, &file.path, entry));
                if pack_folder.is_none() && self.preloaded.contains_key(&path) {
                    self.add_preloaded(path, entry.span);
                } else {
                    self.add_from_source(&path, entry.span);
                }
            }
        }
    }

    /// Adds a preloaded pack after the packs that it uses, unless it has been added already.
    fn add_preloaded(&mut self, folder: PathBuf, used_at: Span) {
        if self.open_preloaded.contains(&folder) || self.open_preloaded.len() >= MAX_NESTING {
            let cause = format!("packs use each other in a cycle, or deeper than the limit of {MAX_NESTING}");
            return self.report_failure(&folder, used_at, &cause);
        }
        let files = self.preloaded.get_mut(&folder).map(std::mem::take).unwrap_or_default();
        if files.is_empty() {
            return;
        }
        self.open_preloaded.push(folder);
        self.add_used_packs(&files, None);
        self.open_preloaded.pop();
        self.parsed.push_pack(files);
    }

    /// Reads a pack from the source and adds it after the packs that it uses, unless it has been added already.
    fn add_from_source(&mut self, path: &Path, used_at: Span) {
        match is_built_in(path).then(|| built_in_source(path)) {
            None => self.add_from(self.source, path, used_at),
            Some(Ok(built_in)) => self.add_from(&built_in, path, used_at),
            Some(Err(cause)) => self.report_failure(path, used_at, &cause),
        }
    }

    fn add_from(&mut self, source: &dyn PackSource, path: &Path, used_at: Span) {
        let missing = || Err("there is no such folder".to_owned());
        let listed = match source.canonicalize(path) {
            Ok(_) if !source.exists(path) => missing(),
            Ok(canonical) if self.finished.contains(&canonical) => return,
            Ok(canonical) if self.open.contains(&canonical) => Err("packs use each other in a cycle".to_owned()),
            Ok(_) if self.open.len() >= MAX_NESTING => {
                Err(format!("packs use each other deeper than the limit of {MAX_NESTING}"))
            }
            Ok(canonical) => self.list(source, path).map(|paths| (canonical, paths)),
            Err(error) if error.kind() == ErrorKind::NotFound => missing(),
            Err(error) => Err(error.to_string()),
        };
        let (canonical, paths) = match listed {
            Ok(listed) => listed,
            Err(cause) => return self.report_failure(path, used_at, &cause),
        };
        let is_single_file = paths == [path];
        let mut files = Vec::new();
        for path in paths {
            let text = source.read_within_limit(&path).and_then(|bytes| decode_text(&bytes));
            files.push(self.parsed.parse_file(path, text));
        }

        let folder = if is_single_file { path.parent().unwrap_or(path) } else { path };
        if self.open.is_empty() && used_at == Span::NOWHERE {
            self.parsed.folder = Some(folder.to_owned());
        }
        self.open.push(canonical.clone());
        self.add_used_packs(&files, Some(folder));
        self.open.pop();

        // A used pack may lie inside its user's folder. Its files then belong to the used pack alone.
        let inner_packs: Vec<_> = self.finished.iter().filter(|used| used.starts_with(&canonical)).collect();
        let is_in_inner_pack = |file: PathBuf| inner_packs.iter().any(|used| file.starts_with(used));
        files.retain(|file| !source.canonicalize(&file.path).is_ok_and(is_in_inner_pack));
        self.parsed.push_pack(files);
        self.finished.push(canonical);
    }

    /// Lists a pack's `.ron` and `.sud` files in order, so that all are known to be within the limits before any is
    /// read.
    fn list(&mut self, source: &dyn PackSource, pack: &Path) -> Result<Vec<PathBuf>, String> {
        let mut paths = Vec::new();
        for file in source.files(pack) {
            let (path, size) = file.map_err(|error| error.to_string())?;
            if path.strip_prefix(pack).is_ok_and(|inside| inside.iter().any(is_hidden)) {
                continue;
            }
            if is_pack_file(&path) {
                self.budget.count(size)?;
                paths.push(path);
            } else if self.has_stray_txt_extension(&path) {
                let message = format!("`{}` is ignored, because its name ends in `.txt`", path.display());
                self.parsed.problems.push(Problem::warning(Span::NOWHERE, message).with_help("remove that extension"));
            }
        }
        paths.sort();
        let has_ron = paths.iter().any(|path| has_extension(path, "ron"));
        if has_ron { Ok(paths) } else { Err("it holds no .ron file".to_owned()) }
    }

    /// Notepad adds `.txt` to a name such as `a.ron`, and Windows hides it. If `a.ron` exists too, the file is only a
    /// copy.
    fn has_stray_txt_extension(&self, path: &Path) -> bool {
        let intended = path.with_extension("");
        has_extension(path, "txt") && is_pack_file(&intended) && !self.source.exists(&intended)
    }

    fn report_failure(&mut self, pack: &Path, used_at: Span, cause: &str) {
        self.parsed.report_unreadable(used_at, format!("cannot load the pack `{}`: {cause}", pack.display()));
    }
}
