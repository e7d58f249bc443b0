//! Devices that discovery did not list: those in another's context, and sub-devices.
//!
//! Each is made once and lives as long as the process, because the graph knows a device's memory by a number that is
//! never reused.

use super::super::context::Context;
use super::super::discovery::{self, Found};
use super::super::ffi::{Kind, Owned, Raw, call, query};
use super::super::{OpenCl, listed};
use super::NativeEvent;
use crate::backend::Driver;
use crate::backend::locks::lock;
use crate::graph::Place;
use crate::{Error, ErrorKind, Result};
use cl3::command_queue::{CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CL_QUEUE_PROPERTIES};
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};
use opencl3::device::Device;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

/// How to divide a device's compute units.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Partition {
    Equally(usize),
    ByCounts(Vec<usize>),
}

struct Made {
    device: Arc<OpenCl>,
    /// The device that it is a part of, and how that was divided.
    parent: Option<(Place, Partition)>,
}

static MADE: Mutex<Vec<Made>> = Mutex::new(Vec::new());

/// The places for this many more devices.
fn places(made: &[Made], count: usize) -> Result<Vec<Place>> {
    let first = listed().len() + made.len();
    (first..first + count).map(Place::device).collect::<Option<_>>().ok_or_else(|| {
        Error::new(
            ErrorKind::Runtime,
            "a process can have 63 OpenCL devices, counting sub-devices and adopted contexts",
        )
    })
}

fn examine(device: Device) -> Result<Found> {
    let platform = device.platform().ok();
    let sibling = listed().iter().find(|known| Some(known.found.platform.id()) == platform);
    let found = sibling.and_then(|known| discovery::examine(known.found.platform, &known.found.info.platform, device));
    found.ok_or_else(|| {
        let needs = "OpenCL 1.2, a compiler, the host's byte order and 64-bit integers";
        Error::new(ErrorKind::Unavailable, format!("the device needs {needs}, and must compute rightly"))
    })
}

/// The device of ours that works in this context.
///
/// # Safety
/// Each is null or a live object of its kind.
pub(crate) unsafe fn adopt_context(context: Raw, device: Raw) -> Result<Arc<dyn Driver>> {
    let mut made = lock(&MADE);
    let is_it = |known: &&Arc<OpenCl>| {
        known.found.device.id() == device && known.context.get().is_some_and(|own| own.raw() == context)
    };
    if let Some(known) = listed().iter().chain(made.iter().map(|made| &made.device)).find(is_it) {
        return Ok(known.clone());
    }
    // SAFETY: the caller vouches for the context.
    let object = unsafe { Owned::retain(Kind::Context, context)? };
    let members = cl3::context::get_context_info(context, cl3::context::CL_CONTEXT_DEVICES).map(Vec::<isize>::from);
    // PoCL lists the whole in place of a sub-device.
    let parent = |&part: &Raw| if part.is_null() { None } else { Device::new(part).parent_device().ok() };
    let mut lineage = std::iter::successors(Some(device), parent);
    if !members.is_ok_and(|members| lineage.any(|device| members.contains(&(device.addr() as isize)))) {
        return Err(Error::invalid("the device is not one of the context's"));
    }
    let new = OpenCl::open(examine(Device::new(device))?, places(&made, 1)?[0]);
    // SAFETY: the caller vouches for the device, which has OpenCL 1.2. A sub-device must outlive its owner's hold.
    unsafe { call!(clRetainDevice(device))? };
    new.context.get_or_init(|| Context::over(object, Device::new(device)));
    made.push(Made { device: new.clone(), parent: None });
    Ok(new)
}

/// What a queue of ours takes over from a native one.
pub(crate) struct AdoptedQueue {
    pub device: Arc<dyn Driver>,
    pub in_order: bool,
    pub profiled: bool,
    /// Follows all that is on it now.
    pub drained: NativeEvent,
}

/// # Safety
/// `queue` is null or a live queue.
pub(crate) unsafe fn adopt_queue(queue: Raw) -> Result<AdoptedQueue> {
    // SAFETY: the caller vouches for the queue, which keeps its context and its device alive.
    unsafe {
        let _alive = Owned::retain(Kind::Queue, queue)?;
        let context = query!(clGetCommandQueueInfo(queue; CL_QUEUE_CONTEXT) -> Raw)?;
        let properties = query!(clGetCommandQueueInfo(queue; CL_QUEUE_PROPERTIES) -> u64)?;
        Ok(AdoptedQueue {
            device: adopt_context(context, query!(clGetCommandQueueInfo(queue; CL_QUEUE_DEVICE) -> Raw)?)?,
            in_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            profiled: properties & CL_QUEUE_PROFILING_ENABLE != 0,
            drained: NativeEvent::after_all(queue)?,
        })
    }
}

impl OpenCl {
    pub(crate) fn max_sub_devices(&self) -> usize {
        let ways = self.found.device.partition_properties().unwrap_or_default();
        let most = self.found.device.partition_max_sub_devices().unwrap_or(0) as usize;
        if most > 1 && ways.iter().any(|&way| way != 0) { most } else { 0 }
    }

    pub(crate) fn parent(&self) -> Option<Arc<dyn Driver>> {
        let made = lock(&MADE);
        let (parent, _) = made.iter().find(|made| made.device.place == self.place)?.parent.as_ref()?;
        let mut all = listed().iter().chain(made.iter().map(|made| &made.device));
        Some(all.find(|device| device.place == *parent)?.clone())
    }

    /// The API has checked that the parts are not empty, and fit.
    pub(crate) fn partition(&self, how: Partition) -> Result<Vec<Arc<dyn Driver>>> {
        const EQUALLY: isize = 0x1086;
        const BY_COUNTS: isize = 0x1087;
        let (properties, count) = match &how {
            Partition::Equally(units) => (vec![EQUALLY, *units as isize, 0], self.info().target.compute_units / units),
            Partition::ByCounts(counts) => {
                let units = counts.iter().map(|&units| units as isize);
                ([BY_COUNTS].into_iter().chain(units).chain([0, 0]).collect(), counts.len())
            }
        };
        let parent = Some((self.place, how));
        let mut made = lock(&MADE);
        if !made.iter().any(|made| made.parent == parent) {
            let places = places(&made, count)?;
            let whole = self.found.device.id();
            let mut ids = vec![null_mut(); count];
            let mut found = 0;
            // SAFETY: the list of properties ends in zero, and there is room for `count` devices.
            unsafe {
                call!(clCreateSubDevices(whole, properties.as_ptr(), count as u32, ids.as_mut_ptr(), &mut found))?
            };
            ids.truncate(found as usize);
            let parts = ids.into_iter().map(|id| examine(Device::new(id))).collect::<Result<Vec<_>>>()?;
            let open = |(part, place)| Made { device: OpenCl::open(part, place), parent: parent.clone() };
            made.extend(parts.into_iter().zip(places).map(open));
        }
        Ok(made.iter().filter(|made| made.parent == parent).map(|made| made.device.clone() as _).collect())
    }
}
