//! What a checking device has counted.

use crate::compiler::ir::Location;
use crate::profile::Direction;
use std::ops::AddAssign;
use std::sync::{Arc, Mutex};

/// The report of one device, while it grows.
pub(super) type Ledger = Arc<Mutex<Report>>;

/// What explains the speed of the kernels that a [`Checker`](crate::checker::Checker) has run. `Display` prints it as
/// tables, with advice.
///
/// ```
/// # use sycl_rs::{checker::Checker, prelude::*};
/// let (checker, values) = (Checker::new(0), Buffer::from(vec![1.0f32; 64]));
/// let queue = Queue::builder().device(&checker.device()).build()?;
/// queue.parallel_for(64, kernel!(#[name = "double"] |i| values[i] *= 2.0))?.wait()?;
/// assert!(checker.report().to_string().contains("kernel `double`"));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    kernels: Vec<KernelReport>,
    needless: Vec<NeedlessTransfer>,
    /// The bytes that went to the host unwritten, by who left them so.
    pub(super) unwritten: Vec<(String, u64)>,
}

impl Report {
    /// The kernels, in the order of their first launches. A launch that faults is not counted.
    pub fn kernels(&self) -> &[KernelReport] {
        &self.kernels
    }

    /// The first kernel with this `#[name]`.
    pub fn kernel(&self, name: &str) -> Option<&KernelReport> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The transfers that [`write_no_init`](crate::Handler::write_no_init) would have saved.
    pub fn needless_transfers(&self) -> &[NeedlessTransfer] {
        &self.needless
    }

    pub(super) fn note_launch(
        &mut self,
        name: &'static str,
        location: Location,
        items: usize,
        lines: impl Iterator<Item = (Location, Counts)>,
    ) {
        let is_it = |kernel: &KernelReport| (kernel.name, kernel.location) == (name, location);
        let new = || KernelReport { name, location, launches: 0, work_items: 0, lines: Vec::new() };
        let kernel = find_or_add(&mut self.kernels, is_it, new);
        kernel.launches += 1;
        kernel.work_items += items as u64;
        for (location, counts) in lines.filter(|(_, counts)| *counts != Counts::default()) {
            match kernel.lines.binary_search_by_key(&location, |line| line.location) {
                Ok(at) => kernel.lines[at].counts += counts,
                Err(at) => kernel.lines.insert(at, LineReport { location, counts }),
            }
        }
    }

    pub(super) fn note_needless(&mut self, upload: NeedlessTransfer) {
        let key = |upload: &NeedlessTransfer| (upload.kernel, upload.variable, upload.direction);
        let new = || NeedlessTransfer { bytes: 0, ..upload };
        find_or_add(&mut self.needless, |known| key(known) == key(&upload), new).bytes += upload.bytes;
    }

    /// Returns whether it is the first note on this culprit.
    pub(super) fn note_unwritten(&mut self, culprit: &str, bytes: usize) -> bool {
        let total = &mut find_or_add(&mut self.unwritten, |known| known.0 == culprit, || (culprit.into(), 0)).1;
        std::mem::replace(total, *total + bytes as u64) == 0
    }
}

fn find_or_add<T>(list: &mut Vec<T>, is_it: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> &mut T {
    let at = list.iter().position(is_it).unwrap_or(list.len());
    if at == list.len() {
        list.push(new());
    }
    &mut list[at]
}

/// The counts of one `kernel!`, summed over its launches.
///
/// ```
/// # use sycl_rs::{checker::Checker, prelude::*};
/// let (checker, values) = (Checker::new(0), Buffer::from(vec![1; 64]));
/// let queue = Queue::builder().device(&checker.device()).build()?;
/// for _ in 0..3 {
///     queue.parallel_for(64, kernel!(#[name = "count"] |i| values[i] += 1))?.wait()?;
/// }
/// let report = checker.report();
/// let count = report.kernel("count").unwrap();
/// assert_eq!((count.launches(), count.work_items(), count.total().global_loads), (3, 192, 192));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelReport {
    name: &'static str,
    pub(super) location: Location,
    launches: u64,
    work_items: u64,
    lines: Vec<LineReport>,
}

impl KernelReport {
    /// Its `#[name]`, or else its file and line.
    pub fn name(&self) -> &str {
        self.name
    }

    /// How often it ran.
    pub fn launches(&self) -> u64 {
        self.launches
    }

    /// The sizes of all its ranges together.
    pub fn work_items(&self) -> u64 {
        self.work_items
    }

    /// The lines that touched an accessor or branched, also in its helpers, by file and number.
    pub fn lines(&self) -> &[LineReport] {
        &self.lines
    }

    /// The counts of all its lines together.
    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.lines.iter().for_each(|line| total += line.counts);
        total
    }
}

/// The counts of one line of source in one kernel.
///
/// ```
/// # use sycl_rs::{checker::Checker, prelude::*};
/// let (checker, values) = (Checker::new(0), Buffer::<usize>::new(64)?);
/// let queue = Queue::builder().device(&checker.device()).build()?;
/// queue.parallel_for(64, kernel!(|i| values[i] = i))?.wait()?;
/// let report = checker.report();
/// let [store] = report.kernels()[0].lines() else { unreachable!() };
/// assert_eq!((store.file(), store.counts().global_stores), (file!(), 64));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineReport {
    pub(super) location: Location,
    counts: Counts,
}

impl LineReport {
    /// Its file, as `file!` gives it.
    pub fn file(&self) -> &str {
        self.location.file
    }

    /// Its number, from 1.
    pub fn line(&self) -> u32 {
        self.location.line
    }

    /// What it did.
    pub fn counts(&self) -> Counts {
        self.counts
    }
}

/// The 32-byte sectors of global memory that sub-groups' accesses touched, and the fewest that could hold their data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sectors {
    pub touched: u64,
    pub needed: u64,
}

impl Sectors {
    fn share(self) -> f64 {
        if self.touched == 0 { 1.0 } else { self.needed as f64 / self.touched as f64 }
    }
}

impl AddAssign for Sectors {
    fn add_assign(&mut self, other: Self) {
        self.touched += other.touched;
        self.needed += other.needed;
    }
}

/// What some code did. An access is one work-item's load or store of one number or one [`Vector`](crate::Vector).
///
/// ```
/// # use sycl_rs::{checker::Checker, prelude::*};
/// let (checker, values) = (Checker::new(0), Buffer::<u32>::new(256)?);
/// let queue = Queue::builder().device(&checker.device()).build()?;
/// queue.parallel_for(32, kernel!(|i| values[8 * i] = 1))?.wait()?;
/// let counts = checker.report().kernels()[0].total();
/// assert_eq!((counts.global_stores, counts.coalescing()), (32, 0.125));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Loads from buffers and USM.
    pub global_loads: u64,
    /// Stores to buffers and USM.
    pub global_stores: u64,
    /// Atomic operations on buffers and USM.
    pub global_atomics: u64,
    /// Loads from local memory.
    pub local_loads: u64,
    /// Stores to local memory.
    pub local_stores: u64,
    /// Atomic operations on local memory.
    pub local_atomics: u64,
    /// The extra turns that sub-groups' loads and stores took because items wanted different words of one bank. Local
    /// memory has 32 banks, and neighbouring words of 4 bytes are in neighbouring banks.
    pub bank_conflicts: u64,
    /// How often a sub-group came to a branch or to a loop's test.
    pub branches: u64,
    /// How often its items then went different ways.
    pub divergent_branches: u64,
    pub(super) loaded: Sectors,
    pub(super) stored: Sectors,
}

impl Counts {
    /// How well global loads and stores coalesce, up to 1, which it also is if there are none.
    ///
    /// A GPU moves whole sectors of 32 bytes for the 32 items of a sub-group together. This is the fewest sectors that
    /// could hold what they asked for, divided by those that they touched.
    pub fn coalescing(&self) -> f64 {
        let mut all = self.loaded;
        all += self.stored;
        all.share()
    }

    /// The [`coalescing`](Self::coalescing) of the loads alone.
    pub fn load_coalescing(&self) -> f64 {
        self.loaded.share()
    }

    /// The [`coalescing`](Self::coalescing) of the stores alone.
    pub fn store_coalescing(&self) -> f64 {
        self.stored.share()
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        macro_rules! add {
            ($($field:ident)*) => {{
                let Self { $($field),* } = other;
                $(self.$field += $field;)*
            }};
        }
        add!(
            global_loads global_stores global_atomics local_loads local_stores local_atomics bank_conflicts
            branches divergent_branches loaded stored
        )
    }
}

/// Data that was brought to the device for a kernel, which then replaced all of it without reading any old value.
///
/// ```
/// # use sycl_rs::{checker::Checker, prelude::*};
/// let (checker, squares) = (Checker::new(0), Buffer::from(vec![0u32; 64]));
/// let queue = Queue::builder().device(&checker.device()).build()?;
/// queue.parallel_for(64, kernel!(|i| squares[i] = (i * i) as u32))?.wait()?;
/// let report = checker.report();
/// let needless = &report.needless_transfers()[0];
/// assert_eq!((needless.variable(), needless.bytes()), ("squares", 256));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NeedlessTransfer {
    pub(super) kernel: &'static str,
    pub(super) variable: &'static str,
    pub(super) direction: Direction,
    pub(super) bytes: u64,
}

impl NeedlessTransfer {
    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        self.kernel
    }

    /// The name by which the kernel knows the data.
    pub fn variable(&self) -> &str {
        self.variable
    }

    /// [`Upload`](Direction::Upload), or [`Zero`](Direction::Zero) if a new buffer was set to zeros for nothing.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// The size, summed over the kernel's launches.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}
