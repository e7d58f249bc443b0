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
    if let Some(number) = Number::ALL.into_iter().find(|number| number.to_string() == *kernels) {
        return Some(batch([], &[number], overflow));
    }
    let seeds: Vec<u64> = match kernels.split_once("..") {
        Some((first, end)) => (first.parse().ok()?..end.parse().ok()?).collect(),
        None => kernels.split(',').map(|seed| seed.parse().ok()).collect::<Option<_>>()?,
    };
    Some(batch(seeds, &[], overflow))
}

fn main() -> ExitCode {
    let Some(source) = source(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        eprintln!("usage: write-kernels checked|wrapping FIRST..END|SEED,SEED,..|TYPE");
        return ExitCode::from(2);
    };
    println!("{source}\nfn main() {{\n    sycl_rs_random::compare(CASES)\n}}");
    ExitCode::SUCCESS
}
