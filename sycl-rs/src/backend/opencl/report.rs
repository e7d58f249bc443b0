//! The memory in which a kernel records its fault and what it prints.
//!
//! Every pooled report has a zero header. One that a kernel wrote to is read and released, never reused.
//!
//! Where the compiler gives launches an *alarm*, those of a lane share one until it has been set. While it has not,
//! none of them has faulted, so one read serves for all that have ended. Lanes share none, since OpenCL does not
//! define what two queues do that write one buffer at once.

use super::context::{Context, Memory};
use super::ffi::lock;
use super::transfer::{self, Channels};
use crate::backend::Handle;
use crate::compiler::opencl::{Argument, Plan, REPORT_HEADER_BYTES, Source};
use crate::compiler::report::Output;
use crate::{Error, Result};
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, Mutex};

/// The most memory that idle reports keep.
const KEPT_BYTES: usize = 16 << 20;

/// One launch's report.
pub(super) struct Report {
    pub memory: Memory,
    source: Arc<Source>,
    alarm: Option<Arc<Memory>>,
}

impl Report {
    pub fn alarm(&self) -> Handle {
        self.alarm.as_ref().map_or(Handle::NULL, |alarm| alarm.handle())
    }

    /// What has to be read first. Output sets no alarm.
    fn summary(&self) -> Handle {
        if self.alarm.is_some() && self.memory.bytes == REPORT_HEADER_BYTES {
            self.alarm()
        } else {
            self.memory.handle()
        }
    }
}

#[derive(Default)]
pub(super) struct Reports {
    /// By their size.
    idle: Mutex<Vec<(usize, Vec<Memory>)>>,
    /// By their lane.
    alarms: Mutex<BTreeMap<Option<u32>, Arc<Memory>>>,
}

/// Prints what a launch printed, and returns its fault if it had one.
fn deliver(source: &Source, report: &[u8]) -> Result<()> {
    let mut output = Output::default();
    let outcome = source.read_report(report, &mut output);
    crate::backend::output::print(&output, source.kernel_name());
    outcome.map_err(Error::from_compiler)
}

impl Reports {
    pub fn take(&self, context: &Context, plan: &Plan, lane: Option<u32>) -> Result<Report> {
        let bytes = plan.report_bytes;
        let idle = lock(&self.idle).iter_mut().find(|(size, _)| *size == bytes).and_then(|(_, idle)| idle.pop());
        let memory = idle.map_or_else(|| context.memory_holding(&vec![0; bytes]), Ok)?;
        let has_alarm = plan.passes.iter().any(|pass| pass.arguments.contains(&Argument::Alarm));
        let alarm = has_alarm.then(|| self.alarm(context, lane)).transpose()?;
        Ok(Report { memory, source: plan.source.clone(), alarm })
    }

    fn alarm(&self, context: &Context, lane: Option<u32>) -> Result<Arc<Memory>> {
        match lock(&self.alarms).entry(lane) {
            Entry::Occupied(alarm) => Ok(alarm.get().clone()),
            Entry::Vacant(none) => {
                Ok(none.insert(Arc::new(context.memory_holding(&[0; REPORT_HEADER_BYTES])?)).clone())
            }
        }
    }

    fn put_back(&self, memory: Memory) {
        let mut pools = lock(&self.idle);
        match pools.iter_mut().find(|(size, _)| *size == memory.bytes) {
            Some((size, idle)) if idle.len() * *size < KEPT_BYTES => idle.push(memory),
            Some(_) => {}
            None => pools.push((memory.bytes, vec![memory])),
        }
    }

    /// Reads the reports of launches that have ended, with one wait for all, and returns each launch's outcome.
    pub fn read(&self, context: &Context, channels: &Channels, pin: bool, reports: Vec<Report>) -> Vec<Result<()>> {
        let mut summaries = Vec::from_iter(reports.iter().map(Report::summary));
        summaries.dedup_by_key(|summary| summary.raw);
        let read_heads = |handles: &[Handle]| {
            // SAFETY: a report or an alarm is at least a header long, and starts with a small number.
            channels
                .with(context, |channel| unsafe { channel.read_heads::<REPORT_HEADER_BYTES>(context, pin, handles) })
        };
        let headers = read_heads(&summaries).and_then(|heads| {
            if heads.iter().all(|head| *head == [0; REPORT_HEADER_BYTES]) {
                return Ok(vec![[0; REPORT_HEADER_BYTES]; reports.len()]);
            }
            // Any of them may have been set.
            let _spent = std::mem::take(&mut *lock(&self.alarms));
            read_heads(&Vec::from_iter(reports.iter().map(|report| report.memory.handle())))
        });
        let headers = match headers {
            Ok(headers) => headers,
            Err(error) => return vec![Err(error); reports.len()],
        };
        let outcome = |(Report { memory, source, .. }, header): (Report, &[u8; REPORT_HEADER_BYTES])| {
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
