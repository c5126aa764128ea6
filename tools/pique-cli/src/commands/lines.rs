//! `pique lines` prints every line of a pack as CSV, for recording and translation.

use std::io::{IsTerminal, Write};
use std::path::Path;

use pique::tooling::{LineEntry, lines as lines_of};
use pique_demo::text::escape_controls;
use pique_experiments::table::as_text;

use crate::failure::Failure;
use crate::packs::load;

pub fn lines(path: &Path) -> Result<(), Failure> {
    let (pack, mut table) = (load(path)?, csv::Writer::from_writer(Vec::new()));
    let is_terminal = std::io::stdout().is_terminal();
    let mut write = |cells: [String; 6]| {
        let shown = cells.map(|cell| as_text(&if is_terminal { escape_controls(&cell) } else { cell }).into_owned());
        table.write_record(shown).map_err(std::io::Error::other)
    };
    write(["id", "speaker", "text", "place", "kind", "notes"].map(str::to_owned))?;
    for LineEntry { id, kind, speakers, text, location, notes } in lines_of(&pack) {
        let place = location.map(|place| {
            let inside = place.path.strip_prefix(path).ok().filter(|inside| !inside.as_os_str().is_empty());
            format!("{}:{}", inside.unwrap_or(&place.path).display(), place.line)
        });
        write([
            id.to_string(),
            speakers.join(", "),
            text,
            place.unwrap_or_default(),
            kind.to_owned(),
            notes.join("; "),
        ])?;
    }
    let bytes = table.into_inner().map_err(|error| error.into_error())?;
    Ok(std::io::stdout().write_all(&bytes)?)
}
