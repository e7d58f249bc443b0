//! The C functions that give Rust's meaning to operations, and that OpenCL C 1.2 lacks. A program gets only those
//! that it calls.

use super::names::may_be_users;
use super::types::{primitive, stored};
use super::{Ids, Unit};
use crate::ir::{Atomic, Binary, Combiner, Primitive, Statement, Team};
use crate::limits::OUTPUT_BYTES;
use crate::opencl::REPORT_HEADER_BYTES;
use crate::target::SubGroups;

pub(super) const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";

pub(super) fn symbol(op: Binary) -> &'static str {
    match op {
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Div => "/",
        Binary::Rem => "%",
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::Shl => "<<",
        Binary::Shr => ">>",
        Binary::Eq => "==",
        Binary::Ne => "!=",
        Binary::Lt | Binary::Min => "<",
        Binary::Le => "<=",
        Binary::Gt | Binary::Max => ">",
        Binary::Ge => ">=",
    }
}

pub(super) fn word(of: impl std::fmt::Debug) -> String {
    format!("{of:?}").to_lowercase()
}

impl Unit<'_> {
    /// Declares a function from its result type, its parameters and the lines of its body.
    pub(super) fn function(
        &mut self,
        name: String,
        result: &str,
        parameters: &str,
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        debug_assert!(!may_be_users(&name), "a variable could hide `{name}`");
        self.declare(name, |unit, name| {
            let body: String = body(unit).lines().map(|line| format!("    {line}\n")).collect();
            // PoCL gives each group its own copy of a static local array only where the kernel itself names it, and
            // LLVM moves the address into a helper that is always given the same one.
            let inline = if parameters.contains("local ") { "inline __attribute__((always_inline))" } else { "inline" };
            format!("static {inline} {result} {name}({parameters}) {{\n{body}}}")
        })
    }

    /// The function for an operation that has no C operator with Rust's meaning.
    pub(super) fn binary_function(&mut self, op: Binary, ty: Primitive) -> Option<String> {
        let c = primitive(ty);
        let symbol = symbol(op);
        let parameters = format!("{c} a, {c} b");
        let is_narrow = ty.bytes() < 4;
        match op {
            Binary::Min | Binary::Max if ty.is_float() => {
                Some(self.function(format!("{}_{ty}", word(op)), c, &parameters, |_| {
                    format!("return (a {symbol} b || b != b) ? a : b;")
                }))
            }
            Binary::Min | Binary::Max => Some(word(op)),
            // Signed overflow is undefined in C, and narrow operands are promoted to a signed type.
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl if ty.is_signed() || is_narrow => {
                let wide = if ty.bytes() == 8 { "ulong" } else { "uint" };
                Some(self.function(format!("wrapping_{}_{ty}", word(op)), c, &parameters, |unit| {
                    let narrow = unit.narrowing_function(ty).unwrap_or_else(|| format!("({c})"));
                    format!("return {narrow}(({wide})a {symbol} ({wide})b);")
                }))
            }
            _ => None,
        }
    }

    /// The function that cuts a result to `ty`, where a cast will not do.
    ///
    /// NVIDIA's compiler moves a negation or `abs` that is cut to 16 bits into 16 bits, and then widens the result for
    /// `i16::MIN` as 32768. It cannot move one past assembly.
    pub(super) fn narrowing_function(&mut self, ty: Primitive) -> Option<String> {
        let c = primitive(ty);
        (self.dialect.bugs.nvidia_widens_i16_wrongly && ty.bytes() == 2).then(|| {
            self.function(format!("narrow_to_{ty}"), c, "uint x", |_| {
                format!("__asm__(\"bfe.s32 %0, %0, 0, 16;\" : \"+r\"(x));\nreturn ({c})x;")
            })
        })
    }

    /// `a op b`, for operands that need no brackets.
    pub(super) fn combined(&mut self, op: Binary, ty: Primitive, a: &str, b: &str) -> String {
        match self.binary_function(op, ty) {
            Some(function) => format!("{function}({a}, {b})"),
            None => format!("{a} {} {b}", symbol(op)),
        }
    }

    pub(super) fn fits_function(&mut self, op: Binary, ty: Primitive) -> String {
        let c = primitive(ty);
        self.function(format!("{}_fits_{ty}", word(op)), "bool", &format!("{c} a, {c} b"), |unit| {
            let test = match (op, ty.is_signed()) {
                (Binary::Add, false) => "wrapped >= a".into(),
                (Binary::Add, true) => "(wrapped < a) == (b < 0)".into(),
                (Binary::Sub, false) => "wrapped <= a".into(),
                (Binary::Sub, true) => "(wrapped > a) == (b < 0)".into(),
                (_, false) => "mul_hi(a, b) == 0".into(),
                (_, true) => format!("mul_hi(a, b) == (wrapped >> {})", ty.bits() - 1),
            };
            format!("{c} wrapped = {};\nreturn {test};", unit.combined(op, ty, "a", "b"))
        })
    }

    /// A function of a pointer and the operands that returns the old value.
    pub(super) fn atomic_function(&mut self, op: Atomic, ty: Primitive, space: &str) -> String {
        let prefix = if ty.bytes() == 8 { "atom" } else { "atomic" };
        let (name, parameters) = match op {
            Atomic::Load => ("load".into(), ""),
            Atomic::Swap => ("xchg".into(), ", T x"),
            Atomic::CompareExchange => ("cmpxchg".into(), ", T expected, T x"),
            Atomic::Update(op) => (word(op), ", T x"),
        };
        // One thread runs such a group, and `volatile` keeps the driver from running its items in vectors again.
        let is_unshared = space == "local" && matches!(self.layout.ids, Ids::Masked(_));
        if !ty.is_float() && op != Atomic::Load && !is_unshared {
            return format!("{prefix}_{name}");
        }
        let c = primitive(ty);
        let bits = primitive(ty.unsigned());
        let parameters = format!("volatile {space} T* cell{parameters}").replace('T', c);
        self.function(format!("{space}_atomic_{name}_{ty}"), c, &parameters, |unit| {
            if is_unshared {
                let store = match op {
                    Atomic::Load => String::new(),
                    Atomic::Swap => "*cell = x;\n".into(),
                    Atomic::CompareExchange => format!("if (as_{bits}(old) == as_{bits}(expected)) *cell = x;\n"),
                    Atomic::Update(update) => format!("*cell = {};\n", unit.combined(update, ty, "old", "x")),
                };
                return format!("const {c} old = *cell;\n{store}return old;");
            }
            let cell = format!("(volatile {space} {bits}*)cell");
            if op == Atomic::Load && unit.dialect.has_inline_ptx() && space == "global" {
                // PTX defines a volatile load as a relaxed atomic one, and it does not queue behind other items' loads.
                let size = ty.bits();
                let register = if ty.bytes() == 8 { 'l' } else { 'r' };
                return format!(
                    "{bits} x;\n__asm__ volatile(\"ld.volatile.global.u{size} %0, [%1];\" : \"={register}\"(x) : \"l\"(cell) : \
                     \"memory\");\nreturn as_{c}(x);"
                );
            }
            // `fences` relies on a load that orders other accesses, which a `volatile` one does not.
            let is_fence = |statement: &Statement| matches!(statement, Statement::Fence(_));
            if op == Atomic::Load && unit.dialect.is_cpu && !unit.program.contains(is_fence) {
                return "return *cell;".into();
            }
            let on_bits = |call: String| format!("return as_{c}({prefix}_{call});");
            let update = match op {
                Atomic::Load => return on_bits(format!("or({cell}, ({bits})0)")),
                Atomic::Swap => return on_bits(format!("xchg({cell}, as_{bits}(x))")),
                Atomic::CompareExchange => {
                    return on_bits(format!("cmpxchg({cell}, as_{bits}(expected), as_{bits}(x))"));
                }
                Atomic::Update(update) => update,
            };
            let mut body = String::new();
            if unit.dialect.has_inline_ptx() && matches!(update, Binary::Add | Binary::Sub) {
                // In global memory the f32 instruction flushes subnormals, which cannot change a sum with an operand this large.
                let test = if ty == Primitive::F32 && space == "global" { "fabs(x) >= 0x1p-100f" } else { "true" };
                let register = if ty == Primitive::F32 { 'f' } else { 'd' };
                let (ptx_space, address) =
                    if space == "global" { ("global", "\"l\"(cell)") } else { ("shared", "\"r\"((uint)(size_t)cell)") };
                let sign = symbol(update);
                body = format!(
                    "if ({test}) {{\n    {c} old;\n    __asm__ volatile(\"atom.{ptx_space}.add.{ty} %0, [%1], %2;\" : \"={register}\"(old) : \
                     {address}, \"{register}\"({sign}x) : \"memory\");\n    return old;\n}}\n"
                );
            }
            let new = unit.combined(update, ty, &format!("as_{c}(old)"), "x");
            let load = unit.atomic_function(Atomic::Load, ty, space);
            body + &format!(
                "{bits} old, seen = as_{bits}({load}(cell));\ndo {{\n    old = seen;\n    \
                 seen = {prefix}_cmpxchg({cell}, old, as_{bits}({new}));\n}} while (seen != old);\nreturn as_{c}(old);"
            )
        })
    }

    /// The statement that waits for the whole group.
    pub(super) fn group_barrier(&self) -> String {
        let count = if self.dialect.bugs.pocl_adds_barriers_in_branches { 2 } else { 1 };
        format!("{}{}", self.proxy_fence(), [BARRIER; 2][..count].join(" "))
    }

    /// The qualifiers of the local memory that collectives use one after another.
    fn shared_cells(&self) -> &'static str {
        if self.qualifiers.has_volatile_exchange { "volatile local" } else { "local" }
    }

    /// `exchange(x, source, cells, own)`: the `x` of the group's item `source`, through local memory.
    pub(super) fn exchange_function(&mut self, ty: Primitive) -> String {
        let c = stored(ty);
        let local = self.shared_cells();
        let barrier = self.group_barrier();
        self.function(
            format!("group_exchange_{ty}"),
            c,
            &format!("{c} x, uint source, {local} {c}* cells, uint own"),
            |_| format!("cells[own] = x;\n{barrier}\nx = cells[source];\n{barrier}\nreturn x;"),
        )
    }

    /// `join(x, nothing, first, end, cells, own, size)`: joins the `x` of the group's items `first..end`, where
    /// `first` starts a run of a sub-group's width. Each run is scanned, and then each item joins the runs' ends.
    pub(super) fn join_function(&mut self, team: Team, combiner: Combiner, ty: Primitive) -> String {
        let c = stored(ty);
        let width = self.program.options.sub_group_size;
        let local = self.shared_cells();
        let barrier = self.group_barrier();
        let parameters = format!("{c} x, {c} nothing, uint first, uint end, {local} {c}* cells, uint own, uint size");
        self.function(format!("{}_join_{}_{ty}", word(team), word(combiner)), c, &parameters, |unit| {
            let joined = unit.combined(combiner.binary(), ty, "x", "cells[at]");
            let scan = if unit.dialect.sub_groups == SubGroups::Ptx {
                let scan = unit.scan_function(combiner, ty);
                format!("cells[own] = {scan}(x, own % {width}, min(size - own / {width} * {width}, {width}u));")
            } else {
                format!(
                    "cells[own] = x;\n{barrier}\nif (own % {width} == 0) {{\n    \
                     for (uint at = own + 1; at < min(own + {width}, size); at++) cells[at] = x = {joined};\n}}"
                )
            };
            let gather = match team {
                Team::SubGroup => "x = first < end ? cells[end - 1] : nothing;".into(),
                Team::Group => format!(
                    "x = nothing;\nfor (uint run = first; run < end; run += {width}) {{\n    \
                     uint at = min(run + {width}, end) - 1;\n    x = run == first ? cells[at] : ({joined});\n}}"
                ),
            };
            format!("{scan}\n{barrier}\n{gather}\n{barrier}\nreturn x;")
        })
    }

    /// `total(x, cells, own, size)`: joins the `x` of the whole group. On a CPU the items take turns anyway, so one does it all,
    /// four cells at a time.
    pub(super) fn total_function(&mut self, combiner: Combiner, ty: Primitive) -> String {
        let c = stored(ty);
        let local = self.shared_cells();
        let barrier = self.group_barrier();
        let parameters = format!("{c} x, {local} {c}* cells, uint own, uint size");
        self.function(format!("group_total_{}_{ty}", word(combiner)), c, &parameters, |unit| {
            let mut join = |a: &str, b: &str| format!("({})", unit.combined(combiner.binary(), ty, a, b));
            let pairs = [join("cells[at]", "cells[at + 1]"), join("cells[at + 2]", "cells[at + 3]")];
            let four = join(&pairs[0], &pairs[1]);
            format!(
                "cells[own] = x;\n{barrier}\nif (own == 0) {{\n    uint at = 1;\n    for (; at + 4 <= size; at += 4) x = {};\n    \
                 for (; at < size; at++) x = {};\n    cells[0] = x;\n}}\n{barrier}\nx = cells[0];\n{barrier}\nreturn x;",
                join("x", &four),
                join("x", "cells[at]"),
            )
        })
    }

    /// `is_first_fault(report, site)` claims the fault record.
    pub(super) fn fault_function(&mut self) -> String {
        self.function("is_first_fault".into(), "bool", "global ulong* report, uint site", |_| {
            "return atomic_cmpxchg((volatile global uint*)report, 0u, site + 1) == 0;".into()
        })
    }

    /// `start_part_fault(report, site, part)` gives room for the details of a part's first fault, and null for later ones.
    pub(super) fn part_fault_function(&mut self) -> String {
        let words = REPORT_HEADER_BYTES / 8;
        let claim = self.fault_function();
        self.function("start_part_fault".into(), "global ulong*", "global ulong* report, uint site, uint part", |_| {
            format!(
                "global ulong* record = report + {words} * (part + 1);\nif (!{claim}(record, site)) return 0;\n\
                 atomic_or((volatile global uint*)report + 1, 1u);\nreturn record + 1;"
            )
        })
    }

    /// `start_message(report, site, count)` gives room for `count` values, or null once the output is full.
    pub(super) fn message_function(&mut self) -> String {
        let start = REPORT_HEADER_BYTES / 8;
        let room = OUTPUT_BYTES / 8;
        self.function("start_message".into(), "global ulong*", "global ulong* report, uint site, uint count", |_| {
            format!(
                "volatile global uint* used = (volatile global uint*)report + 1;\nif (atomic_or(used, 0u) > {room}) return 0;\n\
                 uint at = atomic_add(used, count + 1);\nbool fits = at + count < {room};\n\
                 if (at < {room}) report[{start} + at] = fits ? site + 1 : 0;\nreturn fits ? report + {start} + at + 1 : 0;"
            )
        })
    }
}
