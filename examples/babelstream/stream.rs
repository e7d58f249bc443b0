//! The three arrays, the kernels on them, and the check.
//!
//! All elements of an array are equal, so three numbers on the host can follow what the arrays should hold.

use crate::Result;
use sycl_rs::prelude::*;

const START: [f64; 3] = [0.1, 0.2, 0.0];
const SCALAR: f64 = 0.4;

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Copy,
    Mul,
    Add,
    Triad,
    Dot,
    Nstream,
}

impl Function {
    pub const CLASSIC: [Self; 5] = [Self::Copy, Self::Mul, Self::Add, Self::Triad, Self::Dot];

    /// Loads and stores for each index.
    pub fn elements_moved(self) -> usize {
        match self {
            Self::Copy | Self::Mul | Self::Dot => 2,
            Self::Add | Self::Triad => 3,
            Self::Nstream => 4,
        }
    }
}

pub struct Stream<T> {
    queue: Queue,
    pub arrays: [Buffer<T>; 3],
    pub dot: T,
    expected: [T; 3],
    expected_dot: f64,
}

impl<T: Float> Stream<T> {
    pub fn new(queue: &Queue, len: usize) -> Result<Self> {
        let (arrays, expected) = ([Buffer::new(len)?, Buffer::new(len)?, Buffer::new(len)?], START.map(Scalar::cast));
        for (array, value) in arrays.iter().zip(expected) {
            queue.fill(array, value)?;
        }
        queue.wait()?;
        Ok(Self { queue: queue.clone(), arrays, dot: T::ZERO, expected, expected_dot: 0.0 })
    }

    /// Runs one kernel, and waits for it.
    pub fn run(&mut self, function: Function) -> Result<()> {
        let (queue, [a, b, c]) = (&self.queue, &self.arrays);
        let (n, scalar) = (a.len(), SCALAR.cast::<T>());
        #[rustfmt::skip]
        match function {
            Function::Copy => queue.parallel_for(n, kernel!(#[name = "copy"] |i| c[i] = a[i]))?.wait()?,
            Function::Mul => queue.parallel_for(n, kernel!(#[name = "mul"] |i| b[i] = scalar * c[i]))?.wait()?,
            Function::Add => queue.parallel_for(n, kernel!(#[name = "add"] |i| c[i] = a[i] + b[i]))?.wait()?,
            Function::Triad => queue.parallel_for(n, kernel!(#[name = "triad"] |i| a[i] = b[i] + scalar * c[i]))?.wait()?,
            Function::Dot => self.dot = queue.reduce(n, Plus, kernel!(#[name = "dot"] |i| a[i] * b[i]))?,
            Function::Nstream => queue.parallel_for(n, kernel!(#[name = "nstream"] |i| a[i] += b[i] + scalar * c[i]))?.wait()?,
        };

        let [a, b, c] = &mut self.expected;
        match function {
            Function::Copy => *c = *a,
            Function::Mul => *b = scalar * *c,
            Function::Add => *c = *a + *b,
            Function::Triad => *a = *b + scalar * *c,
            Function::Dot => self.expected_dot = (*a * *b).cast::<f64>() * n as f64,
            Function::Nstream => *a += *b + scalar * *c,
        }
        Ok(())
    }

    /// Compares every element with what it should be, to 100 epsilons, and the last dot product to 1,000.
    pub fn check(&self) -> Result<()> {
        // The values shrink in each round, and a device may flush those below this to zero.
        let tiny = 4.0 * if size_of::<T>() == size_of::<f32>() { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let is_near = |found: T, expected: f64, epsilons: f64, floor: f64| {
            (found.cast::<f64>() - expected).abs() <= epsilons * T::EPSILON.cast::<f64>() * expected.abs() + floor
        };
        for ((name, array), expected) in ["a", "b", "c"].iter().zip(&self.arrays).zip(self.expected) {
            let array = array.host_read()?;
            if let Some(i) = array.iter().position(|&found| !is_near(found, expected.cast(), 100.0, tiny)) {
                return Err(format!("validation failed: {name}[{i}] is {}, and should be {expected}", array[i]).into());
            }
        }
        let (dot, expected) = (self.dot, self.expected_dot);
        if !is_near(dot, expected, 1000.0, tiny * self.arrays[0].len() as f64) {
            return Err(format!("validation failed: the dot product is {dot}, and should be {expected}").into());
        }
        Ok(())
    }
}
