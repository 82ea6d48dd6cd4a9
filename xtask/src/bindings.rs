//! Generates the JavaScript bindings and the wasm modules from the compiled wasm.

use std::path::Path;

use anyhow::{Context, Result};
use walrus::ir::{
    self, BinaryOp, Binop, Instr, InstrLocId, TernOp, TernaryOp, V128Bitselect, VisitorMut,
};
use wasm_bindgen_cli_support::Bindgen;
use wasmparser::{Validator, WasmFeatures};

/// `ncdre_web_bg.wasm` runs in every browser. `ncdre_web_relaxed.wasm` is faster, and needs relaxed
/// SIMD. One compilation gives both, so that they share one file of bindings and the build is not
/// done twice: see `core/kernels/src/int8/wasm.rs`.
pub fn generate(compiled: &Path, folder: &Path) -> Result<()> {
    let mut output = bindgen(compiled)?.generate_output()?;
    let relaxed = output.wasm_mut().emit_wasm();
    for (_, function) in output.wasm_mut().funcs.iter_local_mut() {
        let entry = function.entry_block();
        ir::dfs_pre_order_mut(&mut WithoutRelaxedSimd, function, entry);
    }
    output.emit(folder)?;
    std::fs::write(folder.join("ncdre_web_relaxed.wasm"), relaxed)?;

    // A copy of the bindings gives the npm package's WebGPU an instance of its own, so that a panic
    // there leaves the CPU's working.
    for extension in ["js", "d.ts"] {
        let path = |stem: &str| folder.join(format!("{stem}.{extension}"));
        std::fs::copy(path("ncdre_web"), path("ncdre_web_gpu"))?;
    }

    let plain = std::fs::read(folder.join("ncdre_web_bg.wasm"))?;
    (Validator::new_with_features(WasmFeatures::WASM2).validate_all(&plain).map(drop))
        .context("the plain module needs more than WebAssembly 2.0")
}

/// The module of the file readers can be reset, since a parser may panic.
pub fn generate_readers(compiled: &Path, folder: &Path) -> Result<()> {
    bindgen(compiled)?.reset_state_function(true).generate(folder)
}

/// Using wasm-bindgen as a library keeps its version equal to the crate's in the lock file.
fn bindgen(compiled: &Path) -> Result<Bindgen> {
    let mut bindgen = Bindgen::new();
    bindgen.input_path(compiled).web(true)?.typescript(true).remove_name_section(true);
    Ok(bindgen)
}

struct WithoutRelaxedSimd;

impl VisitorMut for WithoutRelaxedSimd {
    fn visit_instr_mut(&mut self, instruction: &mut Instr, _: &mut InstrLocId) {
        if let Instr::TernOp(TernOp { op: TernaryOp::I32x4RelaxedDotI8x16I7x16AddS }) = instruction
        {
            // `v128.bitselect` has the same type, three vectors to one, so the module stays valid.
            *instruction = V128Bitselect {}.into();
        } else if let Instr::Binop(Binop { op }) = instruction {
            // The compiler picks these itself near the dot product. The plain forms are among the
            // behaviours that they allow.
            match op {
                BinaryOp::F32x4RelaxedMin => *op = BinaryOp::F32x4PMin,
                BinaryOp::F32x4RelaxedMax => *op = BinaryOp::F32x4PMax,
                _ => {}
            }
        }
    }
}
