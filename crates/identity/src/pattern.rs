//! OpenSSH's lists of patterns: `*` and `?` are wildcards, and `!` makes an exception.

/// Whether some pattern matches the name, and no exception does.
pub(crate) fn list_matches<'a>(patterns: impl Iterator<Item = &'a str> + Clone, name: &str) -> bool {
    let mut exceptions = patterns.clone().filter_map(|pattern| pattern.strip_prefix('!'));
    !exceptions.any(|pattern| matches(pattern, name))
        && patterns.into_iter().any(|pattern| matches(pattern, name))
}

fn matches(pattern: &str, name: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern == name;
    }
    // For each length, whether the pattern so far matches the name's start of that length.
    let mut reached: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for symbol in pattern.bytes() {
        if symbol == b'*' {
            (1..reached.len()).for_each(|length| reached[length] |= reached[length - 1]);
        } else {
            for (place, byte) in name.bytes().enumerate().rev() {
                reached[place + 1] = reached[place] && (symbol == b'?' || symbol == byte);
            }
            reached[0] = false;
        }
    }
    reached[name.len()]
}
