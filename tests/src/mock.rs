//! Runs programs and tests on the mock driver of `tests/mock`, which needs Linux and PoCL.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::{Command, Output};

/// Gives a program the mock in these roles, with the default device. The running test must depend on `sycl-rs-mock`.
pub fn play<'c>(roles: &str, program: &'c mut Command) -> &'c mut Command {
    let library = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}sycl_rs_mock{DLL_SUFFIX}"));
    // The library would quietly load the system's in place of one that is missing.
    assert!(library.exists(), "{} was not built", library.display());
    program.env("OPENCL_DYLIB_PATH", library).env("MOCK_DRIVER", roles).env_remove("SYCL_RS_DEVICE")
}

/// Runs the calling test alone in a new process, on the mock. There, `SYCL_RS_TEST_CHILD` has the roles.
pub fn run_again(roles: &str) -> Output {
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args([std::thread::current().name().unwrap(), "--exact", "--include-ignored", "--nocapture"]);
    play(roles, again.env("SYCL_RS_TEST_CHILD", roles)).output().unwrap()
}

/// Runs the calling test again in a process for each of these lists of roles. There, this runs `test` with its list.
pub fn on_each(lists: &[&str], test: impl FnOnce(&str) -> sycl_rs::Result<()>) {
    if let Ok(roles) = std::env::var("SYCL_RS_TEST_CHILD") {
        return test(&roles).unwrap();
    }
    for roles in lists {
        let output = run_again(roles);
        let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && said.contains("1 passed"), "as {roles}: {}\n{said}", output.status);
    }
}
