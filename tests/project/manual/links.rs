//! Relative links, pictures and anchors, as GitHub resolves them.

use crate::{markdown, pages, root};
use pulldown_cmark::{Event, Tag, TagEnd};
use std::collections::HashSet;
use std::fs;
use std::path::Path;

fn anchors(text: &str) -> HashSet<String> {
    let (mut anchors, mut heading) = (HashSet::new(), String::new());
    for event in markdown(text) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(words) | Event::Code(words) => heading += &words,
            Event::End(TagEnd::Heading(_)) => {
                let mut name = heading.to_lowercase().replace(' ', "-");
                name.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                let mut names = [name.clone()].into_iter().chain((1..).map(|repeat| format!("{name}-{repeat}")));
                anchors.insert(names.find(|name| !anchors.contains(name)).unwrap());
            }
            _ => {}
        }
    }
    anchors
}

/// The links in `text` that lead nowhere from the file `page`.
fn broken(page: &Path, text: &str) -> Vec<String> {
    let links = markdown(text).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    });
    let resolves = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.into() } else { page.parent().unwrap().join(file) };
        let has_anchor = || fs::read_to_string(&target).is_ok_and(|text| anchors(&text).contains(anchor));
        target.exists() && (anchor.is_empty() || has_anchor())
    };
    links.filter(|link| !link.contains("://") && !resolves(link)).collect()
}

#[test]
fn every_relative_link_resolves() {
    let mut report = String::new();
    for (path, text) in pages() {
        report.extend(broken(&root().join(&path), &text).iter().map(|link| format!("{}: {link}\n", path.display())));
    }
    assert!(report.is_empty(), "These links lead nowhere:\n{report}");
}

#[test]
fn a_missing_file_or_heading_is_found() {
    let text =
        "[a](docs) [b](#licence) [c](https://example.org) [d](#absent) ![e](absent.png) [f](README.md#x) `[g](h)`";
    assert_eq!(broken(&root().join("README.md"), text), ["#absent", "absent.png", "README.md#x"]);
    let found = anchors("# `sycl-ls`, and `A_B`\n## Two\n## Two\n```sh\n# comment\n```");
    assert_eq!(found, ["sycl-ls-and-a_b", "two", "two-1"].map(String::from).into());
}
