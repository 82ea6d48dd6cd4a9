//! Where the builds go.

use std::path::PathBuf;

use anyhow::{Context, Result};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// Cargo's target folder, found from this program's own path, `TARGET/release/xtask`.
pub fn target_folder() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    Ok(program.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned())
}
