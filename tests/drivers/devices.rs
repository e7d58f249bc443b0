//! Which devices are offered, and in what order.

use super::*;

#[test]
#[ignore = "needs PoCL"]
fn a_device_that_cannot_be_trusted_is_offered_by_no_selector() {
    let cases = [
        ("llvmpipe,short-loops", "wrong result"),
        ("llvmpipe,gpu,short-loops", "wrong result"),
        ("clvk,short-loops", "wrong result"),
        ("rusticl,builds-nothing", "cannot run a simple kernel"),
        ("amd,embedded", "64-bit integers"),
        ("amd,version=1.1", "OpenCL 1.2"),
    ];
    on_each(&cases.map(|(roles, _)| roles), |roles| {
        let (_, reason) = cases.iter().find(|case| case.0 == roles).unwrap();
        assert_eq!(Device::all(), [Device::host()]);
        assert_eq!(Platform::all(), [Device::host().platform()]);
        let left_out = Device::left_out();
        assert!(matches!(&left_out[..], [one] if one.to_string().contains(reason)), "{left_out:?}");
        let error = Device::select(|device| device.name().contains("mock").then_some(1)).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn a_sound_emulator_comes_after_the_host() {
    on_each(&["llvmpipe", "llvmpipe,gpu", "warp", "fpga-emulator"], |_| {
        let all = Device::all();
        assert!(matches!(&all[..], [host, other] if host.is_host() && other.name().contains("mock")), "{all:?}");
        assert!(Queue::new()?.device().is_host() && Device::with_aspects(&[Aspect::Cpu])?.is_host());
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn a_known_driver_builds_nothing_at_the_start() {
    // A probe would leave each of them out.
    on_each(&["builds-nothing", "amd,builds-nothing", "apple,builds-nothing"], |_| {
        assert!(!Device::preferred()?.is_host() && Device::left_out().is_empty());
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn the_embedded_profile_will_do_with_64_bit_integers() {
    on_each(&["rusticl,embedded,embedded-int64"], |_| {
        let (queue, cells) = (Queue::new()?, Buffer::<u64>::new(2)?);
        queue.parallel_for(2, kernel!(|i| cells[i] = (i as u64) << 40))?;
        assert!(queue.device().has(Aspect::Gpu) && cells.to_vec()? == [0, 1 << 40]);
        Ok(())
    });
}
