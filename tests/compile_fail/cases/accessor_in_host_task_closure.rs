use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.submit(|h| {
        let cells = h.read(&cells);
        h.host_task((), move |()| println!("{}", cells.len()))
    })?;
    Ok(())
}
