//! How an algorithm takes code of the user's.

use sycl_rs::{DeviceValue, device};

/// A function from `In` to `Out` that an algorithm runs on the device.
///
/// A kernel cannot call a closure from outside it, so write a struct, whose fields are what the closure would capture.
/// It is called any number of times for each element, in any order.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs_kernels::Function;
///
/// #[device]
/// #[derive(Clone, Copy)]
/// struct Above(f32);
///
/// #[device]
/// impl Function<f32, bool> for Above {
///     fn call(self, x: f32) -> bool {
///         x > self.0
///     }
/// }
///
/// assert!(Above(0.5).call(0.75));
/// ```
#[device]
pub trait Function<In, Out>: DeviceValue + Send + Sync + 'static {
    /// The result for one element.
    fn call(self, input: In) -> Out;
}
