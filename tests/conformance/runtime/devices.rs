//! Platforms, devices, selectors and queue properties.

use super::*;

#[test]
fn every_device_belongs_to_one_platform_and_the_host_follows_real_gpus_and_cpus() {
    let all = Device::all();
    assert_eq!(all, Device::all());
    let host = all.iter().position(Device::is_host).unwrap();
    assert!(all[..host].iter().all(|device| device.has(Aspect::Gpu) || device.has(Aspect::Cpu)), "{all:?}");
    for device in &all {
        let owners: Vec<_> =
            Platform::all().into_iter().filter(|platform| platform.devices().contains(device)).collect();
        assert_eq!(owners, [device.platform()]);
    }
}

#[test]
fn a_device_describes_itself() -> Result<()> {
    let device = Device::preferred()?;
    for text in [device.name(), device.vendor(), device.version(), device.driver_version(), device.platform().name()] {
        assert!(!text.is_empty() && !text.contains('\0'), "{text:?}");
    }
    assert_eq!([Aspect::Cpu, Aspect::Gpu, Aspect::Accelerator].iter().filter(|&&kind| device.has(kind)).count(), 1);
    assert_eq!(device.has(Aspect::HostDebuggable), device.is_host());
    assert!(device.max_compute_units() >= 1 && device.local_mem_size() >= 16 << 10);
    assert!(device.max_work_item_sizes().iter().all(|size| (1..=device.max_work_group_size()).contains(size)));
    assert!(device.global_mem_size() >= 1 << 20 && device.max_mem_alloc_size() >= 1 << 20);
    Ok(())
}

#[test]
fn the_highest_score_wins_and_a_tie_goes_to_the_first() -> Result<()> {
    assert_eq!(Device::select(|device| Some(if device.is_host() { -1 } else { -2 }))?, Device::host());
    assert_eq!(Device::select(|_| Some(0))?, Device::all()[0]);
    assert_eq!(Device::with_aspects(&[Aspect::Cpu, Aspect::HostDebuggable])?, Device::host());
    assert_fails(Device::with_aspects(&[Aspect::Cpu, Aspect::Gpu]), ErrorKind::Runtime, "the devices are");
    Ok(())
}

#[test]
fn a_queue_keeps_its_properties_and_its_clones_are_the_same_queue() -> Result<()> {
    let (plain, special) = (Queue::new()?, Queue::builder().in_order().enable_profiling().build()?);
    assert!(!plain.is_in_order() && !plain.is_profiled() && special.is_in_order() && special.is_profiled());
    assert_eq!(plain.device(), &Device::preferred()?);
    assert!(plain == plain.clone() && plain != special);
    Ok(())
}

#[test]
fn a_misused_command_group_is_refused_and_leaves_the_queue_usable() -> Result<()> {
    let (queue, cells) = (Queue::builder().in_order().build()?, Buffer::from(vec![1u8, 2, 3]));
    let twice = queue.submit(|h| {
        let _first = h.fill(h.write(&cells), 8);
        h.fill(h.write(&cells), 9)
    });
    assert_fails(twice, ErrorKind::Invalid, "one action");

    let mut stolen = None;
    let robbed = queue.submit(|h| {
        stolen = Some(h.marker());
        Buffer::<u8>::new(usize::MAX).map(|_| h.marker())
    });
    assert_fails(robbed, ErrorKind::MemoryAllocation, "address space");
    assert_fails(queue.submit(|_| stolen.unwrap()), ErrorKind::Invalid, "another group");

    let aliased = queue.submit(|h| h.host_task((h.read(&cells), h.write(cells.window(2..))), |(_, tail)| tail[0] = 0));
    assert_fails(aliased, ErrorKind::Invalid, "overlap");
    let doubled = queue.submit(|h| h.host_task([h.read_write(&cells); 2], |[a, b]| a[0] = b[1]));
    assert_fails(doubled, ErrorKind::Invalid, "overlap");

    queue.fill(cells.window(..1), 7)?;
    queue.wait()?;
    assert_eq!(cells.to_vec()?, [7, 2, 3]);
    Ok(())
}
