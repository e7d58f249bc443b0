//! What the standard library does not give alike on every system: the size of the memory, huge pages, the running core,
//! waits that end on time, and a `mul_add` that rounds once.

pub(crate) use os::{PunctualWaits, installed_memory};

/// Touching a new page costs several times what a kernel does with it, and Linux mostly gives huge ones only on request.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
        if bytes >= 2 * HUGE_PAGE {
            let whole_pages = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: this advice changes no contents. It may be refused, which does no harm.
            unsafe { libc::madvise(start.wrapping_add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
        }
    }
}

/// The core that this thread runs on. Where the system does not say, it is a number that at least stays with the thread.
pub(super) fn current_core() -> usize {
    #[cfg(target_os = "linux")]
    // SAFETY: the call touches no memory of ours.
    if let Ok(core) = usize::try_from(unsafe { libc::sched_getcpu() }) {
        return core;
    }
    rayon_core::current_thread_index().map_or(0, |index| index + 1)
}

#[cfg(unix)]
mod os {
    /// In bytes.
    pub fn installed_memory() -> Option<u64> {
        // SAFETY: the call takes any name, and touches no memory of ours.
        let ask = |name| u64::try_from(unsafe { libc::sysconf(name) }).ok();
        ask(libc::_SC_PHYS_PAGES)?.checked_mul(ask(libc::_SC_PAGESIZE)?)
    }

    /// Timed waits are always punctual here.
    pub struct PunctualWaits;

    impl PunctualWaits {
        pub fn begin() -> Self {
            Self
        }
    }
}

#[cfg(windows)]
mod os {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GlobalMemoryStatusEx(status: &mut MemoryStatus) -> i32;
    }

    #[link(name = "winmm")]
    unsafe extern "system" {
        safe fn timeBeginPeriod(milliseconds: u32) -> u32;
        safe fn timeEndPeriod(milliseconds: u32) -> u32;
    }

    /// `MEMORYSTATUSEX`.
    #[derive(Default)]
    #[repr(C)]
    struct MemoryStatus {
        length: u32,
        load: u32,
        total_physical: u64,
        others: [u64; 6],
    }

    /// In bytes.
    pub fn installed_memory() -> Option<u64> {
        let mut status = MemoryStatus { length: size_of::<MemoryStatus>() as u32, ..MemoryStatus::default() };
        (GlobalMemoryStatusEx(&mut status) != 0).then_some(status.total_physical)
    }

    /// While one lives, a timed wait ends within about a millisecond of its deadline. Otherwise Windows ends it only at
    /// its next tick, and those are 15.6 ms apart. Faster ticks cost power, so hold it only while there is work.
    pub struct PunctualWaits;

    impl PunctualWaits {
        const TICK_MILLISECONDS: u32 = 1;

        pub fn begin() -> Self {
            timeBeginPeriod(Self::TICK_MILLISECONDS);
            Self
        }
    }

    impl Drop for PunctualWaits {
        fn drop(&mut self) {
            timeEndPeriod(Self::TICK_MILLISECONDS);
        }
    }
}

/// Where the processor's instruction is not compiled in, `mul_add` calls the C library, and MinGW's rounds several times.
/// The linker finds these first. Calling `libm` from the kernel instead would keep its loop from vectorising.
#[cfg(all(windows, target_env = "gnu", target_arch = "x86_64"))]
mod mingw {
    // SAFETY: it has the signature and the meaning of C's function of this name.
    #[unsafe(no_mangle)]
    extern "C" fn fmaf(x: f32, factor: f32, term: f32) -> f32 {
        libm::fmaf(x, factor, term)
    }

    // SAFETY: as above.
    #[unsafe(no_mangle)]
    extern "C" fn fma(x: f64, factor: f64, term: f64) -> f64 {
        libm::fma(x, factor, term)
    }
}
