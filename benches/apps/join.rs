//! A hash join: one kernel builds a table with linear probing, and another looks keys up in it.

use crate::input::{draw, hash};
use crate::measure::{Row, checksum, median_ms};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;

const EMPTY: u32 = 0;

pub fn run(queue: &Queue, large: bool) -> Row {
    let rows: usize = if large { 1 << 22 } else { 1 << 18 };
    let slots = 2 * rows;
    let keys: Buffer<u32> = (0..rows).map(|row| hash(row as u32 + 1)).collect();
    let probes: Buffer<u32> = (0..4 * rows).map(|i| hash((draw(80, i) % (2 * rows)) as u32 + 1)).collect();
    let table_keys = Buffer::<u32>::new(slots)?;
    let table_rows = Buffer::<u32>::new(slots)?;
    let matches = Buffer::<i32>::new(probes.len())?;
    let ms = median_ms(queue, || {
        queue.fill(&table_keys, EMPTY)?;
        let build = kernel!(|row| {
            let key = keys[row];
            let mut slot = hash(key) as usize & (slots - 1);
            while table_keys.atomic(slot).compare_exchange(EMPTY, key, Relaxed, Relaxed).is_err() {
                slot = (slot + 1) & (slots - 1);
            }
            table_rows[slot] = row as u32;
        });
        queue.parallel_for(rows, build)?;
        let look_up = kernel!(|i| {
            let key = probes[i];
            let mut slot = hash(key) as usize & (slots - 1);
            while table_keys[slot] != EMPTY && table_keys[slot] != key {
                slot = (slot + 1) & (slots - 1);
            }
            matches[i] = if table_keys[slot] == key { table_rows[slot] as i32 } else { -1 };
        });
        queue.parallel_for(probes.len(), look_up)?;
        Ok(())
    })?;
    Ok((ms, checksum(matches.to_vec()?)))
}
