//! The checks of lesson 2.

use crate::runner::{Hint, Lab, Verdict, ensure};
use sycl_rs::{Result, prelude::*};

pub fn score(lab: &Lab, score: impl Fn(&Device, u64) -> Option<i64>) -> Verdict {
    let devices = [vec![Device::checker(), Device::host()], Device::all()].concat();
    let rank = |device: &Device| (device.has(Aspect::Gpu), !device.is_host());
    for device in &devices {
        let limit = device.max_mem_alloc_size();
        ensure(score(device, limit).is_some(), format!("{device} can hold {limit} bytes, but was ruled out."))?;
        ensure(score(device, limit + 1).is_none(), format!("{device} has a score for a buffer that it cannot hold."))
            .hint("Only `None` rules a device out. The lowest score still wins when there is no other.")?;
        for worse in devices.iter().filter(|other| rank(other) < rank(device)) {
            let (high, low) = (score(device, 1024), score(worse, 1024));
            ensure(high > low, format!("{device} should beat {worse}, but they score {high:?} and {low:?}."))
                .hint("`device.has(Aspect::Gpu)` and `device.is_host()` tell the three kinds apart.")?;
        }
    }
    lab.note(format!("On this machine it selects {}.", Device::select(|device| score(device, 1024))?));
    Ok(())
}

pub fn open(_: &Lab, open: impl Fn(&[Aspect]) -> Result<Queue>) -> Verdict {
    // No device is both, so the first wish fails on every machine.
    for aspects in [&[Aspect::Gpu, Aspect::Cpu][..], &[Aspect::Gpu], &[Aspect::Cpu], &[Aspect::Fp64]] {
        let queue = open(aspects).map_err(Into::into).hint("`Device::host()` needs no driver, and cannot fail.")?;
        let suits = |device: &Device| aspects.iter().all(|&aspect| device.has(aspect));
        let device = queue.device();
        let is_right = if Device::all().iter().any(suits) { suits(device) } else { device.is_host() };
        ensure(is_right, format!("For {aspects:?} the queue is on {device}."))
            .hint("Take the host only if `Device::with_aspects` finds nothing.")?;
    }
    Ok(())
}
