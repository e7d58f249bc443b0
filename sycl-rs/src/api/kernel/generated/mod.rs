//! What the passes make of whole kernels.

mod narrow;
mod rejoin;
mod rotation;
mod unroll;
mod widen;
