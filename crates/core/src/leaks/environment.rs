//! Secrets that no pattern knows, but that the writer's own environment does.

const SECRET_WORDS: &[&str] = &["AUTH", "CREDENTIAL", "CREDENTIALS", "KEY", "PASS", "PASSPHRASE", "PAT"];
const SECRET_ENDINGS: &[&str] = &["APIKEY", "PASSWD", "PASSWORD", "SECRET", "TOKEN"];
/// A name that ends in one of these tells where a secret is, or how it is used.
const DESCRIBING_WORDS: &[&str] = &[
    "DIR", "ENDPOINT", "FILE", "HOST", "METHOD", "MODE", "NAME", "PATH", "PROVIDER", "SOCK", "TYPE", "URL",
    "USER",
];

/// Whether an environment variable looks as if its value must stay out of notes. Short values do not
/// count, or `true` and `1` would be secrets.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_secret_word =
        |word: &&str| SECRET_WORDS.contains(word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end));
    value.trim().len() >= 8
        && words.iter().any(is_secret_word)
        && !words.last().is_some_and(|word| DESCRIBING_WORDS.contains(word))
        && !name.starts_with("GIT_CONFIG_KEY_")
}
