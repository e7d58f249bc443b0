//! The items that the page's links name.

use crate::{root, words};
use pulldown_cmark::{Event, Options, Parser, Tag};
use std::fs;
use std::path::Path;

/// Whether a source file is or defines `name`, which may be `Type::method`.
fn defines(path: &Path, text: &str, name: &str) -> bool {
    let words = Vec::from_iter(words(text));
    let (owner, item) = name.rsplit_once("::").unwrap_or((name, name));
    let is_defined =
        words.windows(2).any(|pair| ["fn", "struct", "enum", "trait"].contains(&pair[0]) && pair[1] == item);
    path.ends_with(name) || path.ends_with(format!("{name}/mod.rs")) || is_defined && words.contains(&owner)
}

#[test]
fn each_link_leads_to_the_item_that_it_names() {
    let page = fs::read_to_string(root().join("docs/internals/architecture.md")).unwrap();
    let events = Vec::from_iter(Parser::new_ext(&page, Options::ENABLE_TABLES));
    let mut checked = 0;
    for pair in events.windows(2) {
        if let [Event::Start(Tag::Link { dest_url, .. }), Event::Code(name)] = pair {
            let path = root().join("docs/internals").join(&**dest_url);
            let text = fs::read_to_string(&path).unwrap_or_default();
            assert!(defines(&path, &text, name), "docs/internals/architecture.md puts `{name}` in {dest_url}");
            checked += 1;
        }
    }
    assert!(checked > 30, "only {checked} links were found");
}

#[test]
fn a_call_or_another_types_method_is_no_definition() {
    let has = |name| defines(Path::new("api/queue.rs"), "impl Queue { fn submit() { record() } }", name);
    assert_eq!(["Queue::submit", "queue.rs", "Queue::record", "Event::submit"].map(has), [true, true, false, false]);
}
