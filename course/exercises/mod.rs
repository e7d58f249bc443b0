//! The files that a student edits. Each function works badly or not at all, and a comment in it says what to do.

#[cfg(not(left_out = "1"))]
pub mod l01_first_kernel;
#[cfg(not(left_out = "2"))]
pub mod l02_devices;
#[cfg(not(left_out = "3"))]
pub mod l03_buffers;
#[cfg(not(left_out = "4"))]
pub mod l04_errors;
#[cfg(not(left_out = "5"))]
pub mod l05_usm;
#[cfg(not(left_out = "6"))]
pub mod l06_dependencies;
#[cfg(not(left_out = "7"))]
pub mod l07_profiling;
#[cfg(not(left_out = "8"))]
pub mod l08_work_groups;
#[cfg(not(left_out = "9"))]
pub mod l09_races;
#[cfg(not(left_out = "10"))]
pub mod l10_coalescing;
#[cfg(not(left_out = "11"))]
pub mod l11_tiling;
#[cfg(not(left_out = "12"))]
pub mod l12_reductions;
#[cfg(not(left_out = "13"))]
pub mod l13_several_devices;
