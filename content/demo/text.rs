//! Formats text for a terminal. The `pique` command uses these functions too.

/// Returns the text with each control character written as an escape, so that a pack's text cannot control the
/// terminal.
pub fn escape_controls(text: &str) -> String {
    let is_hidden = |character: char| {
        character.is_control() || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|character| if is_hidden(character) { character.escape_default().to_string() } else { character.into() })
        .collect()
}

/// Returns a count followed by its noun, such as "1 agent" or "3 agents".
pub fn count_noun(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
