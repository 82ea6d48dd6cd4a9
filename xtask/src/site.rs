//! Builds the page.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::paths::{WASM_TARGET, target_folder};
use crate::{bindings, setup};

pub fn build(shell: &Shell) -> Result<()> {
    generate_bindings(shell)?;
    npm(shell, &["run", "build"])
}

/// Prepares everything that the page's source imports: its npm packages and `www/generated`.
pub fn generate_bindings(shell: &Shell) -> Result<()> {
    setup::node(shell)?;
    npm(shell, &["install", "--no-save", "--no-audit", "--no-fund"])?;
    setup::rust_target(shell, WASM_TARGET)?;
    cmd!(shell, "cargo build --locked --release --package ncdre-web --target {WASM_TARGET}")
        .run()?;
    let compiled = target_folder()?.join(WASM_TARGET).join("release/ncdre_web.wasm");
    bindings::generate(&compiled, &shell.current_dir().join("www/generated"))
}

pub fn npm(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let npm = setup::find(shell, "npm").unwrap_or_else(|| "npm".into());
    let _www = shell.push_dir("www");
    Ok(cmd!(shell, "{npm} {arguments...}").run()?)
}
