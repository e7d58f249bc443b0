//! The offset from a device's clock to the host's, as a straight line that is known within bounds.
//!
//! The tightest lower and upper bound are kept as they were observed, and loosen with their distance in time by what
//! is unknown of the drift. The drift is bounded in turn by comparing them with those of a few seconds ago. While it
//! is steady, the true offset is therefore always inside. All arithmetic is on integers.

/// A drift is nanoseconds a nanosecond, times 2^32.
const PPM: i128 = (1 << 32) / 1_000_000;
/// Two crystals, and the system's correction of the host's.
pub(super) const MOST_DRIFT: i128 = 1000 * PPM;
/// How much the drift may have changed since it was measured.
const WANDER: i128 = 2 * PPM;
/// The furthest that a guess lies above the lower bound. Commands are stamped soon after their hand-over, but may all be
/// seen late. And a guess that proves early leaves a gap, where one that proves late leaves a command no room.
const REACH: i128 = 5_000;
/// Bounds on the drift that are at least this far apart say nothing by their middle.
const WIDE_DRIFT: i128 = 200 * PPM;
/// The first and the longest time between two anchors.
const BASELINES: (i128, i128) = (8_000_000, 4_000_000_000);

/// An offset, or a bound on it, at a time on the device's unwrapped clock.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub at: i128,
    pub offset: i128,
}

impl Point {
    fn moved_to(self, at: i128, drift: i128) -> i128 {
        self.offset + (((at - self.at) * drift) >> 32)
    }

    /// The slope up to a later point.
    fn slope_to(self, later: Point) -> Option<i128> {
        (later.at > self.at).then(|| ((later.offset - self.offset) << 32) / (later.at - self.at))
    }
}

/// The offset was no less than `low` at that point's time, and no more than `high` at that one's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub low: Point,
    pub high: Point,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    bounds: Bounds,
    /// The most that the drift can be either way, before it is measured.
    most_drift: i128,
    /// The least and the most that the drift can be.
    drift: (i128, i128),
    /// The best guess. It is apart from the bounds, one of which can be far looser than the other.
    guess: Point,
    /// Earlier bounds: those that the drift is measured from, and those that it will be next.
    anchors: [Bounds; 2],
    baseline: i128,
    next_anchor: i128,
}

fn guess(least: i128, most: i128) -> i128 {
    least.midpoint(most).min(least + REACH)
}

impl Line {
    pub fn new(bounds: Bounds, most_drift: i128) -> Self {
        let guess = Point { at: bounds.low.at, offset: guess(bounds.low.offset, bounds.high.offset) };
        let (drift, baseline) = ((-most_drift, most_drift), BASELINES.0);
        Self { bounds, most_drift, drift, guess, anchors: [bounds; 2], baseline, next_anchor: guess.at + baseline }
    }

    fn least(&self, low: Point, at: i128) -> i128 {
        low.moved_to(at, if at >= low.at { self.drift.0 } else { self.drift.1 })
    }

    fn most(&self, high: Point, at: i128) -> i128 {
        high.moved_to(at, if at >= high.at { self.drift.1 } else { self.drift.0 }) + 1
    }

    /// Whether an upper bound can be true beside what is known.
    pub fn allows(&self, high: Point) -> bool {
        self.least(self.bounds.low, high.at) <= high.offset
    }

    /// Learns from both bounds of one observation. Returns false, and changes nothing, if they contradict the line.
    pub fn narrow(&mut self, new: Bounds) -> bool {
        let at = new.low.at;
        if !self.allows(new.high) || new.low.offset > self.most(self.bounds.high, at) {
            return false;
        }
        let least = self.least(self.bounds.low, at).max(new.low.offset);
        let most = self.most(self.bounds.high, at).min(self.most(new.high, at));
        self.guess = Point { at, offset: guess(least, most) };

        let later = at.max(self.bounds.low.at);
        if self.least(new.low, later) >= self.least(self.bounds.low, later) {
            self.bounds.low = new.low;
            self.measure_drift();
        }
        let later = new.high.at.max(self.bounds.high.at);
        if self.most(new.high, later) <= self.most(self.bounds.high, later) {
            self.bounds.high = new.high;
            self.measure_drift();
        }
        if at >= self.next_anchor {
            self.baseline = (2 * self.baseline).min(BASELINES.1);
            (self.anchors, self.next_anchor) = ([self.anchors[1], self.bounds], at + self.baseline);
        }
        true
    }

    fn measure_drift(&mut self) {
        let (then, now) = (self.anchors[0], self.bounds);
        let limit = self.most_drift;
        let least = then.high.slope_to(now.low).map_or(-limit, |slope| (slope - WANDER).max(-limit));
        let most = then.low.slope_to(now.high).map_or(limit, |slope| (slope + WANDER).min(limit));
        self.drift = if least <= most { (least, most) } else { (-limit, limit) };
    }

    /// The likeliest offset at the last observation.
    pub fn last_offset(&self) -> i128 {
        self.guess.offset
    }

    /// The likeliest offset at a time, and how far from it the true one can be.
    pub fn offset(&self, at: i128) -> (i128, u64) {
        let (slowest, fastest) = self.drift;
        // Most clocks hardly drift.
        let drift = if fastest - slowest < WIDE_DRIFT { slowest.midpoint(fastest) } else { 0.clamp(slowest, fastest) };
        let (least, most) = (self.least(self.bounds.low, at), self.most(self.bounds.high, at));
        let offset = self.guess.moved_to(at, drift).max(least).min(most);
        (offset, offset.abs_diff(least).max(offset.abs_diff(most)).try_into().unwrap_or(u64::MAX))
    }
}
