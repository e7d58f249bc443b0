//! The checks of arguments that the algorithms share. Each argument comes with its name, for the message.

use std::ops::Range;
use sycl_rs::{DeviceCopy, Error, ErrorKind, Event, Queue, Result, Window};

pub(crate) fn invalid<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::Invalid, message))
}

pub(crate) fn equal_shapes<T: DeviceCopy, U: DeviceCopy, const D: usize>(
    algorithm: &str,
    (a_name, a): (&str, &Window<T, D>),
    (b_name, b): (&str, &Window<U, D>),
) -> Result<()> {
    match (a.shape(), b.shape()) {
        (a, b) if a == b => Ok(()),
        (a, b) => invalid(format!("{algorithm} needs equal shapes, but {a_name} is {a:?} and {b_name} is {b:?}")),
    }
}

pub(crate) fn one_element<T: DeviceCopy>(algorithm: &str, (name, result): (&str, &Window<T>)) -> Result<()> {
    match result.shape() {
        [1] => Ok(()),
        shape => invalid(format!("{algorithm} needs {name} to be [1], but it is {shape:?}")),
    }
}

pub(crate) fn apart<T: DeviceCopy, U: DeviceCopy, const D: usize, const E: usize>(
    algorithm: &str,
    (a_name, a): (&str, &Window<T, D>),
    (b_name, b): (&str, &Window<U, E>),
) -> Result<()> {
    if a.overlaps(b) { invalid(format!("{algorithm} needs {a_name} and {b_name} not to overlap")) } else { Ok(()) }
}

/// For an output that may be the input itself. The two have one shape.
pub(crate) fn same_or_apart<T: DeviceCopy, const D: usize>(
    algorithm: &str,
    (a_name, a): (&str, &Window<T, D>),
    (b_name, b): (&str, &Window<T, D>),
) -> Result<()> {
    if a.overlaps(b) && (is_shifted(a, b) || is_shifted(b, a)) {
        return invalid(format!("{algorithm} needs {a_name} and {b_name} to be the same, or not to overlap"));
    }
    Ok(())
}

/// Whether, along some dimension, the first layer of `a` reaches a later layer of `b`, or its last an earlier one.
fn is_shifted<T: DeviceCopy, const D: usize>(a: &Window<T, D>, b: &Window<T, D>) -> bool {
    let shape = a.shape();
    let layers = |window: &Window<T, D>, dimension: usize, range: Range<usize>| {
        let mut ranges = shape.map(|side| 0..side);
        ranges[dimension] = range;
        window.window(ranges)
    };
    shape.into_iter().enumerate().any(|(dimension, side)| {
        layers(a, dimension, 0..1).overlaps(layers(b, dimension, 1..side))
            || layers(a, dimension, side - 1..side).overlaps(layers(b, dimension, 0..side - 1))
    })
}

/// The event of an algorithm that has nothing to do. It still follows what the queue's commands must.
pub(crate) fn nothing(queue: &Queue) -> Result<Event> {
    queue.submit(|h| h.marker())
}
