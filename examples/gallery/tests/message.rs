//! Reads the lines, the element and the work-items out of a message.

use crate::bugs::GROUP;
use std::collections::BTreeSet;

pub struct Message {
    /// Each as "file:line".
    pub lines: BTreeSet<String>,
    /// The coordinates of the element, and then of each work-item. In a race, the item of the upper line comes first, or
    /// on one line the reader. So they are the same whichever access the checker met first.
    pub numbers: Vec<usize>,
}

/// The number at the start of `text`, or all in the brackets that it starts with.
fn coordinates(text: &str) -> Vec<usize> {
    let is_no_digit = |letter: char| !letter.is_ascii_digit();
    let head = if text.starts_with('[') { text.split(']').next() } else { text.split(is_no_digit).next() };
    head.unwrap().split(is_no_digit).filter_map(|digits| digits.parse().ok()).collect()
}

impl Message {
    pub fn parse(text: &str) -> Self {
        // A kernel's name has a file and a line too, but no folder.
        let places = text.split("gallery/bugs/").skip(1).map(|rest| rest.split_once(':').unwrap());
        let places = Vec::from_iter(places.map(|(file, rest)| (file, coordinates(rest)[0])));

        let mut items = Vec::new();
        for (rest, position) in text.split("work-item ").skip(1).zip(0..) {
            let (id, words) = (coordinates(rest), Vec::from_iter(rest.split(' ').take(6)));
            if let [_, "of", "group", group, ..] = words[..] {
                assert_eq!(coordinates(group), [id[0] / GROUP], "{text}");
            }
            let writes = words.contains(&"writes") || words.contains(&"wrote");
            items.push((text.contains("data race").then(|| (places[position].1, writes)), id));
        }
        items.sort_by_key(|&(order, _)| order);

        let element = match text.split_once("index ") {
            Some((_, rest)) if text.contains("out of bounds") => Some(rest),
            _ => text.split('`').skip(1).step_by(2).find_map(|code| Some(&code[code.find('[')?..])),
        };
        let numbers = element.into_iter().flat_map(coordinates).chain(items.into_iter().flat_map(|(_, id)| id));
        Self { lines: places.iter().map(|(file, line)| format!("{file}:{line}")).collect(), numbers: numbers.collect() }
    }
}
