//! Each kernel's planner, and each thread's most recent launch plans, so that a repeated launch is neither planned nor
//! stored again.

use super::OpenClLaunch;
use crate::Result;
use crate::backend::derived::derived;
use crate::backend::{KernelCall, Launch};
use crate::compiler::Kernel;
use crate::compiler::opencl::{Plan, Planner};
use std::cell::RefCell;
use std::convert::Infallible;
use std::sync::Arc;

/// More than the launches in one step of most programs.
const KEPT: usize = 16;

#[derive(Default)]
struct Recent {
    /// Each with the number of its device.
    launches: Vec<(u32, Arc<OpenClLaunch>)>,
    /// The next to be replaced.
    cursor: usize,
}

thread_local!(static RECENT: RefCell<Recent> = RefCell::default());

/// The planner that all devices share. It is made when a kernel first needs OpenCL C, and lives as long as the kernel.
pub(crate) fn planner(kernel: &'static Kernel) -> &'static Planner {
    let Ok(planner) = derived(kernel, || Ok::<_, Infallible>(Planner::new(kernel)));
    planner
}

/// `device` is unique to the device in the process.
pub(super) fn find_or_make(
    device: u32,
    call: &KernelCall,
    plan: impl FnOnce() -> Result<Plan>,
) -> Result<Arc<OpenClLaunch>> {
    let is_alike = |(at, known): &(u32, Arc<OpenClLaunch>)| {
        let Some((kernel, arguments)) = known.kernel() else { return false };
        std::ptr::eq(kernel, call.kernel) && *at == device && arguments.is_like(&call.arguments)
    };
    let find =
        |recent: &RefCell<Recent>| Some(recent.borrow().launches.iter().find(|known| is_alike(known))?.1.clone());
    if let Ok(Some(launch)) = RECENT.try_with(find) {
        return Ok(launch);
    }
    let launch =
        Arc::new(OpenClLaunch::Planned { kernel: call.kernel, arguments: call.arguments.clone(), plan: plan()? });
    // A thread that is ending keeps nothing.
    let _ = RECENT.try_with(|recent| {
        let Recent { launches, cursor } = &mut *recent.borrow_mut();
        match launches.get_mut(*cursor) {
            Some(oldest) => *oldest = (device, launch.clone()),
            None => launches.push((device, launch.clone())),
        }
        *cursor = (*cursor + 1) % KEPT;
    });
    Ok(launch)
}
