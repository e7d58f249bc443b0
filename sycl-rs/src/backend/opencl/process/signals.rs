//! Gives the program back its signal handlers.
//!
//! PoCL and LLVM take fifteen signals as they start. The program's own handlers are then passed over, `SIGUSR1` no longer
//! ends it, and a stack overflow loses Rust's message. So the handlers are read before each call that can start a driver
//! or its compiler, and put back afterwards. A handler that another thread installs meanwhile is told from a driver's by
//! where its code lies.

use crate::backend::locks::lock;
use libc::{SA_SIGINFO, SIG_DFL, SIG_IGN, SIGFPE, c_int, c_void, sigaction, siginfo_t};
use std::mem::{transmute, zeroed};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, Once, OnceLock};

/// The standard signals are below this. A driver that took a real-time one would need it.
const SIGNALS: usize = 32;
/// `FPE_INTDIV` and `FPE_INTOVF` of Linux, the only system on which PoCL takes `SIGFPE`.
const DIVISION_CODES: [c_int; 2] = [1, 2];

struct Kept {
    /// The calls into drivers that are under way.
    calls: usize,
    /// The program's action for each signal.
    actions: [Option<sigaction>; SIGNALS],
}

static KEPT: Mutex<Kept> = Mutex::new(Kept { calls: 0, actions: [None; SIGNALS] });
/// The actions for `SIGFPE`: the first that we took from a driver, and the one that [`on_sigfpe`] stands in front of.
static DRIVERS_SIGFPE: OnceLock<sigaction> = OnceLock::new();
static PROGRAMS_SIGFPE: OnceLock<sigaction> = OnceLock::new();

fn action_of(signal: c_int) -> Option<sigaction> {
    // SAFETY: zeros are a valid action, and the call only writes one.
    unsafe {
        let mut action = zeroed();
        (sigaction(signal, null(), &mut action) == 0).then_some(action)
    }
}

/// Where the executable or the library starts that has this code.
fn object_of(code: usize) -> Option<*mut c_void> {
    // SAFETY: zeros are a valid answer, and the call only looks the address up.
    unsafe {
        let mut info: libc::Dl_info = zeroed();
        (libc::dladdr(code as *const c_void, &mut info) != 0).then_some(info.dli_fbase)
    }
}

/// Whether a handler is code of another library than the one that we are linked into.
fn is_foreign(handler: usize) -> bool {
    let ours = on_sigfpe as *const () as usize;
    handler != SIG_DFL && handler != SIG_IGN && object_of(handler) != object_of(ours)
}

impl Kept {
    /// Undoes each change that is a driver's, and keeps each that is the program's.
    fn review(&mut self) {
        for (signal, kept) in (0..).zip(&mut self.actions).skip(1) {
            let Some(now) = action_of(signal) else { continue };
            match kept {
                Some(own) if self.calls > 0 && now.sa_sigaction != own.sa_sigaction && is_foreign(now.sa_sigaction) => {
                    if signal == SIGFPE {
                        DRIVERS_SIGFPE.get_or_init(|| now);
                    }
                    // SAFETY: this action was the signal's until the driver replaced it.
                    unsafe { sigaction(signal, own, null_mut()) };
                }
                _ => *kept = Some(now),
            }
        }
    }
}

/// Makes a call in which a driver may install handlers, and removes them. Such calls may overlap.
pub fn keeping_handlers<T>(call: impl FnOnce() -> T) -> T {
    let mut kept = lock(&KEPT);
    kept.review();
    kept.calls += 1;
    drop(kept);
    let value = call();
    let mut kept = lock(&KEPT);
    kept.review();
    kept.calls -= 1;
    value
}

/// Hands the faults of integer divisions back to the driver that asked for them, before it runs a user's OpenCL C.
///
/// There a division by zero must not trap, and PoCL's handler steps over it. Our own kernels test each divisor. Every other
/// `SIGFPE` still goes where the program sent it.
pub fn allow_division_by_zero() {
    static IS_IN_PLACE: Once = Once::new();
    if DRIVERS_SIGFPE.get().is_some() {
        IS_IN_PLACE.call_once(stand_in_front);
    }
}

fn stand_in_front() {
    let _kept = lock(&KEPT);
    if let Some(own) = action_of(SIGFPE)
        && PROGRAMS_SIGFPE.set(own).is_ok()
    {
        let mut ours = own;
        ours.sa_sigaction = on_sigfpe as *const () as usize;
        ours.sa_flags = own.sa_flags & !libc::SA_RESETHAND | SA_SIGINFO;
        // SAFETY: the handler has the type that the flag names, and does only what a handler may.
        unsafe { sigaction(SIGFPE, &ours, null_mut()) };
    }
}

unsafe extern "C" fn on_sigfpe(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    type Plain = unsafe extern "C" fn(c_int);
    type Informed = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);
    // SAFETY: the system gives a valid `info`, and each handler has the type that its flag names. Reading a `OnceLock`
    // takes no lock, and a handler may call `signal` and `raise`.
    unsafe {
        let is_division = DIVISION_CODES.contains(&(*info).si_code);
        let Some(next) = if is_division { &DRIVERS_SIGFPE } else { &PROGRAMS_SIGFPE }.get() else { return };
        match next.sa_sigaction {
            SIG_IGN => {}
            SIG_DFL => {
                libc::signal(signal, SIG_DFL);
                libc::raise(signal);
            }
            handler if next.sa_flags & SA_SIGINFO != 0 => transmute::<usize, Informed>(handler)(signal, info, context),
            handler => transmute::<usize, Plain>(handler)(signal),
        }
    }
}
