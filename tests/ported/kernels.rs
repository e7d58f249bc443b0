//! Ranges, ids, vectors and printing.

use crate::{assert_held, needing};
use std::ffi::OsString;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// `Basic/parallel_for_indexers`. Ours differs: it leaves out a launch's offset, which SYCL deprecates.
#[test]
fn parallel_for_indexers() -> Result<()> {
    let queue = Queue::new()?;
    let (line, block) = (Buffer::<usize>::new(37)?, Buffer::<[usize; 3], 3>::new([2, 3, 5])?);
    queue.parallel_for(37, kernel!(|i| line[i] = i))?;
    queue.parallel_for([2, 3, 5], kernel!(|id| block[id] = id))?;
    assert!(line.to_vec()?.into_iter().eq(0..37));
    assert!(block.to_vec()?.into_iter().eq((0..30).map(|at| [at / 15, at / 5 % 3, at % 5])));

    let (global, local) = ([4, 9, 10], [2, 3, 5]);
    let seen = Buffer::<[[usize; 3]; 7]>::new(360)?;
    queue.parallel_for(
        NdRange::new(global, local),
        kernel!(|item: NdItem<3>| {
            seen[item.global_linear_id()] = [
                [item.global_id(0), item.global_id(1), item.global_id(2)],
                [item.local_id(0), item.local_id(1), item.local_id(2)],
                [item.group_id(0), item.group_id(1), item.group_id(2)],
                [item.global_range(0), item.global_range(1), item.global_range(2)],
                [item.local_range(0), item.local_range(1), item.local_range(2)],
                [item.group_range(0), item.group_range(1), item.group_range(2)],
                [item.local_linear_id(), item.group_linear_id(), item.local_linear_range()],
            ];
        }),
    )?;
    for (at, seen) in seen.to_vec()?.into_iter().enumerate() {
        let id = [at / 90, at / 10 % 9, at % 10];
        let (inner, outer) = ([0, 1, 2].map(|d| id[d] % local[d]), [0, 1, 2].map(|d| id[d] / local[d]));
        let linear = [15 * inner[0] + 5 * inner[1] + inner[2], 6 * outer[0] + 2 * outer[1] + outer[2], 30];
        assert_eq!(seen, [id, inner, outer, global, local, [2, 3, 2], linear]);
    }
    Ok(())
}

/// `Basic/parallel_for_range_roundup`. Ours differs: values, not call traces.
#[test]
fn parallel_for_range_roundup() -> Result<()> {
    let queue = Queue::new()?;
    for n in [256, 1500, 1511] {
        // The cells past the range would count an item that padding let in.
        let (visits, total) = (Buffer::<Uint4>::new(6 * n + 300)?, Buffer::<u32>::new(1)?);
        let counts = visits.reinterpret::<u32>()?;
        queue.parallel_for(
            n,
            kernel!(|i| {
                visits[i] += Uint4::new(1, 0, 0, i as u32);
                total.atomic(0).fetch_add(1, Relaxed);
            }),
        )?;
        queue.parallel_for([n, 3], kernel!(|[y, x]| _ = counts.atomic(4 * (3 * y + x) + 1).fetch_add(1, Relaxed)))?;
        queue.parallel_for(
            [2, 3, n],
            kernel!(|[z, y, x]| _ = counts.atomic(4 * ((3 * z + y) * n + x) + 2).fetch_add(1, Relaxed)),
        )?;
        assert_eq!(total.to_vec()?, [n as u32]);
        for (at, got) in visits.to_vec()?.into_iter().enumerate() {
            let [one, two, three] = [n, 3 * n, 6 * n].map(|end| u32::from(at < end));
            assert_eq!(got, Uint4::new(one, two, three, one * at as u32), "at {at} of {n}");
        }
    }
    Ok(())
}

/// `Basic/parallel_for_zero_range`
#[test]
fn parallel_for_zero_range() -> Result<()> {
    let (queue, gate) = (Queue::new()?, UserEvent::new());
    let (ran, gated) = (queue.malloc_shared::<u32>(1)?, queue.after([&gate.event()]));
    let events = [
        gated.parallel_for(0, kernel!(|_| ran[0] = 1))?,
        gated.parallel_for([5, 0], kernel!(|_| ran[0] = 2))?,
        gated.parallel_for(NdRange::new(0, 0), kernel!(|_item: NdItem<1>| ran[0] = 3))?,
        gated.parallel_for(NdRange::new([4, 0, 4], [3, 3, 3]), kernel!(|_item: NdItem<3>| ran[0] = 4))?,
    ];
    events.iter().for_each(assert_held);
    gate.complete();
    Event::wait_all(&events)?;
    assert_eq!(ran.to_vec()?, [0]);
    Ok(())
}

/// `Basic/swizzle_op`
#[test]
fn swizzle_op() -> Result<()> {
    let (input, out) = (Buffer::from(vec![Float4::new(1.0, 2.0, 4.0, 8.0)]), Buffer::<Float4>::new(5)?);
    Queue::new()?.single_task(kernel!(|| {
        let v = input[0];
        out[0] = v.swizzle([3, 2, 1, 0]) + v.swizzle([0, 0, 1, 1]) * v;
        out[1] = (16.0 / v.swizzle([1, 3]) - 1.0).swizzle([0, 1, 1, 0]);
        out[2] = Float4::new(v.x() * v.w(), v.y() - v.z(), v.w() / v.y(), -v.z());
        let mut changed = v;
        changed.set_swizzle([0, 3], changed.swizzle([3, 0]) * 3.0);
        changed[1] += changed.x();
        out[3] = changed;
        let whole = v.cast::<i32>();
        out[4] = ((whole.swizzle([1, 2, 3, 0]) << whole.swizzle([0, 0, 1, 1])) % 7).cast::<f32>();
    }))?;
    let expected = [[9., 6., 10., 17.], [7., 1., 1., 7.], [8., -2., 4., -4.], [24., 26., 4., 3.], [4., 1., 4., 4.]];
    assert_eq!(out.to_vec()?, expected.map(Float4::from_array));
    Ok(())
}

/// The functions of `v` that [`vec_math`] expects, in its order.
#[device]
fn functions<T: Float>(v: Vector<T, 3>) -> [Vector<T, 3>; 14] {
    let two = T::ONE + T::ONE;
    [
        v.abs(),
        v.max(v.swizzle([2, 0, 1])),
        v.min(Vector::<T, 3>::splat(T::ONE)),
        v - v.floor(),
        v.fract(),
        v.sin(),
        v.cos(),
        v.map(|x| x.ldexp(3)),
        v.map(|x| x.powi(3)),
        v.abs().powf(Vector::<T, 3>::splat(two.recip())),
        v.map(|x| x.remainder(two)),
        v.map(|x| x.exp10().log10() + x.abs().tgamma().ln() - x.abs().lgamma()),
        v.map(|x| x.frexp().0),
        v.map(|x| x.frexp().1).cast::<T>(),
    ]
}

/// `Basic/built-ins/vec_math`. Ours differs: no `rootn`, `nan`, or second result of `remquo` and `lgamma_r`.
#[test]
fn vec_math() -> Result<()> {
    fn check<T: Float>(least: T) -> Result<()> {
        let lanes = [-2.25, 0.0625, 6.5f64];
        let expected = [
            [2.25, 0.0625, 6.5],
            [6.5, 0.0625, 6.5],
            [-2.25, 0.0625, 1.0],
            [0.75, 0.0625, 0.5],
            [-0.25, 0.0625, 0.5],
            lanes.map(f64::sin),
            lanes.map(f64::cos),
            [-18.0, 0.5, 52.0],
            lanes.map(|x| x * x * x),
            [1.5, 0.25, 6.5f64.sqrt()],
            [-0.25, 0.0625, 0.5],
            lanes,
            [-0.5625, 0.5, 0.8125],
            [2.0, -3.0, 3.0],
        ];
        let (queue, v) = (Queue::new()?, Vector::from_array(lanes).cast::<T>());
        let edges = [T::ZERO, -T::ZERO, T::INFINITY, f32::NAN.cast(), least, T::MAX, T::ONE.next_down()];
        let (out, splits) = (Buffer::<[Vector<T, 3>; 14]>::new(1)?, Buffer::from_iter(edges.map(|x| [x, x])));
        queue.single_task(kernel!(|| out[0] = functions(v)))?;
        for results in [out.to_vec()?[0], functions(v)] {
            for (row, (got, expected)) in results.into_iter().zip(expected).enumerate() {
                assert!(got.cast::<f64>().distance(Vector::from_array(expected)) < 1e-4, "row {row}: {got:?}");
            }
        }

        queue.parallel_for(
            edges.len(),
            kernel!(|i| {
                let (fraction, exponent) = splits[i][0].frexp();
                splits[i] = [fraction, exponent.cast::<T>()];
            }),
        )?;
        // As text, in which the zeros differ and NaN equals itself.
        let expected = edges.map(|x| [x.frexp().0, x.frexp().1.cast()]);
        assert_eq!(format!("{:?}", splits.to_vec()?), format!("{expected:?}"));
        Ok(())
    }
    check(f32::MIN_POSITIVE)?;
    needing(&[Aspect::Fp64], || check(f64::from_bits(3)))
}

/// The environment before any test has loaded OpenCL: Khronos's loader cuts `OCL_ICD_FILENAMES` short in place.
static INHERITED: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| std::env::vars_os().collect());

#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds functions to call before `main`, and this one only copies the environment.
#[unsafe(link_section = ".init_array")]
static READ_EARLY: extern "C" fn() = {
    extern "C" fn read() {
        LazyLock::force(&INHERITED);
    }
    read
};

/// `Basic/stream/auto_flush`
///
/// The test runs itself as a second process, to read its standard output.
#[test]
fn auto_flush() -> Result<()> {
    const CHILD: &str = "SYCL_RS_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        Queue::new()?.parallel_for(3, kernel!(|i| print!("<item {i}>")))?.wait()?;
        // Standard error is not buffered, so only what was flushed comes before this.
        eprint!("<waited>");
        return Ok(());
    }
    let (reader, writer) = std::io::pipe().unwrap();
    let mut child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "kernels::auto_flush", "--nocapture"])
        .envs(INHERITED.iter().cloned())
        .env(CHILD, "1")
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let output = std::io::read_to_string(reader).unwrap();
    assert!(child.wait().unwrap().success(), "{output}");
    let (before, _) = output.split_once("<waited>").expect(&output);
    assert!((0..3).all(|i| before.matches(&format!("<item {i}>")).count() == 1), "{output}");
    Ok(())
}
