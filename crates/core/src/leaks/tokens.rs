//! Keys and tokens, known by their issuer's prefix.

use super::{Leak, ends_in_escape, run_end};

struct Family {
    prefixes: &'static [&'static str],
    /// What the secret part holds besides letters and digits.
    punctuation: &'static [u8],
    shortest: usize,
    /// Whether what follows the prefix makes it an ordinary name after all.
    is_name: fn(&[u8]) -> bool,
    what: &'static str,
}

/// A longer run is a secret whatever it holds, so that no text is scanned again and again.
const LONGEST_NAME: usize = 200;
const API_KEY: &str = "an API key";
const ACCESS_TOKEN: &str = "an access token";

const fn family(
    prefixes: &'static [&'static str],
    punctuation: &'static [u8],
    shortest: usize,
    what: &'static str,
) -> Family {
    Family { prefixes, punctuation, shortest, is_name: is_snake_case, what }
}

const FAMILIES: &[Family] = &[
    Family { is_name: reads_as_words, ..family(&["sk-"], b"_-", 20, API_KEY) },
    family(&["sk_live_", "sk_test_", "rk_live_", "rk_test_"], b"", 16, API_KEY),
    family(&["AKIA"], b"", 16, API_KEY),
    Family { is_name: |rest| rest.len() != 16, ..family(&["ASIA"], b"", 16, API_KEY) },
    family(&["AIza"], b"_-", 30, API_KEY),
    family(&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], b"_.-", 20, ACCESS_TOKEN),
    family(&["github_pat_"], b"_", 20, ACCESS_TOKEN),
    family(&["glpat-"], b"_.-", 20, ACCESS_TOKEN),
    family(
        &["xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxe-", "xoxo-", "xoxp-", "xoxr-", "xoxs-"],
        b"-",
        10,
        ACCESS_TOKEN,
    ),
    Family { is_name: reads_as_words, ..family(&["xapp-"], b"-", 20, ACCESS_TOKEN) },
    family(&["npm_"], b"", 36, ACCESS_TOKEN),
    family(&["hf_"], b"", 34, ACCESS_TOKEN),
];

/// For each pair of letters, whether some prefix starts with it. One look-up rules out nearly every position.
static OPENINGS: [u64; 64] = {
    const fn add(table: &mut [u64; 64], prefix: &str) {
        table[(prefix.as_bytes()[0] & 63) as usize] |= 1 << (prefix.as_bytes()[1] & 63);
    }
    let mut table = [0; 64];
    let mut family = 0;
    while family < FAMILIES.len() {
        let mut prefix = 0;
        while prefix < FAMILIES[family].prefixes.len() {
            add(&mut table, FAMILIES[family].prefixes[prefix]);
            prefix += 1;
        }
        family += 1;
    }
    add(&mut table, "be");
    add(&mut table, "Be");
    add(&mut table, "BE");
    add(&mut table, "--");
    table
};

pub(super) fn find(text: &str, found: &mut Vec<Leak>) {
    let bytes = text.as_bytes();
    let mut resume = 0;
    for (at, pair) in bytes.windows(2).enumerate() {
        if OPENINGS[usize::from(pair[0] & 63)] >> (pair[1] & 63) & 1 == 0 || at < resume {
            continue;
        }
        let starts_word = at == 0 || !bytes[at - 1].is_ascii_alphanumeric() || ends_in_escape(&bytes[..at]);
        let leak = match pair[0] {
            b'-' => private_key(text, at),
            _ if starts_word => prefixed(bytes, at).or_else(|| bearer(bytes, at)),
            _ => None,
        };
        if let Some(leak) = leak {
            resume = leak.bytes.end;
            found.push(leak);
        }
    }
}

fn prefixed(bytes: &[u8], at: usize) -> Option<Leak> {
    FAMILIES.iter().find_map(|family| {
        let prefix = family.prefixes.iter().find(|prefix| bytes[at..].starts_with(prefix.as_bytes()))?;
        let secret = secret_at(bytes, at + prefix.len(), family.punctuation);
        let is_secret =
            secret.len() > LONGEST_NAME || secret.len() >= family.shortest && !(family.is_name)(secret);
        is_secret.then(|| Leak { bytes: at..at + prefix.len() + secret.len(), what: family.what })
    })
}

fn bearer(bytes: &[u8], at: usize) -> Option<Leak> {
    let word_end = at + "bearer".len();
    bytes.get(at..word_end).filter(|word| word.eq_ignore_ascii_case(b"bearer"))?;
    let gap = match &bytes[word_end..] {
        [b'%', b'2', b'0', ..] => 3,
        rest => rest.iter().take_while(|b| b.is_ascii_whitespace()).count(),
    };
    let secret = (gap > 0).then(|| secret_at(bytes, word_end + gap, b"._~+/=-"))?;
    let is_secret = secret.len() >= 16 && !reads_as_words(secret);
    is_secret.then(|| Leak { bytes: at..word_end + gap + secret.len(), what: "a bearer token" })
}

/// The match runs on to the key's last line, so that masking hides the key and not just its header.
fn private_key(text: &str, at: usize) -> Option<Leak> {
    let rest = text[at..].strip_prefix("-----BEGIN ")?;
    let label_len =
        rest.bytes().take_while(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || *b == b' ').count();
    if !rest[..label_len].contains("PRIVATE KEY") {
        return None;
    }
    let end = text[at..]
        .find("-----END ")
        .map_or(text.trim_end().len(), |footer| run_end(text.as_bytes(), at + footer, b" -"));
    Some(Leak { bytes: at..end, what: "a private key" })
}

/// Without the full stop of a sentence that it ends.
fn secret_at<'a>(bytes: &'a [u8], from: usize, punctuation: &[u8]) -> &'a [u8] {
    let run = &bytes[from..run_end(bytes, from, punctuation)];
    run.strip_suffix(b".").unwrap_or(run)
}

fn is_snake_case(secret: &[u8]) -> bool {
    let is_word = |part: &[u8]| part.len() < 16 && part.iter().all(u8::is_ascii_lowercase);
    secret.split(|b| *b == b'_').all(is_word)
}

/// `learn-pipeline-v2` and `AuthenticationHandler` read as words. A long run that mixes in digits does
/// not, nor does one that is longer than any word.
fn reads_as_words(secret: &[u8]) -> bool {
    let is_word = |part: &[u8]| {
        let has_digit = part.iter().any(u8::is_ascii_digit);
        let mixes_case =
            part.iter().any(u8::is_ascii_lowercase) && part[1..].iter().any(u8::is_ascii_uppercase);
        let humps = part
            .windows(2)
            .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
            .count();
        match (has_digit, humps) {
            (true, _) => part.len() < 8 && !mixes_case,
            (false, 0) => part.len() < 20,
            (false, _) => part.len() >= 4 * humps,
        }
    };
    secret.split(|b| !b.is_ascii_alphanumeric()).all(is_word)
}
