//! Keeps users' text from acting on a terminal or on GitHub's log reader.

/// Unicode has a visible symbol for each ASCII control character, in order, from this code on.
const FIRST_CONTROL_SYMBOL: u32 = 0x2400;

/// Escapes source code. Control characters become visible, but for tabs and line feeds. One
/// character replaces one, so columns still hold.
pub fn source(text: &str) -> String {
    let text: String = text.replace("\r\n", "\n").chars().map(visible).collect();
    // GitHub reads `##[` as a command anywhere in a line.
    text.replace("##[", "##⟦")
}

/// Escapes text that may be printed at the start of a line, and may have several lines.
pub fn lines(text: &str) -> String {
    let mut escaped = String::new();
    for line in source(text).split_inclusive('\n') {
        // GitHub reads `::` as a command after any indentation.
        if line.trim_start().starts_with("::") {
            escaped += &line.replacen("::", ": :", 1);
        } else {
            escaped += line;
        }
    }
    escaped
}

/// Escapes text that must stay on one line.
pub fn line(text: &str) -> String {
    let joined = text.replace("\r\n", " ").replace(['\n', '\t'], " ");
    lines(&joined)
}

fn visible(letter: char) -> char {
    match letter {
        '\t' | '\n' => letter,
        '\0'..='\u{1f}' => {
            let symbol = char::from_u32(FIRST_CONTROL_SYMBOL + u32::from(letter));
            symbol.unwrap_or(char::REPLACEMENT_CHARACTER)
        }
        // The other controls, the Unicode line breaks, and the overrides of text direction.
        '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            char::REPLACEMENT_CHARACTER
        }
        // The snippet renderer drops this joiner, which could close up a `##[`.
        '\u{200d}' => char::REPLACEMENT_CHARACTER,
        _ => letter,
    }
}
