//! What a generated kernel reads and writes: as buffers, and as plain data that the same text can index.
#![allow(missing_docs, reason = "the fields are the variables of generated source")]

use std::ops::{Index, IndexMut};
use sycl_rs::{Buffer, DeviceCopy, Result, device};
use sycl_rs_random_generator::{COLUMNS, GROUP, Number, OUTPUTS};

#[device]
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Left = -1,
    Straight,
    Right = 300,
}

#[device]
#[derive(Clone, Copy)]
pub struct Pair {
    pub low: i8,
    pub high: u32,
}

macro_rules! row {
    ($($number:ident $ty:ident $bits:ident),*) => {
        /// One work-item's inputs, which it may also change.
        #[derive(Clone, Copy, Default, DeviceCopy)]
        #[repr(C)]
        pub struct Row {
            $(pub $ty: [$ty; COLUMNS]),*
        }

        /// The same inputs by type, column and item.
        pub struct Columns {
            $(pub $ty: Buffer<$ty, 2>),*
        }

        impl Columns {
            fn new(rows: &[Row]) -> Result<Self> {
                let count = rows.len();
                Ok(Self { $($ty: Matrix::new([COLUMNS, count], |at| rows[at % count].$ty[at / count]).buffer()?),* })
            }
        }

        impl Row {
            pub(crate) fn get(&self, number: Number, column: usize) -> u64 {
                match number {
                    $(Number::$number => $bits::from_ne_bytes(self.$ty[column].to_ne_bytes()) as u64),*
                }
            }

            pub(crate) fn set(&mut self, number: Number, column: usize, bits: u64) {
                match number {
                    $(Number::$number => self.$ty[column] = $ty::from_ne_bytes((bits as $bits).to_ne_bytes())),*
                }
            }
        }
    };
}

row!(
    U8 u8 u8, U16 u16 u16, U32 u32 u32, U64 u64 u64, Usize usize usize, I8 i8 u8, I16 i16 u16, I32 i32 u32,
    I64 i64 u64, Isize isize usize, F32 f32 u32, F64 f64 u64
);

#[derive(Clone)]
pub struct Matrix<T> {
    pub(crate) elements: Vec<T>,
    shape: [usize; 2],
}

impl<T: DeviceCopy> Matrix<T> {
    pub(crate) fn new(shape: [usize; 2], element: impl FnMut(usize) -> T) -> Self {
        Self { elements: (0..shape[0] * shape[1]).map(element).collect(), shape }
    }

    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    fn position(&self, [row, column]: [usize; 2]) -> usize {
        assert!(row < self.shape[0] && column < self.shape[1], "index out of bounds: [{row}, {column}]");
        row * self.shape[1] + column
    }

    fn transpose(&mut self) {
        let [rows, columns] = self.shape;
        *self = Self::new([columns, rows], |at| self[[at % rows, at / rows]]);
    }

    fn buffer(&self) -> Result<Buffer<T, 2>> {
        Buffer::from_slice(&self.elements).reshape(self.shape)
    }
}

impl<T: DeviceCopy> Index<[usize; 2]> for Matrix<T> {
    type Output = T;

    fn index(&self, index: [usize; 2]) -> &T {
        &self.elements[self.position(index)]
    }
}

impl<T: DeviceCopy> IndexMut<[usize; 2]> for Matrix<T> {
    fn index_mut(&mut self, index: [usize; 2]) -> &mut T {
        let position = self.position(index);
        &mut self.elements[position]
    }
}

/// Stands in plain Rust for the `NdItem` with this id. Items share only what none of them changes.
pub struct Item(pub usize);

impl Item {
    pub fn local_id(&self, _: usize) -> usize {
        self.0 % GROUP
    }

    pub fn group_id(&self, _: usize) -> usize {
        self.0 / GROUP
    }

    pub fn barrier(&self) {}
}

/// What plain Rust sees.
pub struct Memory<'a> {
    pub rows: &'a mut [Row],
    pub words: &'a mut Matrix<u64>,
    pub singles: &'a mut Matrix<f32>,
    pub doubles: &'a mut Matrix<f64>,
    pub marks: &'a mut [[u32; 2]],
    pub table: &'a [u32],
    pub grid: &'a Matrix<u32>,
}

/// What a kernel sees.
pub struct Buffers {
    pub rows: Buffer<Row>,
    pub columns: Columns,
    pub words: Buffer<u64, 2>,
    pub singles: Buffer<f32, 2>,
    pub doubles: Buffer<f64, 2>,
    pub marks: Buffer<[u32; 2]>,
    pub table: Buffer<u32>,
    pub grid: Buffer<u32, 2>,
}

/// What all items of a launch read.
pub(crate) struct Shared {
    pub given: Row,
    pub table: Vec<u32>,
    pub grid: Matrix<u32>,
}

/// What the items of a launch write.
#[derive(Clone)]
pub(crate) struct State {
    pub rows: Vec<Row>,
    pub words: Matrix<u64>,
    pub singles: Matrix<f32>,
    pub doubles: Matrix<f64>,
    pub marks: Vec<[u32; 2]>,
}

impl State {
    /// The outputs start as an unlikely number, so that a missing write shows. The marks start as a new buffer does.
    pub fn new(rows: Vec<Row>) -> Self {
        fn filled<T: DeviceCopy>(rows: usize, value: T) -> Matrix<T> {
            Matrix { elements: vec![value; rows * OUTPUTS], shape: [rows, OUTPUTS] }
        }
        let items = rows.len();
        Self {
            rows,
            words: filled(items, 54321),
            singles: filled(items, 54321.0),
            doubles: filled(items, 54321.0),
            marks: vec![[0; 2]; items],
        }
    }

    pub fn memory<'a>(&'a mut self, shared: &'a Shared) -> Memory<'a> {
        let Self { rows, words, singles, doubles, marks } = self;
        Memory { rows, words, singles, doubles, marks, table: &shared.table, grid: &shared.grid }
    }

    pub fn transpose_outputs(&mut self) {
        self.words.transpose();
        self.singles.transpose();
        self.doubles.transpose();
    }

    pub fn buffers(&self, shared: &Shared) -> Result<Buffers> {
        Ok(Buffers {
            rows: Buffer::from_slice(&self.rows),
            columns: Columns::new(&self.rows)?,
            words: self.words.buffer()?,
            singles: self.singles.buffer()?,
            doubles: self.doubles.buffer()?,
            marks: Buffer::new(self.marks.len())?,
            table: Buffer::from_slice(&shared.table),
            grid: shared.grid.buffer()?,
        })
    }

    pub fn read(&mut self, buffers: &Buffers) -> Result<()> {
        self.rows = buffers.rows.to_vec()?;
        self.words.elements = buffers.words.to_vec()?;
        self.singles.elements = buffers.singles.to_vec()?;
        self.doubles.elements = buffers.doubles.to_vec()?;
        self.marks = buffers.marks.to_vec()?;
        Ok(())
    }
}
