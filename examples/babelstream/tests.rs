//! Runs the program on the default device.

use crate::stream::{Function, Stream};
use crate::{Options, Result, run, table};
use argh::FromArgs;
use sycl_rs::prelude::*;

fn options(arguments: &str) -> Options {
    Options::from_args(&["babelstream"], &Vec::from_iter(arguments.split(' '))).unwrap()
}

#[test]
fn each_precision_passes_its_check_and_reports_each_kernel() -> Result<()> {
    let report = run(&options("-s 100003 -n 3"))?;
    assert!(report.contains("Precision: double\nArray size: 0.8 MB\nTotal size: 2.4 MB\nFunction"), "{report}");

    let report = run(&options("-s 100003 -n 3 --float --nstream --csv"))?;
    let names = Vec::from_iter(report.lines().map(|line| line.split(',').next().unwrap()));
    assert_eq!(names, ["function", "Copy", "Mul", "Add", "Triad", "Dot", "Nstream"]);
    assert!(report.lines().all(|line| line.split(',').count() == 8), "{report}");
    Ok(())
}

#[test]
fn the_rate_is_that_of_the_fastest_run_after_the_first() {
    let row = table(&[(Function::Triad, vec![0.1, 2.0, 4.0])], &options("-s 1000000 -n 3"), 8);
    assert_eq!(Vec::from_iter(row.split_whitespace()), ["Triad", "12.000", "2.00000", "4.00000", "3.00000"]);
}

#[test]
fn the_check_finds_one_wrong_number() -> Result<()> {
    let mut stream = Stream::<f32>::new(&Queue::new()?, 1000)?;
    Function::CLASSIC.into_iter().try_for_each(|function| stream.run(function))?;
    stream.check()?;
    // One round leaves 0.096 in `a` and 0.04 in `b`.
    assert!((stream.dot - 3.84).abs() < 1e-4, "{}", stream.dot);

    stream.dot *= 0.999;
    assert!(stream.check().unwrap_err().to_string().contains("the dot product is"));
    stream.arrays[1].host_write()?[999] = f32::NAN;
    assert!(stream.check().unwrap_err().to_string().contains("b[999] is NaN"));
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, words) in [
        ("-s 0", "--arraysize must be"),
        ("-n 1", "--numtimes must be"),
        ("-s 18446744073709551615", "18446744073709551615"),
        ("-s 100000000000000000", "bytes"),
    ] {
        let message = run(&options(arguments)).unwrap_err().to_string();
        assert!(message.contains(words), "{arguments}: {message}");
    }
}
