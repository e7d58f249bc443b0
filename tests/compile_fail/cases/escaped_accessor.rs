use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    let mut kept = None;
    queue.submit(|h| {
        kept = Some(h.read(&cells));
        h.marker()
    })?;
    drop(kept);
    Ok(())
}
