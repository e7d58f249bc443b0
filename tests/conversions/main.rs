//! The optional conversions to and from other crates' types, on the default device.

#[cfg(feature = "ndarray")]
mod arrays;
#[cfg(feature = "glam")]
mod vectors;
