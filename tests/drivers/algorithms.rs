//! The algorithms on a GPU whose kernels take small groups, or that has little local memory.

use super::*;
use sycl_rs::{ErrorKind, Result};
use sycl_rs_kernels::*;

/// The local memory that any reduction of the language can do with.
const REDUCTION_BYTES: usize = 4096;

#[device]
#[derive(Clone, Copy)]
struct IsOdd;

#[device]
impl Function<u32, bool> for IsOdd {
    fn call(self, x: u32) -> bool {
        x % 2 == 1
    }
}

fn sequences(queue: &Queue) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(7);
    let values = Vec::from_iter((0..30_001).map(|_| rng.u32(..70_000)));
    let input = Buffer::from(values.clone());
    let output = Buffer::<u32>::new(values.len())?;
    let sum = Buffer::<u32>::new(1)?;
    let number = Buffer::<usize>::new(1)?;

    if queue.device().local_mem_size() >= REDUCTION_BYTES {
        reduce(queue, &input, Plus, &sum)?;
        assert_eq!(sum.to_vec()?, [values.iter().sum()]);
        argmin(queue, &input, &number)?;
        assert_eq!(number.to_vec()?, [(0..values.len()).min_by_key(|&at| values[at]).unwrap()]);
    } else {
        for refused in [reduce(queue, &input, Plus, &sum), argmin(queue, &input, &number)] {
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::MemoryAllocation);
        }
    }

    let counts = Buffer::<u32>::new(7)?;
    histogram(queue, &input, 0..70_000, &counts)?;
    let count = |bin| values.iter().filter(|&value| value / 10_000 == bin).count() as u32;
    assert_eq!(counts.to_vec()?, Vec::from_iter((0..7).map(count)));

    select(queue, &input, IsOdd, &output, &number)?;
    assert!(output.to_vec()?[..number.to_vec()?[0]].iter().eq(values.iter().filter(|&value| value % 2 == 1)));

    queue.copy(&input, &output)?;
    inclusive_scan(queue, &output, Plus, &output)?;
    let mut total = 0;
    for (scanned, value) in output.to_vec()?.into_iter().zip(&values) {
        total += value;
        assert_eq!(scanned, total);
    }

    let places = Buffer::from_iter(0..values.len());
    sort_pairs(queue, &input, &places)?;
    let mut pairs = Vec::from_iter(values.into_iter().zip(0..));
    pairs.sort();
    assert!(input.to_vec()?.into_iter().zip(places.to_vec()?).eq(pairs));
    Ok(())
}

fn matrices(queue: &Queue) -> Result<()> {
    let [rows, columns] = [70, 37];
    let element = |row: usize, column: usize| ((row * 7 + column * 3) % 11) as f32;
    let a = Buffer::from_iter((0..rows * columns).map(|at| element(at / columns, at % columns)))
        .reshape([rows, columns])?;
    let b = Buffer::new([columns, rows])?;
    let c = Buffer::from(vec![1.0; rows * rows]).reshape([rows, rows])?;
    transpose(queue, &a, &b)?;
    gemm(queue, 2.0, &a, &b, 3.0, &c)?;
    let product = |at: usize| (0..columns).map(|z| element(at / rows, z) * element(at % rows, z)).sum::<f32>();
    assert!(c.to_vec()?.into_iter().eq((0..rows * rows).map(|at| 2.0 * product(at) + 3.0)));
    Ok(())
}

fn all(_: &str) -> Result<()> {
    let queue = Queue::new()?;
    assert!(queue.device().has(Aspect::Gpu));
    sequences(&queue)?;
    matrices(&queue)?;
    queue.wait()
}

#[test]
#[ignore = "needs PoCL"]
fn any_limit_on_a_kernels_groups_will_do() {
    on_each(&["apple,kernel-group=128", "apple,kernel-group=1"], all);
}

#[test]
#[ignore = "needs PoCL"]
fn so_will_little_local_memory() {
    on_each(&["apple,local-memory=1024", "apple,local-memory=4096", "apple,local-memory=8192"], all);
}
