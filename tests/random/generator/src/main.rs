//! Prints a program that compares a batch of kernels with plain Rust.

use std::process::ExitCode;
use sycl_rs_random_generator::{Number, Overflow, batch};

fn source(arguments: &[String]) -> Option<String> {
    let [overflow, kernels] = arguments else { return None };
    let overflow = match overflow.as_str() {
        "checked" => Overflow::Checked,
        "wrapping" => Overflow::Wrapping,
        _ => return None,
    };
    Some(match kernels.split_once("..") {
        Some((first, end)) => batch(first.parse().ok()?..end.parse().ok()?, &[], overflow),
        None => batch(0..0, &[Number::ALL.into_iter().find(|number| number.to_string() == *kernels)?], overflow),
    })
}

fn main() -> ExitCode {
    let Some(source) = source(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        eprintln!("usage: write-kernels checked|wrapping FIRST..END|TYPE");
        return ExitCode::from(2);
    };
    println!("{source}\nfn main() {{\n    sycl_rs_random::compare(CASES)\n}}");
    ExitCode::SUCCESS
}
