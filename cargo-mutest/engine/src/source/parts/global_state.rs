//! Tells whether code has a way to pass something from one test of a process to another.

use proc_macro2::{TokenStream, TokenTree};

/// The functions that change the process's environment.
const SETTERS: [&str; 3] = ["set_var", "remove_var", "set_current_dir"];
/// A static whose type has only these words cannot change once it has its value. Any other type
/// may hide a lock or a cell.
const UNCHANGING_WORDS: &str = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 \
    usize static std sync collections String Vec Option HashMap HashSet BTreeMap BTreeSet Lazy \
    LazyLock Regex";

pub fn is_among(tokens: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Group(group) => is_among(group.stream()),
        TokenTree::Ident(word) if word == "static" => {
            let is_lifetime = index > 0 && is_sign(&tokens[index - 1], "'");
            !is_lifetime && may_change(&tokens[index + 1..])
        }
        TokenTree::Ident(word) => SETTERS.iter().any(|setter| word == setter),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}

/// Judges a static by the tokens that follow its keyword.
fn may_change(tokens: &[TokenTree]) -> bool {
    let is_mutable = matches!(tokens, [TokenTree::Ident(word), ..] if word == "mut");
    let declaration = tokens.iter().take_while(|token| !is_sign(token, "=;"));
    let mut written_type = declaration.skip_while(|token| !is_sign(token, ":"));
    is_mutable || !written_type.all(is_unchanging)
}

fn is_unchanging(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => group.stream().into_iter().all(|it| is_unchanging(&it)),
        TokenTree::Ident(word) => UNCHANGING_WORDS.split(' ').any(|known| word == known),
        TokenTree::Punct(_) | TokenTree::Literal(_) => true,
    }
}

fn is_sign(token: &TokenTree, signs: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if signs.contains(punct.as_char()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_state(code: &str) -> bool {
        is_among(code.parse().unwrap())
    }

    #[test]
    fn a_static_is_state_unless_its_type_shows_that_it_cannot_change() {
        assert!(has_state("fn next() { static mut LAST: u8 = 0; }"));
        assert!(has_state("static SEEN: LazyLock<Mutex<u8>> = new();"));
        assert!(has_state(
            "lazy_static! { static ref POOL: [Pool; 2] = new(); }"
        ));
        assert!(has_state("fn test() { env::set_var(name, value) }"));
        assert!(!has_state("fn name() -> &'static Name {}"));
        assert!(!has_state("static RATES: &[(&'static str, u8)] = &[];"));
        assert!(!has_state(
            "static CODE: LazyLock<Regex> = LazyLock::new(make);"
        ));
    }
}
