//! What a kernel may use only on some devices.

use crate::Target;
use crate::ir::{Location, Op, Primitive, Program, Statement};
use crate::passes::usage::Usage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    Fp64,
    Atomic64,
    DeviceFence,
}

impl Feature {
    /// One that a kernel uses and the device lacks.
    pub fn missing(usage: &Usage, target: &Target) -> Option<Self> {
        if usage.fp64 && !target.fp64 {
            Some(Self::Fp64)
        } else if usage.atomic64 && !target.atomic64 {
            Some(Self::Atomic64)
        } else if usage.device_fence && target.device_fence.is_none() {
            Some(Self::DeviceFence)
        } else {
            None
        }
    }

    /// Whether the statement itself uses it, apart from its blocks.
    pub fn is_used_by(self, program: &Program, statement: &Statement) -> bool {
        match (self, statement) {
            (Self::Fp64, _) => statement.involves(program, Primitive::F64),
            (Self::Atomic64, &Statement::Let(value)) => {
                matches!(program[value].op, Op::Atomic(..)) && program[value].ty.bytes() == size_of::<u64>()
            }
            (Self::DeviceFence, Statement::Fence(fence)) => fence.device_wide,
            (Self::Atomic64 | Self::DeviceFence, _) => false,
        }
    }

    /// The line of its first use, in a program that still has its lines.
    pub fn first_use(self, program: &Program) -> Location {
        let mut marked = None;
        let mut first = None;
        program.walk(|statement| {
            let line = match *statement {
                Statement::Let(value) => program.lines.of(value),
                Statement::Report(site, _) => Some(program[site].location),
                // A store to a variable has none. What loads it has.
                _ => marked,
            };
            marked = if let Statement::At(location) = *statement { Some(location) } else { None };
            if first.is_none() && self.is_used_by(program, statement) {
                first = line;
            }
        });
        first.unwrap_or(program.location)
    }

    /// Ends a sentence that starts with the kernel's name.
    pub fn refusal(self) -> &'static str {
        match self {
            Self::Fp64 => "uses `f64`, but this device lacks `Aspect::Fp64`",
            Self::Atomic64 => "uses 64-bit atomics, but this device lacks `Aspect::Atomic64`",
            Self::DeviceFence => {
                "orders memory between work-groups, but this device lacks `Aspect::DeviceFence`; \
                 use `Ordering::Relaxed` or `MemoryScope::WorkGroup`, or two kernels"
            }
        }
    }
}
