//! The rows over square matrices.

use crate::clblast::ClBlast;
use crate::input::{random_float, random_floats};
use crate::measure::{Peer, side};
use crate::opencl::OpenCl;
use crate::{Result, expect, is_gpu, measure, repeat};
use rayon::prelude::*;
use sycl_rs::prelude::*;
use sycl_rs_kernels as kernels;

/// The peer is the device's own copy of the same bytes.
pub fn transpose(name: &str, queue: &Queue) -> Result<()> {
    let n = if is_gpu(queue) { 16384 } else { 4096 };
    let input = Buffer::from(random_floats(1, n * n)).reshape([n, n])?;
    let (turned, copied) = (Buffer::new([n, n])?, Buffer::new([n, n])?);
    let holds = |matrix: &Buffer<f32, 2>, source: &(dyn Fn(usize) -> usize + Sync)| {
        Ok(matrix.host_read()?.par_iter().enumerate().all(|(at, &value)| value == random_float(1, source(at))))
    };
    let copy = side((), |()| repeat(queue, || queue.copy(&input, &copied)), |(), _| expect(holds(&copied, &|at| at)?));
    let call = || kernels::transpose(queue, &input, &turned);
    let is_right = || holds(&turned, &|at| at % n * n + at / n);
    measure((name, queue), (8 * n * n, "GB/s"), call, is_right, Some(("copy", Box::new(copy))))
}

fn side_of_product(queue: &Queue) -> usize {
    if is_gpu(queue) { 4096 } else { 1024 }
}

/// Checks one element in each row, and so in each column, of the product of the sequences 1 and 2.
fn is_product<T: Float>(c: &[T], n: usize) -> bool {
    (0..n).into_par_iter().all(|row| {
        let column = row * 1237 % n;
        let term = |z: usize| f64::from(random_float(1, row * n + z)) * f64::from(random_float(2, z * n + column));
        let exact: f64 = (0..n).map(term).sum();
        (c[row * n + column].cast::<f64>() - exact).abs() <= 100.0 * T::EPSILON.cast::<f64>() * exact
    })
}

fn gemm<T: Float>(name: &str, queue: &Queue, n: usize, peer: Option<Peer>) -> Result<()> {
    let matrix = |seed| random_floats(seed, n * n).into_iter().map(f32::cast).collect::<Buffer<T>>().reshape([n, n]);
    let (a, b, c) = (matrix(1)?, matrix(2)?, Buffer::new([n, n])?);
    let call = || kernels::gemm(queue, T::ONE, &a, &b, T::ZERO, &c);
    measure((name, queue), (2 * n * n * n, "GFLOP/s"), call, || Ok(is_product(&c.host_read()?, n)), peer)
}

pub fn gemm_f32(name: &str, queue: &Queue) -> Result<()> {
    let n = side_of_product(queue);
    if is_gpu(queue) || queue.device().is_host() {
        return gemm::<f32>(name, queue, n, None);
    }
    let library = match ClBlast::load() {
        Ok(library) => library,
        Err(error) => {
            eprintln!("CLBlast is absent: {error}");
            return gemm::<f32>(name, queue, n, None);
        }
    };
    let driver = OpenCl::open(queue.device())?;
    let (a, b) = (driver.upload(&random_floats(1, n * n))?, driver.upload(&random_floats(2, n * n))?);
    let mut product = vec![0.0; n * n];
    let c = driver.upload(&product)?;
    let check = |(): &mut (), _| driver.read(&c, &mut product).and_then(|()| expect(is_product(&product, n)));
    let peer = side((), |()| library.multiply(&driver, n, [&a, &b, &c]), check);
    gemm::<f32>(name, queue, n, Some(("clblast", Box::new(peer))))
}

/// No row is aligned, and no side is a whole number of tiles.
pub fn gemm_odd(name: &str, queue: &Queue) -> Result<()> {
    gemm::<f32>(name, queue, side_of_product(queue) - 3, None)
}

pub fn gemm_f64(name: &str, queue: &Queue) -> Result<()> {
    gemm::<f64>(name, queue, side_of_product(queue), None)
}

/// Checks as [`is_product`] does. The factors are rounded, and so is the result, but not the sums.
fn gemm_of_halves<T: Float>(name: &str, queue: &Queue, n: usize) -> Result<()> {
    let number = |seed, at| random_float(seed, at).cast::<T>();
    let matrix =
        |seed| Buffer::from(Vec::from_par_iter((0..n * n).into_par_iter().map(|at| number(seed, at)))).reshape([n, n]);
    let (a, b, c) = (matrix(1)?, matrix(2)?, Buffer::<T, 2>::new([n, n])?);
    let call = || kernels::gemm(queue, T::ONE, &a, &b, T::ZERO, &c);
    let is_right = || {
        let c: &[T] = &c.host_read()?;
        Ok((0..n).into_par_iter().all(|row| {
            let column = row * 1237 % n;
            let term = |z: usize| number(1, row * n + z).cast::<f64>() * number(2, z * n + column).cast::<f64>();
            let exact: f64 = (0..n).map(term).sum();
            (c[row * n + column].cast::<f64>() - exact).abs() <= T::EPSILON.cast::<f64>() * exact
        }))
    };
    measure((name, queue), (2 * n * n * n, "GFLOP/s"), call, is_right, None)
}

pub fn gemm_half<T: Float>(name: &str, queue: &Queue) -> Result<()> {
    gemm_of_halves::<T>(name, queue, side_of_product(queue))
}

pub fn gemm_half_large<T: Float>(name: &str, queue: &Queue) -> Result<()> {
    gemm_of_halves::<T>(name, queue, 2 * side_of_product(queue))
}

pub fn gemm_half_odd<T: Float>(name: &str, queue: &Queue) -> Result<()> {
    gemm_of_halves::<T>(name, queue, side_of_product(queue) - 3)
}
