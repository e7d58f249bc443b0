//! The imports between the folders of `sycl-rs/src`. Tests and comments may name anything.

use crate::{root, words};
use std::fs;
use std::path::Path;
use walkdir::WalkDir;

/// Each layer below `api`, and the others that it may name.
const LAYERS: [(&str, &[&str]); 6] = [
    ("runtime", &["backend", "lang", "compiler", "profile", "graph"]),
    ("backend", &["lang", "compiler", "profile", "graph"]),
    // `device` is the attribute.
    ("lang", &["compiler", "device"]),
    ("compiler", &[]),
    ("profile", &["graph"]),
    ("graph", &[]),
];
const ERRORS: [&str; 4] = ["Error", "ErrorKind", "Result", "error"];
const TEST_MODULES: [&str; 2] = ["tests", "interleavings"];

fn is_layer(name: &str) -> bool {
    name == "api" || LAYERS.iter().any(|(layer, _)| name == *layer)
}

/// The first name of each path in `a::b` or `{a::b, c::{d, e}}`.
fn heads(paths: &str) -> Vec<&str> {
    let (mut heads, mut depth) = (Vec::new(), 0);
    let Some(group) = paths.strip_prefix('{') else { return Vec::from_iter(words(paths).next()) };
    heads.extend(words(group).next());
    for (at, mark) in group.char_indices() {
        match mark {
            '}' if depth == 0 => break,
            '{' => depth += 1,
            '}' => depth -= 1,
            ',' if depth == 0 && !group[at + 1..].trim_start().starts_with('}') => {
                heads.extend(words(&group[at..]).next())
            }
            _ => {}
        }
    }
    heads
}

/// What a file names and should not. Its path is from `sycl-rs/src`.
fn offences(path: &Path, text: &str) -> Vec<String> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = String::from_iter(code.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]));
    let mut found = Vec::new();
    if let Some((layer, allowed)) = LAYERS.iter().find(|(layer, _)| path.starts_with(layer)) {
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        let up = "super::".repeat(depth);
        let after = |prefix: &str| Vec::from_iter(code.split(prefix).skip(1).flat_map(heads)).into_iter();
        // In a module that is written inside the file, as many steps up stay in the layer.
        let named = after("crate::").chain(after(&up).filter(|name| is_layer(name)));
        found.extend(named.filter(|name| name != layer && !allowed.contains(name) && !ERRORS.contains(name)));
    }
    let crates: &[&str] = match path {
        _ if path.starts_with("backend/opencl") => &[],
        _ if path == "api/interop/ocl.rs" => &["cl3", "opencl3"],
        _ => &["cl3", "opencl3", "ocl_core"],
    };
    found.extend(words(&code).filter(|word| crates.contains(word)));
    found.into_iter().map(String::from).collect()
}

#[test]
fn imports_point_one_way() {
    let (source, mut report) = (root().join("sycl-rs/src"), String::new());
    for entry in WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&source).unwrap();
        if entry.depth() == 1 && entry.file_type().is_dir() {
            assert!(path.to_str().is_some_and(is_layer), "{path:?} is no known layer");
        }
        let is_test = path.with_extension("").iter().any(|part| TEST_MODULES.iter().any(|name| part == *name));
        if path.extension().is_some_and(|end| end == "rs") && !is_test {
            let offences = offences(path, &fs::read_to_string(entry.path()).unwrap());
            report.extend(offences.iter().map(|name| format!("{} names `{name}`\n", path.display())));
        }
    }
    assert!(
        report.is_empty(),
        "See docs/architecture.md. Name an item by its layer, not by the crate's root.\n{report}"
    );
}

#[test]
fn each_way_to_import_upwards_is_found() {
    let text = "use crate::{\n    Error,\n    graph::{Area, Place},\n    Queue,\n};\nuse super::super::super::runtime::Signal;\n\
                // crate::api\nfn f(_: crate::api::Buffer, _: super::super::Work, _: cl3::OpenCl) {}\n\
                #[cfg(test)]\nmod tests { use crate::Device; }";
    assert_eq!(offences(Path::new("backend/host/bytes.rs"), text), ["Queue", "api", "runtime", "cl3"]);
}
