//! The manual against the repository: links resolve, code blocks are run, and the lists of settings are complete.

mod links;
mod settings;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The text files of the repository, by their paths from its root.
fn files() -> Vec<(PathBuf, String)> {
    // Cargo marks its output with this file, whatever the folder is called.
    let is_ours = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target" || entry.path().join("CACHEDIR.TAG").exists())
    };
    let paths = WalkDir::new(root()).into_iter().filter_entry(is_ours).map(|entry| entry.unwrap().into_path());
    paths
        .filter_map(|path| Some((path.strip_prefix(root()).unwrap().into(), fs::read_to_string(&path).ok()?)))
        .collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let pages = Vec::from_iter(files().into_iter().filter(|(path, _)| path.extension().is_some_and(|end| end == "md")));
    assert!(pages.len() > 10, "the pages were not found");
    pages
}

fn markdown(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

/// The course has a check of its own.
#[test]
fn every_page_with_rust_in_it_is_a_doctest() {
    let included = fs::read_to_string(root().join("examples/readme.rs")).unwrap();
    let is_rust = |event: Event<'_>| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))) if tag.starts_with("rust"));
    for (path, text) in pages() {
        if path.components().all(|part| part.as_os_str() != "course") && markdown(&text).any(is_rust) {
            let name = path.display().to_string().replace('\\', "/");
            assert!(included.contains(&format!("../{name}\")")), "add {name} to examples/readme.rs");
        }
    }
}
