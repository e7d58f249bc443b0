//! A library's public API as sorted lines, and the difference between two of them.
//!
//! A method is listed under its `impl`, so that moving it behind another bound shows as a change. The methods of
//! a trait's `impl` are left out, since the trait fixes them.

use public_api::{PublicApi, PublicItem};
use rustdoc_types::{Crate, Id, ItemEnum};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fmt;

const INDENT: &str = "    ";
/// Auto traits that stable Rust cannot name.
const UNSTABLE: [&str; 2] = ["core::marker::Freeze for", "core::marker::UnsafeUnpin for"];

/// Each entry is an item alone, or an `impl` and one of its members.
#[derive(Debug, Default, PartialEq)]
pub struct Listing(BTreeSet<(String, Option<String>)>);

impl Listing {
    pub fn of(api: &PublicApi, documented: &Crate, features: &[String]) -> Self {
        let inner = |id: Id| documented.index.get(&id).map(|item| &item.inner);
        let modules = api.items().filter_map(|item| Some(item.to_string().strip_prefix("pub mod ")?.to_owned()));
        let modules = Vec::from_iter(modules);
        let line = |item: &PublicItem| without_private_paths(&item.to_string(), &modules);

        // An item comes once for each path to it. Its members are listed under the shortest.
        let mut lines = Vec::from_iter(api.items().map(|item| (item.id(), line(item))));
        lines.sort_by_key(|(_, line)| Reverse(line.len()));
        let shortest: HashMap<_, _> = lines.into_iter().collect();

        let entries = api.items().filter_map(|item| {
            let member = shortest[&item.id()].clone();
            match item.parent_id().and_then(|parent| Some((parent, inner(parent)?))) {
                None | Some((_, ItemEnum::Module(_))) => Some((line(item), None)),
                Some((parent, ItemEnum::Impl(block))) => {
                    let is_the_traits =
                        block.trait_.is_some() && !matches!(inner(item.id())?, ItemEnum::AssocType { .. });
                    (!is_the_traits).then(|| (shortest[&parent].clone(), Some(member)))
                }
                Some(_) => Some((member, None)),
            }
        });
        let entries = entries.filter(|(item, _)| !UNSTABLE.iter().any(|name| item.contains(name)));
        Self(entries.chain(features.iter().map(|feature| (format!("feature {feature}"), None))).collect())
    }

    pub fn parse(text: &str) -> Self {
        let mut item = "";
        let entries = text.lines().map(|line| {
            let member = line.strip_prefix(INDENT);
            if member.is_none() {
                item = line;
            }
            (item.to_owned(), member.map(str::to_owned))
        });
        Self(entries.collect())
    }

    /// A report of what was removed and what was added, which is empty if nothing was.
    pub fn changes_since(&self, old: &Self) -> String {
        let section = |title: &str, sign: char, of: &Self, without: &Self| {
            let lines = of.0.difference(&without.0).map(|(item, member)| match member {
                Some(member) => format!("{sign} {member}    [in {item}]\n"),
                None => format!("{sign} {item}\n"),
            });
            let lines: String = lines.collect();
            if lines.is_empty() { lines } else { format!("{title}\n{lines}\n") }
        };
        section("REMOVED or changed, which may break programs:", '-', old, self)
            + &section("ADDED, and promised for good once released:", '+', self, old)
    }
}

/// Drops our private modules from the paths in a line, so that moving an item between files changes nothing.
fn without_private_paths(line: &str, public_modules: &[String]) -> String {
    let words = line.split_inclusive(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
    let words = words.map(|word| {
        let before_type = word.find(char::is_uppercase).map_or(word, |at| &word[..at]);
        let module = before_type.rsplit_once("::").map(|(module, _)| module);
        match module.filter(|module| module.starts_with("sycl_rs") && !public_modules.iter().any(|name| name == module))
        {
            Some(private) => &word[private.len() + "::".len()..],
            None => word,
        }
    });
    words.collect()
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(item, member)| match member {
            Some(member) => writeln!(out, "{INDENT}{member}"),
            None => writeln!(out, "{item}"),
        })
    }
}

#[test]
fn additions_and_removals_are_told_apart() {
    let text = "impl A\n    pub fn f()\nimpl<T: Copy> B<T>\n";
    let old = Listing::parse(text);
    assert_eq!((old.to_string().as_str(), old.changes_since(&old).as_str()), (text, ""));

    let grown = Listing::parse(&format!("{text}pub struct C\n"));
    assert_eq!(grown.changes_since(&old), "ADDED, and promised for good once released:\n+ pub struct C\n\n");
    assert_eq!(old.changes_since(&grown), "REMOVED or changed, which may break programs:\n- pub struct C\n\n");

    let moved = Listing::parse("impl A\nimpl<T: Copy> B<T>\n    pub fn f()\n").changes_since(&old);
    assert!(moved.contains("- pub fn f()    [in impl A]") && moved.contains("+ pub fn f()    [in impl<T: Copy>"));
}

#[test]
fn only_private_modules_are_dropped() {
    let public = ["sycl_rs", "sycl_rs::clock"].map(String::from);
    let shorten = |line| without_private_paths(line, &public);
    assert_eq!(shorten("fn sycl_rs::A::f<T: sycl_rs::lang::value::Leaf>()"), "fn sycl_rs::A::f<T: Leaf>()");
    assert_eq!(shorten("fn sycl_rs::clock::now() -> core::time::D"), "fn sycl_rs::clock::now() -> core::time::D");
}
