//! Syntax tree to typed IR to OpenCL C. Pure: no device, no thread.

mod plan;
mod target;

pub(crate) use plan::{Argument, Pass, Plan, REPORT_HEADER_BYTES, Source, View};
pub(crate) use target::{SubGroups, Target};
