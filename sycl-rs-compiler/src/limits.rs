//! The limits of the kernel language, the same on every device. `docs/limits.md` lists them.

/// In a kernel with its helpers inlined.
pub const OPERATIONS: usize = 200_000;
/// Nested expressions, counted through calls.
pub const EXPRESSION_DEPTH: usize = 2_000;
/// Nested branches, loops and calls. C compilers stop at 256 nested brackets.
pub const BLOCK_DEPTH: usize = 120;
/// The arrays of one work-item.
pub const PRIVATE_BYTES: usize = 256 << 10;
/// The arrays of one work-group, which CPU drivers keep on a thread's stack.
pub const GROUP_PRIVATE_BYTES: usize = 4 << 20;
/// All of a kernel's captures and sizes: the least that OpenCL guarantees for its parameters.
pub const ARGUMENT_BYTES: usize = 1024;
/// Constant tables: the least that OpenCL guarantees.
pub const CONSTANT_BYTES: usize = 64 << 10;
/// Numbers in one panic message.
pub const FAULT_LEAVES: usize = 28;
/// Numbers in one printed message.
pub const PRINT_LEAVES: usize = 256;
/// What one launch prints.
pub const OUTPUT_BYTES: usize = 1 << 20;
/// All the results of one reduction.
pub const REDUCTION_BYTES: usize = 4 << 10;
/// Values that a reduction joins one after another. It bounds the rounding error of a sum.
pub const REDUCTION_RUN: usize = 4096;
/// Captures past this size are refused before they are even copied. Smaller ones get a more exact refusal.
pub const CAPTURED_BYTES: usize = 2 * CONSTANT_BYTES;
/// The same for a constant, or a body's arguments and result, which describing it puts on the compiler's stack.
pub const DESCRIBED_BYTES: usize = 16 * PRIVATE_BYTES;

/// The width of the tree in which a group joins its items' results: a power of two that fits 2 KiB of local memory.
pub const fn tree_slots(element_bytes: usize) -> usize {
    const TREE_BYTES: usize = 2048;
    const MOST_SLOTS: usize = 256;
    match TREE_BYTES / (element_bytes + 1) {
        0 => 1,
        MOST_SLOTS.. => MOST_SLOTS,
        fitting => 1 << fitting.ilog2(),
    }
}

/// What a resource takes of [`ARGUMENT_BYTES`]: a pointer, and for each dimension a length and a stride or the offset.
pub(crate) const fn resource_argument_bytes(dimensions: usize) -> usize {
    size_of::<u64>() * (1 + 2 * dimensions)
}
