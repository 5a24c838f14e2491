//! Keeps users' text from acting on a terminal or on GitHub's log reader.

/// Shows control characters as pictures, tabs and line feeds aside. One character replaces one,
/// so columns still hold.
pub fn source(text: &str) -> String {
    let visible = |letter: char| match letter {
        '\t' | '\n' => letter,
        '\0'..='\u{1f}' => char::from_u32(0x2400 + u32::from(letter)).unwrap_or('\u{fffd}'),
        // The other controls, the Unicode line breaks, and the overrides of text direction.
        '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        // The snippet renderer drops this joiner, which could close up a `##[`.
        '\u{200d}' => '\u{fffd}',
        _ => letter,
    };
    let text: String = text.replace("\r\n", "\n").chars().map(visible).collect();
    // GitHub reads `##[` as a command anywhere in a line.
    text.replace("##[", "##⟦")
}

/// Text that may start a line, and may have several.
pub fn lines(text: &str) -> String {
    // GitHub reads `::` as a command after any indentation.
    let defuse = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", ": :", 1)
        } else {
            line.to_owned()
        }
    };
    source(text).split_inclusive('\n').map(defuse).collect()
}

/// Text that must stay on one line.
pub fn line(text: &str) -> String {
    lines(&text.replace("\r\n", " ").replace(['\n', '\t'], " "))
}
