//! `file:` URIs, as editors on each system write them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `None` for any other scheme, such as that of an editor's view of an old commit.
pub fn to_path(uri: &str) -> Option<String> {
    let rest = percent_decode_str(uri.strip_prefix("file:")?).decode_utf8().ok()?;
    let local = rest.strip_prefix("//localhost").or(rest.strip_prefix("//"));
    let path = local.filter(|path| path.starts_with('/')).unwrap_or(&rest);
    let has_drive = matches!(path.as_bytes(), [b'/', _, b':', b'/', ..]);
    Some(path[usize::from(has_drive)..].to_owned())
}

pub fn from_path(path: &str) -> String {
    let slashes = match path.as_bytes() {
        [b'/', b'/', ..] => "",
        [b'/', ..] => "//",
        _ => "///",
    };
    format!("file:{slashes}{}", utf8_percent_encode(path, ESCAPED))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_of_each_system_go_there_and_back() {
        for (uri, path) in [
            ("file:///srv/my%20caf%C3%A9%23/a.md", "/srv/my café#/a.md"),
            ("file:///c:/work/a.md", "c:/work/a.md"),
            ("file://server/share/a.md", "//server/share/a.md"),
        ] {
            assert_eq!(to_path(uri).as_deref(), Some(path));
            assert_eq!(from_path(path), uri);
        }
    }

    #[test]
    fn other_spellings_are_read() {
        assert_eq!(to_path("file:///c%3A/a.md").as_deref(), Some("c:/a.md"));
        assert_eq!(to_path("file://localhost/a.md").as_deref(), Some("/a.md"));
        assert_eq!(to_path("file:/a.md").as_deref(), Some("/a.md"));
        assert_eq!(to_path("git:/a.md"), None);
    }
}
