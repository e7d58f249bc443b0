//! Writes Rust source for the differential tests of the kernel compiler: each kernel, and beside it the same text as a
//! plain function. `docs/internals/random-kernels.md` describes the method.

mod bounds;
mod control;
mod counters;
mod declarations;
mod expression;
mod iterator;
mod methods;
mod number;
mod partial;
mod random;
mod references;
mod source;
mod statement;
mod table;
mod types;
mod writer;

pub use number::Number;
pub use random::Random;

/// How the source will be compiled. Where overflow wraps, kernels can afford much more of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overflow {
    /// With overflow checks.
    Checked,
    /// Without them.
    Wrapping,
}

/// The columns that a work-item has in each output buffer.
pub const OUTPUTS: usize = 32;
/// The items of a group, for a kernel that runs in groups.
pub const GROUP: usize = 8;
/// From here on, every seed is about slices, iterators or variants.
pub const LIBRARY_SEEDS: u64 = 1_000_000;
/// From here on, every seed writes some or all of a new buffer.
pub const PARTIAL_SEEDS: u64 = 2_000_000;
/// The values of each type in a row of input.
pub const COLUMNS: usize = 4;

/// Source that defines `CASES`: a random kernel for each seed, and kernels for every method of each type in `tables`.
pub fn batch(seeds: impl IntoIterator<Item = u64>, tables: &[Number], overflow: Overflow) -> String {
    let random = seeds.into_iter().map(|seed| match seed % 3 {
        _ if seed >= PARTIAL_SEEDS => partial::kernel(seed),
        _ if seed >= LIBRARY_SEEDS => declarations::library_kernel(seed),
        2 => declarations::kernel(seed, seed as usize / 3),
        _ => writer::Writer::new(seed, overflow).kernel(seed),
    });
    source::of_all(&random.chain(tables.iter().flat_map(|&number| table::kernels(number))).collect::<Vec<_>>())
}

/// For a build script: writes a [`batch`] to `cases.rs` in `OUT_DIR`.
pub fn build(seeds: impl IntoIterator<Item = u64>, tables: &[Number], overflow: Overflow) -> std::io::Result<()> {
    let folder = std::env::var_os("OUT_DIR").ok_or(std::io::ErrorKind::NotFound)?;
    println!("cargo::rerun-if-changed=build.rs");
    std::fs::write(std::path::Path::new(&folder).join("cases.rs"), batch(seeds, tables, overflow))
}
