//! Runs the batch that the package's build script wrote.

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

#[test]
fn generated_kernels_agree_with_plain_rust() {
    sycl_rs_random::compare(CASES);
}
