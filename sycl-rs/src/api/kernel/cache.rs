//! The compiled kernels. One is compiled for each instantiation, and kept as long as its machine code is.
//!
//! `#[specialize]` asks for one more with each value. The first few values get theirs, and the rest share a general
//! kernel that takes them as arguments, so that neither builds nor memory grow with the values that a program meets.

use crate::compiler::{Error, Kernel, Result, Target};
use smallvec::SmallVec;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

/// The values that are compiled in.
const SPECIALIZED_VALUES: usize = 32;
/// The same where the general kernel is refused, as when the values are too large to be arguments.
const NECESSARY_VALUES: usize = 1024;

/// The closure's type, and what else decides its code apart from specialized captures.
pub(super) type Key = (TypeId, SmallVec<[u64; 4]>);

/// How a kernel gets its specialized captures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Specialized,
    General,
}

#[derive(Default)]
struct Compiled {
    /// By the leaves of those captures. A kernel that has none is the only entry.
    specialized: Vec<(Box<[u64]>, &'static Kernel)>,
    general: Option<Result<&'static Kernel>>,
}

impl Compiled {
    fn find(&self, constants: &[u64]) -> Option<&'static Kernel> {
        self.specialized.iter().find(|(leaves, _)| **leaves == *constants).map(|&(_, kernel)| kernel)
    }
}

static KERNELS: RwLock<BTreeMap<Key, Compiled>> = RwLock::new(BTreeMap::new());

/// No lock is held while compiling, so `keep` may find that another thread was first.
fn update<T>(key: &Key, keep: impl FnOnce(&mut Compiled) -> T) -> T {
    keep(KERNELS.write().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default())
}

fn leak(kernel: Kernel) -> &'static Kernel {
    Box::leak(Box::new(kernel))
}

/// `constants` are the leaves of the specialized captures, and `target` is the device that is to run the kernel.
pub(super) fn find_or_compile(
    key: &Key,
    constants: &[u64],
    target: &Target,
    compile: impl Fn(Form) -> Result<Kernel>,
) -> Result<&'static Kernel> {
    let mut values = 0;
    let mut general = None;
    if let Some(compiled) = KERNELS.read().unwrap_or_else(PoisonError::into_inner).get(key) {
        if let Some(kernel) = compiled.find(constants) {
            return Ok(kernel);
        }
        values = compiled.specialized.len();
        general = compiled.general.clone();
    }
    if values >= SPECIALIZED_VALUES {
        let general = general.unwrap_or_else(|| {
            let kernel = compile(Form::General);
            update(key, |compiled| compiled.general.get_or_insert_with(|| kernel.map(leak)).clone())
        });
        match general.and_then(|kernel| kernel.check_features(target).map(|()| kernel)) {
            Ok(kernel) => return Ok(kernel),
            Err(Error { kind, message }) if values >= NECESSARY_VALUES => {
                let cause = format!("`#[specialize]` has compiled in {values} values, and later ones are arguments");
                return Err(Error::new(kind, format!("{message}; {cause}")));
            }
            Err(_) => {}
        }
    }
    let kernel = compile(Form::Specialized)?;
    Ok(update(key, |compiled| {
        compiled.find(constants).unwrap_or_else(|| {
            let kernel = leak(kernel);
            compiled.specialized.push((constants.into(), kernel));
            kernel
        })
    }))
}
