//! Vectors, and how kernels reach memory.
