//! That the mock does play its roles.

use super::*;
use sycl_rs::ErrorKind;
use sycl_rs::interop::Program;

#[test]
#[ignore = "needs PoCL"]
fn each_gpu_is_the_default_and_computes() {
    on_each(&["apple", "amd", "clvk", "rusticl"], |role| {
        let queue = Queue::new()?;
        let device = queue.device();
        assert!(device.has(Aspect::Gpu) && device.name().ends_with("(mock)"), "{device}");
        assert_eq!(device.has(Aspect::Fp64), matches!(role, "amd" | "clvk"));
        let doubles = Program::build(device, "kernel void clear(global double *to) { *to = 0; }", "");
        assert_eq!(doubles.err().map(|error| error.kind()), (!device.has(Aspect::Fp64)).then_some(ErrorKind::Build));

        let cells = Buffer::from_iter(0..1000u32);
        queue.parallel_for(1000, kernel!(|i| cells[i] *= 3))?;
        assert!(cells.to_vec()?.into_iter().eq((0..1000).map(|i| 3 * i)));
        Ok(())
    });
}
