use crate::api::kernel::gpu_source;
use crate::{Buffer, Result, kernel};

/// The counters of the loops that are marked.
fn unrolled(source: &str) -> Vec<&str> {
    let mut counters: Vec<_> =
        source.split("#pragma unroll\n").skip(1).filter_map(|rest| rest.split_whitespace().nth(2)).collect();
    counters.retain(|counter| counter.ends_with('_'));
    counters
}

#[test]
fn only_the_loops_that_index_an_array_are_unrolled() -> Result<()> {
    let a = Buffer::<f32>::new(100)?;
    let tile = kernel!(|i| {
        let mut sums = [[0.0; 8]; 8];
        for step in 0..10 {
            for row in 0..8 {
                for column in 0..row {
                    sums[row][7 - column] += a[step + row];
                }
            }
        }
        a[i] = sums[3][4];
    });
    assert_eq!(unrolled(&gpu_source(10, tile)?), ["row_", "column_"]);
    Ok(())
}

#[test]
fn an_array_that_must_stay_in_memory_unrolls_nothing() -> Result<()> {
    let a = Buffer::<u8>::new(100)?;
    let lookup = kernel!(|i| {
        let mut table = [0; 8];
        for at in 0..8 {
            table[at] = a[at];
        }
        a[i] = table[i % 8];
    });
    assert_eq!(unrolled(&gpu_source(10, lookup)?), [""; 0]);
    Ok(())
}
