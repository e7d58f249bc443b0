//! Fences. OpenCL C 1.2 has only `mem_fence`, which acquires and releases within a work-group.
//!
//! That serves for `SeqCst` within a group too: beside a fence, even a load is printed as a read-modify-write, and those
//! that all acquire and release are sequentially consistent. A wider fence is built in the version of OpenCL C that
//! [`Target::device_fence`](crate::Target::device_fence) names. Only a processor whose atomics order all its accesses
//! is left with `mem_fence` there.

use super::Unit;
use crate::CVersion;
use crate::ir::Fence;

const SPACES: &str = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

impl Unit<'_> {
    /// The C statement for a fence.
    pub(super) fn fence(&mut self, fence: Fence) -> String {
        if !fence.device_wide {
            return format!("mem_fence({SPACES});");
        }
        if self.dialect.has_inline_ptx() {
            return "__asm__ volatile(\"membar.gl;\" ::: \"memory\");".into();
        }
        let order = match (fence.acquires, fence.releases) {
            (true, false) => "acquire",
            (false, true) => "release",
            _ => "seq_cst",
        };
        let standard = match self.dialect.device_fence {
            Some(CVersion::V2_0 | CVersion::V3_0) => {
                format!("atomic_work_item_fence({SPACES}, memory_order_{order}, memory_scope_device);")
            }
            Some(CVersion::V1_2) => format!("mem_fence({SPACES});"),
            None => unreachable!("a kernel is refused by a device that lacks its fence"),
        };
        let amd = format!("__builtin_amdgcn_fence(__ATOMIC_{}, \"agent\");", order.to_uppercase());
        let body = format!("#ifdef __AMDGCN__\n{amd}\n#else\n{standard}\n#endif");
        let function = self.function(format!("device_fence_{order}"), "void", "void", |_| body);
        format!("{function}();")
    }
}
