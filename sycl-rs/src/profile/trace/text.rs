//! Words and numbers for people to read, and the one place where a name is made safe to show.

use super::Kind;
use super::log::Reading;
use crate::profile::{Direction, TimeSource};
use std::borrow::Cow;

/// The characters of a name that fit in a table or a node.
pub(super) const LABEL: usize = 60;

/// At most `most` characters, and an ellipsis if there were more.
pub(super) fn cut(text: &str, most: usize) -> Cow<'_, str> {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// Spells out, as Rust would, each character that would break a line, steer a terminal, reorder the text around it, or
/// be illegal in the SVG that Graphviz writes.
pub(super) fn visible(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(acts) {
        return text.into();
    }
    text.chars().map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// A name on one short line.
pub(super) fn label(name: &str) -> String {
    visible(&cut(name, LABEL)).into_owned()
}

/// Three significant digits, in the largest unit that leaves a digit before the point.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    let decimals = if unit == 0 { 0 } else { usize::from(value < 99.95) + usize::from(value < 9.995) };
    format!("{value:.decimals$} {}", units[unit])
}

pub(super) fn time(nanoseconds: u64) -> String {
    scaled(nanoseconds as f64, 1000.0, &["ns", "µs", "ms", "s"])
}

pub(super) fn size(bytes: u64) -> String {
    scaled(bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

pub(super) fn bandwidth(bytes: u64, nanoseconds: u64) -> String {
    bandwidth_per_second(bytes as f64 * 1e9 / nanoseconds as f64)
}

pub(super) fn bandwidth_per_second(bytes: f64) -> String {
    scaled(bytes, 1000.0, &["B/s", "kB/s", "MB/s", "GB/s", "TB/s"])
}

pub(super) fn flops(operations_per_second: f64) -> String {
    scaled(operations_per_second, 1000.0, &["FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s"])
}

/// With commas between the thousands.
pub(super) fn number(value: u64) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", number(value / 1000), value % 1000) }
}

/// "1 command", or "2,000 commands".
pub(super) fn count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count as u64), if count == 1 { "" } else { "s" })
}

/// A metric's value in its unit. One that is unavailable never reads as a number.
pub(super) fn amount(value: Result<u64, &str>, unit: &str) -> String {
    match (value, unit) {
        (Ok(value), "ns") => time(value),
        (Ok(value), "") => number(value),
        (Ok(value), unit) => format!("{} {}", number(value), label(unit)),
        (Err(why), _) => format!("unavailable ({})", visible(why)),
    }
}

impl Reading {
    pub fn amount(&self) -> String {
        amount(self.value.as_ref().copied().map_err(String::as_str), &self.unit)
    }
}

impl Kind {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Copy => "copy",
            Self::Fill => "fill",
            Self::Marker => "marker",
            Self::Barrier => "barrier",
            Self::HostTask => "host task",
            Self::HostAccessor => "host accessor",
            Self::UserEvent => "user event",
        }
    }
}

pub(super) fn direction(direction: Direction) -> &'static str {
    match direction {
        Direction::Upload => "upload",
        Direction::Download => "download",
        Direction::Zero => "set to zeros",
    }
}

pub(super) fn source(source: TimeSource) -> &'static str {
    match source {
        TimeSource::Host => "the host's clock",
        TimeSource::PairedTimer => "the device's clock, mapped by paired readings",
        TimeSource::Bracketed => "the device's clock, mapped by bracketing",
        TimeSource::Fallback => "fallback: an upper bound from the host's clock",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_across_each_change_of_unit() {
        let times = [0, 999, 1000, 9_994, 9_996, 99_960, 999_499, 999_500, 7_200_000_000_000].map(time);
        assert_eq!(times, ["0 ns", "999 ns", "1.00 µs", "9.99 µs", "10.0 µs", "100 µs", "999 µs", "1.00 ms", "7200 s"]);
        assert_eq!([size(256 << 20), bandwidth(3000, 2), number(1_002_003)], ["256 MiB", "1.50 TB/s", "1,002,003"]);
    }

    #[test]
    fn text_is_cut_between_characters_and_keeps_what_is_harmless() {
        assert_eq!([cut("größe", 3), cut("größe", 5)], ["grö…", "größe"]);
        assert_eq!(visible("\"é\" \\N\n\u{1b}[2J\u{2028}\u{9b}"), r#""é" \N\n\u{1b}[2J\u{2028}\u{9b}"#);
    }
}
