use crate::{Buffer, Device, Queue, Result, kernel};

#[test]
fn only_a_copy_of_what_the_loop_changes_is_hidden() -> Result<()> {
    let values = Buffer::<f32>::new(10)?;
    let series = kernel!(|i| {
        let (mut a, mut b, mut fixed) = (0.0, 1.0, values[i]);
        fixed *= 2.0;
        for _ in 0..i {
            let mut step = fixed;
            step += a;
            (a, b) = (b, step);
        }
        values[i] = a;
    });
    let compiled = Queue::builder().device(&Device::host()).build()?.compile(10, series)?;
    let calls: Vec<_> = compiled.source().lines().filter(|line| line.contains("= handed_on_f32(")).collect();
    assert!(calls.len() == 2 && calls.iter().all(|call| !call.contains("step_ =")), "{}", compiled.source());
    Ok(())
}
