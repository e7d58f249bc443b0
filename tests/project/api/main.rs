//! The public API against its snapshots. `scripts/public-api` writes rustdoc's JSON and runs the ignored tests on it.

mod listing;

use listing::Listing;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use rustdoc_types::{Crate, FORMAT_VERSION, Item, ItemEnum, ItemKind};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const LIBRARIES: [&str; 3] = ["sycl-rs", "sycl-rs-kernels", "sycl-rs-macros"];

/// One library, with all its features.
struct Library {
    name: &'static str,
    features: Vec<String>,
    documented: Crate,
    api: public_api::PublicApi,
}

fn libraries() -> [Library; 3] {
    let output = Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let folder = PathBuf::from(metadata["target_directory"].as_str().unwrap()).join("doc");
    LIBRARIES.map(|name| {
        let path = folder.join(name.replace('-', "_")).with_extension("json");
        let json: Value = serde_json::from_slice(&fs::read(&path).expect("run scripts/public-api")).unwrap();
        let format = &json["format_version"];
        assert!(
            format == FORMAT_VERSION,
            "This toolchain's rustdoc writes JSON of format {format}, and the check reads format {FORMAT_VERSION}. \
             That says nothing about the API. Use Rust {}, or update `public-api` and `rustdoc-types` in \
             tests/project/Cargo.toml.",
            package(&metadata, name)["rust_version"].as_str().unwrap()
        );
        Library {
            name,
            features: package(&metadata, name)["features"].as_object().unwrap().keys().cloned().collect(),
            documented: serde_json::from_value(json).unwrap(),
            api: public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build().unwrap(),
        }
    })
}

fn package<'a>(metadata: &'a Value, name: &str) -> &'a Value {
    metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == name).unwrap()
}

#[test]
#[ignore = "needs rustdoc's JSON: run scripts/public-api"]
fn the_api_matches_its_snapshots() {
    let renews = env::var_os("RENEW_API").is_some();
    let mut changes = String::new();
    for Library { name, features, documented, api } in libraries() {
        let path = format!("snapshots/{name}.txt");
        let now = Listing::of(&api, &documented, &features);
        changes += &now.changes_since(&Listing::parse(&fs::read_to_string(&path).unwrap_or_default()));
        if renews {
            fs::write(path, now.to_string()).unwrap();
        }
    }
    print!("{changes}");
    assert!(renews || changes.is_empty(), "The public API has changed. To accept that: scripts/public-api --renew");
}

#[test]
#[ignore = "needs rustdoc's JSON: run scripts/public-api"]
fn every_public_type_function_and_macro_has_an_example() {
    let libraries = libraries();
    let shows = |item: &Item| has_example(item.docs.as_deref().unwrap_or_default());
    // A macro's example needs the library, so it stands at the re-export.
    let shown_at_export = |name: &String| {
        let mut items = libraries.iter().flat_map(|library| library.documented.index.values());
        items.any(|item| matches!(&item.inner, ItemEnum::Use(export) if export.name == *name) && shows(item))
    };
    let mut lacking = BTreeSet::new();
    for Library { documented, api, .. } in &libraries {
        // Only an item that is no member of another has a path.
        let described = |id| documented.index.get(&id).zip(documented.paths.get(&id));
        for (item, summary) in api.items().filter_map(|item| described(item.id())) {
            let passes = match summary.kind {
                ItemKind::Struct | ItemKind::Enum | ItemKind::Union | ItemKind::Trait => shows(item),
                ItemKind::TypeAlias | ItemKind::Function => shows(item),
                ItemKind::Macro | ItemKind::ProcAttribute | ItemKind::ProcDerive => {
                    shows(item) || item.name.as_ref().is_some_and(shown_at_export)
                }
                _ => true,
            };
            if !passes {
                lacking.insert(summary.path.join("::"));
            }
        }
    }
    assert!(lacking.is_empty(), "These public items have no example that runs: {lacking:#?}");
}

/// Whether the text has a block that rustdoc runs.
fn has_example(documentation: &str) -> bool {
    Parser::new(documentation).any(|event| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tags))) => {
            tags.split(',').all(|tag| matches!(tag.trim(), "" | "rust" | "standalone_crate"))
        }
        _ => false,
    })
}

#[test]
fn only_code_that_runs_is_an_example() {
    assert!(has_example("A type.\n```\nlet a = 1;\n```") && has_example("```rust\nlet a = 1;\n```"));
    for other in ["`Type`", "```text\na\n```", "```compile_fail\na\n```", "```rust,no_run\na\n```"] {
        assert!(!has_example(other), "{other}");
    }
}
