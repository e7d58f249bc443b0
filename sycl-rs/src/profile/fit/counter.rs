//! A device's counter, which wraps at a width that OpenCL does not tell.
//!
//! Its period is taken to be the smallest that holds every value seen: a power of two of ticks. A counter that does
//! wrap passes half its period first, so the guess is right by the time that it matters.

/// Values are nanoseconds, as drivers give them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counter {
    /// Nanoseconds between two values that the driver can give. Never zero.
    pub tick: u64,
    /// Every value so far was a whole number of ticks, so it is those that wrap, and not nanoseconds.
    on_ticks: bool,
    highest: u64,
    period: i128,
}

impl Counter {
    pub fn new(tick: u64) -> Self {
        Self { tick: tick.max(1), on_ticks: true, highest: 0, period: tick.max(1).into() }
    }

    pub fn period(&self) -> i128 {
        self.period
    }

    #[inline]
    pub fn see(&mut self, value: u64) {
        let on_ticks = self.on_ticks && (self.tick == 1 || value.is_multiple_of(self.tick));
        self.highest = self.highest.max(value);
        if on_ticks != self.on_ticks || i128::from(value) >= self.period {
            let unit = if on_ticks { self.tick } else { 1 };
            let ticks = (u128::from(self.highest / unit) + 1).next_power_of_two();
            (self.on_ticks, self.period) = (on_ticks, (ticks * u128::from(unit)).min(1 << 64) as i128);
        }
    }

    /// The time from one value that was seen to a later one. None if the second seems to come just before the first.
    pub fn elapsed(&self, from: u64, to: u64) -> Option<u64> {
        to.checked_sub(from).or_else(|| {
            let wrapped = self.period - i128::from(from - to);
            (wrapped < self.period / 2).then_some(wrapped as u64)
        })
    }

    /// The value, plus the whole periods that bring it nearest to `expected`.
    pub fn unwrap(&self, value: u64, expected: i128) -> i128 {
        let (value, half) = (i128::from(value), self.period / 2);
        if (expected - value).abs() < half {
            return value;
        }
        value + (expected - value + half).div_euclid(self.period) * self.period
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn from_the_top_value_to_zero_is_one_tick_at_any_width() {
        for (width, tick) in (8..=64).map(|width| (width, 1)).chain([(32, 83), (36, 52), (24, 1000)]) {
            let (mut counter, top) = (Counter::new(tick), (u64::MAX >> (64 - width)) * tick);
            counter.see(top);
            assert_eq!(counter.elapsed(top, 0), Some(tick), "{width} bits");
            assert_eq!(counter.elapsed(top - 4 * tick, 6 * tick), Some(11 * tick), "{width} bits");
            assert_eq!(counter.unwrap(0, top.into()), i128::from(top) + i128::from(tick));
        }
    }

    #[test]
    fn a_value_just_before_another_is_not_a_wrap() {
        let mut counter = Counter::new(1);
        counter.see(5_000_000);
        assert_eq!(counter.elapsed(5_000_000, 4_700_000), None);
    }
}
