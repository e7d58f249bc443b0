//! What the macros need to know of the crate that uses them.
//!
//! A macro runs inside rustc, whose command line holds both facts. A tool that expands macros without rustc gets the
//! usual answers.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::sync::LazyLock;

static ARGUMENTS: LazyLock<Vec<String>> =
    LazyLock::new(|| std::env::args_os().flat_map(|argument| expand(&argument.to_string_lossy())).collect());

/// `@path` stands for the lines of that file. Cargo passes all arguments so when they are too long for the system, as
/// those of a large project are on Windows.
fn expand(argument: &str) -> Vec<String> {
    match argument.strip_prefix('@').map(std::fs::read_to_string) {
        Some(Ok(text)) => text.lines().map(String::from).collect(),
        _ => vec![argument.into()],
    }
}

/// The path of the library's module for macros, under whatever name the user gave the dependency.
pub fn support() -> TokenStream {
    let is_library = |path: &str| path.rsplit(['/', '\\']).next().is_some_and(|file| file.starts_with("libsycl_rs-"));
    let externs = ARGUMENTS.windows(2).filter(|pair| pair[0] == "--extern").filter_map(|pair| pair[1].split_once('='));
    let name = externs.filter(|(_, path)| is_library(path)).map(|(name, _)| name).max_by_key(|name| *name == "sycl_rs");
    let name = Ident::new(name.and_then(|name| name.rsplit(':').next()).unwrap_or("sycl_rs"), Span::call_site());
    quote!(::#name::__private)
}

/// Whether integer overflow panics. Stable Rust has no `cfg` for it; without the flag it follows debug assertions.
pub fn checks_overflow() -> TokenStream {
    let setting = |argument: &String| {
        let option = argument.trim_start_matches("-C").trim_start_matches("--codegen=").replace('_', "-");
        option.strip_prefix("overflow-checks").map(|value| !matches!(value, "=off" | "=no" | "=n" | "=false"))
    };
    ARGUMENTS.iter().rev().find_map(setting).map_or(quote!(::core::cfg!(debug_assertions)), |is_on| quote!(#is_on))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_arguments_stands_for_its_lines() {
        let file = std::env::temp_dir().join(format!("sycl-rs-arguments-{}", std::process::id()));
        std::fs::write(&file, "--extern\r\ncompute=my target/libsycl_rs-1.rlib\n-Coverflow-checks=on\n").unwrap();
        let arguments = expand(&format!("@{}", file.display()));
        std::fs::remove_file(file).unwrap();
        assert_eq!(arguments, ["--extern", "compute=my target/libsycl_rs-1.rlib", "-Coverflow-checks=on"]);
        assert_eq!(expand("--edition=2024"), ["--edition=2024"]);
    }
}
