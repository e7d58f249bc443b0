//! Native tasks: closures in the graph that enqueue OpenCL commands themselves.

use super::{NativeDevice, Raw};
use crate::api::draft::Action;
use crate::api::views::Lend;
use crate::api::{Command, Handler, TaskOutcome, Views};
use crate::backend::opencl::OpenClLaunch;
use crate::backend::opencl::interop::NativeTask;
use crate::graph::Area;
use crate::lang::Origin;
use crate::{Error, ErrorKind, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// The in-order queue that a native task is lent.
///
/// ```
/// # use sycl_rs::prelude::*;
/// for device in Device::all().iter().filter(|device| !device.is_host()) {
///     let context = device.native()?;
///     // SAFETY: the task enqueues nothing and keeps nothing. A real one would give `queue.raw()` to a library.
///     let task = Queue::builder().device(device).build()?.submit(|h| unsafe {
///         h.native_task((), move |queue, ()| assert!(queue.device() == context && !queue.raw().is_null()))
///     })?;
///     task.wait()?;
/// }
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct NativeQueue {
    raw: Raw,
    device: NativeDevice,
}

impl NativeQueue {
    /// The `cl_command_queue`.
    pub fn raw(&self) -> Raw {
        self.raw
    }

    /// Its device and its context.
    pub fn device(&self) -> NativeDevice {
        self.device
    }
}

/// Where a native task finds the elements of one accessor.
///
/// ```
/// # use sycl_rs::prelude::*;
/// for device in Device::all().iter().filter(|device| !device.is_host()) {
///     let values = Buffer::<f32>::new(100)?;
///     // SAFETY: the task enqueues nothing and keeps nothing. A real one would give `part.raw()` to a library.
///     let task = Queue::builder().device(device).build()?.submit(|h| unsafe {
///         h.native_task(h.read(values.window(10..30)), |_, part| {
///             assert_eq!((part.byte_offset(), part.bytes()), (40, 80));
///         })
///     })?;
///     task.wait()?;
/// }
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct NativeMemory {
    raw: Raw,
    offset: usize,
    bytes: usize,
}

impl NativeMemory {
    /// The `cl_mem`, which may hold more than the accessor's elements. It is null if their whole buffer is empty.
    pub fn raw(&self) -> Raw {
        self.raw
    }

    /// The bytes before the first element: zero, unless the accessor is to part of a buffer.
    pub fn byte_offset(&self) -> usize {
        self.offset
    }

    /// The bytes of the elements, which have no gaps between them.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl<'h> Handler<'h> {
    /// The action that lets other OpenCL code work on accessors.
    ///
    /// `task` is called once their data is on the device, with a queue, and with a [`NativeMemory`] for each accessor of
    /// `views`, in the same arrangement. It enqueues its work and returns; the command ends when that work does. It is
    /// called inside `submit` if it can be, and otherwise on any thread. If it panics or returns an error, the event fails
    /// with [`HostTask`](ErrorKind::HostTask).
    ///
    /// The command is timed on the device from just before the task's first command to just after its last, so that
    /// includes whatever the task keeps an idle device waiting for, such as a build.
    ///
    /// ```no_run
    /// # use sycl_rs::{interop::Raw, prelude::*};
    /// # unsafe extern "C" fn CLBlastSscal(_: usize, _: f32, _: Raw, _: usize, _: usize, _: *mut Raw, _: *mut Raw) -> i32 { 0 }
    /// let (queue, x) = (Queue::new()?, Buffer::from(vec![1.0f32; 100]));
    /// // SAFETY: the routine scales just these elements, on this queue.
    /// queue.submit(|h| unsafe {
    ///     h.native_task(h.read_write(&x), |queue, x| {
    ///         match CLBlastSscal(x.bytes() / 4, 2.0, x.raw(), x.byte_offset() / 4, 1, &mut queue.raw(), std::ptr::null_mut()) {
    ///             0 => Ok(()),
    ///             status => Err(format!("CLBlast returned {status}")),
    ///         }
    ///     })
    /// })?;
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// Native tasks that are lent the same queue run one after another.
    ///
    /// A window with gaps is [`Invalid`](ErrorKind::Invalid), and a device that is not OpenCL's
    /// [`Unavailable`](ErrorKind::Unavailable).
    ///
    /// # Safety
    /// The task's work touches only its accessors' elements, in the ways that their modes allow, and is all on the queue
    /// or ordered before something that is. Neither the queue nor the memory is used after the task has returned. The task
    /// does not wait for anything of this crate's, and so submits nothing, as a submit may wait for a backlog. It leaves
    /// each `bool` 0 or 1.
    #[doc(alias = "interop_handle", alias = "get_native_mem", alias = "get_native_queue")]
    pub unsafe fn native_task<V, R, F>(&self, views: V, task: F) -> Command
    where
        V: Views<'h>,
        R: TaskOutcome,
        F: FnOnce(&NativeQueue, <V::Layout as Lend>::Memories) -> R + Send + 'static,
    {
        let mut wishes = Vec::new();
        let layout = views.list(&mut wishes);
        let action = self.device().native().and_then(|device| {
            let areas = wishes.iter().map(|wish| self.packed_area(wish.origin)).collect::<Result<Vec<_>>>()?;
            let run = move |raw: Raw, slots: &[Raw]| {
                let queue = NativeQueue { raw, device };
                let memory = |&(slot, area): &(usize, Area)| NativeMemory {
                    raw: slots[slot],
                    offset: area.offset,
                    bytes: area.bytes(),
                };
                let call = || task(&queue, layout.memories(&mut areas.iter().map(memory))).into_result();
                match catch_unwind(AssertUnwindSafe(call)) {
                    Ok(result) => {
                        result.map_err(|error| Error::caused(ErrorKind::HostTask, "a native task failed", error))
                    }
                    Err(payload) => {
                        let error = Error::panicked(ErrorKind::HostTask, "a native task", &*payload);
                        // Its destructor could panic too, before the task's commands have been waited for.
                        std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
                        Err(error)
                    }
                }
            };
            Ok(Action::prepared(Arc::new(OpenClLaunch::Task(NativeTask::new(Box::new(run))))))
        });
        self.name_by_default("native task");
        self.act(action)
    }

    /// An accessor's slot and its bytes, which must have no gaps.
    pub(super) fn packed_area(&self, origin: Origin) -> Result<(usize, Area)> {
        let slot = self.slot(origin)?;
        let area = self.with_draft(|draft| draft.requirements[slot].area);
        if area.is_contiguous() {
            return Ok((slot, area));
        }
        Err(Error::invalid("OpenCL code cannot be given a window with gaps; give it the whole rows"))
    }
}
