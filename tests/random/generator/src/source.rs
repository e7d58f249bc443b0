//! A kernel's text, and the module that holds it twice: under `kernel!` and as plain Rust.

use crate::methods::Method;
use crate::types::Type;
use crate::{COLUMNS, GROUP, Number, OUTPUTS};

#[derive(Clone, Copy, PartialEq)]
pub enum Launch {
    Short,
    /// An nd-range. The body has an `item`, and a `tile` of local memory that holds the table.
    Groups,
    /// A range long enough to run in vectors, with neighbouring items' inputs and outputs side by side.
    Long,
}

pub struct Kernel {
    pub name: String,
    /// What the module declares.
    pub items: Vec<String>,
    /// Statements that define what the body captures.
    pub captures: Vec<String>,
    /// Text before and after the launch, or the plain body.
    pub around: Option<[String; 2]>,
    pub body: String,
    pub launch: Launch,
    /// The harness's `Inputs`, as an expression.
    pub inputs: String,
    pub outputs: Outputs,
    /// Whether Rust goes through a `Deref` of the user's, for which a kernel may be refused.
    pub goes_through_deref: bool,
}

/// What differs between the two copies: a mark, its text in the kernel, and its text in plain Rust. All but the
/// first two are for accessors that alias, which plain Rust can only model with raw pointers.
const SPELLINGS: [[&str; 3]; 15] = [
    ["#[device]", "#[device]", ""],
    ["~Value", "sycl_rs::DeviceValue", "Copy"],
    ["~handles", "buffers", "pointers"],
    ["~Accessor", "Accessor", "Pointer"],
    ["~left", "left", "(*left)"],
    ["~right", "right", "(*right)"],
    ["~other", "other", "(*other)"],
    ["~&mut ", "&mut ", "&raw mut "],
    ["~& ", "&", "&raw const "],
    ["~*mut ", "&mut ", "*mut "],
    ["~*const ", "&", "*const "],
    ["~autoref ", "", "&raw mut "],
    ["~pointer ", "", "*mut "],
    ["~self", "&mut self", "self"],
    ["~unsafe ", "", "unsafe "],
];

fn as_kernel(text: &str) -> String {
    SPELLINGS.iter().fold(text.into(), |text, [mark, kernel, _]| text.replace(mark, kernel))
}

fn as_plain(text: &str) -> String {
    SPELLINGS.iter().fold(text.into(), |text, [mark, _, plain]| text.replace(mark, plain))
}

/// Gives each value that a kernel reports a column of `words`, `singles` or `doubles`.
#[derive(Default)]
pub struct Outputs {
    next: usize,
    /// The harness's `Inexact`s, as expressions.
    pub inexact: Vec<String>,
}

impl Outputs {
    /// The last columns are kept for [`Self::inexact`], so that nothing else overwrites them.
    const SHARED: usize = OUTPUTS - 3;

    fn store(column: usize, value: &str, number: Option<Number>) -> String {
        match number {
            Some(Number::F32) => format!("singles[[i, {column}]] = {value};"),
            Some(Number::F64) => format!("doubles[[i, {column}]] = {value};"),
            _ => format!("words[[i, {column}]] = {value} as u64;"),
        }
    }

    /// Statements that report every number in `value`, which is a place.
    pub fn report(&mut self, value: &str, ty: &Type) -> String {
        let number = match ty {
            Type::Number(number) => Some(*number),
            Type::Bool | Type::Turn => None,
            Type::Option(inner) => return format!("if let Some(some) = {value} {{ {} }}", self.report("some", inner)),
            _ => {
                let parts = ty.parts().into_iter().map(|(step, part)| self.report(&format!("{value}{step}"), &part));
                return parts.collect::<Vec<_>>().join(" ");
            }
        };
        self.next += 1;
        Self::store((self.next - 1) % Self::SHARED, value, number)
    }

    /// A statement that reports the operands of an inexact method, and in the last column its result.
    pub fn inexact(&mut self, method: &Method, operands: &[String], selector: Option<usize>) -> String {
        let number = method.operands[0];
        self.inexact.push(format!("Inexact {{ method: {:?}, selector: {selector:?} }}", method.name));
        let names = &["p".to_string(), "q".to_string()][..operands.len()];
        let lets = names.iter().zip(operands).map(|(name, operand)| format!("let {name} = {operand}; "));
        let values = names.iter().map(|name| format!("{name} as {number}")).zip(Self::SHARED..);
        let stores = values.chain([(method.call(names), OUTPUTS - 1)]);
        let stores = stores.map(|(value, column)| Self::store(column, &value, Some(number)) + " ");
        format!("{{ {}}}", lets.chain(stores).collect::<String>())
    }
}

pub fn mentions(text: &str, name: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name)
}

/// A body that writes no row, with the item as the last index of its inputs and outputs.
fn transposed(body: &str) -> String {
    let inputs = Number::ALL.into_iter().flat_map(|number| {
        (0..COLUMNS).map(move |at| (format!("rows[i].{number}[{at}]"), format!("columns.{number}[[{at}, i]]")))
    });
    let outputs = (0..OUTPUTS).map(|at| (format!("s[[i, {at}]] ="), format!("s[[{at}, i]] =")));
    inputs.chain(outputs).fold(body.into(), |body, (from, to)| body.replace(&from, &to))
}

impl Kernel {
    fn module(&self) -> String {
        let Self { name, body, inputs, goes_through_deref, .. } = self;
        let items = self.items.join("\n");
        let captures = self.captures.join("\n");
        let [before, after] = self.around.clone().unwrap_or_default();
        let (prologue, launch) = match self.launch {
            Launch::Long => {
                ("", format!("queue.parallel_for(items, kernel!(|i: usize| {{\n{}\n}}))", transposed(body)))
            }
            Launch::Short => ("", format!("queue.parallel_for(items, kernel!(|i: usize| {{\n{body}\n}}))")),
            Launch::Groups => (
                "let (item, items, tile) = (Item(i), usize::MAX, table);",
                format!(
                    "queue.submit(|h| {{
let tile = h.local::<u32, 1>(table.len());
h.parallel_for(NdRange::new(items.next_multiple_of({GROUP}), {GROUP}), kernel!(|item: NdItem<1>| {{
let i = item.global_id(0);
for at in (item.local_id(0)..table.len()).step_by({GROUP}) {{ tile[at] = table[at]; }}
{body}
}}))
}})"
                ),
            ),
        };
        let used = ["rows", "columns", "words", "singles", "doubles", "marks", "table", "grid"].into_iter();
        let used: String = used.filter(|name| mentions(&launch, name)).map(|name| format!("{name}, ")).collect();

        let plain = as_plain(&format!(
            "{items}
fn plain(i: usize, memory: Memory<'_>, given: &Row) {{
let Memory {{ rows, words, singles, doubles, marks, table, grid }} = memory;
{prologue}
{captures}
{before}{body}{after}
}}"
        ));
        let marked = as_kernel(&format!(
            "{items}
pub fn launch(queue: &Queue, items: usize, buffers: &Buffers, given: &Row) -> sycl_rs::Result<Event> {{
let Buffers {{ {used}.. }} = buffers;
{captures}
{before}{launch}{after}
}}"
        ));
        let text = as_kernel(&format!("{items}\n{captures}\n{before}|i| {{\n{body}\n}}{after}"));
        let inexact = self.outputs.inexact.join(", ");
        format!(
            "#[allow(warnings, arithmetic_overflow, unconditional_panic, unsafe_op_in_unsafe_fn, clippy::all)]
#[allow(clippy::undocumented_unsafe_blocks)]
mod {name} {{
use sycl_rs_random::prelude::*;
{plain}
mod marked {{
use sycl_rs_random::prelude::*;
{marked}
}}
pub const CASE: Case = Case {{
    name: {name:?}, text: {text:?}, plain, launch: marked::launch, inputs: {inputs}, inexact: &[{inexact}],
    goes_through_deref: {goes_through_deref},
}};
}}
"
        )
    }
}

pub fn of_all(kernels: &[Kernel]) -> String {
    let cases: String = kernels.iter().map(|kernel| format!("{}::CASE, ", kernel.name)).collect();
    kernels.iter().map(Kernel::module).collect::<String>()
        + &format!("const CASES: &[sycl_rs_random::Case] = &[{cases}];\n")
}
