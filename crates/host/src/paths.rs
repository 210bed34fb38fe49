//! Paths are strings with `/`, as the wasm build has no notion of the host's system.

pub fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [_, b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..])
}

/// `path` as seen from the folder `base`, without `.` and `..`.
pub fn resolve(base: &str, path: &str) -> String {
    let joined = if is_absolute(path) { path.to_owned() } else { join(base, path) };
    let is_windows = !joined.starts_with('/') || joined.starts_with("//");
    let joined = if is_windows { joined.replace('\\', "/") } else { joined };
    let root_len = joined.find('/').map_or(0, |slash| slash + if joined.starts_with("//") { 2 } else { 1 });
    let mut parts = Vec::new();
    for part in joined[root_len..].split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    [&joined[..root_len], &parts.join("/")].concat()
}

pub fn join(folder: &str, rest: &str) -> String {
    [folder.strip_suffix('/').unwrap_or(folder), "/", rest].concat()
}

pub fn parent(path: &str) -> Option<&str> {
    let slash = path.rfind('/').filter(|slash| slash + 1 < path.len())?;
    Some(if path[..slash].contains('/') { &path[..slash] } else { &path[..=slash] })
}

/// The path, then each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

/// What follows `folder/`, where the path is inside it.
pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(folder.strip_suffix('/').unwrap_or(folder))?.strip_prefix('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_on_unix_and_windows() {
        assert_eq!(resolve("/a/b", "../c/./d/"), "/a/c/d");
        assert_eq!(resolve("/", "a"), "/a");
        assert_eq!(resolve("/a", "/../b"), "/b");
        assert_eq!(resolve("C:/a/b", "..\\c"), "C:/a/c");
        assert_eq!(resolve("C:/a", "D:\\b"), "D:/b");
        assert_eq!(resolve("//server/share", "a"), "//server/share/a");
    }

    #[test]
    fn ancestors_end_at_the_root() {
        assert_eq!(ancestors("/a/b").collect::<Vec<_>>(), ["/a/b", "/a", "/"]);
        assert_eq!(ancestors("C:/a").collect::<Vec<_>>(), ["C:/a", "C:/"]);
    }
}
