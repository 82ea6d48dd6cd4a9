//! From the compiled wasm to its JavaScript bindings and its two modules.

use std::path::Path;

use anyhow::{Context, Result};
use walrus::ir::{self, Instr, InstrLocId, TernOp, TernaryOp, V128Bitselect, VisitorMut};
use wasm_bindgen_cli_support::Bindgen;
use wasmparser::{Validator, WasmFeatures};

/// `ncdre_web_bg.wasm` runs in every browser. `ncdre_web_relaxed.wasm` is faster, and needs relaxed
/// SIMD. One compilation gives both, so that they share one file of bindings and the build is not
/// done twice: see `core/kernels/src/int8/wasm.rs`.
pub fn generate(compiled: &Path, folder: &Path) -> Result<()> {
    // As a library, wasm-bindgen's tool always has the version that the lock file gives the crate.
    let mut output = Bindgen::new()
        .input_path(compiled)
        .web(true)?
        .typescript(true)
        .remove_name_section(true)
        .generate_output()?;
    let relaxed = output.wasm_mut().emit_wasm();
    for (_, function) in output.wasm_mut().funcs.iter_local_mut() {
        let entry = function.entry_block();
        ir::dfs_pre_order_mut(&mut WithoutRelaxedDot, function, entry);
    }
    output.emit(folder)?;
    std::fs::write(folder.join("ncdre_web_relaxed.wasm"), relaxed)?;

    let plain = std::fs::read(folder.join("ncdre_web_bg.wasm"))?;
    (Validator::new_with_features(WasmFeatures::WASM2).validate_all(&plain).map(drop))
        .context("the plain module needs more than WebAssembly 2.0")
}

struct WithoutRelaxedDot;

impl VisitorMut for WithoutRelaxedDot {
    fn visit_instr_mut(&mut self, instruction: &mut Instr, _: &mut InstrLocId) {
        if let Instr::TernOp(TernOp { op: TernaryOp::I32x4RelaxedDotI8x16I7x16AddS }) = instruction
        {
            // It too takes three vectors and gives one.
            *instruction = V128Bitselect {}.into();
        }
    }
}
