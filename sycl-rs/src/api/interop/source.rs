//! Kernels that are written in OpenCL C, launched like any other.

use super::signature::{self, Type};
use crate::api::draft::Action;
use crate::api::{Command, Handler};
use crate::backend::Work;
use crate::backend::opencl::interop::{Passed, Signature, SourceLaunch, SourceProgram, Space};
use crate::backend::opencl::{OpenCl, OpenClLaunch};
use crate::lang::{self, AccessMode, Accessor, DeviceCopy, LaunchRange, Origin};
use crate::{Device, Error, ErrorKind, Result};
use std::fmt;
use std::sync::Arc;

/// OpenCL C, built for one device. It is a shared handle.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::interop::Program;
///
/// let source = "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }";
/// for device in Device::all().iter().filter(|device| !device.is_host()) {
///     let (queue, x) = (Queue::builder().device(device).build()?, Buffer::from(vec![1.0f32, 2.0]));
///     let scale = Program::build(device, source, "")?.kernel("scale")?;
///     // SAFETY: each item touches the element of its id, and there are as many of those.
///     queue.submit(|h| unsafe { h.launch_source(&scale, x.len(), &[&h.read_write(&x), &3.0f32]) })?;
///     assert_eq!(x.to_vec()?, [3.0, 6.0]);
/// }
/// assert_eq!(Program::build(&Device::host(), source, "").unwrap_err().kind(), sycl_rs::ErrorKind::Unavailable);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[doc(alias = "kernel_bundle", alias = "make_kernel_bundle")]
pub struct Program {
    device: Device,
    built: Arc<SourceProgram>,
}

impl Program {
    /// Builds `source`, which is text or the bytes of a file, with the options of `clBuildProgram`.
    ///
    /// A byte-order mark, CRLF, and comments in any encoding that extends ASCII are all accepted.
    ///
    /// # Errors
    /// [`Build`](ErrorKind::Build), with the driver's log, or if there is no kernel.
    /// [`Unavailable`](ErrorKind::Unavailable) for the host and the checking device.
    pub fn build(device: &Device, source: impl AsRef<[u8]>, options: &str) -> Result<Self> {
        let driver = OpenCl::of(&device.0)?;
        let text = String::from_utf8_lossy(source.as_ref());
        if text.contains('\0') {
            return Err(Error::new(
                ErrorKind::Build,
                "the source holds a zero byte; if it is UTF-16, save it as UTF-8",
            ));
        }
        // PoCL crashes on these.
        if let Some(last @ ("-D" | "-I")) = options.split_whitespace().next_back() {
            return Err(Error::new(ErrorKind::Build, format!("the options end in `{last}`, with nothing after it")));
        }
        let text = text.trim_start_matches('\u{feff}');
        Ok(Self { device: device.clone(), built: Arc::new(driver.build_source(text, options)?) })
    }

    /// The names of its kernels, in no fixed order.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.built.kernels.iter().map(|kernel| &*kernel.name)
    }

    /// One of its kernels.
    ///
    /// # Errors
    /// [`Invalid`](ErrorKind::Invalid), with the names that it has, if none has this one.
    #[doc(alias = "make_kernel")]
    pub fn kernel(&self, name: &str) -> Result<SourceKernel> {
        let entry = self.kernel_names().position(|known| known == name).ok_or_else(|| {
            Error::invalid(format!(
                "the program has no kernel {name:?}, only {:?}",
                Vec::from_iter(self.kernel_names())
            ))
        })?;
        Ok(SourceKernel { program: self.clone(), entry })
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.device).field(&Vec::from_iter(self.kernel_names())).finish()
    }
}

/// A kernel of a [`Program`], for [`Handler::launch_source`]. It is a shared handle, and holds no arguments.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::interop::Program;
///
/// for device in Device::all().iter().filter(|device| !device.is_host()) {
///     let program = Program::build(device, "kernel void clear(global int *x) { x[0] = 0; }", "")?;
///     let clear = program.kernel("clear")?;
///     assert!(clear.name() == "clear" && clear.max_work_group_size() <= device.max_work_group_size());
/// }
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct SourceKernel {
    program: Program,
    entry: usize,
}

impl SourceKernel {
    /// Its name in the source.
    pub fn name(&self) -> &str {
        &self.program.built.kernels[self.entry].name
    }

    /// The most items that one of its work-groups is sure to have room for. NVIDIA's driver says 256 of every kernel, and
    /// also runs larger groups if their registers fit.
    pub fn max_work_group_size(&self) -> usize {
        self.program.built.kernels[self.entry].group_limit
    }

    /// The number of its parameters.
    pub fn num_args(&self) -> usize {
        self.program.built.kernels[self.entry].parameters.len()
    }

    /// Its `reqd_work_group_size`, in the order of a range: the last is OpenCL's dimension 0.
    #[doc(alias = "compile_work_group_size")]
    pub fn required_work_group_size(&self) -> Option<[usize; 3]> {
        self.program.built.kernels[self.entry].required_group.map(|[x, y, z]| [z, y, x])
    }
}

/// What a kernel in OpenCL C can be given. The trait is sealed.
///
/// | For | Give |
/// |---|---|
/// | a `global` or `constant` pointer | an accessor |
/// | a `local` pointer | a local accessor |
/// | anything else | a [`DeviceCopy`] value |
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::interop::{Argument, Program};
///
/// let source = "kernel void store(global int *out, local int *own, int n) { own[0] = n; out[0] = own[0]; }";
/// for device in Device::all().iter().filter(|device| !device.is_host()) {
///     let (store, out) = (Program::build(device, source, "")?.kernel("store")?, Buffer::<i32>::new(1)?);
///     Queue::builder().device(device).build()?.submit(|h| {
///         let arguments: [&dyn Argument; 3] = [&h.write(&out), &h.local::<i32, 1>(1), &42];
///         // SAFETY: the one item touches one element of each.
///         unsafe { h.launch_source(&store, 1, &arguments) }
///     })?;
///     assert_eq!(out.to_vec()?, [42]);
/// }
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait Argument: Offer {}

/// Seals [`Argument`].
#[doc(hidden)]
pub trait Offer {
    fn offer(&self) -> Offering;
}

#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "it is public only to be named by a sealed trait")]
pub struct Offering(Offered, Type);

enum Offered {
    Accessor { origin: Origin, bytes: usize },
    Value(Vec<u8>),
}

impl<T: Offer> Argument for T {}

impl<T: DeviceCopy> Offer for T {
    fn offer(&self) -> Offering {
        Offering(Offered::Value(lang::to_bytes(self)), Type::of::<T>())
    }
}

impl<T: DeviceCopy, const D: usize, M: AccessMode> Offer for Accessor<'_, T, D, M> {
    fn offer(&self) -> Offering {
        let bytes = self.shape().into_iter().fold(size_of::<T>(), usize::saturating_mul);
        Offering(Offered::Accessor { origin: self.origin(), bytes }, Type::of::<T>())
    }
}

impl Handler<'_> {
    /// The action that launches a kernel that is written in OpenCL C. It is ordered, timed and traced like any other.
    ///
    /// As in SYCL, the last dimension of `range` is OpenCL's dimension 0. Over a plain range, the driver chooses the
    /// work-groups, and may choose badly for a size with few factors, unless the kernel has a `reqd_work_group_size`.
    ///
    /// The number of arguments, their kinds, and their types where those are built in are checked: a mismatch is
    /// [`KernelArgument`](ErrorKind::KernelArgument). So is an accessor that does not begin at the start of its buffer,
    /// since a pointer in OpenCL cannot; give the whole buffer and an offset.
    ///
    /// # Safety
    /// The kernel touches only its accessors' elements, in the ways that their modes allow, and does nothing else that
    /// OpenCL leaves undefined. Each struct or `typedef` among its parameters is laid out as the type that it is given.
    /// It leaves each `bool`, which is a `uchar` there, 0 or 1.
    #[doc(alias = "set_args")]
    pub unsafe fn launch_source<R: LaunchRange>(
        &self,
        kernel: &SourceKernel,
        range: R,
        arguments: &[&dyn Argument],
    ) -> Command {
        self.name_by_default(kernel.name());
        self.act(self.source_work(kernel, range, arguments))
    }

    fn source_work<R: LaunchRange>(
        &self,
        kernel: &SourceKernel,
        range: R,
        arguments: &[&dyn Argument],
    ) -> Result<Action> {
        let SourceKernel { program, entry } = kernel;
        let device = self.device();
        let refusal = |kind, why: String| Error::new(kind, format!("kernel `{}` {why}", kernel.name()));
        if program.device != *device {
            return Err(refusal(
                ErrorKind::Invalid,
                format!("was built for another device than this queue's, {device}"),
            ));
        }
        let signature = &program.built.kernels[*entry];
        let parameters = &signature.parameters;
        if parameters.len() != arguments.len() {
            let names = Vec::from_iter(parameters.iter().map(|parameter| &*parameter.name)).join(", ");
            let why = format!("takes {} arguments ({names}), but was given {}", parameters.len(), arguments.len());
            return Err(refusal(ErrorKind::KernelArgument, why));
        }
        let mut passed = Vec::new();
        let mut local_bytes = signature.local_bytes;
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let refuse = |why: &str| {
                Err(refusal(
                    ErrorKind::KernelArgument,
                    format!("has a parameter `{} {}` that {why}", parameter.ty, parameter.name),
                ))
            };
            let Offering(offered, ty) = argument.offer();
            let (space, argument) = match offered {
                Offered::Value(bytes) => (Space::Value, Passed::Value(bytes)),
                Offered::Accessor { origin: Origin::Local { view: Some(_), .. }, .. } => {
                    return refuse("was given a view of local memory; give the whole, and cast it in the kernel");
                }
                Offered::Accessor { origin: Origin::Local { .. }, bytes } => {
                    local_bytes = local_bytes.saturating_add(bytes);
                    // OpenCL refuses a size of zero.
                    (Space::Local, Passed::Local { bytes: bytes.max(1) })
                }
                Offered::Accessor { origin, .. } => match self.packed_area(origin)? {
                    (slot, area) if area.offset == 0 || area.bytes() == 0 => (Space::Global, Passed::Memory { slot }),
                    _ => {
                        return refuse(
                            "was given an accessor that begins inside its buffer; give the whole and an offset",
                        );
                    }
                },
            };
            if let Some(why) = signature::mismatch(parameter, space, ty) {
                return refuse(&why);
            }
            if let Passed::Value(bytes) = &argument
                // SAFETY: the parameter takes a value, and the user has vouched for what a `typedef` hides.
                && let Err(error) = unsafe { program.built.try_value(*entry, passed.len(), bytes) }
            {
                return refuse(&format!("cannot take a value of {} bytes: {error}", bytes.len()));
            }
            passed.push(argument);
        }
        if local_bytes > device.local_mem_size() {
            let why =
                format!("needs {local_bytes} bytes of local memory, and the limit is {}", device.local_mem_size());
            return Err(refusal(ErrorKind::MemoryAllocation, why));
        }
        let space = range.index_space()?;
        if range.first_id() != [0; 3] {
            let why = "is OpenCL C, whose range cannot have an offset; give it one as an argument";
            return Err(refusal(ErrorKind::NdRange, why.into()));
        }
        if space.items() == 0 {
            return Ok(Work::Nothing.into());
        }
        let reversed = |sizes: [usize; 3]| Vec::from_iter(sizes[..R::DIMENSIONS].iter().rev().copied());
        let (global, asked) = (reversed(space.global), R::HAS_GROUPS.then(|| reversed(space.local)));
        let local = group_for(signature, device, &global, asked).map_err(|why| refusal(ErrorKind::NdRange, why))?;
        let launch = SourceLaunch { program: program.built.clone(), entry: *entry, arguments: passed, global, local };
        Ok(Action::prepared(Arc::new(OpenClLaunch::Source(launch))))
    }
}

/// The work-group to name to the driver, if any, or why there can be none. Sizes are in OpenCL's order.
fn group_for(
    kernel: &Signature,
    device: &Device,
    global: &[usize],
    asked: Option<Vec<usize>>,
) -> Result<Option<Vec<usize>>, String> {
    let required = kernel.required_group;
    let Some(group) = asked.or_else(|| Some(required?[..global.len()].into())) else { return Ok(None) };
    let side = |axis: usize| group.get(axis).copied().unwrap_or(1);
    let divides = global.iter().zip(&group).all(|(&all, &side)| all.is_multiple_of(side));
    if let Some([x, y, z]) = required.filter(|&required| required != [0, 1, 2].map(side) || !divides) {
        return Err(format!(
            "has `reqd_work_group_size({x}, {y}, {z})`, so the range must be made of groups of that shape, with {x} last"
        ));
    }
    // Only the enqueue shows whether the registers of a larger group fit.
    let limit =
        if device.target().bugs.nvidia_understates_groups { device.max_work_group_size() } else { kernel.group_limit };
    let items = group.iter().product::<usize>();
    if items > limit {
        return Err(format!("was given groups of {items} work-items, and its limit is {limit}"));
    }
    match group.iter().zip(device.target().max_group_shape).find(|(side, limit)| *side > limit) {
        Some((side, limit)) => {
            Err(format!("was given {side} work-items along one side of a group, and the limit is {limit}"))
        }
        None => Ok(Some(group)),
    }
}
