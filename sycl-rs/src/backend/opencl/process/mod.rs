//! Undoes what drivers do to the whole process as they start: to its environment, and to its signal handlers.
//!
//! Only on Unix. Windows has no such handlers, and its loader works on a copy of a variable. A program there may also
//! set variables on any thread, so we could not tell its changes from a driver's.

#[cfg(unix)]
mod environment;
#[cfg(unix)]
mod signals;

#[cfg(unix)]
pub(super) use {
    environment::keeping_environment,
    signals::{allow_division_by_zero, keeping_handlers},
};

#[cfg(not(unix))]
pub(super) fn keeping_environment<T>(call: impl FnOnce() -> T) -> T {
    call()
}

#[cfg(not(unix))]
pub(super) fn keeping_handlers<T>(call: impl FnOnce() -> T) -> T {
    call()
}

#[cfg(not(unix))]
pub(super) fn allow_division_by_zero() {}
