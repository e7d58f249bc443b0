//! One answer to each exercise. The checks accept others too.

pub mod l01_first_kernel;
pub mod l02_devices;
pub mod l03_buffers;
pub mod l04_errors;
pub mod l05_usm;
pub mod l06_dependencies;
pub mod l07_profiling;
pub mod l08_work_groups;
pub mod l09_races;
pub mod l10_coalescing;
pub mod l11_tiling;
pub mod l12_reductions;
pub mod l13_several_devices;
pub mod l14_matrix_product;
pub mod l15_scans;
pub mod l16_atomics;
pub mod l17_roofline;
pub mod l18_graphs;
