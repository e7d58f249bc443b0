//! Choosing a device, and making a queue.

use crate::assert_fails;
use std::collections::HashSet;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// `Basic/device-selectors`
#[test]
fn device_selectors() -> Result<()> {
    let all = Device::all();
    for wanted in &all {
        assert_eq!(Device::select(|device| Some(i64::from(device == wanted)))?, *wanted);
        assert_eq!(Device::select(|device| (device == wanted).then_some(0))?, *wanted);
    }
    assert_fails(Device::select(|_| None), ErrorKind::Runtime);

    for aspect in [Aspect::Cpu, Aspect::Gpu, Aspect::Accelerator, Aspect::Fp64, Aspect::HostDebuggable] {
        let (with, without): (Vec<_>, Vec<_>) = all.iter().partition(|device| device.has(aspect));
        let denying = Device::select(|device| (!device.has(aspect)).then_some(0));
        for (selected, suitable) in [(Device::with_aspects(&[aspect]), with), (denying, without)] {
            match suitable.first() {
                Some(&first) => assert_eq!(selected?, *first),
                None => assert_fails(selected, ErrorKind::Runtime),
            }
        }
    }
    assert_eq!(Device::with_aspects(&[])?, all[0]);
    assert_fails(Device::with_aspects(&[Aspect::Cpu, Aspect::Gpu]), ErrorKind::Runtime);
    Ok(())
}

/// `Basic/queue/queue`
///
/// There are no contexts, so no device is outside one.
#[test]
fn queue() -> Result<()> {
    let (first, second) = (Queue::new()?, Queue::builder().in_order().enable_profiling().build()?);
    assert!(first == first.clone() && first != second && first != Queue::new()?);
    assert_eq!(HashSet::from([first.clone(), second.clone(), first.after([&Event::default()])]).len(), 2);
    assert_eq!(
        [&first, &second].map(|queue| (queue.is_in_order(), queue.is_profiled())),
        [(false, false), (true, true)]
    );
    assert_eq!(*first.device(), Device::preferred()?);

    let mut platforms = HashSet::new();
    for device in Device::all() {
        assert_eq!(*Queue::builder().device(&device).build()?.device(), device);
        assert!(device.platform().devices().contains(&device));
        platforms.insert(device.platform());
    }
    assert_eq!(platforms, HashSet::from_iter(Platform::all()));

    let (gate, cell) = (UserEvent::new(), Buffer::<u8>::new(1)?);
    first.after([&gate.event()]).fill(&cell, 3)?;
    drop(first);
    gate.complete();
    assert_eq!(cell.to_vec()?, [3]);
    Ok(())
}
