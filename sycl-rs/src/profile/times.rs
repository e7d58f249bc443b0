//! A command's times, and the step that freezes them in order.

/// When a command ran, on the process's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u64,
    pub end: u64,
}

/// What a back end measured, and what the host knows for certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Times {
    /// An estimate, where it was mapped from a device's clock.
    pub measured: Span,
    /// From the hand-over to the moment that the command was seen to be done.
    pub certain: Span,
}

impl Times {
    pub fn on_host(start: u64, end: u64) -> Self {
        Self { measured: Span { start, end }, certain: Span { start, end } }
    }

    /// Places the command within what is certain and after `predecessors_end`. It is shifted first, which keeps the
    /// measured duration, and shortened only if it cannot fit.
    pub fn freeze(&self, predecessors_end: u64) -> Span {
        let earliest = self.certain.start.max(predecessors_end);
        let latest = self.certain.end.max(earliest);
        let duration = self.measured.end.saturating_sub(self.measured.start).min(latest - earliest);
        let start = self.measured.start.clamp(earliest, latest - duration);
        Span { start, end: start + duration }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frozen(start: u64, end: u64, predecessors_end: u64) -> (u64, u64) {
        let span =
            Times { measured: Span { start, end }, certain: Span { start: 100, end: 200 } }.freeze(predecessors_end);
        (span.start, span.end)
    }

    #[test]
    fn times_are_kept_then_shifted_and_only_then_shortened() {
        assert_eq!(frozen(120, 131, 0), (120, 131));
        assert_eq!(frozen(70, 81, 0), (100, 111));
        assert_eq!(frozen(195, 206, 0), (189, 200));
        assert_eq!(frozen(120, 131, 150), (150, 161));
        assert_eq!(frozen(120, 131, 195), (195, 200));
        assert_eq!(frozen(120, 131, 250), (250, 250));
    }
}
