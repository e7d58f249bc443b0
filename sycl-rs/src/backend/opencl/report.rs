//! The memory in which a kernel records its fault and what it prints.
//!
//! Every pooled report has a zero header. One that a kernel wrote to is read and released, never reused.

use super::context::{Context, Memory};
use super::ffi::lock;
use super::transfer::{self, Channels};
use crate::compiler::opencl::{REPORT_HEADER_BYTES, Source};
use crate::compiler::report::Output;
use crate::{Error, Result};
use std::sync::{Arc, Mutex};

/// The most memory that idle reports keep.
const KEPT_BYTES: usize = 16 << 20;

/// One launch's report.
pub(super) struct Report {
    pub memory: Memory,
    source: Arc<Source>,
}

/// Idle reports, by their size.
#[derive(Default)]
pub(super) struct Reports(Mutex<Vec<(usize, Vec<Memory>)>>);

/// Prints what a launch printed, and returns its fault if it had one.
fn deliver(source: &Source, report: &[u8]) -> Result<()> {
    let mut output = Output::default();
    let outcome = source.read_report(report, &mut output);
    crate::backend::output::print(&output, source.kernel_name());
    outcome.map_err(Error::from_compiler)
}

impl Reports {
    pub fn take(&self, context: &Context, source: &Arc<Source>, bytes: usize) -> Result<Report> {
        let idle = lock(&self.0).iter_mut().find(|(size, _)| *size == bytes).and_then(|(_, idle)| idle.pop());
        let memory = idle.map_or_else(|| context.memory_holding(&vec![0; bytes]), Ok)?;
        Ok(Report { memory, source: source.clone() })
    }

    fn put_back(&self, memory: Memory) {
        let mut pools = lock(&self.0);
        match pools.iter_mut().find(|(size, _)| *size == memory.bytes) {
            Some((size, idle)) if idle.len() * *size < KEPT_BYTES => idle.push(memory),
            Some(_) => {}
            None => pools.push((memory.bytes, vec![memory])),
        }
    }

    /// Reads the reports of launches that have ended, with one wait for all, and returns each launch's outcome.
    pub fn read(&self, context: &Context, channels: &Channels, pin: bool, reports: Vec<Report>) -> Vec<Result<()>> {
        let handles = Vec::from_iter(reports.iter().map(|report| report.memory.handle()));
        // SAFETY: a report is at least a header long, and a header starts with a small number.
        let headers = match channels.with(context, |channel| unsafe { channel.read_heads(context, pin, &handles) }) {
            Ok(headers) => headers,
            Err(error) => return vec![Err(error); reports.len()],
        };
        let outcome = |(Report { memory, source }, header): (Report, &[u8; REPORT_HEADER_BYTES])| {
            if *header == [0; REPORT_HEADER_BYTES] {
                self.put_back(memory);
                return Ok(());
            }
            if memory.bytes == REPORT_HEADER_BYTES {
                return deliver(&source, header);
            }
            let mut all = vec![0u8; memory.bytes];
            // SAFETY: the vector is as long as the report.
            channels.with(context, |channel| unsafe {
                transfer::read_now(&channel.queue, memory.handle(), 0..all.len(), all.as_mut_ptr())
            })?;
            deliver(&source, &all)
        };
        reports.into_iter().zip(&headers).map(outcome).collect()
    }
}
