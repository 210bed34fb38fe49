//! Where a board's files live, relative to the repository root.

/// The folder that holds the board.
pub const BOARD: &str = "board";
/// One file per entry.
pub const ENTRIES: &str = "board/entries";
/// Old entries, many to a file. See [`archive`](crate::archive).
pub const ARCHIVE: &str = "board/archive";
/// The optional configuration.
pub const CONFIG: &str = "board/config.toml";
/// The generated digest.
pub const DIGEST: &str = "AGENT-BOARD.md";

/// The path of the entry with this id.
pub fn entry_path(id: &str) -> String {
    format!("{ENTRIES}/{id}.md")
}

/// Whether a repo-relative path is in the archive.
pub fn is_archived(path: &str) -> bool {
    path.strip_prefix(ARCHIVE).is_some_and(|rest| rest.starts_with('/'))
}

/// The last part of a path, with either kind of slash.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Dot files, such as `.gitkeep` and editors' swap files, are not part of the board.
pub fn is_ignored(file_name: &str) -> bool {
    file_name.starts_with('.')
}
