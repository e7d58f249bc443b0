//! The checks of lesson 13.

use super::inputs::{PICTURE, cells, scrambled};
use crate::given::mandelbrot;
use crate::runner::{Graph, Hint, Lab, Verdict, bytes_moved, ensure, same};
use sycl_rs::{Result, prelude::*};

/// Runs a trial on a checker and the host, which every machine has, and then with the default device as a third.
fn on_several(lab: &Lab, trial: impl Fn(&[Queue], &Device) -> Verdict) -> Verdict {
    lab.on(&Device::host(), |host| {
        lab.on_checker(|checker| {
            trial(&[checker.clone(), host.clone()], checker.device())?;
            lab.on(&lab.device, |third| trial(&[third.clone(), checker.clone(), host.clone()], third.device()))
        })
    })?;
    Ok(())
}

/// The graph's kernels, which must be on several devices.
fn kernels(graph: &Graph) -> Verdict<Vec<usize>> {
    let kernels = Vec::from_iter((0..graph.commands.len()).filter(|&command| graph.commands[command].is_kernel));
    let is_shared = kernels.windows(2).any(|pair| graph.commands[pair[0]].device != graph.commands[pair[1]].device);
    ensure(is_shared, "One device did all of the work.")?;
    Ok(kernels)
}

pub fn render(lab: &Lab, render: impl Fn(&[Queue], &Buffer<u8, 2>) -> Result<()>) -> Verdict {
    const ROWS: &str = "A sub-buffer's rows count from zero, but `mandelbrot` wants the row in the whole picture.";
    on_several(lab, |queues, first| {
        let picture = Buffer::new(PICTURE)?;
        let (pixels, graph) =
            lab.trace(first, || render(queues, &picture).and_then(|()| picture.to_vec())).hint(ROWS)?;
        lab.save_picture(".png", PICTURE, &pixels)?;
        same("picture", &pixels, cells(PICTURE).map(|[row, col]| mandelbrot(row, col))).hint(ROWS)?;
        kernels(&graph)?
            .windows(2)
            .try_for_each(|pair| graph.ensure_independent(pair[0], pair[1]))
            .hint("The graph sees accessors, and not indices. Give each kernel its own `picture.sub_buffer(band)?`.")
    })
}

pub fn diffuse(lab: &Lab, diffuse: impl Fn(&[Queue], Vec<u32>, usize) -> Result<Vec<u32>>) -> Verdict {
    const HALO: &str = "A band needs one cell of each neighbour, and a window's indices count from its own start.";
    const LEN: usize = 1000;
    let rod = Vec::from_iter(scrambled(LEN, 1000));
    let step = |old: Vec<u32>| {
        Vec::from_iter((0..LEN).map(|at| (old[at.saturating_sub(1)] + old[at] + old[(at + 1).min(LEN - 1)]) / 3))
    };
    on_several(lab, |queues, first| {
        let run = |steps| -> Verdict<usize> {
            let ((last, moved), graph) =
                lab.trace(first, || bytes_moved(|| diffuse(queues, rod.clone(), steps))).hint(HALO)?;
            same("rod", &last, (0..steps).fold(rod.clone(), |old, _| step(old))).hint(HALO)?;
            kernels(&graph).map(|_| moved)
        };
        // The difference leaves out the first upload and the last download.
        let (short, long) = (run(2)?, run(6)?);
        let each = long.saturating_sub(short) / 4;
        ensure(
            each <= 64,
            format!("Each step transfers {each} bytes, though only the cells at the borders need to move."),
        )
        .hint("Read `old.window(..)` of the band and one cell on each side, as far as the rod goes.")
    })
}
