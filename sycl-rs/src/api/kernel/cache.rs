//! The compiled kernels. One is compiled for each instantiation, and kept as long as its machine code is.
//!
//! Each value of a `#[specialize]`d capture asks for one more, and so does each length of an array reduction. The first
//! few get theirs. The rest share general kernels that take them as arguments, so that neither builds nor memory grow
//! with the values that a program meets.

use crate::compiler::{Error, Kernel, Result, Target};
use smallvec::SmallVec;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

/// The values that are compiled in.
const SPECIALIZED_VALUES: usize = 32;
/// The same where the general kernel is refused, as when the values are too large to be arguments.
const NECESSARY_VALUES: usize = 1024;

type Numbers = SmallVec<[u64; 4]>;

/// The closure's type, and what else decides its code apart from its [`Values`].
pub(super) type Key = (TypeId, Numbers);

/// What one launch would have compiled in.
#[derive(Default)]
pub(super) struct Values {
    /// The leaves of its specialized captures, and the lengths of its reductions.
    pub exact: Numbers,
    /// What a general kernel keeps of those lengths.
    pub capacities: Numbers,
}

/// Whether a kernel has its exact [`Values`] compiled in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Specialized,
    General,
}

#[derive(Default)]
struct Compiled {
    /// By their exact values. Most kernels have only one.
    specialized: BTreeMap<Numbers, &'static Kernel>,
    /// By their capacities.
    general: BTreeMap<Numbers, Result<&'static Kernel>>,
}

static KERNELS: RwLock<BTreeMap<Key, Compiled>> = RwLock::new(BTreeMap::new());

/// No lock is held while compiling, so `keep` may find that another thread was first.
fn update<T>(key: &Key, keep: impl FnOnce(&mut Compiled) -> T) -> T {
    keep(KERNELS.write().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default())
}

fn leak(kernel: Kernel) -> &'static Kernel {
    Box::leak(Box::new(kernel))
}

/// `target` is the device that is to run the kernel.
pub(super) fn find_or_compile(
    key: &Key,
    values: &Values,
    target: &Target,
    compile: impl Fn(Form) -> Result<Kernel>,
) -> Result<&'static Kernel> {
    let mut count = 0;
    let mut general = None;
    if let Some(compiled) = KERNELS.read().unwrap_or_else(PoisonError::into_inner).get(key) {
        if let Some(kernel) = compiled.specialized.get(&values.exact) {
            return Ok(kernel);
        }
        count = compiled.specialized.len();
        general = compiled.general.get(&values.capacities).cloned();
    }
    if count >= SPECIALIZED_VALUES {
        let general = general.unwrap_or_else(|| {
            let kernel = compile(Form::General);
            let capacities = values.capacities.clone();
            update(key, |compiled| compiled.general.entry(capacities).or_insert_with(|| kernel.map(leak)).clone())
        });
        match general.and_then(|kernel| kernel.check_features(target).map(|()| kernel)) {
            Ok(kernel) => return Ok(kernel),
            Err(Error { kind, message }) if count >= NECESSARY_VALUES => {
                let cause = format!("`#[specialize]` has compiled in {count} values, and later ones are arguments");
                return Err(Error::new(kind, format!("{message}; {cause}")));
            }
            Err(_) => {}
        }
    }
    let kernel = compile(Form::Specialized)?;
    Ok(update(key, |compiled| *compiled.specialized.entry(values.exact.clone()).or_insert_with(|| leak(kernel))))
}
