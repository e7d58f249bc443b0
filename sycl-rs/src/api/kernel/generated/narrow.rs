use crate::api::kernel::gpu_source;
use crate::{Buffer, Result, kernel};

#[test]
fn counters_and_indices_become_ints() -> Result<()> {
    let (n, a) = (64, Buffer::<f32, 2>::new([64, 64])?);
    let sum = kernel!(|i| {
        let mut row = 1;
        while row < n {
            for column in 0..n {
                a[[0, i]] += a[[row, column]];
            }
            row += 2;
        }
    });
    let source = gpu_source(n, sum)?;
    for expected in ["int row_ = 1;", "for (int column_ = 0;", "row_ + 2;", "* (int)a_stride0_"] {
        assert!(source.contains(expected), "{expected}:\n{source}");
    }
    Ok(())
}

#[test]
fn a_value_is_an_int_only_while_it_fits() -> Result<()> {
    let a = Buffer::<u8>::new(10)?;
    for (shift, ty) in [(0, "int"), (1 << 31, "ulong"), ((1 << 31) - 10, "int"), ((1 << 31) - 9, "ulong")] {
        let rotate = kernel!(|i| {
            let far = i + shift;
            a[far % 10] = 0;
        });
        let source = gpu_source(10, rotate)?;
        assert!(source.contains(&format!("const {ty} far_")), "{shift}:\n{source}");
    }
    Ok(())
}

#[test]
fn an_accessor_past_an_int_keeps_wide_indices() -> Result<()> {
    for (rows, is_narrow) in [(1 << 15, true), ((1 << 15) + 1, false)] {
        let a = Buffer::<u8, 2>::new([rows, 1 << 16])?;
        let source = gpu_source(10, kernel!(|i| a[[i, i]] = 0))?;
        assert_eq!(source.contains("(int)a_stride0_"), is_narrow, "{source}");
    }
    Ok(())
}

#[test]
fn the_sets_of_small_values_are_few() -> Result<()> {
    let (a, mut sources) = (Buffer::<u8>::new(10)?, std::collections::HashSet::new());
    for mask in 0..16 {
        let [p, q, r, s] = [0, 1, 2, 3].map(|bit| (mask >> bit & 1usize) << 40);
        sources.insert(gpu_source(10, kernel!(|i| a[((i + p) ^ (i + q) ^ (i + r) ^ (i + s)) % 10] = 0))?);
    }
    assert_eq!(sources.len(), 3);
    Ok(())
}
