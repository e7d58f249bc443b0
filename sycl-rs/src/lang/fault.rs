//! Faults and output of kernels that run natively.
//!
//! A fault is a panic that [`contain`] catches. A panic's payload has no source line, so whatever can panic is surrounded by a
//! guard, [`Placed`] or [`Line`], that takes note of its line as the panic unwinds. A panic hook keeps the panic off standard
//! error, and passes every other on to the hook that was there before. Nothing else depends on the hook.
//!
//! A panic ends the items of its own thread. One on another thread may be waiting for the item that faulted, so each atomic
//! operation first looks at the launch's [`Alarm`].

use crate::compiler::ir::{Indexed, Sink};
use crate::compiler::report::{Output, out_of_bounds};
use crate::error::panic_text;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, Location};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, Once, PoisonError};

/// An indexing expression in the user's source.
#[derive(Debug)]
pub struct Site {
    pub file: &'static str,
    pub line: u32,
    /// `None` where a [`Named`] supplies it.
    pub name: Option<Indexed>,
}

/// What is known so far of the panic that is unwinding.
#[derive(Default)]
struct Notes {
    /// Only ever a line of the user's.
    place: Option<String>,
    name: Option<Indexed>,
}

/// The fault for an access in bounds that no grant allows. Inside a kernel, only a mistake of the compiler's leads to it.
pub(crate) const UNGRANTED: &str =
    "an accessor is used outside its kernel, or in a way that the kernel's analysis missed";

#[cold]
#[track_caller]
pub(crate) fn ungranted() -> ! {
    panic!("{UNGRANTED}")
}

struct BadIndex {
    index: Vec<u64>,
    shape: Vec<u64>,
}

impl BadIndex {
    fn message(&self, name: Option<Indexed>) -> String {
        if self.index.iter().zip(&self.shape).all(|(index, bound)| index < bound) {
            return UNGRANTED.into();
        }
        out_of_bounds(name.unwrap_or(Indexed::Phrase("the receiver")), &self.index, &self.shape)
    }
}

thread_local! {
    /// Not null while this thread runs a kernel.
    static OUTPUT: Cell<*const Mutex<Output>> = const { Cell::new(std::ptr::null()) };
    /// That kernel's alarm.
    static ALARM: Cell<*const Alarm> = const { Cell::new(std::ptr::null()) };
    /// It has no destructor, so a kernel can fault inside that of another thread-local. Each fault leaves it empty.
    static NOTES: ManuallyDrop<RefCell<Notes>> = ManuallyDrop::default();
}

fn in_kernel() -> bool {
    !OUTPUT.get().is_null()
}

fn note(change: impl FnOnce(&mut Notes)) {
    if in_kernel() {
        NOTES.with(|notes| change(&mut notes.borrow_mut()));
    }
}

/// The innermost guard in the user's code gives the line.
fn note_place(file: &str, line: u32) {
    let own_folder = file!().replace('\\', "/").replace("fault.rs", "");
    if std::thread::panicking() && !file.replace('\\', "/").starts_with(&own_folder) {
        note(|notes| _ = notes.place.get_or_insert_with(|| format!("{file}:{line}")));
    }
}

pub(crate) struct Fault {
    pub place: Option<String>,
    pub message: String,
}

/// The alarms of the process that are raised. While there is none, an atomic operation reads only this.
static RAISED_ALARMS: AtomicUsize = AtomicUsize::new(0);

/// Tells the other threads of a launch that it has failed.
#[derive(Default)]
pub(crate) struct Alarm(AtomicBool);

impl Alarm {
    pub fn raise(&self) {
        if !self.0.swap(true, Release) {
            RAISED_ALARMS.fetch_add(1, Relaxed);
        }
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        if *self.0.get_mut() {
            RAISED_ALARMS.fetch_sub(1, Relaxed);
        }
    }
}

/// Unwinds out of this thread's kernel, if another thread of its launch has had a fault.
#[inline(always)]
pub(super) fn leave_if_launch_failed() {
    #[cold]
    #[inline(never)]
    fn look() {
        // SAFETY: `contain` keeps the pointer set only while it borrows the alarm.
        if unsafe { ALARM.get().as_ref() }.is_some_and(|alarm| alarm.0.load(Acquire)) {
            std::panic::resume_unwind(Box::new("another work-item has faulted"));
        }
    }

    if RAISED_ALARMS.load(Relaxed) != 0 {
        look();
    }
}

/// Runs part of a kernel on this thread.
pub(crate) fn contain(output: &Mutex<Output>, alarm: &Alarm, work: &mut dyn FnMut()) -> Result<(), Fault> {
    static HOOK: Once = Once::new();
    // A thread that is unwinding may not set the hook.
    if !std::thread::panicking() {
        HOOK.call_once(|| {
            let earlier = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                if !in_kernel() || cfg!(not(panic = "unwind")) {
                    earlier(panic);
                }
            }));
        });
    }
    let outer_output = OUTPUT.replace(output);
    let outer_alarm = ALARM.replace(alarm);
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(work));
    OUTPUT.set(outer_output);
    ALARM.set(outer_alarm);
    outcome.map_err(|payload| {
        let Notes { place, name } = NOTES.with(|notes| notes.take());
        let message = match payload.downcast_ref::<BadIndex>() {
            Some(bad) => bad.message(name),
            None => panic_text(&*payload).unwrap_or("the kernel panicked").into(),
        };
        Fault { place, message }
    })
}

/// Takes scalars, because passing arrays to a cold function keeps a loop from vectorising.
#[cold]
#[inline(never)]
#[allow(clippy::too_many_arguments, reason = "see above")]
pub(crate) fn bad_index(
    site: &Site,
    dimensions: usize,
    a: usize,
    b: usize,
    c: usize,
    x: usize,
    y: usize,
    z: usize,
) -> ! {
    let [index, shape] =
        [[a, b, c], [x, y, z]].map(|all| all[..dimensions].iter().map(|&size| size as u64).collect::<Vec<_>>());
    let bad = BadIndex { index, shape };
    let place = (site.line != 0).then(|| format!("{}:{}", site.file, site.line));
    let name = site.name;
    if !in_kernel() || cfg!(not(panic = "unwind")) {
        panic!("{}{}", place.map_or(String::new(), |place| place + ": "), bad.message(name));
    }
    note(|notes| *notes = Notes { place, name });
    std::panic::resume_unwind(Box::new(bad))
}

impl Site {
    /// For a built-in method, whose [`Line`] and [`Named`] supply the rest.
    pub(crate) const UNPLACED: Self = Self { file: "", line: 0, name: None };

    /// The same, for an index into what has no name.
    pub(crate) const fn unplaced(phrase: &'static str) -> Self {
        Self { name: Some(Indexed::Phrase(phrase)), ..Self::UNPLACED }
    }

    #[inline(always)]
    pub(crate) fn check(&self, index: usize, length: usize) -> usize {
        if index >= length {
            bad_index(self, 1, index, 0, 0, length, 0, 0);
        }
        index
    }
}

/// Gives a panic inside a built-in the line of the user's call.
pub(crate) struct Line(&'static Location<'static>);

impl Line {
    #[inline(always)]
    #[track_caller]
    pub fn of_caller() -> Self {
        Self(Location::caller())
    }

    #[inline(always)]
    pub fn pass<T>(self, result: T) -> T {
        std::mem::forget(self);
        result
    }
}

impl Drop for Line {
    #[cold]
    fn drop(&mut self) {
        note_place(self.0.file(), self.0.line());
    }
}

/// Gives a panic in an operator or in `panic!` its line.
#[derive(Debug)]
pub struct Placed(pub &'static Site);

impl Placed {
    #[inline(always)]
    pub fn leave(self) {
        std::mem::forget(self);
    }
}

impl Drop for Placed {
    #[cold]
    fn drop(&mut self) {
        note_place(self.0.file, self.0.line);
    }
}

/// Gives a bad index inside a built-in method the name of its receiver.
#[derive(Debug)]
pub struct Named(pub &'static str);

impl Named {
    #[inline(always)]
    pub fn pass<T>(self, result: T) -> T {
        std::mem::forget(self);
        result
    }
}

impl Drop for Named {
    #[cold]
    fn drop(&mut self) {
        if std::thread::panicking() {
            note(|notes| _ = notes.name.get_or_insert(Indexed::Variable(self.0)));
        }
    }
}

/// `print!` in a body. Outside a kernel it prints at once.
pub fn print(sink: Sink, text: std::fmt::Arguments<'_>) {
    // SAFETY: `contain` keeps the pointer set only while it borrows the output.
    match unsafe { OUTPUT.get().as_ref() } {
        Some(output) => {
            let text = text.to_string();
            output.lock().unwrap_or_else(PoisonError::into_inner).push(sink, &text);
        }
        None if sink == Sink::Stderr => eprint!("{text}"),
        None => print!("{text}"),
    }
}
