//! The untyped storage behind buffers and USM: a copy in each memory that has needed one.
//!
//! Its *history* says who uses each byte and which are spoiled, and changes only under the scheduler's lock. Its
//! *residence* says where each byte is current, and is changed by whoever dispatches a command. The graph keeps writers
//! apart from everyone else, so the only contest here is between readers that want the same bytes brought to the same
//! place: one brings them, and the others wait.

use super::bell::Bell;
use super::failure::Failure;
use super::observe::{self, Transfers};
use super::owner::{NO_RECORDING, Orphan};
use super::signal::NodeId;
use super::sync::{Mutex, MutexGuard};
use crate::backend::{DeviceMemory, Driver, Handle, HostMemory, HostPointer, Mapper, Ticket, host};
use crate::graph::{Place, Spoilage, Tracker, Validity};
use crate::profile::metrics::totals;
use crate::profile::{self, Direction, Transfer};
use crate::{Error, ErrorKind, Result};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Where copies and fills find an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    /// On the device of their queue.
    Roaming,
    /// On the host, whatever their queue. It is pinned for the driver at this place, if there is one.
    Host(Option<Place>),
}

/// What an allocation's elements ask of it.
#[derive(Clone, Copy)]
pub(crate) struct ElementRules {
    pub alignment: usize,
    /// If not, as with `bool`s, its contents are never discarded, so that no copy of it holds unspecified bytes.
    pub take_any_bits: bool,
}

impl ElementRules {
    pub fn of_bytes() -> Self {
        Self { alignment: 1, take_any_bits: true }
    }
}

pub(crate) struct Allocation {
    /// Unique in the process.
    pub id: u64,
    pub bytes: usize,
    pub placement: Placement,
    pub(super) may_discard: bool,
    pub(super) history: Mutex<History>,
    /// Whether any byte is spoiled, which spares a look at the history.
    pub(super) spoiled: AtomicBool,
    residence: Mutex<Residence>,
    pub(super) is_disowned: AtomicBool,
    /// The id of the recording that uses it, if just one does. See [`note_recording`](Self::note_recording).
    pub(super) recording: AtomicU32,
    /// A command has taken it with `no_init`, and so may have left some of it unwritten.
    pub may_have_holes: AtomicBool,
    /// Set when its owners have gone, if commands still have it.
    pub(super) orphan: OnceLock<Orphan>,
}

pub(super) struct History {
    pub order: Tracker<NodeId>,
    pub spoilage: Spoilage<Failure>,
    /// It was made without contents, and no command has been submitted for it.
    pub is_blank: bool,
}

struct Residence {
    validity: Validity,
    /// Holds zeros wherever nothing was ever written.
    host: Option<HostMemory>,
    /// What the host's copy must be aligned to when it is made.
    alignment: usize,
    devices: Vec<(Place, Arc<dyn Driver>, DeviceMemory)>,
    /// The transfers in progress, by their destination.
    arriving: Vec<(Place, Range<usize>)>,
    waiting: Vec<Bell>,
}

impl Residence {
    fn on_device(&self, place: Place) -> Option<(&Arc<dyn Driver>, Handle)> {
        self.devices.iter().find(|(at, ..)| *at == place).map(|(_, driver, memory)| (driver, memory.handle))
    }

    fn host_start(&mut self, bytes: usize) -> Result<*mut u8> {
        Ok(match &mut self.host {
            _ if bytes == 0 => HostMemory::NOWHERE,
            Some(memory) => memory.start(),
            none => none.insert(HostMemory::zeroed(bytes, self.alignment)?).start(),
        })
    }
}

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

impl Allocation {
    /// Those that are made from now on have this id or a higher one.
    pub fn next_id() -> u64 {
        NEXT_ID.load(Relaxed)
    }

    /// Whether it is sure to read as zeros.
    pub fn is_blank(&self) -> bool {
        self.history.lock().is_blank
    }

    /// Whether a failure is known to have spoiled some of it.
    pub fn is_spoiled(&self) -> bool {
        self.spoiled.load(Relaxed)
    }

    /// Without `contents` it reads as zeros, and takes no memory until it is used.
    pub fn new(bytes: usize, rules: ElementRules, contents: Option<HostMemory>, placement: Placement) -> Arc<Self> {
        let is_blank = contents.is_none();
        let validity = Validity::new(bytes, contents.is_some().then_some(Place::HOST));
        let (devices, arriving, waiting) = Default::default();
        let ElementRules { alignment, take_any_bits: may_discard } = rules;
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            bytes,
            placement,
            may_discard,
            history: Mutex::new(History { order: Tracker::new(bytes), spoilage: Spoilage::new(), is_blank }),
            spoiled: AtomicBool::new(false),
            residence: Mutex::new(Residence { validity, host: contents, alignment, devices, arriving, waiting }),
            is_disowned: AtomicBool::new(false),
            recording: AtomicU32::new(NO_RECORDING),
            may_have_holes: AtomicBool::new(false),
            orphan: OnceLock::new(),
        })
    }

    /// Makes this memory the copy on a device, and all of it current. Only for an allocation that is new.
    pub fn adopt(&self, driver: &Arc<dyn Driver>, memory: DeviceMemory) {
        self.history.lock().is_blank = false;
        let mut residence = self.residence.lock();
        residence.devices.push((driver.place(), driver.clone(), memory));
        residence.validity.written(0..self.bytes, driver.place());
    }

    /// The host's copy, which is made if need be.
    pub fn on_host(&self) -> Result<*mut u8> {
        self.residence.lock().host_start(self.bytes)
    }

    /// The device's copy, which is made if need be, after `make_room`.
    pub fn on_device(&self, driver: &Arc<dyn Driver>, make_room: impl FnOnce()) -> Result<Handle> {
        if self.bytes == 0 {
            return Ok(Handle::NULL);
        }
        if let Some((_, handle)) = self.residence.lock().on_device(driver.place()) {
            return Ok(handle);
        }
        if !driver.has_room(self.bytes) {
            make_room();
        }
        let memory = driver.allocate(self.bytes)?;
        let mut residence = self.residence.lock();
        if let Some((_, rival)) = residence.on_device(driver.place()) {
            return Ok(rival);
        }
        let handle = memory.handle;
        residence.devices.push((driver.place(), driver.clone(), memory));
        Ok(handle)
    }

    /// The copy at `place`, which is null for the host and for an empty allocation, and whether `range` is current there.
    pub(super) fn look_up(&self, range: Range<usize>, place: Place) -> (Handle, bool) {
        let residence = self.residence.lock();
        let handle = residence.on_device(place).map_or(Handle::NULL, |(_, handle)| handle);
        (handle, residence.validity.first_stale(range, place).is_none())
    }

    /// Whether some of `range` may have to come from a device before the host can use it.
    pub(super) fn needs_download(&self, range: Range<usize>) -> bool {
        let residence = self.residence.lock();
        !residence.devices.is_empty() && residence.validity.first_stale(range, Place::HOST).is_some()
    }

    pub(super) fn written(&self, range: Range<usize>, place: Place) {
        self.residence.lock().validity.written(range, place);
    }

    /// After a command that may have written part of `range` at `place`, so that two copies never disagree.
    pub(super) fn doubted(&self, range: Range<usize>, place: Place) {
        self.residence.lock().validity.doubted(range, place);
    }

    /// A device that shares the host's memory and holds all the data, if the host does not.
    pub(super) fn mappable(&self) -> Option<(Arc<dyn Mapper>, Handle)> {
        let residence = self.residence.lock();
        let holds = |place| residence.validity.first_stale(0..self.bytes, place).is_none();
        if holds(Place::HOST) {
            return None;
        }
        let mut holders = residence.devices.iter().filter(|(place, ..)| holds(*place));
        holders.find_map(|(_, driver, memory)| Some((driver.clone().mapper()?, memory.handle)))
    }

    /// Makes `range` current at `place`, which has a copy if it is a device. Data goes between devices by way of the
    /// host. A read from the device at `behind` follows that ticket. Each transfer is added to `log`.
    ///
    /// # Safety
    /// The graph lets the caller read `range`: its writers have ended, or are no later than `behind` on that lane.
    pub unsafe fn fetch(
        &self,
        mut range: Range<usize>,
        place: Place,
        behind: Option<(Place, Ticket)>,
        mut log: Option<&mut Transfers>,
    ) -> Result<()> {
        loop {
            let mut residence = self.residence.lock();
            let Some((piece, source)) = residence.validity.first_stale(range.clone(), place) else { return Ok(()) };
            range.start = piece.start;
            let to = if source.is_some_and(|source| source != Place::HOST) { Place::HOST } else { place };
            let clashes =
                |(at, other): &(Place, Range<usize>)| *at == to && other.start < piece.end && piece.start < other.end;
            if residence.arriving.iter().any(clashes) {
                let bell = Bell::new();
                residence.waiting.push(bell.clone());
                drop(residence);
                bell.wait(None);
            } else if source.is_none() && to == Place::HOST {
                residence.host_start(self.bytes)?;
                residence.validity.copied(piece, to);
            } else {
                // SAFETY: the caller may read the piece, and nobody else is bringing it to this place.
                unsafe { self.transfer(residence, piece, source, to, behind, log.as_deref_mut())? };
            }
        }
    }

    /// Moves `piece` between the host and a device, or zeroes it on a device, with the lock released.
    ///
    /// # Safety
    /// As for [`fetch`](Self::fetch), and the piece is stale at `to` and not arriving there.
    unsafe fn transfer(
        &self,
        mut residence: MutexGuard<'_, Residence>,
        piece: Range<usize>,
        source: Option<Place>,
        to: Place,
        behind: Option<(Place, Ticket)>,
        log: Option<&mut Transfers>,
    ) -> Result<()> {
        let device = source.filter(|_| to == Place::HOST).unwrap_or(to);
        let start = if source.is_some() { residence.host_start(self.bytes)? } else { HostMemory::NOWHERE };
        let host = HostPointer { start: start.wrapping_add(piece.start), pinned: self.is_pinned_for(device) };
        let missing = || Error::new(ErrorKind::Runtime, "a buffer has no memory on a device that uses it");
        let (driver, memory) =
            residence.on_device(device).map(|(driver, memory)| (driver.clone(), memory)).ok_or_else(missing)?;
        let claim = (to, piece.clone());
        residence.arriving.push(claim.clone());
        drop(residence);

        let behind = behind.filter(|(place, _)| *place == device).map(|(_, ticket)| ticket);
        let direction = match source {
            None => Direction::Zero,
            Some(Place::HOST) => Direction::Upload,
            Some(_) => Direction::Download,
        };
        let log = log.map(|log| (log, profile::now()));
        // SAFETY: both copies live as long as `self`. Nobody uses stale bytes, and the claim keeps other transfers out.
        let result = unsafe {
            match direction {
                Direction::Zero => driver.zero(memory, piece.clone()),
                Direction::Upload => driver.upload(host, memory, piece.clone()),
                Direction::Download => driver.download(memory, piece.clone(), host, behind),
            }
        };
        if result.is_ok() {
            totals::add_bytes(if source.is_some() { piece.len() } else { 0 });
            if let Some((log, start)) = log {
                let end = profile::now();
                let device = observe::site(Some(&driver));
                log.push((self.id, Transfer { direction, device, bytes: piece.len() as u64, start, end }));
            }
        }

        let mut residence = self.residence.lock();
        residence.arriving.retain(|other| *other != claim);
        if result.is_ok() {
            residence.validity.copied(piece, to);
        }
        let waiting = std::mem::take(&mut residence.waiting);
        drop(residence);
        waiting.iter().for_each(Bell::ring);
        result
    }

    pub(super) fn is_pinned_for(&self, place: Place) -> bool {
        self.placement == Placement::Host(Some(place))
    }

    /// Asks that the host's copy be aligned. If it exists and is not, this returns memory for [`realign`](Self::realign).
    pub fn require_alignment(&self, alignment: usize) -> Result<Option<HostMemory>> {
        let mut residence = self.residence.lock();
        residence.alignment = residence.alignment.max(alignment);
        let misaligned = residence.host.as_ref().is_some_and(|host| !host.start().addr().is_multiple_of(alignment));
        (misaligned && self.bytes > 0).then(|| HostMemory::zeroed(self.bytes, residence.alignment)).transpose()
    }

    /// Moves the host's copy to `better`, unless another such move has made it as well aligned.
    ///
    /// # Safety
    /// The graph gives the caller all of the allocation, and `better` is as large.
    pub(super) unsafe fn realign(&self, better: HostMemory) -> Result<()> {
        let start = self.on_host()?;
        if start.addr().trailing_zeros() < better.start().addr().trailing_zeros() {
            // SAFETY: they are two blocks of this size, and nobody else uses either.
            unsafe { host::copy_bytes(start, better.start(), self.bytes) };
            self.residence.lock().host = Some(better);
        }
        Ok(())
    }

    /// Whether the host's copy is a vector of `T` that the allocation was made from.
    pub fn has_vec<T: 'static>(&self) -> bool {
        self.residence.lock().host.as_ref().is_some_and(HostMemory::is_vec::<T>)
    }

    /// Takes back the vector that the allocation was made from, if nothing else refers to it and it is current.
    pub fn take_vec<T: 'static>(self: &mut Arc<Self>) -> Option<Vec<T>> {
        let this = Arc::get_mut(self).filter(|this| this.look_up(0..this.bytes, Place::HOST).1)?;
        let mut residence = this.residence.lock();
        let elements = residence.host.as_mut()?.take_vec()?;
        residence.host = None;
        Some(elements)
    }
}
