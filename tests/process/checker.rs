//! The checking device's environment variables, and the memory that it takes.

use super::{ALLOCATOR, run};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use sycl_rs::Result;
use sycl_rs::checker::Checker;
use sycl_rs::prelude::*;

pub fn scenario(name: &str) -> Result<()> {
    let queue = Queue::new()?;
    assert_eq!(*queue.device(), Checker::shared().device());
    if name == "checker memory" {
        return memory_follows_the_data(&queue);
    }
    if name == "checker holes" {
        let cells = Buffer::<u32>::new(4)?;
        for _ in 0..2 {
            queue.submit(|h| {
                let cells = h.write_no_init(&cells);
                h.parallel_for(3, kernel!(|i| cells[i] = 1))
            })?;
            assert_eq!(cells.to_vec()?, [1, 1, 1, 0xcdcd_cdcd]);
        }
        return Ok(());
    }
    let (next, tickets) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(6)?);
    let draw = kernel!(
        #[name = "draw"]
        |i| tickets[i] = next.atomic(0).fetch_add(1, SeqCst)
    );
    queue.parallel_for(6, draw)?;
    print!("{:?}", tickets.to_vec()?);
    Ok(())
}

fn memory_follows_the_data(queue: &Queue) -> Result<()> {
    let peak = |len: usize, passes: u32| {
        let before = ALLOCATOR.start_peak();
        let cells = Buffer::<u32>::new(len)?;
        queue.parallel_for(len, kernel!(|i| (0..passes).for_each(|pass| cells[i] += pass)))?.wait()?;
        Result::Ok(ALLOCATOR.1.load(Relaxed) - before)
    };
    // The first launch compiles the kernel.
    let [_, small, longer, large] = [peak(1, 1)?, peak(20_000, 1)?, peak(20_000, 8)?, peak(80_000, 1)?];
    // The device's copy, and 36 bytes of records for each number that is both read and written.
    let slack = 100_000;
    assert!(small <= 20_000 * 40 + slack && longer <= small + slack, "{small}, {longer}");
    assert!((80_000 * 36..=80_000 * 40 + slack).contains(&large), "{large}");
    Ok(())
}

pub fn check() {
    let draw = |more: &[(&str, &str)]| run("checker", &[&[("SYCL_RS_DEVICE", " Checker ")], more].concat());
    let ascending = (true, String::from("[0, 1, 2, 3, 4, 5]"), String::new());
    assert_eq!(
        [draw(&[]), draw(&[("SYCL_RS_CHECKER_SEED", ""), ("SYCL_RS_CHECKER_REPORT", "")])],
        [(); 2].map(|()| ascending.clone())
    );
    let [first, again] = ["7", " 7\r"].map(|seed| draw(&[("SYCL_RS_CHECKER_SEED", seed)]));
    assert!(first.0 && first == again && first != ascending);
    for seed in ["seven", "-1", "18446744073709551616"] {
        let (succeeded, _, errors) = draw(&[("SYCL_RS_CHECKER_SEED", seed)]);
        assert!(!succeeded && errors.contains(&format!("SYCL_RS_CHECKER_SEED={seed} is not a number")), "{errors}");
    }

    let folder = tempfile::tempdir().unwrap();
    let [file, absent] = ["größe.txt", "absent/report.txt"].map(|name| folder.path().join(name));
    let report = |to: &str| draw(&[("SYCL_RS_CHECKER_REPORT", to)]);
    assert_eq!(report(file.to_str().unwrap()), ascending);
    let text = std::fs::read_to_string(file).unwrap();
    assert!(text.starts_with("kernel `draw`") && text == report("-").2, "{text}");
    let (succeeded, _, errors) = report(absent.to_str().unwrap());
    assert!(!succeeded && errors.contains("SYCL_RS_CHECKER_REPORT: cannot write"), "{errors}");

    let (succeeded, _, errors) = run("checker holes", &[("SYCL_RS_DEVICE", "checker")]);
    assert!(succeeded && errors.lines().count() == 1 && errors.contains("never written, from byte 12"), "{errors}");
    assert_eq!(run("checker memory", &[("SYCL_RS_DEVICE", "checker")]), (true, String::new(), String::new()));
}
