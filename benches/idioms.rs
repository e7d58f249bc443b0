//! Three kernels written with slices and iterators, in turns with the same by index: `cargo bench --bench idioms`.

#[path = "suite/rows.rs"]
mod rows;

use std::time::Instant;
use sycl_rs::prelude::*;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// It writes the buffer that it is given.
type Form<'f> = &'f dyn Fn(&Buffer<f32>) -> sycl_rs::Result<Event>;

const TURNS: usize = 41;

fn draw(at: usize) -> usize {
    (at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(24) as u32 as usize
}

fn numbers(count: usize) -> Buffer<f32> {
    (0..count).map(|at| (draw(at) % 16) as f32).collect()
}

fn size(queue: &Queue, on_cpu: usize) -> usize {
    if queue.device().has(Aspect::Gpu) { 16 * on_cpu } else { on_cpu }
}

fn compare(name: &str, count: usize, forms: [Form<'_>; 2]) -> Result<()> {
    let result = Buffer::new(count)?;
    let mut results = Vec::new();
    for form in forms {
        form(&result)?;
        results.push(result.to_vec()?);
    }
    if results[0] != results[1] {
        return Err("the two forms differ".into());
    }
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        for (form, times) in forms.iter().zip(&mut times) {
            let start = Instant::now();
            form(&result)?.wait()?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    let [indexed, sliced] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[TURNS / 2]
    });
    println!("{name} {sliced:.4} ms\n{name}_indexed {indexed:.4} ms\n{name}_vs_indexed {:.3} x", indexed / sliced);
    Ok(())
}

fn spmv(name: &str, queue: &Queue) -> Result<()> {
    let n = size(queue, 200_000);
    let mut starts = vec![0];
    for row in 0..n {
        starts.push(starts[row] + 4 + draw(row) as u32 % 24);
    }
    let entries = starts[n] as usize;
    let columns: Buffer<u32> = (0..entries).map(|at| ((at / 16 + draw(at) % 1024) % n) as u32).collect();
    let starts = Buffer::from(starts);
    let values = numbers(entries);
    let x = numbers(n);
    let indexed = |y: &Buffer<f32>| {
        let multiply = kernel!(|row| {
            let mut sum = 0.0;
            for k in starts[row] as usize..starts[row + 1] as usize {
                sum += values[k] * x[columns[k] as usize];
            }
            y[row] = sum;
        });
        queue.parallel_for(n, multiply)
    };
    let sliced = |y: &Buffer<f32>| {
        let multiply = kernel!(|row| {
            let own = starts[row] as usize..starts[row + 1] as usize;
            let entries = values[own.clone()].iter().zip(&columns[own]);
            y[row] = entries.map(|(value, &column)| value * x[column as usize]).sum();
        });
        queue.parallel_for(n, multiply)
    };
    compare(name, n, [&indexed, &sliced])
}

#[device]
fn dot_product(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Each row of a matrix with one vector.
fn dot(name: &str, queue: &Queue) -> Result<()> {
    let rows = size(queue, 1 << 17);
    let vector = numbers(64);
    let length = vector.len();
    let matrix = numbers(rows * length);
    let indexed = |y: &Buffer<f32>| {
        let multiply = kernel!(|row| {
            let mut sum = 0.0;
            for k in 0..length {
                sum += matrix[row * length + k] * vector[k];
            }
            y[row] = sum;
        });
        queue.parallel_for(rows, multiply)
    };
    let sliced = |y: &Buffer<f32>| {
        queue.parallel_for(rows, kernel!(|row| y[row] = dot_product(&matrix[row * length..][..length], &vector)))
    };
    compare(name, rows, [&indexed, &sliced])
}

fn stencil(name: &str, queue: &Queue) -> Result<()> {
    const WEIGHTS: [f32; 5] = [1.0, 4.0, 6.0, 4.0, 1.0];
    let n = size(queue, 1 << 23);
    let a = numbers(n + 4);
    let indexed = |y: &Buffer<f32>| {
        queue.parallel_for(n, kernel!(|i| y[i] = a[i] + 4.0 * a[i + 1] + 6.0 * a[i + 2] + 4.0 * a[i + 3] + a[i + 4]))
    };
    let sliced = |y: &Buffer<f32>| queue.parallel_for(n, kernel!(|i| y[i] = dot_product(&a[i..i + 5], &WEIGHTS)));
    compare(name, n, [&indexed, &sliced])
}

fn main() -> std::process::ExitCode {
    rows::main(&[("spmv", spmv), ("dot", dot), ("stencil", stencil)])
}
