//! The checks of arguments that the algorithms share. Each argument comes with its name, for the message.

use sycl_rs::{Buffer, DeviceCopy, Error, ErrorKind, Event, Queue, Result};

pub(crate) fn invalid<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::Invalid, message))
}

pub(crate) fn equal_shapes<T: DeviceCopy, U: DeviceCopy, const D: usize>(
    algorithm: &str,
    (a_name, a): (&str, &Buffer<T, D>),
    (b_name, b): (&str, &Buffer<U, D>),
) -> Result<()> {
    match (a.shape(), b.shape()) {
        (a, b) if a == b => Ok(()),
        (a, b) => invalid(format!("{algorithm} needs equal shapes, but {a_name} is {a:?} and {b_name} is {b:?}")),
    }
}

pub(crate) fn one_element<T: DeviceCopy>(algorithm: &str, (name, result): (&str, &Buffer<T>)) -> Result<()> {
    match result.shape() {
        [1] => Ok(()),
        shape => invalid(format!("{algorithm} needs {name} to be [1], but it is {shape:?}")),
    }
}

pub(crate) fn apart<T: DeviceCopy, U: DeviceCopy, const D: usize, const E: usize>(
    algorithm: &str,
    (a_name, a): (&str, &Buffer<T, D>),
    (b_name, b): (&str, &Buffer<U, E>),
) -> Result<()> {
    if a.overlaps(b) { invalid(format!("{algorithm} needs {a_name} and {b_name} not to overlap")) } else { Ok(()) }
}

/// For an output that may be the input itself. The two are equally long.
pub(crate) fn same_or_apart<T: DeviceCopy>(
    algorithm: &str,
    (a_name, a): (&str, &Buffer<T>),
    (b_name, b): (&str, &Buffer<T>),
) -> Result<()> {
    // Where both start at one byte, so do their first elements, and neither of those reaches the other's second.
    let starts_later = |a: &Buffer<T>, b: &Buffer<T>| Result::Ok(a.sub_buffer(..1)?.overlaps(&b.sub_buffer(1..)?));
    if a.overlaps(b) && (starts_later(a, b)? || starts_later(b, a)?) {
        return invalid(format!("{algorithm} needs {a_name} and {b_name} to be the same, or not to overlap"));
    }
    Ok(())
}

/// The event of an algorithm that has nothing to do. It still follows what the queue's commands must.
pub(crate) fn nothing(queue: &Queue) -> Result<Event> {
    queue.submit(|h| h.marker())
}
