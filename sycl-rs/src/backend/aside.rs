//! Memory and launches *aside*: on a device, but outside the graph, so that no queue, trace or metric hears of them.
//!
//! Every call here blocks until its work has ended.

use super::{Address, Backend, DeviceMemory, Driver, HostMemory, HostPointer, KernelCall, Operand, PreparedWork, Work};
use super::{Native, host};
use crate::compiler::MEMORY_ALIGN;
use crate::graph::Area;
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

/// Memory of a back end that is no allocation of the runtime's.
pub(crate) enum Scratch {
    Host(HostMemory),
    Device(Arc<dyn Driver>, DeviceMemory),
}

impl Scratch {
    /// It holds zeros. `bytes` is not zero.
    pub fn new(backend: &Backend, bytes: usize) -> Result<Self> {
        let Backend::Driver(driver) = backend else { return HostMemory::zeroed(bytes, MEMORY_ALIGN).map(Self::Host) };
        let memory = driver.allocate(bytes)?;
        // SAFETY: the memory is new, and of this size.
        unsafe { driver.zero(memory.handle, 0..bytes)? };
        Ok(Self::Device(driver.clone(), memory))
    }

    pub fn address(&self) -> Address {
        match self {
            Self::Host(memory) => Address::Host(memory.start()),
            Self::Device(_, memory) => Address::Device(memory.handle),
        }
    }

    /// Gives `range` the bytes that it has in `source`.
    ///
    /// # Safety
    /// `source` is other memory of the same back end, in which nothing writes `range`. That lies in both, and is not empty.
    pub unsafe fn copy_from(&mut self, source: Address, range: Range<usize>) -> Result<()> {
        let area = Area::contiguous(range.start, range.len());
        match self {
            Self::Host(memory) => {
                // SAFETY: the caller vouches for the source and the range.
                unsafe { host::copy_area(on_host(source)?, area, memory.start(), area) };
                Ok(())
            }
            Self::Device(driver, memory) => {
                let copy = Work::Copy { from: Operand { slot: 0, area }, to: Operand { slot: 1, area } };
                // SAFETY: as above.
                unsafe { driver.run_aside(&driver.prepare(copy, false)?, &[source, Address::Device(memory.handle)]) }
            }
        }
    }

    /// # Safety
    /// It starts with a valid `T`, whose size is not zero.
    pub unsafe fn read<T: Copy + Default>(&self) -> Result<T> {
        let mut value = T::default();
        let to = (&raw mut value).cast::<u8>();
        // SAFETY: the caller vouches for these bytes, and `value` has room for them.
        unsafe {
            match self {
                Self::Host(memory) => to.copy_from_nonoverlapping(memory.start(), size_of::<T>()),
                Self::Device(driver, memory) => {
                    driver.download(
                        memory.handle,
                        0..size_of::<T>(),
                        HostPointer { start: to, pinned: false },
                        None,
                    )?;
                }
            }
        }
        Ok(value)
    }
}

fn on_host(address: Address) -> Result<*mut u8> {
    match address {
        Address::Host(start) => Ok(start),
        Address::Device(_) => Err(Error::invalid("the host cannot reach a device's memory")),
    }
}

/// A kernel that is built, and ready to run aside.
pub(crate) enum AsideLaunch {
    Native(Arc<dyn Native>, Work),
    Driver(Arc<dyn Driver>, PreparedWork),
}

impl AsideLaunch {
    pub fn new(backend: &Backend, call: KernelCall) -> Result<Self> {
        call.check(&backend.info().target)?;
        let work = Work::Kernel(Arc::new(call));
        Ok(match backend {
            Backend::Native(native) => Self::Native(native.clone(), work),
            Backend::Driver(driver) => Self::Driver(driver.clone(), driver.prepare(work, false)?),
        })
    }

    /// # Safety
    /// `memory[slot]` is the back end's, and holds the launch's view of that slot. Until this returns, nothing else writes
    /// that view, or reads it if `may_write(slot)`. The kernel writes no other slot.
    pub unsafe fn run(&self, memory: &[Address], may_write: &dyn Fn(usize) -> bool) -> Result<()> {
        // SAFETY: the caller makes the same promise.
        unsafe {
            match self {
                Self::Native(native, work) => {
                    native.run(work, &memory.iter().copied().map(on_host).collect::<Result<Vec<_>>>()?, may_write)
                }
                Self::Driver(driver, work) => driver.run_aside(work, memory),
            }
        }
    }
}
