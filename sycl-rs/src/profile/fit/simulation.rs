//! The fit against simulated drivers, whose true times are known.

use super::*;
use proptest::prelude::*;

const SECOND: u64 = 1_000_000_000;

/// A device's clock, as a function of the host's.
#[derive(Clone, Copy, Debug)]
struct Driver {
    /// In ticks.
    epoch: u64,
    ppm: i64,
    tick: u64,
    width: u32,
    /// At this time of the host's, it jumps by this many nanoseconds.
    step: (u64, i64),
    pairs: bool,
    gives_queued: bool,
    stamps_late: Late,
}

/// Whether a command is stamped as queued only just before it starts, every third time.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Late {
    Never,
    Known,
    Unknown,
}

impl Driver {
    const PLAIN: Self = Self {
        epoch: 1 << 40,
        ppm: 0,
        tick: 1,
        width: 64,
        step: (0, 0),
        pairs: false,
        gives_queued: true,
        stamps_late: Late::Never,
    };

    fn ticks(&self, host: u64) -> i128 {
        let step = if host >= self.step.0 { self.step.1 } else { 0 };
        let nanoseconds = i128::from(host) * i128::from(1_000_000 + self.ppm) / 1_000_000 + i128::from(step);
        i128::from(self.epoch) + nanoseconds.div_euclid(self.tick.into())
    }

    fn read(&self, host: u64) -> u64 {
        self.ticks(host).rem_euclid(1 << self.width) as u64 * self.tick
    }

    fn observe(&self, command: &Truth) -> Observation {
        let &Truth { handed, queued, returned, start, end, seen } = command;
        let queued = if self.stamps_late != Late::Never && handed % 3 == 0 { start - 1000 } else { queued };
        let queued = if self.gives_queued { self.read(queued) } else { 0 };
        Observation { handed, returned, seen, raw: RawTimes { queued, start: self.read(start), end: self.read(end) } }
    }

    fn duration(&self, command: &Truth) -> u64 {
        (self.ticks(command.end) - self.ticks(command.start)) as u64 * self.tick
    }

    /// Runs a chain of commands, checks what holds for any driver, and returns their frozen profiles.
    fn run(&self, commands: &[Truth]) -> Vec<Profile> {
        let (mut clock, mut floor) = (DeviceClock::new(self.tick, self.stamps_late == Late::Known), 0);
        let profile = |command: &Truth| {
            if self.pairs {
                clock.pair(command.seen, self.read(command.seen + 40), command.seen + 100);
            }
            let mut profile = clock.map(self.observe(command));
            profile.freeze(command.handed - 1, floor, command.seen + 100);
            let stamps = [profile.submit, profile.handed, profile.start, profile.end, profile.complete];
            assert!(stamps.is_sorted() && floor <= profile.start && profile.end <= command.seen, "{profile:?}");
            floor = profile.end;
            profile
        };
        commands.iter().map(profile).collect()
    }
}

/// What really happened, on the host's clock.
#[derive(Clone, Copy, Debug)]
struct Truth {
    handed: u64,
    queued: u64,
    returned: u64,
    start: u64,
    end: u64,
    seen: u64,
}

/// The pause before a command, the two parts of its enqueue call, its wait, its duration, and the delay in seeing it.
type Shape = [u64; 6];

fn chain(shapes: impl IntoIterator<Item = Shape>) -> Vec<Truth> {
    let mut last = Truth { handed: 0, queued: 0, returned: 1000, start: 0, end: 0, seen: 0 };
    let next = |[pause, before, after, wait, duration, delay]: Shape| {
        let handed = last.returned + pause;
        let (queued, returned) = (handed + before, handed + before + after);
        let start = queued.max(last.end) + wait;
        let seen = (start + duration + delay).max(returned).max(last.seen + 100);
        last = Truth { handed, queued, returned, start, end: start + duration, seen };
        last
    };
    shapes.into_iter().map(next).collect()
}

/// Bursts with backlogs, pauses of up to a third of a second, and enqueue calls that are interrupted.
fn workloads() -> impl Strategy<Value = Vec<Truth>> {
    let pause = prop_oneof![8 => 1..20_000u64, 1 => 1..SECOND / 3];
    let part = || prop_oneof![30 => 500..4_000u64, 1 => 500..3_000_000u64];
    let duration = prop_oneof![20 => 2_000..50_000u64, 1 => 2_000..20_000_000u64];
    let shape = (pause, part(), part(), 3_000..20_000u64, duration, 3_000..500_000u64);
    prop::collection::vec(shape.prop_map(Shape::from), 100..400).prop_map(chain)
}

/// Any drift, epoch, tick and width. Most counters wrap within seconds of the start.
fn drivers() -> impl Strategy<Value = Driver> {
    let counter = prop::sample::select(vec![(1, 32), (1, 36), (1, 64), (83, 32), (1000, 32), (1000, 36), (32, 59)]);
    (counter, 0..4 * SECOND, any::<bool>(), -500..=500i64, any::<[bool; 3]>()).prop_map(
        |((tick, width), left, is_about_to_wrap, ppm, [pairs, gives_queued, is_late])| {
            let top = u64::MAX >> (64 - width);
            let epoch = if is_about_to_wrap { top - left / tick } else { top / 10 + left / tick };
            let stamps_late = if is_late { Late::Known } else { Late::Never };
            Driver { epoch, ppm, tick, width, pairs, gives_queued, stamps_late, ..Driver::PLAIN }
        },
    )
}

/// The profile as it was mapped: its start and its duration.
fn unrepaired(profile: &Profile) -> (u64, u64) {
    let shortened = profile.repair.map_or(Duration::ZERO, |repair| repair.shortened);
    (profile.clock_reading().expect("it was mapped").host, (profile.duration() + shortened).as_nanos() as u64)
}

proptest! {
    #![proptest_config(crate::graph::seeded())]

    #[test]
    fn durations_are_exact_and_starts_are_within_their_uncertainty(driver in drivers(), commands in workloads()) {
        for (profile, command) in driver.run(&commands).iter().zip(&commands) {
            let (start, duration) = unrepaired(profile);
            prop_assert_eq!(duration, driver.duration(command));
            prop_assert!(start.abs_diff(command.start) <= profile.uncertainty, "{profile:?} for {command:?}");
        }
    }

    #[test]
    fn a_step_spoils_only_the_commands_that_it_falls_in(
        driver in drivers(),
        commands in workloads(),
        at in any::<prop::sample::Index>(),
        step in prop_oneof![-1_000_000_000..1_000_000_000i64, -50_000..50_000i64],
    ) {
        let at = at.get(&commands).start + 1000;
        let driver = Driver { step: (at, step), epoch: driver.epoch.max(SECOND), ..driver };
        for (profile, command) in driver.run(&commands).iter().zip(&commands) {
            if command.handed > at || command.seen + 100 < at {
                let (start, duration) = unrepaired(profile);
                prop_assert_eq!(duration, driver.duration(command));
                // A step that is too small to show is no larger than the command's own bounds.
                let own = command.seen - command.handed + 4 * driver.tick;
                prop_assert!(start.abs_diff(command.start) <= own, "{profile:?} for {command:?}");
            }
        }
    }

    #[test]
    fn nonsense_never_breaks_the_order_or_outlasts_the_host(
        resolution in prop_oneof![0..2u64, any::<u64>()],
        answers in prop::collection::vec(
            prop::array::uniform3(prop_oneof![any::<u64>(), 0..4u64, 0..1u64 << 24, u64::MAX - 9999..]), 1..60),
    ) {
        let (mut clock, mut floor) = (DeviceClock::new(resolution, false), 0);
        for (command, [queued, start, end]) in chain([[9000; 6]; 60]).iter().zip(answers) {
            let raw = RawTimes { queued, start, end };
            let mut profile = clock.map(Observation { raw, ..Driver::PLAIN.observe(command) });
            profile.freeze(command.handed, floor, command.seen);
            prop_assert!([command.handed.max(floor), profile.start, profile.end, command.seen].is_sorted());
            prop_assert_eq!(profile.raw, Some(raw));
            floor = profile.end;
            clock.pair(command.seen, queued ^ end, command.seen + 50);
        }
    }
}

/// A command of 11 us, which starts 10 us after its hand-over and is seen a millisecond later.
const TYPICAL: Shape = [2_000_000, 2_000, 3_000, 8_000, 11_000, 1_000_000];

#[test]
fn the_drift_is_learnt_so_that_a_start_long_after_its_enqueue_is_mapped_closely() {
    for (ppm, epoch) in [(-500, 1 << 40), (20, 1_800_000_000 * SECOND), (500, 1 << 40)] {
        let mut shapes = vec![TYPICAL; 2000];
        shapes.push([2_000_000, 2_000, 3_000, SECOND / 2, 11_000, 1_000_000]);
        let commands = chain(shapes);
        let profiles = Driver { ppm, epoch, ..Driver::PLAIN }.run(&commands);
        for (profile, command) in profiles.iter().zip(&commands) {
            // With no drift in the fit, the last would be 250 us out.
            assert!(profile.start.abs_diff(command.start) < 1_000 && profile.uncertainty < 10_000, "{profile:?}");
            assert_eq!((profile.repair, profile.source), (None, TimeSource::Bracketed));
        }
    }
}

#[test]
fn a_driver_that_stamps_commands_after_their_call_is_found_out() {
    let commands = chain((0..300).map(|index| [2_000_001, 2_000, 3_000, 200_000, 11_000, 4_000 + index % 7 * 90_000]));
    let profiles = Driver { stamps_late: Late::Unknown, ppm: 20, ..Driver::PLAIN }.run(&commands);
    for (profile, command) in profiles.iter().zip(&commands).skip(100) {
        assert!(
            profile.start.abs_diff(command.start) <= profile.uncertainty && profile.uncertainty < 10_000,
            "{profile:?}"
        );
    }
}

#[test]
fn a_paired_timer_maps_far_more_closely_than_a_bracket() {
    let commands = chain([TYPICAL; 1000]);
    let profiles = Driver { ppm: 300, pairs: true, ..Driver::PLAIN }.run(&commands);
    for (profile, command) in profiles.iter().zip(&commands).skip(50) {
        assert!(profile.start.abs_diff(command.start) <= profile.uncertainty && profile.uncertainty < 200);
        assert_eq!(profile.source, TimeSource::PairedTimer);
    }
}

#[test]
fn a_start_before_the_submit_keeps_its_duration_and_shows_its_repair() {
    let (commands, mut clock) = (chain([TYPICAL; 3]), DeviceClock::new(1, false));
    let profiles = commands.iter().enumerate().map(|(index, command)| {
        let mut observation = Driver::PLAIN.observe(command);
        if index == 1 {
            let queued = observation.raw.queued;
            observation.raw = RawTimes { queued, start: queued - 300_000, end: queued - 289_000 };
        }
        let mut profile = clock.map(observation);
        profile.freeze(command.handed, 0, command.seen);
        (
            (profile.start - command.handed) / 1000,
            profile.duration().as_nanos(),
            profile.repair.map(|repair| repair.shift / 1000),
        )
    });
    assert_eq!(Vec::from_iter(profiles), [(10, 11_000, None), (0, 11_000, Some(297)), (10, 11_000, None)]);
}

#[test]
fn zeros_constants_and_reversed_times_are_flagged_and_timed_from_the_host() {
    let commands = chain([TYPICAL; 5]);
    let good = Driver::PLAIN.observe(&commands[0]).raw;
    let reversed = RawTimes { start: good.end, end: good.start, ..good };
    let answers = [[0, 0, 0], [0, 2, 3], [good.queued, 0, good.end], [good.queued, good.start, 0]];
    let answers = answers.map(|[queued, start, end]| (1, RawTimes { queued, start, end }, 0));
    // A constant that could be a time is found out when it comes again.
    for (resolution, raw, believed) in answers.into_iter().chain([(1, reversed, 0), (0, good, 0), (1, good, 1)]) {
        let mut clock = DeviceClock::new(resolution, false);
        for (index, command) in commands.iter().enumerate() {
            let profile = clock.map(Observation { raw, ..Driver::PLAIN.observe(command) });
            let expected = (TimeSource::Fallback, command.handed, command.seen, Some(raw));
            assert_eq!((profile.source, profile.start, profile.end, profile.raw) == expected, index >= believed);
        }
        assert!(!clock.is_running(), "{raw:?}");
    }
}

#[test]
fn a_command_that_outlasts_the_counter_is_not_given_the_remainder() {
    let commands = chain([[SECOND, 2_000, 3_000, 8_000, 11_000, 9_000]; 8].into_iter().chain([[
        1_000,
        2_000,
        3_000,
        8_000,
        5 * SECOND,
        9_000,
    ]]));
    let profiles = Driver { width: 32, ..Driver::PLAIN }.run(&commands);
    assert_eq!((profiles[8].source, profiles[8].duration().as_secs()), (TimeSource::Fallback, 5));
}

#[test]
fn nor_is_one_in_which_the_counter_wraps_for_the_first_time() {
    let commands = chain([[1_000, 2_000, 3_000, 8_000, 5 * SECOND, 9_000]]);
    let profile_by = |driver: Driver| driver.run(&commands).remove(0);
    let narrow = profile_by(Driver { width: 32, epoch: SECOND, ..Driver::PLAIN });
    assert_eq!((narrow.source, narrow.duration().as_secs()), (TimeSource::Fallback, 5));
    let wide = profile_by(Driver { epoch: SECOND, ..Driver::PLAIN });
    assert_eq!((wide.source, wide.duration()), (TimeSource::Bracketed, Duration::from_secs(5)));
}

#[test]
fn one_unusable_command_leaves_room_for_those_behind_it() {
    let lost = Profile { source: TimeSource::Fallback, ..Profile::on_host(100, 900) };
    let mut batch = [lost.clone(), Profile { source: TimeSource::Bracketed, ..Profile::on_host(300, 400) }, lost];
    bound_fallbacks(batch.iter_mut());
    assert_eq!(batch.map(|profile| (profile.start, profile.end)), [(100, 300), (300, 400), (100, 900)]);
}
