//! Chooses who runs a launch on the host: the kernel's own closure, or the engine.
//!
//! The engine runs whatever the closure cannot. Where both can, [an estimate](super::estimate) decides.

use super::engine::{self, InstructionSet};
use super::estimate::Cost;
use super::native;
use crate::backend::KernelCall;
use crate::compiler::Binding;
use crate::compiler::ir::{LaunchKind, ResourceId, Space};
use crate::lang::held::LANES;
use crate::{Error, Result};
use std::sync::LazyLock;

const VARIABLE: &str = "SYCL_RS_HOST";

/// Unoptimised code makes a few copies of each value.
const MOST_NATIVE_BYTES: usize = super::STACK_BYTES / 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Runner {
    Closure {
        /// Those that are worth handing to a thread.
        fewest_items: usize,
    },
    Engine(InstructionSet),
}

#[derive(Clone, Copy)]
struct Setting {
    /// Unless the estimate decides.
    prefers_engine: Option<bool>,
    set: InstructionSet,
}

fn read_setting() -> Result<Setting> {
    let sets = InstructionSet::available();
    let name = |set: &InstructionSet| format!("{set:?}").to_lowercase();
    let set = *sets.last().expect("every processor has the baseline");
    let value = std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().trim().to_lowercase();
    match &*value {
        // A debugger can stop only in the closure.
        "" => Ok(Setting { prefers_engine: cfg!(debug_assertions).then_some(false), set }),
        "closure" => Ok(Setting { prefers_engine: Some(false), set }),
        "engine" => Ok(Setting { prefers_engine: Some(true), set }),
        _ => match sets.iter().find(|set| name(set) == value) {
            Some(&set) => Ok(Setting { prefers_engine: Some(true), set }),
            None => {
                let names = Vec::from_iter(sets.iter().map(name)).join(", ");
                Err(Error::invalid(format!("{VARIABLE}={value} is none of: closure, engine, {names}")))
            }
        },
    }
}

pub(super) fn choose(call: &KernelCall) -> Result<Runner> {
    static SETTING: LazyLock<Result<Setting>> = LazyLock::new(read_setting);
    let setting = SETTING.clone()?;
    let engine = Runner::Engine(setting.set);
    if needs_engine(call) || setting.prefers_engine == Some(true) {
        return Ok(engine);
    }
    // Such a launch does not pay for an estimate.
    if setting.prefers_engine == Some(false)
        || call.arguments.space.items() <= 1
        || call.kernel.is_brief(&call.arguments)
    {
        return Ok(Runner::Closure { fewest_items: 1 });
    }
    let cost = Cost::of(call.kernel)?;
    Ok(if cost.is_faster_in_engine(call) { engine } else { Runner::Closure { fewest_items: cost.fewest_items() } })
}

/// Whether the host runs this launch by its closure, and so with std's functions.
pub(crate) fn runs_closure(call: &KernelCall) -> Result<bool> {
    choose(call).map(|runner| matches!(runner, Runner::Closure { .. }))
}

/// For two launches of one reduction over one range, whether they join its values in the same order.
pub(crate) fn joins_alike(first: &KernelCall, second: &KernelCall) -> Result<bool> {
    let lanes = |call: &KernelCall| match choose(call)? {
        Runner::Engine(set) => engine::reducing_lanes(call.kernel, set).map(Some),
        Runner::Closure { .. } => Ok(native::joins_like_engine(call).then_some(LANES)),
    };
    Ok(lanes(first)?.zip(lanes(second)?).is_some_and(|(first, second)| first == second))
}

fn needs_engine(call: &KernelCall) -> bool {
    let kernel = call.kernel;
    let has_company = matches!(kernel.program.kind, LaunchKind::NdRange(_)) && call.arguments.space.group_size() > 1;
    // The closure's faults are panics.
    cfg!(panic = "abort")
        || has_company && (kernel.waits || kernel.may_spin())
        // The closure's frame has room for an array even in a branch that is never taken, and the limits are the IR's.
        || kernel.native_bytes > MOST_NATIVE_BYTES
        || kernel.program.is_only_interpreted
        || !call.native.as_ref().is_some_and(|native| native.captures().is_native())
        || has_hazard(call)
        // Where the proof cannot be made, the engine is right in any case.
        || kernel.needs_turns_in_loops(&call.arguments).unwrap_or(true)
}

/// The closure never holds a reference into an accessor's memory: it borrows a copy of the element, and writes back what
/// changed. With `let r = &mut a[0]; *r = 1; b[0]`, that shows if `a` and `b` are the same memory.
fn has_hazard(call: &KernelCall) -> bool {
    let program = &call.kernel.program;
    let binding = |resource: ResourceId| match program[resource].space {
        Space::Global(binding) | Space::Local(binding) => Some(&call.arguments[binding]),
        Space::Scratch { .. } => None,
    };
    program.hazards.iter().any(|&(borrowed, other)| match (binding(borrowed), binding(other)) {
        _ if borrowed == other => true,
        (Some(Binding::Global { view: a, .. }), Some(Binding::Global { view: b, .. })) => a.may_overlap(b),
        (Some(Binding::Local { identity: a, .. }), Some(Binding::Local { identity: b, .. })) => a == b,
        _ => false,
    })
}
