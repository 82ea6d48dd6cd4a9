//! What every integer kernel has in common.

use crate::cpu::attention::Head;

/// A quantised input value.
#[cfg(not(target_arch = "wasm32"))]
pub type Activation = u8;
#[cfg(target_arch = "wasm32")]
pub type Activation = i16;

/// The number of rows that our kernels multiply at once.
pub const KERNEL_ROWS: usize = if cfg!(target_arch = "wasm32") { 4 } else { 6 };

/// Weights that are laid out for one kind of CPU.
pub trait IntegerMatmul: Send + Sync {
    /// The largest quantised activation. The smallest is 0.
    fn max_activation(&self) -> f32;

    /// Multiplies row-major `[rows, inputs]` activations into `[rows, outputs]` totals.
    fn multiply(&self, activations: &[Activation], totals: &mut [i32]);

    /// Writes one head's context, `[queries, head width]`, in the fastest way that this CPU has.
    fn attend(&self, head: Head, context: &mut [f32]);
}
