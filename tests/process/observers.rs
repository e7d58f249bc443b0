//! Scenarios for what observes the whole process, and so would count other tests' commands.

use std::sync::{RwLock, mpsc};
use std::time::Duration;
use sycl_rs::metrics::{BytesTransferred, DeviceTime, KernelCounter, Meter, Metric};
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

pub fn totals() -> Result<()> {
    let (plain, profiled) = (Queue::new()?, Queue::builder().enable_profiling().build()?);
    let meter = Meter::new().with(BytesTransferred).with(DeviceTime::new());
    let (cells, large) = (Buffer::from(vec![1u32; 1000]), Buffer::<u8>::new(4 << 20)?);

    let region = meter.start("all");
    let events = [profiled.parallel_for(1000, kernel!(|i| cells[i] += 1))?, profiled.fill(&large, 1)?];
    profiled.submit(|h| h.host_task(h.read(cells.window(..10)), |_| ()))?.wait()?;
    let copies = [
        profiled.copy_from_slice(&[7; 5], cells.window(..5))?,
        profiled.copy_to_slice(&large, &mut vec![0; 4 << 20])?,
        profiled.copy(cells.window(..100), cells.window(100..200))?,
    ];
    profiled.wait()?;
    let readings = region.finish();
    let durations = events.iter().chain(&copies).map(|event| Ok(event.profile()?.duration().as_nanos() as u64));
    assert_eq!(readings.get("device time")?, durations.sum::<Result<u64>>()?);
    let moved = if plain.device().is_host() { 0 } else { 4000 + 40 + 20 + (4 << 20) };
    assert_eq!(readings.get("bytes transferred")?, moved);

    let (fill, readings) = meter.measure("unprofiled", || plain.fill(&large, 2).inspect(|fill| fill.wait().unwrap()));
    assert!(readings.get("device time")? > 0);
    assert_eq!(fill?.profile().unwrap_err().kind(), ErrorKind::Invalid);
    counted_totals()
}

/// Counting adds to its own metrics, and to no other.
fn counted_totals() -> Result<()> {
    assert_eq!(KernelCounter::Atomics.read().unwrap_err().kind(), ErrorKind::Unavailable);
    let queue = Queue::builder().enable_counters().build()?;
    let meter = Meter::new().with(KernelCounter::GlobalBytesRead).with(BytesTransferred).with(DeviceTime::new());
    let cells = Buffer::from(vec![1u32; 1000]);

    let region = meter.start("counted");
    let event = queue.parallel_for(1000, kernel!(|i| cells[i] += 1))?;
    let duration = event.profile()?.duration();
    let readings = region.finish();
    assert_eq!(readings.get("global bytes read")?, 4000);
    assert_eq!(readings.get("bytes transferred")?, if queue.device().is_host() { 0 } else { 4000 });
    assert_eq!(readings.get("device time")?, duration.as_nanos() as u64);
    Ok(())
}

/// A thread of a rayon pool leaves commands to the workers. With all of them busy, its large copy must not wait.
pub fn busy_workers() -> Result<()> {
    static GATE: RwLock<()> = RwLock::new(());
    struct Stall;
    impl Metric for Stall {
        fn name(&self) -> &str {
            "stall"
        }

        fn read(&self) -> Result<u64> {
            Ok(GATE.read().map_or(0, |_| 0))
        }
    }
    let (queue, meter) = (Queue::builder().device(&Device::host()).build()?, Meter::new().with(Stall));
    // One for each worker, but fewer than would make `submit` wait.
    let workers = std::thread::available_parallelism().map_or(4, usize::from).clamp(4, 48);
    let closed = GATE.write().unwrap();
    for _ in 0..workers {
        queue.submit(|h| {
            h.measure(&meter);
            h.marker()
        })?;
    }
    let (cells, (sender, submitted)) = (Buffer::<u8>::new(1 << 20)?, mpsc::channel());
    let to = cells.clone();
    rayon::spawn(move || sender.send(queue.copy_from_slice(&vec![7; 1 << 20], &to)).unwrap());
    submitted.recv_timeout(Duration::from_secs(30)).expect("the copy waits for commands that it does not follow")?;
    drop(closed);
    assert!(cells.to_vec()? == vec![7; 1 << 20]);
    Ok(())
}

#[cfg(feature = "tracing")]
pub mod spans {
    use super::*;
    use std::sync::Mutex;
    use tracing::span::{Attributes, Id, Record};

    static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

    struct Collector;

    fn keep(mut line: String, record: impl FnOnce(&mut dyn tracing::field::Visit)) {
        record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            line += &format!(" {field}={value:?}")
        });
        // A subscriber may use the library, so no lock of its may be held.
        Event::default().wait_list();
        LINES.lock().unwrap().push(line);
    }

    impl tracing::Subscriber for Collector {
        fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
            metadata.target() == "sycl_rs"
        }

        fn new_span(&self, span: &Attributes<'_>) -> Id {
            keep(span.metadata().name().into(), |visitor| span.record(visitor));
            Id::from_u64(1)
        }

        fn event(&self, event: &tracing::Event<'_>) {
            keep("event".into(), |visitor| event.record(visitor));
        }

        fn record(&self, _: &Id, _: &Record<'_>) {}
        fn record_follows_from(&self, _: &Id, _: &Id) {}
        fn enter(&self, _: &Id) {}
        fn exit(&self, _: &Id) {}
    }

    pub fn scenario() -> Result<()> {
        tracing::subscriber::set_global_default(Collector).unwrap();
        let queue = Queue::builder().enable_profiling().async_handler(drop).build()?;
        let region = Meter::new().start("step");
        let cell = Buffer::<u8>::new(1)?;
        let profile = queue
            .single_task(kernel!(
                #[name = "set"]
                || cell[0] = 1
            ))?
            .profile()?;
        assert!(queue.submit(|h| h.host_task((), |()| Err("no disk")))?.wait().is_err());
        region.finish();
        let times = format!("start={} end={}", profile.start(), profile.end());
        for parts in [
            &["region name=\"step\""][..],
            &["submit command=`set`"],
            &["complete command=`set`", &times],
            &["run command=a host task"],
            &["failed command=a host task", "no disk"],
        ] {
            // An event is logged just after its command is final.
            while !LINES.lock().unwrap().iter().any(|line| parts.iter().all(|part| line.contains(part))) {
                std::thread::yield_now();
            }
        }
        Ok(())
    }
}
