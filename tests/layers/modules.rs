//! Reads a crate's modules and the paths that they use, and resolves each path to a file.

use std::collections::BTreeMap;
use std::path::Path;

use crate::tokens::{Token, tokens};

/// The keywords that are followed by the name of the item that they define.
const DEFINITIONS: [&str; 7] = ["const", "enum", "fn", "static", "struct", "trait", "type"];

/// One path in the source: a leaf of a `use` tree, or a path written in code.
pub struct Import {
    /// The module that the path is written in.
    module: Vec<String>,
    /// The name that a `use` binds, which is `*` for a glob, or `None` for a path written in code.
    binds: Option<String>,
    pub path: Vec<String>,
    pub file: String,
    pub line: usize,
}

impl Import {
    pub fn is_glob(&self) -> bool {
        self.binds.as_deref() == Some("*")
    }
}

/// The files that a path leads to. They differ when the path goes through a re-export.
pub struct Target<'a> {
    pub named: &'a str,
    pub defined: &'a str,
}

#[derive(Default)]
struct Module {
    file: String,
    items: Vec<String>,
    /// The module's `use` declarations, as indices into [`Crate::imports`].
    uses: Vec<usize>,
}

/// The result of resolving a path: a module, or an item in a module.
struct Resolved {
    named: Vec<String>,
    defined: Vec<String>,
    is_module: bool,
}

/// The source of a crate, without its `#[cfg(test)]` items.
#[derive(Default)]
pub struct Crate {
    /// Each file's path under `src`, and whether the file holds anything but `mod` and `use` declarations.
    pub files: BTreeMap<String, bool>,
    pub imports: Vec<Import>,
    modules: BTreeMap<Vec<String>, Module>,
    test_modules: Vec<Vec<String>>,
}

impl Crate {
    /// Reads a crate of this workspace.
    pub fn read(name: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").join(name).join("src");
        let (mut sources, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(root.join(&folder)).unwrap() {
                let path = folder.clone() + entry.unwrap().file_name().to_str().unwrap();
                if root.join(&path).is_dir() {
                    folders.push(path + "/");
                } else if path.ends_with(".rs") {
                    sources.push((std::fs::read_to_string(root.join(&path)).unwrap(), path));
                }
            }
        }
        Self::parse(&sources.iter().map(|(text, path)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
    }

    /// Parses files that are given as their path under `src` and their text.
    pub fn parse(sources: &[(&str, &str)]) -> Self {
        // Parents sort before their children, so a test module is known before its files come up.
        let by_module: BTreeMap<_, _> = sources.iter().map(|&(file, text)| (module_of(file), (file, text))).collect();
        let mut parsed = Self::default();
        for (module, (file, text)) in by_module {
            if !parsed.test_modules.iter().any(|test| module.starts_with(test)) {
                parsed.files.insert(file.to_owned(), false);
                parsed.add_module(file, &module, &tokens(text));
            }
        }
        parsed
    }

    fn add_module(&mut self, file: &str, module: &[String], mut rest: &[Token]) {
        self.modules.insert(module.to_vec(), Module { file: file.to_owned(), ..Module::default() });
        let (mut depth, mut is_test) = (0, false);
        while let [first, ..] = rest {
            let text = |index: usize| rest.get(index).map_or("", |token| token.text);
            let length = match first.text {
                "#" if text(1) == "[" || text(2) == "[" => {
                    is_test |= (2..7).map(text).eq(["cfg", "(", "test", ")", "]"]);
                    rest = &rest[length_through(rest, "]")..];
                    continue;
                }
                "pub" => {
                    rest = &rest[if text(1) == "(" { length_through(rest, ")") } else { 1 }..];
                    continue;
                }
                "mod" => {
                    let (child, length) = (joined(module, text(1)), item_length(rest));
                    if is_test {
                        self.test_modules.push(child);
                    } else if text(2) == "{" {
                        self.add_module(file, &child, &rest[3..length - 1]);
                    }
                    length
                }
                // `use<'a>` lists the lifetimes that a return type captures, and imports nothing.
                "use" if text(1) != "<" => {
                    let length = length_through(rest, ";");
                    if !is_test {
                        self.add_use_tree(file, module, Vec::new(), &mut &rest[1..length]);
                    }
                    length
                }
                word if is_test && (word == "impl" || DEFINITIONS.contains(&word)) => item_length(rest),
                word => {
                    *self.files.get_mut(file).unwrap() = true;
                    depth += nesting(word);
                    if depth == 0 && DEFINITIONS.contains(&word) {
                        self.modules.get_mut(module).unwrap().items.push(text(1).to_owned());
                    }
                    self.add_inline_path(file, module, rest)
                }
            };
            (rest, is_test) = (&rest[length..], false);
        }
    }

    /// Records the path at the front of `tokens`, if there is one, and returns the number of tokens read.
    fn add_inline_path(&mut self, file: &str, module: &[String], tokens: &[Token]) -> usize {
        let mut path = vec![tokens[0].text.to_owned()];
        while let [colons, word, ..] = &tokens[2 * path.len() - 1..]
            && tokens[0].is_word()
            && colons.text == "::"
            && word.is_word()
        {
            path.push(word.text.to_owned());
        }
        let (length, line) = (2 * path.len() - 1, tokens[0].line);
        if path.len() > 1 {
            self.imports.push(Import { module: module.to_vec(), binds: None, path, file: file.to_owned(), line });
        }
        length
    }

    /// Records each leaf of the `use` tree at the front of `rest`, and leaves `rest` at the token after the tree.
    fn add_use_tree(&mut self, file: &str, module: &[String], mut path: Vec<String>, rest: &mut &[Token]) {
        let (mut name, mut line) = (String::new(), rest[0].line);
        while ![",", "}", ";"].contains(&rest[0].text) {
            let token = rest.split_off_first().unwrap();
            match token.text {
                "{" => {
                    while rest[0].text != "}" {
                        self.add_use_tree(file, module, path.clone(), rest);
                        *rest = &rest[usize::from(rest[0].text == ",")..];
                    }
                    *rest = &rest[1..];
                    return;
                }
                "::" => {}
                "as" => name = rest.split_off_first().unwrap().text.to_owned(),
                "*" => name = "*".to_owned(),
                "self" if !path.is_empty() => name = path[path.len() - 1].clone(),
                word => {
                    path.push(word.to_owned());
                    (name, line) = (word.to_owned(), token.line);
                }
            }
        }
        self.modules.get_mut(module).unwrap().uses.push(self.imports.len());
        self.imports.push(Import { module: module.to_vec(), binds: Some(name), path, file: file.to_owned(), line });
    }

    /// Returns the files that an import leads to, or `None` if it does not start at a module of this crate.
    ///
    /// A path such as `Thing::new` gives `None`, because the `use` of `Thing` is already checked.
    pub fn target(&self, import: &Import) -> Option<Target<'_>> {
        let start = self.resolve(&import.module, &import.path[..1], &mut Vec::new())?;
        let end = self.resolve(&import.module, &import.path, &mut Vec::new()).filter(|_| start.is_module)?;
        Some(Target { named: &self.modules[&end.named].file, defined: &self.modules[&end.defined].file })
    }

    /// Follows a path from a module. `open` lists the `use` declarations being followed, because they can form a loop.
    fn resolve(&self, from: &[String], path: &[String], open: &mut Vec<usize>) -> Option<Resolved> {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                name => match self.look_up(&module, name, open) {
                    Some(found) if found.is_module => module = found.defined,
                    Some(found) => return Some(Resolved { named: module, ..found }),
                    None if index == 0 => return None,
                    // A macro defines the item, or the module re-exports it from another crate.
                    None => return Some(Resolved { named: module.clone(), defined: module, is_module: false }),
                },
            }
        }
        Some(Resolved { named: module.clone(), defined: module, is_module: true })
    }

    /// Finds a name among a module's children, its own items, its named imports and then its glob imports.
    fn look_up(&self, module: &[String], name: &str, open: &mut Vec<usize>) -> Option<Resolved> {
        let (child, scope) = (joined(module, name), &self.modules[module]);
        if self.modules.contains_key(&child) {
            return Some(Resolved { named: child.clone(), defined: child, is_module: true });
        }
        if scope.items.iter().any(|item| item == name) {
            return Some(Resolved { named: module.to_vec(), defined: module.to_vec(), is_module: false });
        }
        for bound in [name, "*"] {
            for &index in &scope.uses {
                let import = &self.imports[index];
                if import.binds.as_deref() != Some(bound) || open.contains(&index) {
                    continue;
                }
                open.push(index);
                let mut found = self.resolve(module, &import.path, open);
                if import.is_glob() {
                    found = found.filter(|it| it.is_module).and_then(|it| self.look_up(&it.defined, name, open));
                }
                open.pop();
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    }
}

fn module_of(file: &str) -> Vec<String> {
    let path = file.trim_end_matches(".rs").trim_end_matches("/mod");
    if path == "lib" { Vec::new() } else { path.split('/').map(str::to_owned).collect() }
}

fn joined(module: &[String], name: &str) -> Vec<String> {
    [module, &[name.to_owned()]].concat()
}

fn nesting(token: &str) -> i32 {
    match token {
        "{" | "(" | "[" => 1,
        "}" | ")" | "]" => -1,
        _ => 0,
    }
}

/// Counts the tokens up to and including the first `end` that leaves no bracket open.
fn length_through(tokens: &[Token], end: &str) -> usize {
    let mut depth = 0;
    let last = tokens.iter().position(|token| {
        depth += nesting(token.text);
        depth == 0 && token.text == end
    });
    last.map_or(tokens.len(), |last| last + 1)
}

/// Counts the tokens of the item at the front, which ends with a semicolon or with its block.
fn item_length(tokens: &[Token]) -> usize {
    length_through(tokens, ";").min(length_through(tokens, "}"))
}
