//! Moves one number between a leaf and memory.

/// # Safety
/// `bytes` is a primitive's size, and that many are readable at `at` and initialised.
#[inline(always)]
pub unsafe fn read(at: *const u8, bytes: usize) -> u64 {
    // SAFETY: by the caller's promise. Arrays of bytes need no alignment.
    unsafe {
        match bytes {
            1 => *at as u64,
            2 => u16::from_ne_bytes(*at.cast()) as u64,
            4 => u32::from_ne_bytes(*at.cast()) as u64,
            _ => u64::from_ne_bytes(*at.cast()),
        }
    }
}

/// # Safety
/// `bytes` is a primitive's size, and that many are writable at `at`.
#[inline(always)]
pub unsafe fn write(at: *mut u8, bytes: usize, leaf: u64) {
    // SAFETY: as for `read`.
    unsafe {
        match bytes {
            1 => *at = leaf as u8,
            2 => *at.cast() = (leaf as u16).to_ne_bytes(),
            4 => *at.cast() = (leaf as u32).to_ne_bytes(),
            _ => *at.cast() = leaf.to_ne_bytes(),
        }
    }
}
