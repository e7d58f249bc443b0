//! Checks the exercises of the course in `docs/course`. `cargo lesson` builds and runs it, by way of `launcher`.

#![cfg_attr(all(left_out, not(solutions)), allow(dead_code, unused_imports, reason = "some checks have no caller"))]

mod checks;
mod exercises;
mod given;
mod runner;
mod solutions;

use runner::{Lesson, Task};
use std::process::ExitCode;

/// Gives each task's check the function of that name from `exercises` and from `solutions`, if `build.rs` lets them in.
macro_rules! lessons {
    ($($number:literal $module:ident $title:literal: $($task:ident),+;)+) => {
        &[$(Lesson {
            number: $number,
            module: stringify!($module),
            title: $title,
            tasks: &[$(Task {
                name: stringify!($task),
                #[cfg(not(left_out = $number))]
                exercise: Some(|lab| checks::$module::$task(lab, exercises::$module::$task)),
                #[cfg(left_out = $number)]
                exercise: None,
                #[cfg(solutions)]
                solution: Some(|lab| checks::$module::$task(lab, solutions::$module::$task)),
                #[cfg(not(solutions))]
                solution: None,
            }),+],
        }),+]
    };
}

static LESSONS: &[Lesson] = lessons! {
    "1" l01_first_kernel "A first kernel": saxpy, rings;
    "2" l02_devices "Devices and selectors": score, open;
    "3" l03_buffers "Buffers and accessors": squares, mute, normalise;
    "4" l04_errors "Errors and faults": differences, divide;
    "5" l05_usm "USM and in-order queues": collatz, count_up;
    "6" l06_dependencies "Dependencies": diamond, notify;
    "7" l07_profiling "Profiling and traces": run_time, watch;
    "8" l08_work_groups "Work-groups": label, butterfly;
    "9" l09_races "Races and barriers": histogram, reverse, smooth;
    "10" l10_coalescing "Coalescing and vectors": add, double, tint;
    "11" l11_tiling "Tiles and banks": blur, transpose;
    "12" l12_reductions "Reductions": tree, collective, warmest;
    "13" l13_several_devices "Several devices": render, diffuse;
    "14" l14_matrix_product "The matrix product": blocked, units;
    "15" l15_scans "Scans and shuffles": shuffled, compact, whole;
    "16" l16_atomics "Atomics and memory order": multiply, tally, last_group;
    "17" l17_roofline "The roofline": roof, settle;
    "18" l18_graphs "Graphs and fusion": normalise, fuse;
};

fn main() -> ExitCode {
    runner::main(LESSONS)
}
