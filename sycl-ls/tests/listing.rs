//! Runs the program as a user would. The ignored tests need PoCL.

#![cfg(unix)]

use std::process::{Command, Output};
use sycl_rs::Device;

/// Runs it from a shell, after these assignments.
fn sycl_ls(assignments: &str, arguments: &str) -> (Option<i32>, String, String) {
    let line = format!("{assignments} \"$0\" {arguments}");
    let Output { status, stdout, stderr } =
        Command::new("sh").args(["-c", &line, env!("CARGO_BIN_EXE_sycl-ls")]).output().unwrap();
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

/// The paragraph of each device.
fn devices(assignments: &str) -> Vec<String> {
    let (status, listing, errors) = sycl_ls(assignments, "");
    assert_eq!((status, &*errors), (Some(0), ""), "{assignments}");
    listing.split("\n\n").filter(|paragraph| paragraph.contains("select with")).map(String::from).collect()
}

fn row<'a>(device: &'a str, label: &str) -> &'a str {
    device.lines().find_map(|line| line.trim().strip_prefix(label)).expect(label).trim()
}

fn is_default(device: &str) -> bool {
    device.lines().next().unwrap().ends_with(" (default)")
}

/// Pastes each device's assignment back, and returns the assignments.
fn each_value_selects_its_device(setting: &str) -> Vec<String> {
    let assignments = Vec::from_iter(devices(setting).iter().map(|device| row(device, "select with").to_owned()));
    for (index, assignment) in assignments.iter().enumerate() {
        let selected = devices(&format!("{setting} {assignment}")).iter().position(|device| is_default(device));
        assert_eq!(selected, Some(index), "{assignment}");
    }
    assignments
}

#[test]
fn every_device_is_listed_as_the_library_sees_it() {
    let (listed, all) = (devices(""), [Device::all(), vec![Device::checker()]].concat());
    assert_eq!(listed.len(), all.len());
    for (text, device) in listed.iter().zip(&all) {
        assert!(text.starts_with(device.name()), "{text}");
        assert_eq!(is_default(text), *device == Device::preferred().unwrap());
        assert_eq!(row(text, "compute units"), device.max_compute_units().to_string());
        let parts = row(text, "sub-devices").strip_prefix("up to ").map_or(0, |most| most.parse().unwrap());
        assert_eq!(parts, device.max_sub_devices());
        assert_eq!(row(text, "aspects").contains("HostDebuggable"), device.is_host());
        let source = format!("{:?}: ", device.read_clock().unwrap().source);
        assert!(row(text, "clock reading").starts_with(&source), "{text}");
        assert!(row(text, "command times").starts_with(&source), "{text}");
    }
    let [.., host, checker] = &listed[..] else { panic!("{listed:?}") };
    assert_eq!([host, checker].map(|text| row(text, "local memory")), ["64.0 KiB", "48.0 KiB"]);
    assert!(row(checker, "aspects").contains("Checking"), "{checker}");
    assert_eq!(sycl_ls("", "").1.contains("No OpenCL device was found"), all.len() == 2);
}

#[test]
fn the_printed_values_select_their_devices() {
    each_value_selects_its_device("");
}

#[test]
#[ignore = "needs PoCL"]
fn devices_of_one_driver_are_told_apart() {
    let assignments = each_value_selects_its_device("POCL_DEVICES='basic pthread pthread'");
    assert!(assignments.iter().any(|assignment| assignment.ends_with(":1'")), "{assignments:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_driver_it_says_what_to_install() {
    let empty = tempfile::tempdir().unwrap();
    let setting = format!("SYCL_RS_DEVICE= OCL_ICD_FILENAMES= OCL_ICD_VENDORS='{}'", empty.path().display());
    assert_eq!(devices(&setting).len(), 2);
    assert!(sycl_ls(&setting, "").1.contains("pocl-opencl-icd"));
}

#[test]
#[cfg(target_os = "linux")]
fn nvidias_library_with_no_icd_file_gets_its_cure() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libnvidia-opencl.so.1"), "").unwrap();
    let setting = format!(
        "SYCL_RS_DEVICE= OCL_ICD_FILENAMES= OCL_ICD_VENDORS='{0}' LD_LIBRARY_PATH='{0}'",
        folder.path().display()
    );
    let listing = sycl_ls(&setting, "").1;
    // This machine may have the file, or be one on which the file is no cure.
    let is_needless =
        std::path::Path::new("/etc/OpenCL/vendors/nvidia.icd").exists() || listing.contains("This is WSL2");
    assert_eq!(listing.contains("> /etc/OpenCL/vendors/nvidia.icd"), !is_needless, "{listing}");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs PoCL"]
fn it_says_why_a_device_is_left_out() {
    let mock = std::env::current_exe().unwrap().with_file_name("libsycl_rs_mock.so");
    for (roles, reason) in [
        ("llvmpipe,short-loops", "llvmpipe (mock) of rusticl is left out: it gives a wrong result for a loop"),
        (
            "rusticl,no-devices",
            "rusticl is left out: it has no device. Mesa offers only the drivers that RUSTICL_ENABLE",
        ),
        ("amd,version=1.1", "is left out: it lacks OpenCL 1.2"),
    ] {
        let setting = format!("SYCL_RS_DEVICE= OPENCL_DYLIB_PATH='{}' MOCK_DRIVER={roles}", mock.display());
        let (status, listing, _) = sycl_ls(&setting, "");
        assert!(status == Some(0) && listing.starts_with("Host (default)") && listing.contains(reason), "{listing}");
    }
}

#[test]
fn a_value_that_matches_nothing_is_an_error_after_the_list() {
    let (status, listing, errors) = sycl_ls("SYCL_RS_DEVICE=abacus", "");
    assert!(status == Some(1) && errors.starts_with("sycl-ls: no device matches SYCL_RS_DEVICE=abacus"), "{errors}");
    assert!(listing.contains("SYCL_RS_DEVICE=host") && !listing.contains("(default)"), "{listing}");
}

#[test]
fn an_unknown_argument_is_named() {
    let (status, _, errors) = sycl_ls("", "--all");
    assert!(status == Some(1) && errors.contains("--all"), "{errors}");
}
