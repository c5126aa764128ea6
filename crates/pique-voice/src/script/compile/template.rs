//! Parses the text of a line: `{variables}`, their plural and gender forms, and escapes.

use pique_core::source::Problem;

use super::cursor::{Cursor, is_word_character};
use super::expression::expected;
use super::tables::Tables;
use crate::script::plural::{CATEGORIES, Language, PluralSelector};
use crate::script::template::{Forms, Part, Slot, Template};

/// How deep forms may nest in forms.
const MAX_DEPTH: u32 = 16;

/// Parses the rows of one line's text, and joins them with line breaks.
pub(super) fn parse(rows: &[Cursor], language: &Language, tables: &mut Tables) -> Template {
    let mut template = Template::default();
    for (number, &cursor) in rows.iter().enumerate() {
        if number > 0 {
            template.push_words("\n");
        }
        let result = Parser { cursor, language, tables, depth: 0 }.text(&[], &mut template);
        tables.report(result);
    }
    template
}

struct Parser<'a, 'b> {
    cursor: Cursor<'a>,
    language: &'b Language,
    tables: &'b mut Tables,
    depth: u32,
}

impl Parser<'_, '_> {
    /// Reads up to one of `stops`, or to the end of the row.
    fn text(&mut self, stops: &[char], out: &mut Template) -> Result<(), Problem> {
        while let Some(next) = self.cursor.peek().filter(|next| !stops.contains(next)) {
            let escapable: &[char] = match next {
                '`' => &['`', '{', '}', '|'],
                '\\' if stops == ['"'] => &['"', '\\'],
                _ => &[],
            };
            if let Some(name) = self.cursor.take_variable() {
                let (variable, forms) = (self.tables.read(name), self.forms()?);
                out.0.push(Part::Slot(Slot { variable, name: name.rest.to_owned(), span: name.span(), forms }));
                continue;
            }
            let mut character = self.cursor.take_one();
            if self.cursor.rest.starts_with(escapable) {
                character = self.cursor.take_one();
            } else if next == '{' {
                let problem = Problem::warning(character.span(), "this `{` starts no variable, and is shown as it is");
                self.tables.problems.push(problem.with_help("write {name} for a variable, or `{ for a brace"));
            }
            out.push_words(character.rest);
        }
        Ok(())
    }

    /// Reads any `|kind(…)` after a variable.
    fn forms(&mut self) -> Result<Forms, Problem> {
        let mut ahead = self.cursor;
        let kind = ahead.eat("|").then(|| ahead.take_while(is_word_character));
        let Some(kind) = kind.filter(|kind| !kind.is_empty() && ahead.skip_spaces().eat("(")) else {
            return Ok(Forms::None);
        };
        self.cursor = ahead;
        match kind.rest.to_ascii_lowercase().as_str() {
            "plural" => self.counted(kind, self.language.cardinal.clone()),
            "ordinal" => self.counted(kind, self.language.ordinal.clone()),
            "gender" => match self.list(kind, Self::form)? {
                forms if matches!(forms.len(), 2 | 3) => Ok(Forms::Gendered(forms)),
                _ => Err(Problem::error(kind.span(), "`gender` takes two or three forms")
                    .with_help("their order is masculine, feminine, neuter: `|gender(he,she,they)`")),
            },
            _ => Err(Problem::unknown(kind.span(), "kind of form", kind.rest, ["plural", "ordinal", "gender"])),
        }
    }

    fn counted(&mut self, kind: Cursor, rules: PluralSelector) -> Result<Forms, Problem> {
        let mut seen = Vec::new();
        let forms = self.list(kind, |parser| {
            let start = parser.cursor;
            let word = parser.cursor.take_while(is_word_character);
            if !parser.cursor.skip_spaces().eat("=") {
                return Err(expected("a form such as `one=coin`", start));
            }
            let category = CATEGORIES.into_iter().find(|category| category.eq_ignore_ascii_case(word.rest));
            let category =
                category.ok_or_else(|| Problem::unknown(word.span(), "plural form", word.rest, CATEGORIES))?;
            if seen.contains(&category) {
                return Err(Problem::error(word.span(), format!("the form `{category}` is given twice")));
            }
            seen.push(category);
            Ok((category, parser.form()?))
        })?;
        if !seen.contains(&"other") {
            let problem = Problem::warning(kind.span(), "there is no `other` form, so the last form stands in for it");
            self.tables.problems.push(problem);
        }
        Ok(Forms::Counted(rules, forms))
    }

    /// Reads items between commas, and the `)` after them.
    fn list<T>(
        &mut self,
        kind: Cursor,
        mut item: impl FnMut(&mut Self) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Problem::error(kind.span(), format!("these forms nest more than {MAX_DEPTH} deep")));
        }
        let mut items = Vec::new();
        loop {
            self.cursor.skip_spaces();
            items.push(item(self)?);
            if self.cursor.skip_spaces().eat(")") {
                self.depth -= 1;
                return Ok(items);
            }
            if !self.cursor.eat(",") {
                return Err(expected(&format!("`,` or the `)` that closes `{}(`", kind.rest), self.cursor));
            }
        }
    }

    fn form(&mut self) -> Result<Template, Problem> {
        let mut form = Template::default();
        if self.cursor.skip_spaces().eat("\"") {
            self.text(&['"'], &mut form)?;
            if !self.cursor.eat("\"") {
                return Err(expected("the closing \"", self.cursor));
            }
        } else {
            self.text(&[',', ')'], &mut form)?;
            if let Some(Part::Words(last)) = form.0.last_mut() {
                last.truncate(last.trim_end().len());
            }
        }
        Ok(form)
    }
}
