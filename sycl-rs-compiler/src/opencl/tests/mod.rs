//! Tests of planning and printing, from programs in the text form.

mod choices;
mod print;
mod variants;

use super::choices::Choices;
use super::{Planner, Source};
use crate::ir::parse;
use crate::passes::tests::launch;
use crate::{DriverBugs, DriverFamily, Kernel, SubGroups, Target};
use std::sync::Arc;

/// Long enough for vectors on every device.
const LONG: &str = "range=4194304";
/// Long enough for a CPU to stream.
const HUGE: &str = "range=33554432";

const COPY: &str = "
    global @a[_]: f32
    global @b[_]: f32
    body {
        %x: f32 = load @b[global_id(0)]
        store @a[global_id(0)], %x
    }";

fn cpu() -> Target {
    Target { streams_stores: true, ..Target::host(2) }
}

fn pocl_7() -> Target {
    Target { bugs: DriverBugs::of(DriverFamily::Pocl { major_version: 7 }), ..cpu() }
}

fn gpu() -> Target {
    Target { is_cpu: false, ..Target::host(132) }
}

fn nvidia() -> Target {
    Target { sub_groups: SubGroups::Ptx, bugs: DriverBugs::of(DriverFamily::Nvidia), ..gpu() }
}

/// For a kernel over a line, from all of its text but the heading.
fn planner(text: &str) -> Planner {
    planner_over("line", text)
}

fn planner_over(launch: &str, text: &str) -> Planner {
    let kernel = Kernel::analyse(parse(&format!("kernel \"k\" {launch}, lowered {text}"))).unwrap();
    Planner::new(Box::leak(Box::new(kernel)))
}

/// `words` describe the [`launch`].
impl Planner {
    fn choices_for(&self, target: &Target, words: &str) -> Choices {
        self.choose(&launch(&self.kernel.program, words), target).unwrap()
    }

    fn source_for(&self, target: &Target, words: &str) -> Arc<Source> {
        self.source(&launch(&self.kernel.program, words), target).unwrap()
    }
}
