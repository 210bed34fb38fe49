//! The manual's page on the format says what the code does.

use agent_board_core::{Code, Problem, validate_entry};

use crate::support::NAME;

fn page() -> String {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/formats.md");
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn it_lists_every_code_with_its_class() {
    let row =
        |code: &Code| format!("| `{}` | {} |", code.as_str(), Problem::whole_file(*code, "").class.as_str());
    let page = page();
    assert_eq!(Code::ALL.iter().map(row).filter(|row| !page.contains(row)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn its_example_is_valid() {
    let page = page().replace("\r\n", "\n");
    let (_, rest) = page.split_once("```markdown\n").unwrap();
    assert_eq!(validate_entry(NAME, rest.split_once("```").unwrap().0), []);
}
