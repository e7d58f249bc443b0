//! A large stack, for code that recurses over a program.

use crate::{Error, ErrorKind, Result};
use std::any::Any;

/// Lowering and the passes recurse as deep as the limits on nesting allow, which a caller's stack might not.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread of its own, and waits for it. A panic there becomes an error.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let mut work = Some(work);
    let mut result = None;
    run(&mut || result = work.take().map(|work| work()))?;
    Ok(result.expect("the thread has run the work"))
}

/// It is not generic, so that starting a thread is compiled once.
fn run(work: &mut (dyn FnMut() + Send)) -> Result<()> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("sycl-rs-compiler".into()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, work).map_err(|error| failure(&error.to_string()))?;
        thread.join().map_err(|payload| failure(panic_text(&*payload)))
    })
}

fn panic_text(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked")
}

fn failure(cause: &str) -> Error {
    Error::new(ErrorKind::Runtime, format!("the kernel compiler failed: {cause}"))
}
