//! Finds which of std's traits a type derives. A derived one goes field by field, while one by hand could do anything.
//!
//! rustc removes a `#[derive(..)]` before a later macro sees the item, and stable Rust cannot tell a derived `impl` from
//! another. So the attributes are read from the source file, backwards from `struct` or `enum`. What is not found there counts
//! as not derived, which can only get a kernel refused.

use crate::source;
use proc_macro2::Span;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Path, Token};

/// The crates whose derives are known.
const KNOWN: [&str; 3] = ["std", "core", "sycl_rs"];

/// The last name of each derive's path.
pub fn derives(input: &DeriveInput) -> Vec<String> {
    let (keyword, fields): (_, Vec<_>) = match &input.data {
        Data::Struct(data) => (data.struct_token.span, data.fields.iter().collect()),
        Data::Enum(data) => (data.enum_token.span, data.variants.iter().flat_map(|variant| &variant.fields).collect()),
        Data::Union(_) => return Vec::new(),
    };
    let written = text_before(keyword).map(|text| attributes_at_end(&text)).unwrap_or_default();
    // Another crate's derive of the same name differs from std's by the attributes that it takes.
    let is_configured = |name: &str| {
        let helpers = fields.iter().flat_map(|field| &field.attrs).filter_map(|attribute| attribute.path().get_ident());
        helpers.into_iter().any(|helper| helper.to_string().replace('_', "").eq_ignore_ascii_case(name))
    };
    let mut names = Vec::new();
    for attribute in input.attrs.iter().chain(&written).filter(|attribute| attribute.path().is_ident("derive")) {
        for path in attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).unwrap_or_default() {
            let segments = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()));
            if let Some(name) = segments.last().filter(|name| !is_configured(name))
                && (segments.len() == 1 || KNOWN.contains(&segments[0].as_str()))
            {
                names.push(name.clone());
            }
        }
    }
    names
}

fn text_before(keyword: Span) -> Option<String> {
    let (before, rest) = source::split_at(keyword)?;
    // No attribute that matters has `//` in a string.
    let lines = Vec::from_iter(before.split('\n').map(|line| line.split("//").next().unwrap_or(line)));
    ["struct", "enum"].iter().any(|word| rest.starts_with(word)).then(|| lines.join("\n"))
}

fn attributes_at_end(text: &str) -> Vec<Attribute> {
    let mut rest = text.trim_end();
    if rest.ends_with(')') {
        rest = rest.rsplit_once('(').map_or("", |(before, _)| before.trim_end());
    }
    rest = rest.strip_suffix("pub").unwrap_or(rest).trim_end();
    let mut attributes = Vec::new();
    while let Some(start) = rest.rfind("#[").filter(|_| rest.ends_with(']')) {
        // Tokens that do not balance would make rustc report an error of its own.
        let inside = &rest[start + 2..rest.len() - 1];
        if inside.contains([']', '{', '}', ';']) {
            break;
        }
        let is_list = |letter: char| letter.is_alphanumeric() || letter.is_whitespace() || "_:,".contains(letter);
        let list = inside.trim().strip_prefix("derive(").and_then(|list| list.strip_suffix(')'));
        if list.is_some_and(|list| list.chars().all(is_list)) {
            attributes.extend(Attribute::parse_outer.parse_str(&rest[start..]).unwrap_or_default());
        }
        rest = rest[..start].trim_end();
    }
    attributes
}
