//! What is fused, and that it keeps its bits.

use super::*;

/// Long enough for vectors on a CPU, and no multiple of their length.
const LONG: usize = 20_003;

fn bits(values: &Buffer<f32>) -> Result<Vec<u32>> {
    Ok(values.to_vec()?.into_iter().map(f32::to_bits).collect())
}

/// Runs the commands on one buffer plainly and on another by a replay, and asserts that they leave the same bits.
#[track_caller]
fn record_and_compare(commands: impl Fn(&Queue, &Buffer<f32>) -> Result<()>) -> Result<CommandGraph> {
    let queue = Queue::new()?;
    let [plain, replayed] = [(); 2].map(|()| Buffer::from_iter((0..LONG).map(|i| (i as f32 * 0.37).sin() + 1.1)));
    let graph = queue.record(|q| commands(q, &replayed))?;
    for _ in 0..2 {
        commands(&queue, &plain)?;
        queue.replay(&graph)?;
    }
    assert!(bits(&plain)? == bits(&replayed)?, "{}", graph.explain());
    Ok(graph)
}

#[test]
fn each_part_keeps_its_rounding_and_its_returns() -> Result<()> {
    let graph = record_and_compare(|q, x| {
        let (products, sums) = (Buffer::new(LONG)?, Buffer::<[f32; 2]>::new(LONG)?);
        q.parallel_for(
            LONG,
            kernel!(
                #[contract]
                |i| products[i] = x[i] * x[i]
            ),
        )?;
        q.parallel_for(
            LONG,
            kernel!(
                #[contract]
                |i| sums[i][0] = products[i] - 1.3 + x[i] * 0.7
            ),
        )?;
        let sometimes = kernel!(|i| {
            if x[i] < 1.0 {
                return;
            }
            sums[i][1] = x[i] * 0.3 + products[i];
        });
        q.parallel_for(LONG, sometimes)?;
        q.parallel_for(LONG, kernel!(|i| x[i] = (sums[i][0] + sums[i][1]).abs().sqrt() / 1.7)).map(drop)
    })?;
    assert_launches(&graph, 1, "`products` is never allocated");
    assert_launches(&graph, 1, "`sums` is never allocated");
    Ok(())
}

#[test]
fn inexact_functions_keep_their_bits() -> Result<()> {
    let graph = record_and_compare(|q, x| {
        let (constant, powers) = (Buffer::new(LONG)?, Buffer::new(LONG)?);
        q.parallel_for(LONG, kernel!(|i| constant[i] = if x[i] < 0.5 { 0.3 } else { x[i] }))?;
        q.parallel_for(LONG, kernel!(|i| powers[i] = f32::exp(constant[i]) + x[i].powf(1.3)))?;
        q.parallel_for(LONG, kernel!(|i| x[i] = f32::ln(powers[i]).sin() + x[i].tanh() + 1.1)).map(drop)
    })?;
    assert_launches(&graph, 1, "fused element by element");

    // Alone, the second part cannot know that all its ids compute the same.
    for number in [0.37f32, 1.1, 2.9, 5.3] {
        record_and_compare(|q, x| {
            let same = Buffer::new(LONG)?;
            q.parallel_for(LONG, kernel!(|i| same[i] = number))?;
            q.parallel_for(LONG, kernel!(|i| x[i] = f32::exp(same[i]).ln().sin() + f32::powf(same[i], 1.3).tanh()))
                .map(drop)
        })?;
    }

    // A CPU's driver gets vectors for the second alone, and none for the two together or for a short range.
    for length in [LONG, 300] {
        record_and_compare(|q, x| {
            let some = Buffer::new(length)?;
            q.parallel_for(length, kernel!(|i| some[i] = if i % 64 == 0 { 0.3 } else { x[i] }))?;
            q.parallel_for(length, kernel!(|i| x[i] = f32::exp(some[i]).ln().sin() + x[i].powf(1.3).tanh() + 1.1))
                .map(drop)
        })?;
    }
    Ok(())
}

#[test]
fn inexact_functions_keep_their_bits_for_a_vector_that_an_earlier_part_stores() -> Result<()> {
    let graph = record_and_compare(|q, x| {
        let vectors = Buffer::<Vector<f32, 4>>::new(LONG)?;
        q.parallel_for(LONG, kernel!(|i| vectors[i] = Vector::from_array([0.37, 1.1, 2.9, 5.3])))?;
        let sum = kernel!(|i| {
            let [a, b, c, d] = (vectors[i].exp().ln().sin() + vectors[i].tanh() * vectors[i].cos()).to_array();
            x[i] += a - b + c - d;
        });
        q.parallel_for(LONG, sum).map(drop)
    })?;
    assert_launches(&graph, 1, "fused element by element");
    Ok(())
}

#[test]
fn inexact_functions_are_fused_only_if_no_compiler_might_compute_them() -> Result<()> {
    let of_data = record_and_compare(|q, x| {
        let series = kernel!(|i| {
            let mut sum = 0.0;
            for k in 1..9 {
                sum += (k as f32 * x[i]).sin().abs();
            }
            x[i] = f32::ln(sum + 1.0) + f32::exp(0.3);
        });
        (0..3).try_for_each(|_| q.parallel_for(LONG, series).map(drop))
    })?;
    let device = Queue::new()?.device().clone();
    assert_launches(&of_data, if device.is_host() { 3 } else { 1 }, "kernel");
    record_and_compare(|q, x| {
        let shift = kernel!(|i| x[i] += 0.51f32.tanh() - 0.867f32.cbrt() + 1.4739f32.tanh() - 0.3f32.tanh());
        (0..3).try_for_each(|_| q.parallel_for(LONG, shift).map(drop))
    })?;

    let assert_apart = |graph: sycl_rs::CommandGraph| {
        if !device.has(Aspect::Checking) {
            assert_launches(&graph, 3, "may give constants to an inexact function");
        }
    };
    macro_rules! thrice {
        (|$x:ident, $i:ident| $body:expr) => {
            record_and_compare(|q, $x| (0..3).try_for_each(|_| q.parallel_for(LONG, kernel!(|$i| $body)).map(drop)))?
        };
    }
    let in_place = thrice!(|x, i| if x[i] < 0.1 { x[i] = 0.3 } else { x[i] = (x[i] + 1.0).ln() });
    assert_launches(&in_place, 1, "fused element by element");
    for power in [
        thrice!(|x, i| x[i] = (x[i].sin() + 1.1).powf(2.0)),
        thrice!(|x, i| x[i] = (x[i] + 1.1).powf(0.5)),
        thrice!(|x, i| x[i] = (x[i] + 1.1).powf(-1.0)),
    ] {
        assert_launches(&power, if device.is_host() { 3 } else { 1 }, "kernel");
    }
    assert_apart(thrice!(|x, i| {
        let mut angle = 0.3f32;
        for _ in 0..9 {
            x[i] += angle.tanh() - angle.cbrt();
            angle *= 1.7;
        }
    }));
    assert_apart(thrice!(|x, i| x[i] = (1..5).map(|k| x[i].sin().abs().powf(k as f32)).sum()));
    assert_apart(thrice!(|x, i| x[i] += (i..i + 5).map(|j| ((j - i) as f32).tanh()).sum::<f32>()));
    assert_apart(thrice!(|x, i| {
        let old = x[i];
        x[i] = 0.3;
        x[i] = x[i].tanh() + old;
    }));
    Ok(())
}

/// Alone, the kernel has its loop unrolled, and so constants as operands. Ten copies of it have no room for that.
#[test]
fn inexact_functions_of_constant_doubles_keep_their_bits() -> Result<()> {
    let queue = Queue::new()?;
    let has_doubles = queue.device().has(Aspect::Fp64);
    let queue = if has_doubles { queue } else { Queue::builder().device(&Device::host()).build()? };
    let commands = |q: &Queue, x: &Buffer<f64>| {
        let series = kernel!(|i| {
            let mut sum = 0.0f64;
            for k in 1..30 {
                sum += (k as f64 * 0.07).tanh() * x[i] - (k as f64 * 0.7).cbrt();
            }
            x[i] = sum * 0.05;
        });
        (0..10).try_for_each(|_| q.parallel_for(x.len(), series).map(drop))
    };
    for length in [7, LONG] {
        let [plain, replayed] = [(); 2].map(|()| Buffer::from_iter((0..length).map(|i| (i as f64 * 0.37).sin() + 1.1)));
        let graph = queue.record(|q| commands(q, &replayed))?;
        commands(&queue, &plain)?;
        queue.replay(&graph)?;
        assert!(plain.to_vec()? == replayed.to_vec()?, "{}", graph.explain());
    }
    Ok(())
}

#[test]
fn a_closing_reduction_joins_in_the_same_order() -> Result<()> {
    let graph = record_and_compare(|q, x| {
        let squares = Buffer::new(LONG)?;
        q.parallel_for(LONG, kernel!(|i| squares[i] = x[i] * x[i] * 1e-3))?;
        let total = Buffer::new(1)?;
        q.submit(|h| {
            let total = h.reduction(&total, Plus);
            h.parallel_for(LONG, kernel!(|i| total.combine(squares[i])))
        })?;
        q.copy(&total, x.window(..1)).map(drop)
    })?;
    assert_launches(&graph, 2, "`squares` is never allocated");
    Ok(())
}

#[test]
fn kernels_that_meet_elsewhere_stay_apart_and_say_why() -> Result<()> {
    let graph = record_and_compare(|q, x| {
        let halves = Buffer::new(LONG)?;
        q.parallel_for(LONG, kernel!(|i| halves[i] = x[i] / 2.0))?;
        q.parallel_for(LONG, kernel!(|i| x[i] = halves[LONG - 1 - i]))?;
        q.parallel_for(LONG - 1, kernel!(|i| x[i] += 1.0))?;
        let shrink = kernel!(|i| {
            while x[i] > 1.2 {
                x[i] *= 0.9;
            }
        });
        q.parallel_for(LONG - 1, shrink).map(drop)
    })?;
    for words in ["fusion.rs:", "meet in `halves`", "its range is another", "depends on data"] {
        assert_launches(&graph, 4, words);
    }
    Ok(())
}

#[test]
fn a_temporary_that_is_kept_or_used_later_is_written() -> Result<()> {
    let queue = Queue::new()?;
    let (result, mut kept) = (Buffer::new([2, 3])?, None);
    let graph = queue.record(|q| {
        let (rows, sums) = (Buffer::new([2, 3])?, Buffer::new([2, 3])?);
        q.parallel_for([2, 3], kernel!(|[y, x]| rows[[y, x]] = y))?;
        q.parallel_for([2, 3], kernel!(|[y, x]| sums[[y, x]] += rows[[y, x]] + x))?;
        kept = Some(rows);
        q.copy(&sums, &result).map(drop)
    })?;
    assert!(graph.launches() == 2 && !graph.explain().contains("never allocated"));
    queue.replay(&graph)?;
    queue.replay(&graph)?;
    assert_eq!((kept.unwrap().to_vec()?, result.to_vec()?), (vec![0, 0, 0, 1, 1, 1], vec![0, 1, 2, 1, 2, 3]));
    Ok(())
}

#[test]
fn a_chain_of_small_kernels_walks_a_table() -> Result<()> {
    let (queue, cell) = (Queue::new()?, Buffer::from(vec![1u32]));
    let graph = queue.record(|q| {
        for step in 0..300u32 {
            let (is_odd, factor) = (step % 2 == 1, -(step as i8 / 2));
            q.single_task(kernel!(|| cell[0] = cell[0].wrapping_mul(3) ^ step))?;
            q.single_task(kernel!(|| cell[0] ^= if is_odd { factor as u32 } else { 5 }))?;
        }
        Ok(())
    })?;
    assert_launches(&graph, 1, "300 times");
    queue.replay(&graph)?;
    let step =
        |cell: u32, step: u32| cell.wrapping_mul(3) ^ step ^ if step % 2 == 1 { -(step as i8 / 2) as u32 } else { 5 };
    assert_eq!(cell.to_vec()?, [(0..300).fold(1, step)]);
    Ok(())
}

#[test]
fn steps_see_what_other_items_wrote_before() -> Result<()> {
    let (queue, rows) = (Queue::new()?, [Buffer::<u32>::new(41)?, Buffer::new(41)?]);
    let graph = queue.record(|q| {
        q.fill(&rows[0], 1)?;
        q.fill(&rows[1], 1)?;
        for row in 2..=32 {
            let (above, own) = (&rows[row % 2], &rows[1 - row % 2]);
            q.parallel_for(row, kernel!(|i| own[i] = if i == 0 { 1 } else { above[i - 1].wrapping_add(above[i]) }))?;
        }
        Ok(())
    })?;
    assert_launches(&graph, 3, "31 kernels, fused as steps");
    queue.replay(&graph)?;
    assert_eq!(rows[1].to_vec()?[..4], [1, 32, 496, 4960]);
    Ok(())
}

#[test]
fn a_trace_names_the_kernels_of_each_launch() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    let graph = queue.record(|q| {
        q.parallel_for(
            4,
            kernel!(
                #[name = "traced_set"]
                |i| cells[i] = 1
            ),
        )?;
        q.parallel_for(
            4,
            kernel!(
                #[name = "traced_flip"]
                |i| cells[i] ^= 3
            ),
        )?;
        q.barrier().map(drop)
    })?;
    let trace = Trace::start();
    queue.replay(&graph)?.wait()?;
    let json = trace.finish().to_chrome_json();
    assert!(json.contains("traced_set + traced_flip") && json.contains("end of a replay"));
    Ok(())
}

#[test]
fn a_temporary_that_another_graph_reads_is_written() -> Result<()> {
    let (queue, input, output) = (Queue::new()?, Buffer::from(vec![3u32; 4]), Buffer::<u32>::new(4)?);
    let mut reader = None;
    let writer = queue.record(|q| {
        let temporary = Buffer::<u32>::new(4)?;
        q.parallel_for(4, kernel!(|i| temporary[i] = input[i]))?;
        double(q, &temporary)?;
        reader = Some(q.record(|q| q.copy(&temporary, &output).map(drop))?);
        Ok(())
    })?;
    queue.replay(&writer)?;
    queue.replay(&reader.unwrap())?;
    assert_eq!(output.to_vec()?, [6; 4]);
    Ok(())
}

#[test]
fn an_inner_graph_starts_its_buffer_afresh_only_after_earlier_kernels_have_read_it() -> Result<()> {
    let (queue, output) = (Queue::new()?, Buffer::<u32>::new(4)?);
    let mut kept = None;
    let inner = queue.record(|q| add(q, kept.insert(Buffer::new(4)?), 7).map(drop))?;
    let kept = kept.unwrap();
    let commands = |q: &Queue| {
        q.parallel_for(4, kernel!(|i| output[i] = kept[i]))?;
        q.replay(&inner).map(drop)
    };
    let mut outer = queue.record(commands)?;
    outer.update(commands)?;
    queue.replay(&inner)?;
    queue.replay(&outer)?;
    assert_eq!(output.to_vec()?, [7; 4]);
    Ok(())
}

#[test]
fn a_temporary_that_an_inner_graph_reads_when_it_is_replayed_alone_is_written() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    let mut inner = None;
    let outer = queue.record(|q| {
        let total = Buffer::<u32>::new(4)?;
        let step = q.record(|q| {
            add(q, &total, 1)?;
            q.parallel_for(4, kernel!(|i| cells[i] = total[i])).map(drop)
        })?;
        q.replay(inner.insert(step)).map(drop)
    })?;
    queue.replay(&outer)?;
    queue.replay(&inner.unwrap())?;
    assert_eq!(cells.to_vec()?, [2; 4]);
    Ok(())
}
