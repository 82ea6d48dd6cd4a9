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
    // Built together, the modules would get the features that each other's dependencies ask for.
    for package in ["ncdre-web", "ncdre-web-readers"] {
        cmd!(shell, "cargo build --locked --release --package {package} --target {WASM_TARGET}")
            .run()?;
    }
    let compiled = target_folder()?.join(WASM_TARGET).join("release");
    let generated = shell.current_dir().join("www/generated");
    bindings::generate(&compiled.join("ncdre_web.wasm"), &generated)?;
    bindings::generate_readers(&compiled.join("ncdre_web_readers.wasm"), &generated.join("readers"))
}

pub fn npm(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let npm = setup::find(shell, "npm").unwrap_or_else(|| "npm".into());
    let _www = shell.push_dir("www");
    Ok(cmd!(shell, "{npm} {arguments...}").run()?)
}
