//! What the rows of kernels share: each reads arrays of floats and writes one, on three kinds of side.

use crate::Result;
use crate::measure::{Peer, Side, median, seconds, side};
use crate::opencl::{Launch, OpenCl};
use opencl3::kernel::Kernel;
use opencl3::memory::ClMem;
use rayon::prelude::*;
use sycl_rs::{Aspect, Buffer, Event, Queue};

/// A size for this device: the DPC++ peer's on a CPU, and the CUDA peer's on a GPU.
pub fn size(queue: &Queue, cpu: usize, gpu: usize) -> usize {
    if queue.device().has(Aspect::Gpu) { gpu } else { cpu }
}

/// A row's data, and how to check a side's output.
pub struct Job<'a> {
    pub queue: &'a Queue,
    pub inputs: &'a [&'a [f32]],
    pub output_len: usize,
    pub check: &'a dyn Fn(&[f32]) -> Result<()>,
}

/// Enqueues that do a whole job, each of a named kernel.
pub type Plan = Vec<(&'static str, Launch)>;

impl<'a> Job<'a> {
    pub fn ours<'s, const D: usize>(
        &'s self,
        output: &'s Buffer<f32, D>,
        mut submit: impl FnMut() -> sycl_rs::Result<Event> + 's,
    ) -> Side<'s, ()> {
        side((), move |()| Ok(submit()?.wait()?), |(), _| (self.check)(&output.reshape(output.len())?.host_read()?))
    }

    pub fn by_rayon(&self, mut run: impl FnMut(&mut [f32]) + 'a) -> Peer<'a> {
        let run = move |output: &mut Vec<f32>| {
            run(output);
            Ok(())
        };
        let check = self.check;
        ("rayon", Box::new(side(vec![0.0; self.output_len], run, move |output, _| check(output))))
    }

    /// The fastest of the plans that the device can run. A kernel's parameters are the output, the inputs, `scratch`
    /// floats unless that is zero, and `n` as an `int`.
    ///
    /// # Safety
    /// Under each plan, the kernels stay inside those arrays.
    pub unsafe fn by_opencl(&self, source: &str, n: usize, scratch: usize, plans: Vec<Plan>) -> Result<Peer<'a>> {
        let (opencl, mut output) = (OpenCl::open(self.queue.device())?, vec![0.0; self.output_len]);
        let scratch = vec![0.0; scratch];
        let arrays = [&output[..]].into_iter().chain(self.inputs.iter().copied()).chain([&scratch[..]]);
        let mut arrays =
            arrays.filter(|array| !array.is_empty()).map(|array| opencl.upload(array)).collect::<Result<Vec<_>>>()?;
        let mut kernels = std::collections::HashMap::<_, Kernel>::new();
        for &(name, _) in plans.iter().flatten() {
            if !kernels.contains_key(name) {
                let kernel = opencl.kernel(source, name)?;
                // SAFETY: these are the kernel's parameters, by the caller's promise.
                unsafe {
                    (0..).zip(&arrays).try_for_each(|(at, array)| kernel.set_arg(at, &array.get()))?;
                    kernel.set_arg(arrays.len() as u32, &i32::try_from(n)?)?;
                }
                kernels.insert(name, kernel);
            }
        }
        let fits = |(name, launch): &(_, Launch)| {
            opencl.max_group_size(&kernels[name]).is_ok_and(|limit| launch.local[0] * launch.local[1] <= limit)
        };
        let plans: Vec<_> = plans.into_iter().filter(|plan| plan.iter().all(fits)).collect();
        let run = move |opencl: &OpenCl, plan: &Plan| {
            // SAFETY: the arguments are set and live as long as the side, and the caller vouches for the plan.
            plan.iter().try_for_each(|(name, launch)| unsafe { opencl.enqueue(&kernels[name], *launch) })?;
            opencl.finish()
        };
        let mut timed = Vec::new();
        for plan in plans {
            run(&opencl, &plan)?;
            timed.push((median((0..3).map(|_| seconds(|| run(&opencl, &plan))).collect::<Result<_>>()?), plan));
        }
        let (_, plan) = timed.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).ok_or("no launch fits the device")?;
        eprintln!("the OpenCL peer's fastest launch: `{}` in groups of {:?}", plan[0].0, plan[0].1.local);

        // The check must see what the chosen plan writes, not what the others left.
        opencl.write(&mut arrays[0], &output)?;
        let check = self.check;
        let check = move |opencl: &mut OpenCl, _| opencl.read(&arrays[0], &mut output).and_then(|()| check(&output));
        Ok(("opencl", Box::new(side(opencl, move |opencl| run(opencl, &plan), check))))
    }
}

/// Fails at the first of `0..len` whose pair of a result and its wanted value differ by more than `tolerance`.
pub fn check_each(len: usize, tolerance: f64, pair: impl Fn(usize) -> (f64, f64) + Sync) -> Result<()> {
    let is_near = |(got, wanted): (f64, f64)| (got - wanted).abs() <= tolerance * wanted.abs();
    match (0..len).into_par_iter().find_first(|&at| !is_near(pair(at))).map(|at| (at, pair(at))) {
        Some((at, (got, wanted))) => Err(format!("{got} at {at} should be {wanted}").into()),
        None => Ok(()),
    }
}

/// Runs an inner loop of a rayon side with AVX2 and FMA where the processor has them, as a careful author would.
#[inline(always)]
pub fn with_wide_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn wide<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has these features.
        return unsafe { wide(work) };
    }
    work()
}
