//! The memory in which a kernel records its fault and what it prints.
//!
//! Every pooled report has a zero header. One that a kernel wrote to is read and released, never reused.
//!
//! Where the compiler asks for it, the launches of a lane have their reports in one *page*. NVIDIA's driver launches
//! faster if no buffer has changed, and one read of the page's alarm shows that none of them has faulted. Lanes share no
//! page, since OpenCL does not define what two queues do that write one buffer at once.

use super::context::{Context, Memory};
use super::transfer::{self, Channels};
use crate::backend::Handle;
use crate::backend::locks::lock;
use crate::compiler::opencl::{Argument, Plan, REPORT_HEADER_BYTES, Source};
use crate::compiler::report::Output;
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// The most memory that idle reports keep.
const KEPT_BYTES: usize = 16 << 20;
/// The headers in a page, of which the first is the alarm's. That is twice the commands that may be ahead of the devices.
const PAGE_HEADERS: usize = 1024;

/// One launch's report.
pub(super) struct Report {
    home: Home,
    source: Arc<Source>,
}

enum Home {
    Own(Memory),
    Page { page: Arc<Page>, offset: usize },
}

struct Page {
    memory: Memory,
    /// The offsets of the reports that no launch has.
    free: Mutex<Vec<usize>>,
}

impl Page {
    fn new(context: &Context) -> Result<Self> {
        let memory = context.memory_holding(&vec![0; PAGE_HEADERS * REPORT_HEADER_BYTES])?;
        Ok(Self { memory, free: Mutex::new((1..PAGE_HEADERS).map(|at| at * REPORT_HEADER_BYTES).collect()) })
    }
}

impl Report {
    pub fn handle(&self) -> Handle {
        self.header().0
    }

    pub fn first_word(&self) -> u32 {
        (self.header().1 / size_of::<u64>()) as u32
    }

    /// Its memory, and its offset there.
    fn header(&self) -> (Handle, usize) {
        match &self.home {
            Home::Own(memory) => (memory.handle(), 0),
            Home::Page { page, offset } => (page.memory.handle(), *offset),
        }
    }
}

#[derive(Default)]
pub(super) struct Reports {
    /// By their size.
    idle: Mutex<Vec<(usize, Vec<Memory>)>>,
    /// By their lane.
    pages: Mutex<BTreeMap<Option<u32>, Arc<Page>>>,
}

/// Prints what a launch printed, and returns its fault if it had one.
fn deliver(source: &Source, report: &[u8]) -> Result<()> {
    let mut output = Output::default();
    let outcome = source.read_report(report, &mut output);
    outcome.map_err(Error::from_compiler).and(crate::backend::output::deliver(output, source.kernel_name()))
}

impl Reports {
    pub fn take(&self, context: &Context, plan: &Plan, lane: Option<u32>) -> Result<Report> {
        let home = if plan.passes.iter().any(|pass| pass.arguments.contains(&Argument::ReportPage)) {
            self.take_from_page(context, lane)?
        } else {
            let bytes = plan.report_bytes;
            let idle = lock(&self.idle).iter_mut().find(|(size, _)| *size == bytes).and_then(|(_, idle)| idle.pop());
            Home::Own(idle.map_or_else(|| context.memory_holding(&vec![0; bytes]), Ok)?)
        };
        Ok(Report { home, source: plan.source.clone() })
    }

    fn take_from_page(&self, context: &Context, lane: Option<u32>) -> Result<Home> {
        loop {
            if let Some(page) = lock(&self.pages).get(&lane)
                && let Some(offset) = lock(&page.free).pop()
            {
                return Ok(Home::Page { page: page.clone(), offset });
            }
            let new = Arc::new(Page::new(context)?);
            // The driver may block as it frees this, so the lock goes first.
            let _full = lock(&self.pages).insert(lane, new);
        }
    }

    /// For a report that nothing was written to.
    fn put_back(&self, home: Home) {
        let memory = match home {
            Home::Own(memory) => memory,
            Home::Page { page, offset } => return lock(&page.free).push(offset),
        };
        let mut pools = lock(&self.idle);
        match pools.iter_mut().find(|(size, _)| *size == memory.bytes) {
            Some((size, idle)) if idle.len() * *size < KEPT_BYTES => idle.push(memory),
            Some(_) => {}
            None => pools.push((memory.bytes, vec![memory])),
        }
    }

    /// Reads the reports of launches that have ended, with one wait for all, and returns each launch's outcome.
    pub fn read(&self, context: &Context, channels: &Channels, pin: bool, reports: Vec<Report>) -> Vec<Result<()>> {
        let read_heads = |places: &[(Handle, usize)]| {
            // SAFETY: a report or an alarm is at least a header long, and starts with a small number.
            channels.with(context, |channel| unsafe { channel.read_heads::<REPORT_HEADER_BYTES>(context, pin, places) })
        };
        // Each is a page's alarm, or the header of a report that has its own memory.
        let mut starts = Vec::from_iter(reports.iter().map(|report| (report.handle(), 0)));
        starts.dedup_by_key(|(memory, _)| memory.raw);
        let headers = read_heads(&starts).and_then(|heads| {
            if heads.iter().all(|head| *head == [0; REPORT_HEADER_BYTES]) {
                return Ok(vec![[0; REPORT_HEADER_BYTES]; reports.len()]);
            }
            // Any alarm may have been set, and would stay so.
            let _spent = std::mem::take(&mut *lock(&self.pages));
            read_heads(&Vec::from_iter(reports.iter().map(Report::header)))
        });
        let headers = match headers {
            Ok(headers) => headers,
            Err(error) => return vec![Err(error); reports.len()],
        };
        let outcome = |(Report { home, source }, header): (Report, &[u8; REPORT_HEADER_BYTES])| match home {
            home if *header == [0; REPORT_HEADER_BYTES] => {
                self.put_back(home);
                Ok(())
            }
            Home::Own(memory) if memory.bytes > REPORT_HEADER_BYTES => {
                let mut all = vec![0u8; memory.bytes];
                // SAFETY: the vector is as long as the report.
                channels.with(context, |channel| unsafe {
                    transfer::read_now(&channel.queue, memory.handle(), 0..all.len(), all.as_mut_ptr())
                })?;
                deliver(&source, &all)
            }
            Home::Own(_) | Home::Page { .. } => deliver(&source, header),
        };
        reports.into_iter().zip(&headers).map(outcome).collect()
    }
}
