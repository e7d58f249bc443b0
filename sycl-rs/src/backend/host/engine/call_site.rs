//! Calls through a pointer that stay predictable in a virtual machine.
//!
//! Some hypervisors limit the prediction of an indirect jump to its last target, as a defence against Spectre. One call that
//! serves every operation then takes 9 ns, where one with a single target takes 2. Conditional branches are still predicted
//! from their history. So the call is compiled many times, and a tree of branches leads each operation to a copy of its own.

/// Which copy of a call to make.
#[derive(Clone, Copy)]
pub(super) struct CallSite(u8);

impl CallSite {
    /// Numbers that differ by a multiple of 32 share a copy.
    pub fn new(number: usize) -> Self {
        Self(number as u8)
    }

    #[inline(always)]
    pub fn call<R>(self, call: impl Fn() -> R) -> R {
        macro_rules! branch {
            ($copy:expr;) => {{
                let result = call();
                keep_apart::<{ $copy }>();
                result
            }};
            ($copy:expr; $bit:literal $($rest:literal)*) => {
                if self.0 & $bit == 0 { branch!($copy; $($rest)*) } else { branch!($copy | $bit; $($rest)*) }
            };
        }
        if cfg!(debug_assertions) { call() } else { branch!(0; 1 2 4 8 16) }
    }
}

/// Stops the compiler from merging the copies again.
#[inline(always)]
fn keep_apart<const COPY: u8>() {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: it is only a comment.
    unsafe {
        std::arch::asm!("/* {} */", const COPY, options(nomem, nostack, preserves_flags))
    };
}
