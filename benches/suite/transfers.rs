//! 64 MiB to and from a device, out of a `Vec` and out of pinned memory.
//!
//! The source changes before each run, untimed, so no side can get by with a copy that it already has.

use crate::Result;
use crate::measure::{Contender, Peer, Row, side};
use crate::opencl::OpenCl;
use rayon::prelude::*;
use sycl_rs::prelude::*;

const LEN: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
}

/// Each word is its index, but the first counts the runs.
fn words() -> Vec<u32> {
    (0..LEN as u32).collect()
}

fn check(words: &[u32], runs: usize) -> Result<()> {
    match (0..LEN).into_par_iter().find_first(|&at| words[at] as usize != if at == 0 { runs } else { at }) {
        Some(at) => Err(format!("word {at} is {}", words[at]).into()),
        None => Ok(()),
    }
}

fn check_on_device(queue: &Queue, words: impl sycl_rs::Data<u32, 1>, runs: usize) -> Result<()> {
    let mut copy = vec![0; LEN];
    queue.copy_to_slice(words, &mut copy)?.wait()?;
    check(&copy, runs)
}

pub fn upload(name: &str, queue: &Queue) -> Result<()> {
    let on_device = queue.malloc_device::<u32>(LEN)?;
    let ours = side(
        words(),
        |words| Ok(queue.copy_from_slice(words, &on_device)?.wait()?),
        |_, runs| check_on_device(queue, &on_device, runs),
    );
    let ours = ours.prepared_by(|words| {
        words[0] += 1;
        Ok(())
    });
    measure(name, queue, ours, Direction::Up, false)
}

pub fn upload_pinned(name: &str, queue: &Queue) -> Result<()> {
    let (pinned, on_device) = (queue.malloc_host::<u32>(LEN)?, queue.malloc_device::<u32>(LEN)?);
    pinned.host_write()?.copy_from_slice(&words());
    let ours = side(
        (),
        |()| Ok(queue.copy(&pinned, &on_device)?.wait()?),
        |(), runs| check_on_device(queue, &on_device, runs),
    );
    let ours = ours.prepared_by(|()| {
        pinned.host_write()?[0] += 1;
        Ok(())
    });
    measure(name, queue, ours, Direction::Up, true)
}

pub fn download(name: &str, queue: &Queue) -> Result<()> {
    let on_device = queue.malloc_device::<u32>(LEN)?;
    queue.copy_from_slice(&words(), &on_device)?;
    let ours = side(
        vec![0; LEN],
        |words| Ok(queue.copy_to_slice(&on_device, words)?.wait()?),
        |words, runs| check(words, runs),
    );
    let ours = ours.prepared_by(|_| Ok(queue.single_task(kernel!(|| on_device[0] += 1))?.wait()?));
    measure(name, queue, ours, Direction::Down, false)
}

pub fn download_pinned(name: &str, queue: &Queue) -> Result<()> {
    let (pinned, on_device) = (queue.malloc_host::<u32>(LEN)?, queue.malloc_device::<u32>(LEN)?);
    queue.copy_from_slice(&words(), &on_device)?;
    let run = |(): &mut ()| {
        queue.copy(&on_device, &pinned)?;
        Ok(pinned.host_read().map(drop)?)
    };
    let ours = side((), run, |(), runs| check(&pinned.host_read()?, runs));
    let ours = ours.prepared_by(|()| Ok(queue.single_task(kernel!(|| on_device[0] += 1))?.wait()?));
    measure(name, queue, ours, Direction::Down, true)
}

fn measure(name: &str, queue: &Queue, ours: impl Contender, direction: Direction, is_pinned: bool) -> Result<()> {
    let row = Row { name, unit: "GB/s", repeats: 15, value: &|seconds| 4e-9 * LEN as f64 / seconds };
    if queue.device().is_host() {
        return row.measure(ours, Some(by_rayon()));
    }
    let opencl = OpenCl::open(queue.device())?;
    let beside = |on_host: &mut [u32]| row.measure(ours, Some(by_opencl(&opencl, direction, on_host)?));
    if is_pinned { opencl.with_pinned(LEN, beside) } else { beside(&mut vec![0; LEN]) }
}

/// One blocking call of the driver's.
fn by_opencl<'a>(opencl: &'a OpenCl, direction: Direction, on_host: &'a mut [u32]) -> Result<Peer<'a>> {
    let on_device = opencl.upload(&if direction == Direction::Up { vec![0; LEN] } else { words() })?;
    if direction == Direction::Up {
        on_host.copy_from_slice(&words());
    }
    let peer = side(
        (on_host, on_device),
        move |(on_host, on_device)| match direction {
            Direction::Up => opencl.write(on_device, on_host),
            Direction::Down => opencl.read(on_device, on_host),
        },
        move |(on_host, on_device), runs| {
            if direction == Direction::Up {
                opencl.read(on_device, on_host)?;
            }
            check(on_host, runs)
        },
    );
    let peer = peer.prepared_by(move |(on_host, on_device)| match direction {
        Direction::Up => {
            on_host[0] += 1;
            Ok(())
        }
        Direction::Down => opencl.write(on_device, &[on_host[0] + 1]),
    });
    Ok(("opencl", Box::new(peer)))
}

fn by_rayon() -> Peer<'static> {
    const CHUNK: usize = 1 << 18;
    let peer = side(
        (words(), vec![0; LEN]),
        |(from, to)| {
            to.par_chunks_mut(CHUNK).zip(from.par_chunks(CHUNK)).for_each(|(to, from)| to.copy_from_slice(from));
            Ok(())
        },
        |(_, to), runs| check(to, runs),
    );
    let peer = peer.prepared_by(|(from, _)| {
        from[0] += 1;
        Ok(())
    });
    ("rayon", Box::new(peer))
}
