//! Kernels with known results, for what a driver may do wrongly with no error.
//!
//! Mesa's llvmpipe, in 22.3, leaves any loop after 65,535 rounds. A test of the fault, and not of the version, also finds
//! it behind another driver, and lets a mended one through.

use super::context::Context;
use super::discovery::Found;
use super::enqueue::{Calls, Wanted};
use super::program::{Program, Value};
use super::transfer;
use crate::{Error, ErrorKind, Result};

const ROUNDS: u32 = 100_000;

/// No compiler can find the loop's result without running it.
const SOURCE: &str = "
kernel void probe(global uint *result, uint rounds) {
    uint state = 1;
    for (uint round = 0; round < rounds; round++) {
        state = (state ^ state >> 15) * 69069u + round;
    }
    *result = state;
}
";

fn expected() -> u32 {
    (0..ROUNDS).fold(1, |state: u32, round| (state ^ state >> 15).wrapping_mul(69069).wrapping_add(round))
}

/// Fails, with the reason, unless the device gives the right result.
pub(super) fn run(found: &Found) -> Result<()> {
    let reason = match Context::new(found).and_then(|context| result_of(&context, SOURCE, ROUNDS)) {
        Ok(result) if result == expected() => return Ok(()),
        Ok(_) => format!("it gives a wrong result for a loop of {ROUNDS} rounds; a newer driver may not"),
        Err(error) => format!("it cannot run a simple kernel: {error}"),
    };
    Err(Error::new(ErrorKind::Unavailable, reason))
}

/// Whether a program that declares this much local memory gets all of it.
pub(super) fn has_local_memory(context: &Context, bytes: usize) -> bool {
    let words = (bytes / size_of::<u32>()) as u32;
    let source = format!(
        "kernel void probe(global uint *result, uint words) {{
            volatile local uint memory[{words}];
            for (uint at = 0; at < words; at++) memory[at] = at;
            for (uint at = 0; at < words; at++) *result += memory[at] == at;
        }}"
    );
    result_of(context, &source, words).is_ok_and(|kept| kept == words)
}

/// Whether a program can add `wgmma` to its target, as generated ones do.
pub(super) fn has_warpgroups(context: &Context) -> bool {
    let source = r#"kernel void probe(global uint *result, uint one) {
        if (one != 1) __asm__ volatile(".target sm_90a\n wgmma.fence.sync.aligned;");
        *result = one;
    }"#;
    result_of(context, source, 1).is_ok_and(|result| result == 1)
}

/// Runs one item of the kernel `probe`, which takes the place of its result and one number.
fn result_of(context: &Context, source: &str, number: u32) -> Result<u32> {
    let program = Program::build(context, source, "", &["probe"])?;
    let queue = context.own_queue(0)?;
    let mut result = [0; size_of::<u32>()];
    let memory = context.memory_holding(&result)?;
    let mut kernel = program.kernel(0);
    // SAFETY: these are the kernel's arguments. The read follows it on the queue, and is as long as both sides.
    unsafe {
        kernel.set(0, Value::Memory(memory.handle()))?;
        kernel.set(1, Value::Bytes(&number.to_ne_bytes()))?;
        Calls::new(&queue, &[], Wanted::Nothing).launch(true, &kernel, [1; 3], [1; 3])?;
        queue.settled(transfer::read_now(&queue, memory.handle(), 0..result.len(), result.as_mut_ptr()))?;
    }
    Ok(u32::from_ne_bytes(result))
}
