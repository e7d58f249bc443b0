//! Compares kernels with the crates whose types they use.

use sycl_rs::DeviceCopy;
use sycl_rs::prelude::*;

pub const CASES: usize = 64;

/// Numbers of both signs, with ties for `round` among them.
pub fn inputs() -> Vec<[f32; 16]> {
    let mut random = fastrand::Rng::with_seed(17);
    let mut number = |case| if case % 8 == 0 { f32::from(random.i8(1..9)) - 4.5 } else { 8.0 * random.f32() - 4.0 };
    (0..CASES).map(|case| std::array::from_fn(|_| number(case))).collect()
}

/// The numbers in a value, as it prints them.
fn numbers(value: &impl std::fmt::Debug) -> Vec<f64> {
    let text = format!("{value:?}");
    text.split([' ', ',', '(', ')', '[', ']']).filter_map(|word| word.parse().ok()).collect()
}

/// `tolerance` is relative to the largest number.
#[track_caller]
pub fn compare<T: DeviceCopy + std::fmt::Debug>(results: &Buffer<T>, wanted: &[T], tolerance: f64, text: &str) {
    for (got, wanted) in results.to_vec().unwrap().iter().zip(wanted) {
        let scale = numbers(wanted).iter().fold(1.0, |most, number| number.abs().max(most));
        let is_near = |(a, b): (&f64, f64)| (a - b).abs() <= tolerance * scale;
        let are_near = tolerance > 0.0 && numbers(got).iter().zip(numbers(wanted)).all(is_near);
        assert!(are_near || format!("{got:?}") == format!("{wanted:?}"), "{text}\n{got:?}\n{wanted:?}");
    }
}

/// Evaluates a body for each input, in a kernel and as plain Rust.
macro_rules! agree {
    ($tolerance:expr, |$x:ident| $body:expr) => {{
        let inputs = crate::agreement::inputs();
        let wanted = Vec::from_iter(inputs.iter().map(|&$x| $body));
        let (inputs, results) = (Buffer::from(inputs), Buffer::new(wanted.len()).unwrap());
        crate::agreement::same_type(&results, &wanted);
        let launch = Queue::new().unwrap().parallel_for(
            wanted.len(),
            kernel!(|i| {
                let $x = inputs[i];
                results[i] = $body;
            }),
        );
        launch.unwrap();
        crate::agreement::compare(&results, &wanted, $tolerance, stringify!($body));
    }};
}

pub fn same_type<T>(_: &Buffer<T>, _: &[T]) {}
