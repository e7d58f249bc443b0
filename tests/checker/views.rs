//! Accesses that share bytes without sharing an element: views of local memory, and vectors of elements.

use super::*;

/// Item 0 writes a word, and item 1 reads one of the eight bytes.
fn read_byte(byte: usize, waits: bool) -> impl Fn(&Queue) -> Result<Event> {
    move |queue| {
        let out = Buffer::<u8>::new(1)?;
        queue.submit(|h| {
            let words = h.local::<u32, 1>(2);
            let bytes: LocalAccessor<u8> = h.local_view(words, 0, 8);
            let kernel = kernel!(|item: NdItem<1>| {
                if item.local_id(0) == 0 {
                    words[0] = 7;
                }
                if waits {
                    item.barrier();
                }
                if item.local_id(0) == 1 {
                    out[0] = bytes[byte];
                }
            });
            h.parallel_for(NdRange::new(2, 2), kernel)
        })
    }
}

#[test]
fn a_race_is_found_in_any_byte_of_a_number() {
    assert_clean(read_byte(3, true));
    assert_found(&["data race", "which is the same memory"], read_byte(3, false));
    assert_found(&["reads `bytes[4]` in local memory, which was never written"], read_byte(4, true));
}

#[test]
fn a_number_is_unwritten_until_all_its_bytes_are_written() {
    let write_bytes = |count: usize| {
        move |queue: &Queue| {
            let out = Buffer::<u32>::new(1)?;
            queue.submit(|h| {
                let words = h.local::<u32, 1>(2);
                let bytes: LocalAccessor<u8> = h.local_view(words, 1, 4);
                let kernel = kernel!(|item: NdItem<1>| {
                    // Neighbouring bytes of one word are no race.
                    bytes[item.local_id(0)] = 1;
                    item.barrier();
                    if item.group().leader() {
                        out[0] = words[1];
                    }
                });
                h.parallel_for(NdRange::new(count, count), kernel)
            })
        }
    };
    assert_clean(write_bytes(4));
    assert_found(&["reads `words[1]` in local memory, which was never written"], write_bytes(3));
}

#[test]
fn vectors_race_where_their_lanes_overlap() {
    let store_every = |step: usize| {
        move |queue: &Queue| {
            let cells = Buffer::<u32>::new(8)?;
            queue.parallel_for(2, kernel!(|i| Uint4::splat(1).store(&mut cells, step * i)))
        }
    };
    assert_clean(store_every(4));
    assert_found(&["data race on `cells[3]`"], store_every(3));
}
