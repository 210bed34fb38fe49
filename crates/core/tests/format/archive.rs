//! Archive files.

use agent_board_core::{Board, Kind, archive};
use proptest::prelude::*;

use crate::support::{DAY, for_all, note, pieces};

fn unpacked(files: &[(String, String)]) -> Vec<(String, Vec<u8>)> {
    let notes = files.iter().flat_map(|(path, text)| archive::notes_in(path, text.as_bytes()));
    notes.map(|note| (note.name().to_owned(), note.content.into_owned())).collect()
}

#[test]
fn an_archive_gives_back_each_file_byte_for_byte_and_the_same_digest() {
    const BODY: &[&str] = &["a", " # b", "\nc", "\n\n---", "語", "\t", "\n #"];
    let stored = prop::collection::vec((pieces(BODY, 0..5), any::<bool>(), any::<bool>()), 0..12);
    for_all(100, stored, |stored| {
        let mut files = Vec::new();
        for (week, (body, has_bom, has_crlf)) in (0..).zip(stored) {
            let entry = note(week * 7 * DAY, "a", Kind::Blocker, &[], &format!("x{body}"));
            let text = entry.render().replace('\n', if has_crlf { "\r\n" } else { "\n" });
            files.push((
                entry.file_name(),
                [if has_bom { "\u{FEFF}" } else { "" }, &text].concat().into_bytes(),
            ));
        }
        let records = files
            .iter()
            .map(|(name, content)| archive::record(name.trim_end_matches(".md"), content).unwrap());
        let packed = archive::files(records);
        prop_assert_eq!(&unpacked(&packed), &files);
        let on_windows: Vec<_> =
            packed.iter().map(|(path, text)| (path.clone(), text.replace('\n', "\r\n"))).collect();
        prop_assert_eq!(&unpacked(&on_windows), &files);
        prop_assert_eq!(
            Board::from_files(packed).digest().markdown(),
            Board::from_files(files).digest().markdown()
        );
        Ok(())
    });
}

#[test]
fn a_file_that_could_not_be_restored_is_not_archived() {
    for content in ["a\n# b\n", "no final newline", "mixed\r\nends\n"] {
        assert_eq!(archive::record("20261005T090000Z-a-0000", content.as_bytes()), None, "{content}");
    }
}

#[test]
fn a_redaction_changes_one_record() {
    let entries = [0, 1, 2].map(|second| note(second, "a", Kind::Finding, &[], "text"));
    let records = entries.iter().filter_map(|entry| archive::record(&entry.id, entry.render().as_bytes()));
    let (path, text) = archive::files(records).remove(0);
    let rewritten =
        archive::with_entry(&path, text.as_bytes(), &entries[1].id, &entries[1].redacted().render());
    let [first, second, third] = entries;
    assert_eq!(Board::from_files([(path, rewritten)]).entries(), [first, second.redacted(), third]);
}
