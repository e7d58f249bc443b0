//! SYCL's built-in functions, each held to the error that the specification allows it.

mod accuracy;
mod floats;
mod geometric;
mod integers;
mod reference;
mod relational;
mod vectors;
