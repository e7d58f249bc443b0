//! `cargo lesson`: checks the exercises of the course in `docs/course`.

mod checks;
mod exercises;
mod given;
mod runner;
mod solutions;

use runner::{Lesson, Task};
use std::process::ExitCode;

/// Gives each task's check the function of that name from `exercises` and from `solutions`.
macro_rules! lessons {
    ($($module:ident $title:literal: $($task:ident),+;)+) => {
        [$(Lesson {
            module: stringify!($module),
            title: $title,
            tasks: &[$(Task {
                name: stringify!($task),
                exercise: |lab| checks::$module::$task(lab, exercises::$module::$task),
                solution: |lab| checks::$module::$task(lab, solutions::$module::$task),
            }),+],
        }),+]
    };
}

static LESSONS: [Lesson; 13] = lessons! {
    l01_first_kernel "A first kernel": saxpy, rings;
    l02_devices "Devices and selectors": score, open;
    l03_buffers "Buffers and accessors": squares, mute, normalise;
    l04_errors "Errors and faults": differences, divide;
    l05_usm "USM and in-order queues": collatz, count_up;
    l06_dependencies "Dependencies": diamond, notify;
    l07_profiling "Profiling and traces": run_time, watch;
    l08_work_groups "Work-groups": label, butterfly;
    l09_races "Races and barriers": histogram, reverse, smooth;
    l10_coalescing "Coalescing and vectors": add, double, tint;
    l11_tiling "Tiles and banks": blur, transpose;
    l12_reductions "Reductions": tree, collective, warmest;
    l13_several_devices "Several devices": render, diffuse;
};

fn main() -> ExitCode {
    runner::main(&LESSONS)
}
