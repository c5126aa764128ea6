//! The rules that a crate's imports must follow. Each function returns one line for each violation.

use std::collections::BTreeMap;

use crate::modules::Crate;

/// A crate's layers, lowest first, each as a list of folders and files.
pub type Layers = &'static [&'static [&'static str]];

fn matches(entry: &str, file: &str) -> bool {
    file.strip_prefix(entry).is_some_and(|rest| rest.is_empty() || rest == ".rs" || rest.starts_with('/'))
}

/// Returns the number of a file's layer, and the table entry that puts the file there.
fn layer_of(file: &str, layers: Layers) -> Option<(usize, &'static str)> {
    let entries = layers.iter().enumerate().flat_map(|(layer, entries)| entries.iter().map(move |&it| (layer, it)));
    entries.filter(|(_, entry)| matches(entry, file)).max_by_key(|(_, entry)| entry.len())
}

pub fn layer_violations(source: &Crate, layers: Layers) -> Vec<String> {
    let mut problems = Vec::new();
    for entry in layers.concat() {
        if !source.files.keys().any(|file| matches(entry, file)) {
            problems.push(format!("the table's entry `{entry}` matches no file"));
        }
    }
    for (file, &has_code) in &source.files {
        if has_code && layer_of(file, layers).is_none() {
            problems.push(format!("{file}:1: the file is in no layer"));
        }
    }
    for import in &source.imports {
        let Some(((own, own_entry), target)) = layer_of(&import.file, layers).zip(source.target(import)) else {
            continue;
        };
        let (place, path) = (format!("{}:{}", import.file, import.line), import.path.join("::"));
        // The root re-exports every layer, so only the file that defines the item counts for a path through it.
        let named = layer_of(target.named, layers).filter(|_| target.named != "lib.rs");
        match layer_of(target.defined, layers).max(named) {
            Some((layer, entry)) if layer > own => {
                problems.push(format!("{place}: `{own_entry}` imports `{path}` from the higher layer `{entry}`"));
            }
            None if import.is_glob() => problems.push(format!("{place}: `{path}::*` could import from any layer")),
            _ => {}
        }
    }
    problems
}

/// Reports each import that is part of a cycle of files.
///
/// An import counts as one from the file that it names. Importing through the crate's root, or through a parent that
/// re-exports the importing file, is therefore a cycle.
pub fn cycles(source: &Crate) -> Vec<String> {
    let mut edges = BTreeMap::new();
    for import in &source.imports {
        if let Some(target) = source.target(import).filter(|target| target.named != import.file) {
            edges.entry((import.file.as_str(), target.named)).or_insert(import.line);
        }
    }
    let leads_to = |start: &str, end: &str| {
        let (mut reached, mut next) = (vec![start], 0);
        while let Some(&file) = reached.get(next) {
            for &(from, to) in edges.keys() {
                if from == file && !reached.contains(&to) {
                    reached.push(to);
                }
            }
            next += 1;
        }
        reached.contains(&end)
    };
    let in_cycles = edges.iter().filter(|((from, to), _)| *to == "lib.rs" || leads_to(to, from));
    in_cycles.map(|((from, to), line)| format!("{from}:{line}: the import from {to} is part of a cycle")).collect()
}
