//! Sets a field of a pack by its path, such as `Archetype.Guard.sight.range`.
//!
//! The change is made in the pack's text, as a designer would make it. So the compiler checks the value, and whatever
//! extends the definition inherits it.

use pique::tooling::definition_shape_at;
use pique_core::source::probe::{Shape as Form, Step};
use pique_core::source::write_ron;
use pique_edit::{Change, Key, Node, Shape, parse, splice};

use crate::pack_texts::PackTexts;
use crate::unknown;

/// Splits values at their commas, apart from the commas inside brackets or quotes.
pub fn split_values(text: &str) -> Result<Vec<String>, String> {
    if !text.contains(['"', '(', '[', '{']) {
        return Ok(text.split(',').map(|value| value.trim().to_owned()).collect());
    }
    let list = format!("[{text}]");
    let values = parse(&list).map_err(|_| format!("the brackets or the quotes of `{text}` do not match"))?;
    Ok(values.children.iter().map(|value| list[value.entry.clone()].to_owned()).collect())
}

/// One definition in a pack's text.
struct Definition {
    layer: usize,
    file: usize,
    /// The definition's index in its file.
    index: usize,
    node: Node,
}

impl Definition {
    /// A disguise is known by its tag.
    fn name(&self) -> &str {
        self.node.text_of("name").or(self.node.text_of("tag")).unwrap_or_default()
    }

    fn source_of(&self, node: &Node, pack: &PackTexts) -> String {
        pack.layers[self.layer][self.file].1[node.value.clone()].to_owned()
    }
}

/// Returns the definitions of a kind, with those of used packs first.
fn definitions_of(pack: &PackTexts, kind: &str) -> Result<Vec<Definition>, String> {
    let mut found = Vec::new();
    for (layer, files) in pack.layers.iter().enumerate() {
        for (file, (path, text)) in files.iter().enumerate() {
            if text.contains(kind) && !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sud")) {
                let root = parse(text).map_err(|cause| format!("cannot change `{}`: {cause}", path.display()))?;
                let nodes = root.children.into_iter().enumerate().filter(|(_, node)| node.text == kind);
                found.extend(nodes.map(|(index, node)| Definition { layer, file, index, node }));
            }
        }
    }
    Ok(found)
}

/// Returns the definition of a name that is in force, followed by those that it inherits from.
fn ancestry<'a>(all: &'a [Definition], name: &str) -> Vec<&'a Definition> {
    let last_before = |end: usize, name: &str| all[..end].iter().rposition(|it| it.name() == name);
    let base_of = |&child: &usize| {
        let base = all[child].node.text_of("extends")?;
        // A definition that extends its own name inherits from the one that it replaces.
        last_before(if base == all[child].name() { child } else { all.len() }, base)
    };
    std::iter::successors(last_before(all.len(), name), base_of).take(all.len()).map(|index| &all[index]).collect()
}

/// Sets the field at `Kind.Name.field`, which need not have been written. The error gives only the cause.
pub(crate) fn set_field(pack: &mut PackTexts, path: &str, value: &str) -> Result<(), String> {
    let malformed = || "a path is written `Kind.Name.field`, like `Archetype.Guard.speed`".to_owned();
    let (kind, rest) = path.split_once('.').ok_or_else(malformed)?;
    let Form::Variants(_, kinds) = definition_shape_at(&[]) else { return Err(malformed()) };
    let kind = *kinds
        .iter()
        .find(|it| **it == kind)
        .ok_or_else(|| unknown("kind of definition", kind, kinds.iter().copied()))?;
    let all = definitions_of(pack, kind)?;
    if !matches!(definition_shape_at(&[Step::Variant(kind)]), Form::Fields(..)) {
        return set_entry(pack, kind, &all, rest, value);
    }
    // A name may hold a full stop, so the longest name that fits is taken.
    let fits = all.iter().filter_map(|it| Some((it.name(), rest.strip_prefix(it.name())?.strip_prefix('.')?)));
    let Some((name, fields)) = fits.max_by_key(|(name, _)| name.len()) else {
        let (name, _) = rest.split_once('.').ok_or_else(malformed)?;
        return Err(unknown(&kind.to_lowercase(), name, all.iter().map(Definition::name)));
    };
    if kind == "Scenario" && ancestry(&all, &pack.scenario).iter().all(|it| it.name() != name) {
        return Err(format!("that would change nothing, since the scenario that runs is `{}`", pack.scenario));
    }
    let (ancestry, parts) = (ancestry(&all, name), fields.split('.').collect::<Vec<_>>());
    let own = ancestry[0];
    let mut cursor = Cursor::at(pack, own, kind);
    let parts = match parts[..] {
        ["roles", role, field, ..] if kind == "Interest" => {
            cursor.enter_change_of_role(pack, &ancestry, role, field)?;
            &parts[2..]
        }
        [field, _, ..] if own.node.field(field).is_none() => {
            // A field is inherited whole, so the rest of it has to be copied before one part is changed.
            if let Some((base, node)) = ancestry.iter().find_map(|it| Some((it, it.node.field(field)?))) {
                cursor.write(&[name_key(field)], &base.source_of(node, pack))?;
                if let Some(file) = node.text_of("path").filter(|_| field == "level") {
                    let folder = pack.layers[base.layer][base.file].0.with_file_name("");
                    let file = std::path::absolute(folder.join(file)).map_err(|error| error.to_string())?;
                    cursor.write(&["level", "path"].map(name_key), &write_ron(&file.to_string_lossy()))?;
                }
            }
            &parts
        }
        _ => &parts,
    };
    pack.layers[own.layer][own.file].1 = cursor.set(parts, value)?;
    Ok(())
}

/// Sets an entry of a definition that has no name of its own, such as `WorldFacts.hour` or `Alerts.Combat.decay`.
fn set_entry(
    pack: &mut PackTexts,
    kind: &'static str,
    all: &[Definition],
    path: &str,
    value: &str,
) -> Result<(), String> {
    let parts: Vec<&str> = path.split('.').collect();
    fn names(definition: &Definition) -> impl Iterator<Item = &str> {
        definition.node.children.iter().flat_map(|entries| &entries.children).filter_map(entry_name)
    }
    let holders: Vec<&Definition> = all.iter().filter(|it| names(it).any(|name| name == parts[0])).collect();
    if holders.is_empty() {
        return Err(unknown(&format!("entry of `{kind}`"), parts[0], all.iter().flat_map(names)));
    }
    for holder in holders {
        let mut cursor = Cursor::at(pack, holder, kind);
        cursor.keys.push(Key::Index(0));
        pack.layers[holder.layer][holder.file].1 = cursor.set(&parts, value)?;
    }
    Ok(())
}

fn name_key(name: &str) -> Key {
    Key::Name(name.to_owned())
}

/// The word by which a path names an entry of a list or a table: its key, its name, its label, or else its form.
fn entry_name(entry: &Node) -> Option<&str> {
    let written = entry.key.as_deref().or(entry.text_of("name")).or(entry.text_of("label"));
    let form = Some(entry.text.as_str()).filter(|form| !form.is_empty());
    written.or(form).or(entry.text_of("interest")).or(entry.text_of("archetype"))
}

fn find_entry(list: &Node, word: &str) -> Result<usize, String> {
    let mut named = list.children.iter().enumerate().filter(|(_, entry)| entry_name(entry) == Some(word));
    match (named.next(), named.next(), word.parse::<usize>()) {
        (Some((index, _)), None, _) => Ok(index),
        (Some((first, _)), Some(_), _) => {
            Err(format!("several entries are `{word}`, so give a number: the first is {first}"))
        }
        (_, _, Ok(index)) if index < list.children.len() => Ok(index),
        (_, _, Ok(index)) => {
            Err(format!("there is no entry {index}: they count from 0, and there are {}", list.children.len()))
        }
        _ => Err(unknown("entry", word, list.children.iter().filter_map(entry_name))),
    }
}

/// A place in a file's text, and the same place in the pack format.
struct Cursor {
    text: String,
    keys: Vec<Key>,
    steps: Vec<Step>,
}

impl Cursor {
    fn at(pack: &PackTexts, definition: &Definition, kind: &'static str) -> Self {
        let text = pack.layers[definition.layer][definition.file].1.clone();
        Self { text, keys: vec![Key::Index(definition.index)], steps: vec![Step::Variant(kind)] }
    }

    /// Writes a value at some keys below the cursor.
    fn write(&mut self, below: &[Key], ron: &str) -> Result<(), String> {
        self.text = splice(&self.text, &[&self.keys, below].concat(), &Change::Set(ron.to_owned()))?;
        Ok(())
    }

    fn node(&self) -> Result<Option<Node>, String> {
        Ok(parse(&self.text)?.at(&self.keys).filter(|it| it.shape != Shape::Word || it.text != "None").cloned())
    }

    fn form(&mut self) -> Form {
        loop {
            match definition_shape_at(&self.steps) {
                Form::Optional => self.steps.push(Step::Part(0)),
                form => return form,
            }
        }
    }

    /// Adds an entry to an interest's `role_changes`, with the value that the role's field has now, and moves into it.
    /// That comes after every other change, so it holds whichever definition the role came from.
    fn enter_change_of_role(
        &mut self,
        pack: &PackTexts,
        ancestry: &[&Definition],
        role: &str,
        field: &str,
    ) -> Result<(), String> {
        let holder = ancestry.iter().position(|it| it.node.field("roles").is_some());
        let roles = holder.and_then(|index| ancestry[index].node.field("roles"));
        let role = roles
            .map_or(Ok(role), |list| find_entry(list, role).map(|at| entry_name(&list.children[at]).unwrap_or(role)))?;
        let written = ancestry[..holder.map_or(ancestry.len(), |index| index + 1)].iter().find_map(|definition| {
            let lists = ["role_changes", "roles"].into_iter().filter_map(|list| definition.node.field(list));
            let mut entries = lists.flat_map(|list| list.children.iter().rev());
            let node = entries.find_map(|it| it.field(field).filter(|_| it.text_of("name") == Some(role)))?;
            Some(definition.source_of(node, pack))
        });
        let count = ancestry[0].node.field("role_changes").map_or(0, |list| list.children.len());
        self.keys.push(name_key("role_changes"));
        if count == 0 {
            self.write(&[], "[]")?;
        }
        self.keys.push(Key::Index(count));
        self.steps.extend([Step::Field("role_changes"), Step::Part(0), Step::Part(0)]);
        self.write(&[], &format!("(name: {})", write_ron(&role)))?;
        written.map_or(Ok(()), |ron| self.write(&[name_key(field)], &ron))
    }

    /// Moves into a field or an entry. A struct or a table that is not written yet is written empty.
    fn enter(&mut self, part: &str) -> Result<(), String> {
        let (form, node) = (self.form(), self.node()?);
        let (key, step) = match (form, node) {
            (Form::Fields(_, fields), node) => {
                let field = fields
                    .iter()
                    .find(|it| **it == part)
                    .ok_or_else(|| unknown("field", part, fields.iter().copied()))?;
                node.map_or_else(|| self.write(&[], "()"), |_| Ok(()))?;
                (name_key(part), Some(Step::Field(field)))
            }
            (Form::Table, node) => {
                node.map_or_else(|| self.write(&[], "{}"), |_| Ok(()))?;
                (name_key(part), Some(Step::Part(0)))
            }
            (Form::List, Some(list)) => (Key::Index(find_entry(&list, part)?), Some(Step::Part(0))),
            (Form::Tuple(_), Some(tuple)) => {
                let index = find_entry(&tuple, part)?;
                (Key::Index(index), Some(Step::Part(index)))
            }
            (Form::Variants(_, variants), Some(node)) => {
                let variant = variants.iter().find(|it| **it == node.text);
                self.steps.push(Step::Variant(variant.ok_or_else(|| format!("the value has no part `{part}`"))?));
                if !matches!(self.form(), Form::Fields(..) | Form::Tuple(_)) {
                    self.keys.push(Key::Index(0));
                }
                return self.enter(part);
            }
            // A game's own data has no known form, so the text alone says what is in it.
            (Form::Simple("any RON"), Some(node)) => (Key::Index(find_entry(&node, part)?), None),
            (Form::Simple(word), _) if word != "any RON" => return Err(format!("a {word} has no part `{part}`")),
            _ => return Err(format!("the value that would hold `{part}` is not written, so set the whole of it")),
        };
        self.keys.push(key);
        self.steps.extend(step);
        Ok(())
    }

    /// Returns the text with a value at the end of a path. A shell takes quotes away, so text needs none.
    fn set(mut self, parts: &[&str], value: &str) -> Result<String, String> {
        parts.iter().try_for_each(|part| self.enter(part))?;
        let is_quoted = parse(value).is_ok_and(|node| node.shape == Shape::Text);
        let is_plain_value = value.parse::<f64>().is_ok()
            || value.starts_with('(') && parse(value).is_ok()
            || ["true", "false", "Nobody", "Nothing", "Nowhere"].contains(&value);
        let needs_quotes = match self.form() {
            Form::Simple("text") => !is_quoted,
            Form::Simple("value") => !is_quoted && !is_plain_value,
            _ => false,
        };
        self.write(&[], &if needs_quotes && !value.is_empty() { write_ron(&value) } else { value.to_owned() })?;
        Ok(self.text)
    }
}
