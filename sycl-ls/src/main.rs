//! Lists the devices that sycl-rs can use: their limits, aspects and clocks, and how to select each.

mod advice;
mod describe;
mod selector;

use std::io::{self, Write};
use std::process::ExitCode;
use sycl_rs::Device;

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
    for reason in Device::left_out() {
        writeln!(out, "{reason}.\n")?;
    }
    for advice in advice::for_machine(&advice::Machine::this(&all)) {
        writeln!(out, "{advice}")?;
    }
    Ok(())
}
