//! The imports between the folders of `sycl-rs/src`, and how far OpenCL reaches. Tests and comments may name anything.

use crate::{root, words};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Each layer below `api`, and the others that it may name. `compiler` is the crate `sycl-rs-compiler`.
const LAYERS: [(&str, &[&str]); 5] = [
    ("runtime", &["backend", "lang", "compiler", "profile", "graph"]),
    ("backend", &["lang", "compiler", "profile", "graph"]),
    // `device` is the attribute.
    ("lang", &["compiler", "device"]),
    ("profile", &["graph"]),
    ("graph", &[]),
];
const ERRORS: [&str; 4] = ["Error", "ErrorKind", "Result", "error"];
const TEST_MODULES: [&str; 2] = ["tests", "interleavings"];

/// What a back end would write for a case that it is handed and cannot carry out.
const STUBS: [&str; 3] = ["unreachable", "unimplemented", "todo"];

fn is_layer(name: &str) -> bool {
    name == "api" || name == "compiler" || LAYERS.iter().any(|(layer, _)| name == *layer)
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

/// Each Rust file below a folder that is no test, with its path from there.
fn files_in(folder: &str) -> Vec<(PathBuf, String)> {
    let source = root().join(folder);
    let mut files = Vec::new();
    for entry in WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&source).unwrap();
        let is_test = path.with_extension("").iter().any(|part| TEST_MODULES.iter().any(|name| part == *name));
        if path.extension().is_some_and(|end| end == "rs") && !is_test {
            files.push((path.into(), fs::read_to_string(entry.path()).unwrap()));
        }
    }
    assert!(!files.is_empty(), "{folder} has no code");
    files
}

/// A file without its comments and tests.
fn code_of(text: &str) -> String {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    String::from_iter(code.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]))
}

/// The names of OpenCL's modules and types in a file. It may declare the module, and speak of OpenCL in a message.
fn opencl_names(text: &str) -> Vec<String> {
    let code = code_of(text).replace("mod opencl;", "");
    let is_opencl = |word: &&str| *word == "opencl" || word.starts_with("OpenCl");
    words(&code).filter(is_opencl).map(String::from).collect()
}

/// What a file names and should not. Its path is from `sycl-rs/src`.
fn offences(path: &Path, text: &str) -> Vec<String> {
    let code = code_of(text);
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
    if path.starts_with("backend") {
        found.extend(words(&code).filter(|word| STUBS.contains(word)));
    }
    found.into_iter().map(String::from).collect()
}

#[test]
fn imports_point_one_way() {
    let mut report = String::new();
    for (path, text) in files_in("sycl-rs/src") {
        let folder = path.parent().unwrap().iter().next();
        assert!(folder.is_none_or(|name| name.to_str().is_some_and(is_layer)), "{path:?} is in no known layer");
        for name in offences(&path, &text) {
            report += &format!("{} names `{name}`\n", path.display());
        }
    }
    assert!(
        report.is_empty(),
        "See docs/internals/architecture.md. Name an item by its layer, not by the crate's root.\n{report}"
    );
}

#[test]
fn each_way_to_import_upwards_is_found() {
    let text = "use crate::{\n    Error,\n    graph::{Area, Place},\n    Queue,\n};\nuse super::super::super::runtime::Signal;\n\
                // crate::api\nfn f(_: crate::api::Buffer, _: super::super::Work, _: cl3::OpenCl) {}\n\
                #[cfg(test)]\nmod tests { use crate::Device; }";
    assert_eq!(offences(Path::new("backend/host/bytes.rs"), text), ["Queue", "api", "runtime", "cl3"]);
}

/// Above the back ends, only `api` may name OpenCL: it lists those devices, and has interop and `CompiledKernel::source`.
#[test]
fn what_all_back_ends_share_names_nothing_of_opencl() {
    let mut report = String::new();
    for (folder, exempt) in [("sycl-rs/src", &["api", "backend/opencl"][..]), ("sycl-rs-compiler/src", &["opencl"])] {
        for (path, text) in files_in(folder) {
            if !exempt.iter().any(|folder| path.starts_with(folder)) {
                for name in opencl_names(&text) {
                    report += &format!("{folder}/{} names `{name}`\n", path.display());
                }
            }
        }
    }
    assert!(
        report.is_empty(),
        "See docs/internals/architecture.md. Put it behind the back end's own `Launch`.\n{report}"
    );
}

#[test]
fn a_leak_of_opencl_and_a_stub_are_found() {
    let text = "pub(crate) mod opencl;\nuse crate::compiler::opencl::Plan;\n// OpenCl\n\
                fn map(_: OpenClLaunch) { unreachable!(\"only for OpenCL\") }";
    assert_eq!(opencl_names(text), ["opencl", "OpenClLaunch"]);
    assert_eq!(offences(Path::new("backend/mod.rs"), text), ["unreachable"]);
}
