//! Hides tokens in the output of other programs, before mutest stores that output.

const HIDDEN: &str = "[hidden]";
/// A shorter value is no token, and hiding it would garble the text.
const SHORTEST_SECRET: usize = 8;

/// The text without the values of this process's variables, and without the credentials in URLs.
/// Nothing says which variables are secret, so only those that hold a path stay.
pub fn hidden(text: &str) -> String {
    let values = std::env::vars_os().filter_map(|(_, value)| value.into_string().ok());
    without_values(&without_url_credentials(text), values)
}

fn without_values(text: &str, values: impl Iterator<Item = String>) -> String {
    let is_path = |value: &str| std::path::Path::new(value).exists();
    let mut secrets: Vec<String> = values
        .filter(|value| value.len() >= SHORTEST_SECRET && text.contains(value) && !is_path(value))
        .collect();
    // One value may be a part of another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let mut text = text.to_owned();
    for secret in secrets {
        text = text.replace(&secret, HIDDEN);
    }
    text
}

fn without_url_credentials(text: &str) -> String {
    let mut pieces = text.split("://");
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let ends_host = |letter: char| letter == '/' || letter.is_whitespace();
        let authority = piece.split(ends_host).next().unwrap_or_default();
        shown += "://";
        match authority.rfind('@') {
            Some(at) => shown += &format!("{HIDDEN}{}", &piece[at..]),
            None => shown += piece,
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_credentials_go_and_the_rest_stays() {
        let values = ["12345678", "12345678-and-more", "1"].map(String::from);
        let text = without_values("1 KEY=12345678-and-more", values.into_iter());
        assert_eq!(text, "1 KEY=[hidden]");
        assert_eq!(
            without_url_credentials("https://me:token@host/a@1 and https://host/b@2"),
            "https://[hidden]@host/a@1 and https://host/b@2"
        );
    }
}
