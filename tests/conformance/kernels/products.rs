//! Loops that add up products. A device may run one as a whole, but it must round each term as Rust does, and in order.

use super::{assert_fault, is_accepted};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Rows, columns and terms: whole vectors and ragged ones, and from no term to more than are taken at a time.
const SHAPES: [[usize; 3]; 7] =
    [[8, 16, 0], [8, 16, 1], [5, 16, 2], [3, 48, 37], [7, 21, 9], [2, 1040, 5], [33, 64, 70]];

/// Fractions whose products and sums all round.
fn fractions(seed: usize, count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |at| ((at + seed) * 7919 % 1009) as f64 / 97.0 - 5.0)
}

/// Computes each element of a matrix from `$a`, `$b` and `$terms`, as a kernel and as plain Rust.
macro_rules! assert_same_bits {
    ($ty:ty, $needs:expr, |$a:ident, $b:ident, $terms:ident, [$y:ident, $x:ident], $width:ident| $body:block) => {
        for [height, $width, $terms] in SHAPES {
            let $a = Vec::from_iter(fractions(1, height * $terms).map(|number| number as $ty));
            let $b = Vec::from_iter(fractions(2, $terms * $width).map(|number| number as $ty));
            let element = |$y: usize, $x: usize| -> $ty { $body };
            let wanted = Vec::from_iter((0..height * $width).map(|at| element(at / $width, at % $width)));
            let $a = Buffer::from($a);
            let $b = Buffer::from($b);
            let results = Buffer::<$ty, 2>::new([height, $width])?;
            let launch = Queue::new()?.parallel_for([height, $width], kernel!(|[$y, $x]| results[[$y, $x]] = $body));
            if is_accepted(launch, $needs) {
                assert_eq!(results.to_vec()?, wanted, "{height} x {} x {}", $width, $terms);
            }
        }
    };
}

#[test]
fn each_term_is_rounded_and_added_in_order() -> Result<()> {
    assert_same_bits!(f32, &[], |a, b, terms, [y, x], width| {
        let mut sum = x as f32;
        for k in 0..terms {
            sum += a[y * terms + k] * b[k * width + x];
        }
        sum
    });
    assert_same_bits!(f64, &[Aspect::Fp64], |a, b, terms, [y, x], width| {
        let mut sum = 0.0;
        for k in y % 2..terms {
            sum += b[k * width + x] * a[y * terms + k];
        }
        sum
    });
    Ok(())
}

#[test]
fn fused_terms_are_rounded_once() -> Result<()> {
    assert_same_bits!(f32, &[], |a, b, terms, [y, x], width| {
        let mut sum = 0.0;
        for k in 0..terms {
            sum = a[y * terms + k].mul_add(b[k * width + x], sum);
        }
        sum
    });
    assert_same_bits!(f64, &[Aspect::Fp64], |a, b, terms, [y, x], width| {
        let mut sum = 1.0;
        for k in 1..terms {
            sum = b[k * width + x].mul_add(a[y * terms + k], sum);
        }
        sum
    });
    Ok(())
}

#[test]
fn factors_may_lie_backwards_or_unevenly() -> Result<()> {
    assert_same_bits!(f32, &[], |a, b, terms, [y, x], width| {
        let mut sum = 0.0;
        for k in 0..terms {
            sum += a[y * terms + terms - 1 - k] * b[(terms - 1 - k) * width + x];
        }
        for k in 0..terms {
            sum += a[y * terms + k * k % terms] * b[k * width + x];
        }
        if x % 3 == 1 {
            for k in 0..terms {
                sum += a[y * terms + k] * b[k * width + x];
            }
        }
        sum
    });
    Ok(())
}

/// Such rows keep Intel's driver from putting items in vectors, and it would then put the terms there.
#[test]
fn rows_whose_length_is_data_keep_their_order() -> Result<()> {
    assert_same_bits!(f32, &[], |a, b, terms, [y, x], _width| {
        let first = if terms > 0 { b[x].abs() as usize } else { 0 };
        let mut sum = 0.0;
        for k in first..terms {
            sum += a[y * terms + k] * a[k];
        }
        let mut product = 1.0;
        for k in first..terms {
            product *= 1.0 + 0.01 * a[y * terms + k];
        }
        let mut bits = 0;
        for k in first..terms {
            bits = (f32::from_bits(bits) + a[y * terms + k]).to_bits();
        }
        sum + product + f32::from_bits(bits)
    });
    Ok(())
}

#[test]
fn a_single_task_adds_in_order_in_memory_too() -> Result<()> {
    const BINS: usize = 4;
    let terms = Vec::from_iter(fractions(3, 1000).map(|number| number as f32));
    let mut wanted = [0.0; BINS + 1];
    for (at, term) in terms.iter().enumerate() {
        wanted[at * at % BINS] += term;
        wanted[BINS] += term;
    }
    let terms = Buffer::from(terms);
    let sums = Buffer::<f32>::new(BINS + 1)?;
    Queue::new()?.single_task(kernel!(|| {
        for at in 0..terms.len() {
            sums[at * at % BINS] += terms[at];
        }
        for at in 0..terms.len() {
            sums[BINS] += terms[at];
        }
    }))?;
    assert_eq!(sums.to_vec()?, wanted);
    Ok(())
}

#[test]
fn sums_beside_barriers_keep_their_order() -> Result<()> {
    const ITEMS: usize = 32;
    let terms = Vec::from_iter(fractions(5, 500).map(|number| number as f32));
    let add_from = |first: usize, sum: f32| terms[first..].iter().fold(sum, |sum, term| sum + term);
    let wanted = Vec::from_iter((0..ITEMS).map(|item| add_from(0, add_from(item, 0.0))));
    let terms = Buffer::from(terms.clone());
    let sums = Buffer::<f32>::new(ITEMS)?;
    for group in [1, 4, ITEMS] {
        let add_twice = kernel!(|item| {
            let mut sum = 0.0;
            for at in item.global_id(0)..terms.len() {
                sum += terms[at];
            }
            for at in 0..terms.len() {
                sum += terms[at];
                item.barrier();
            }
            sums[item.global_id(0)] = sum;
        });
        Queue::new()?.parallel_for(NdRange::new(ITEMS, group), add_twice)?;
        assert_eq!(sums.to_vec()?, wanted, "in groups of {group}");
    }
    Ok(())
}

#[test]
#[rustfmt::skip]
fn a_last_factor_out_of_bounds_is_a_fault() -> Result<()> {
    let weights = Buffer::from(vec![1.0f32; 9]);
    let rows = Buffer::<f32, 2>::new([8, 64])?;
    let sums = Buffer::<f32>::new(64)?;
    assert_fault(Queue::new()?.parallel_for(64, kernel!(|x| { let mut sum = 0.0; for k in 0..weights.len() { sum += weights[k] * rows[[k, x]]; } sums[x] = sum; })),
        &["index [8, ", "is out of bounds for `rows` of shape [8, 64]"]);
    Ok(())
}
