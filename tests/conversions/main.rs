//! Other crates' types, on the default device.

#[cfg(any(feature = "glam", feature = "num-complex"))]
#[macro_use]
mod agreement;
#[cfg(feature = "ndarray")]
mod arrays;
#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "glam")]
mod geometry;
#[cfg(feature = "glam")]
mod vectors;
