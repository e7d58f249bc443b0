//! Gives the host a wrong IR. Native code runs under the IR of another kernel, so that every verdict about it is wrong,
//! and the engine runs an IR that has lost its checks or gained a store.

use super::Kernel;
use super::capture::{Environment, Prepared, Taken};
use crate::compiler::ir::{Atomic, Base, Op, Program, ValueId};
use crate::compiler::{self};
use crate::{Buffer, Device, ErrorKind, NdItem, NdRange, Plus, Queue, Result, kernel};

const ITEMS: usize = 10_000;
const UNTOUCHED: u32 = 7;

/// The elements that a kernel may use, in the middle of an allocation whose other elements show a stray store.
struct Fenced {
    whole: Buffer<u32>,
    inside: Buffer<u32>,
}

impl Fenced {
    fn new() -> Result<Self> {
        let whole = Buffer::from(vec![UNTOUCHED; 3 * ITEMS]);
        let inside = whole.sub_buffer(ITEMS..2 * ITEMS)?;
        Ok(Self { whole, inside })
    }

    fn assert_fences_stand(&self) -> Result<()> {
        for fence in [0..ITEMS, 2 * ITEMS..3 * ITEMS] {
            assert_eq!(self.whole.sub_buffer(fence)?.to_vec()?, [UNTOUCHED; ITEMS]);
        }
        Ok(())
    }
}

/// The fault of running `real` when the compiler has seen only `claimed`. Both capture the same buffers.
fn fault_of(claimed: impl Kernel<usize>, real: impl Kernel<usize>) -> Result<String> {
    let queue = Queue::builder().device(&Device::host()).build()?;
    queue.compile(ITEMS, &claimed)?;
    let forged = |environment: Environment<usize, ()>| {
        let native = real(Environment::new(())).0.unwrap().native;
        Prepared(claimed(environment).0.map(|claimed| Taken { native, ..claimed }))
    };
    let fault = queue.parallel_for(ITEMS, forged)?.wait().unwrap_err();
    assert_eq!(fault.kind(), ErrorKind::KernelFault);
    Ok(fault.to_string())
}

#[test]
fn an_index_that_the_ir_proves_is_still_checked() -> Result<()> {
    for distance in [1, ITEMS, 1 << 40] {
        let memory = Fenced::new()?;
        let a = &memory.inside;
        let past = ITEMS - 1;
        let store = fault_of(kernel!(|i| a[i / 2] = 1), kernel!(|_| a[past + distance] = 1))?;
        assert!(store.contains("is out of bounds"), "{store}");
        memory.assert_fences_stand()?;

        let memory = Fenced::new()?;
        let a = &memory.inside;
        let load = fault_of(kernel!(|i| assert!(a[i] > 0)), kernel!(|_| assert!(a[past + distance] > 0)))?;
        assert!(load.contains("is out of bounds"), "{load}");
    }
    Ok(())
}

#[test]
fn a_buffer_that_the_ir_only_reads_is_never_written() -> Result<()> {
    let a = Buffer::from(vec![UNTOUCHED; ITEMS]);
    let store = kernel!(|i| a[i] = 1);
    let update = kernel!(|i| a[i] += 1);
    let swap = kernel!(|i| a.swap(i, 0));
    let atomic = kernel!(|i| a.atomic(i).store(1, std::sync::atomic::Ordering::Relaxed));
    let borrow = kernel!(|i| _ = std::mem::replace(&mut a[i], 1));
    // SAFETY: the index is in bounds.
    let unchecked = kernel!(|i| unsafe { a.set_unchecked(i, 1) });
    let writers: [&dyn Kernel<usize>; _] = [&store, &update, &swap, &atomic, &borrow, &unchecked];
    let reader = a.host_read()?;
    for writer in writers {
        let fault = fault_of(kernel!(|i| assert!(a[i] > 0)), writer)?;
        assert!(fault.contains("analysis missed"), "{fault}");
    }
    assert_eq!(*reader, [UNTOUCHED; ITEMS]);
    Ok(())
}

#[test]
fn memory_that_moves_without_atomics_is_reached_only_at_the_items_own_id() -> Result<()> {
    let a = Buffer::from(vec![UNTOUCHED; ITEMS]);
    let store = fault_of(kernel!(|i| a[i] = 1), kernel!(|i| a[i ^ 1] = 1))?;
    assert!(store.contains("analysis missed"), "{store}");

    let a = Buffer::from(vec![UNTOUCHED; ITEMS]);
    let load = fault_of(kernel!(|i| a[i] = 1), kernel!(|i| a[i] = a[i ^ 1]))?;
    assert!(load.contains("analysis missed"), "{load}");
    Ok(())
}

/// Runs `real` on `a` in a group of four, when the compiler has seen only a store.
fn assert_meeting_faults(a: &Buffer<u32>, real: impl Kernel<NdItem<1>>) -> Result<()> {
    let queue = Queue::builder().device(&Device::host()).build()?;
    let range = NdRange::new(4, 4);
    let claimed = kernel!(|item: NdItem<1>| a[item.global_id(0)] = 1);
    queue.compile(range, claimed)?;
    let forged = |environment: Environment<NdItem<1>, ()>| {
        let native = real(Environment::new(())).0.unwrap().native;
        Prepared(claimed(environment).0.map(|claimed| Taken { native, ..claimed }))
    };
    let fault = queue.parallel_for(range, forged)?.wait().unwrap_err();
    assert_eq!(fault.kind(), ErrorKind::KernelFault);
    assert!(fault.to_string().contains("a barrier or a collective is reached"), "{fault}");
    Ok(())
}

#[test]
fn a_meeting_that_the_ir_lacks_is_a_fault() -> Result<()> {
    let a = Buffer::new(4)?;
    let barrier = kernel!(|item| {
        item.barrier();
        a[item.global_id(0)] = 1;
    });
    assert_meeting_faults(&a, barrier)?;

    let a = Buffer::new(4)?;
    assert_meeting_faults(&a, kernel!(|item| a[item.global_id(0)] = item.group().reduce(1, Plus)))?;

    let a = Buffer::new(4)?;
    assert_meeting_faults(&a, kernel!(|item| a[item.global_id(0)] = item.group().exclusive_scan(1, Plus)))?;

    let a = Buffer::new(4)?;
    assert_meeting_faults(&a, kernel!(|item| a[item.global_id(0)] = item.sub_group().shift_left(1, 1)))
}

/// Has the host interpret a kernel's IR after `corrupt` has changed it. The task graph is told how the real kernel
/// uses its memory.
fn interpret(kernel: impl Kernel<usize>, corrupt: impl FnOnce(&mut Program)) -> Result<()> {
    let queue = Queue::builder().device(&Device::host()).build()?;
    let ids = super::Ids::of(ITEMS).unwrap();
    let event = queue.submit(|h| {
        let mut call = kernel(Environment::new(())).bind(ids, h.device().target(), Some(&h)).unwrap().require(&h);
        let mut program = call.kernel.program_with_lines.clone();
        let resource = program.resources.handles().next().unwrap();
        program.hazards.insert((resource, resource));
        corrupt(&mut program);
        std::sync::Arc::get_mut(&mut call).unwrap().kernel =
            Box::leak(Box::new(compiler::Kernel::analyse(program).unwrap()));
        h.launch(Ok(call))
    })?;
    event.wait()
}

fn drop_checks(program: &mut Program) {
    for definition in program.values.iter_mut() {
        if let Op::Check { holds, .. } = &mut definition.op {
            *holds = ValueId::TRUE;
        }
    }
}

#[test]
fn the_engine_keeps_inside_an_accessor_whose_checks_are_gone() -> Result<()> {
    for distance in [1, ITEMS, 1 << 40] {
        let memory = Fenced::new()?;
        let a = &memory.inside;
        let fault = interpret(kernel!(|i| a[i + distance] = 1), drop_checks).unwrap_err().to_string();
        assert!(fault.contains("is out of bounds") && fault.contains("`a` of length 10000"), "{fault}");
        memory.assert_fences_stand()?;
    }
    Ok(())
}

#[test]
fn the_engine_keeps_inside_an_element_whose_checks_are_gone() -> Result<()> {
    let memory = Fenced::new()?;
    let pairs = memory.inside.reinterpret::<[u32; 2]>()?;
    let fault =
        interpret(kernel!(|i| pairs[ITEMS / 2 - 1][2 * usize::from(i == 2)] = 1), drop_checks).unwrap_err().to_string();
    assert!(fault.contains("outside its element") && fault.contains("work-item 2 "), "{fault}");
    memory.assert_fences_stand()
}

#[test]
fn the_engine_never_writes_what_the_graph_granted_for_reading() -> Result<()> {
    let swap_each_load = |program: &mut Program| {
        for definition in program.values.iter_mut() {
            if let Op::Load(address) = &definition.op
                && let Base::Resource(_) = address.base
            {
                let index = address.index[0];
                definition.op = Op::Atomic(Atomic::Swap, address.clone(), [index].into_iter().collect());
            }
        }
    };
    let ids = Buffer::from(vec![usize::MAX; ITEMS]);
    let reader = ids.host_read()?;
    interpret(kernel!(|i| assert!(ids[i] > 0)), |_| {})?;
    let fault = interpret(kernel!(|i| assert!(ids[i] > 0)), swap_each_load).unwrap_err().to_string();
    assert!(fault.contains("analysis missed"), "{fault}");
    assert_eq!(*reader, [usize::MAX; ITEMS]);
    Ok(())
}
