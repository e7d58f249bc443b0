//! The value of `SYCL_RS_DEVICE` that selects a device. This mirrors `Device::preferred`, and a test holds them together.

use sycl_rs::{Aspect, Device};

/// An assignment to paste into a POSIX shell.
pub fn assignment(device: &Device, all: &[Device]) -> String {
    if device.is_host() {
        return "SYCL_RS_DEVICE=host".into();
    }
    if device.has(Aspect::Checking) {
        return "SYCL_RS_DEVICE=checker".into();
    }
    // A name stays right when other drivers are installed. It fails only if it is one of the variable's own words.
    let word = if matches(device.name(), device) { device.name().trim() } else { "opencl" };
    let earlier = all.iter().take_while(|other| *other != device).filter(|other| matches(word, other)).count();
    let value = if earlier == 0 { word.into() } else { format!("{word}:{earlier}") };
    format!("SYCL_RS_DEVICE='{}'", value.replace('\'', r"'\''"))
}

fn matches(value: &str, device: &Device) -> bool {
    match value.trim().to_lowercase().as_str() {
        "host" => device.is_host(),
        "checker" => false,
        "opencl" => !device.is_host(),
        "cpu" => device.has(Aspect::Cpu) && !device.is_host(),
        "gpu" => device.has(Aspect::Gpu),
        part => [device.name(), device.platform().name()].iter().any(|name| name.to_lowercase().contains(part)),
    }
}
