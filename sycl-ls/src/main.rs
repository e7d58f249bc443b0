//! Lists the devices that sycl-rs can use: their limits, aspects and clocks, and how to select each.

mod describe;
mod selector;

use std::io::{self, Write};
use std::process::ExitCode;
use sycl_rs::Device;

const NO_DRIVER: &str = "\
No OpenCL device was found, so programs run on the host or the checking device. For more devices, install the OpenCL
loader and a driver:

  For             On Debian and Ubuntu
  the loader      ocl-icd-libopencl1
  any CPU         pocl-opencl-icd
  an Intel GPU    intel-opencl-icd
  an AMD GPU      mesa-opencl-icd, or AMD's ROCm
  an NVIDIA GPU   NVIDIA's driver; Debian has its OpenCL part in nvidia-opencl-icd

If one is installed, check that /etc/OpenCL/vendors has its .icd file, that OCL_ICD_VENDORS does not name another
folder, and that you may open the GPU's files under /dev. A device needs OpenCL 1.2 and a compiler to be listed.
";

/// Lists the devices that sycl-rs can use: their limits, aspects and clocks, and the value of SYCL_RS_DEVICE that
/// selects each.
#[derive(argh::FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Options {}

fn main() -> ExitCode {
    let Options {} = argh::from_env();
    // A value that matches nothing is when the list is needed most, so that error comes after it.
    let default = Device::preferred();
    let listed = list(&mut io::stdout(), default.as_ref().ok());
    match (listed, default) {
        (Err(error), _) if error.kind() != io::ErrorKind::BrokenPipe => eprintln!("sycl-ls: cannot print: {error}"),
        (_, Err(error)) => eprintln!("sycl-ls: {error}"),
        _ => return ExitCode::SUCCESS,
    }
    ExitCode::FAILURE
}

fn list(out: &mut impl Write, default: Option<&Device>) -> io::Result<()> {
    let all = Device::all();
    for device in all.iter().chain([&Device::checker()]) {
        writeln!(out, "{device}{}", if Some(device) == default { " (default)" } else { "" })?;
        let select = ("select with", selector::assignment(device, &all));
        for (label, value) in [select].into_iter().chain(describe::rows(device)) {
            writeln!(out, "  {label:<17}{value}")?;
        }
        writeln!(out)?;
    }
    if all.iter().all(Device::is_host) {
        write!(out, "{NO_DRIVER}")?;
    }
    Ok(())
}
