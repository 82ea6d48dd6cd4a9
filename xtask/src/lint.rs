//! Checks formatting, lints, types and documentation.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::paths::WASM_TARGET;
use crate::{setup, site, wheel};

const OTHER_PLATFORMS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
/// The `links` keys of the dependencies that compile C. Overriding them skips their build scripts,
/// which a type check does not need.
const C_LIBRARIES: [&str; 2] = ["mimalloc", "ring_core_0_17_14_"];

pub fn run(shell: &Shell) -> Result<()> {
    rust(shell)?;
    page(shell)?;
    python(shell)
}

/// Type-checks the programs for Windows and for Arm macOS, without their GPU back ends.
pub fn other_platforms(shell: &Shell) -> Result<()> {
    for target in OTHER_PLATFORMS {
        setup::rust_target(shell, target)?;
        let skip = |library| format!("--config=target.{target}.{library}.rustc-link-lib=[]");
        let skipped = C_LIBRARIES.map(skip);
        let packages = ["ncdre", "ncdre-train", "xtask"].map(|name| format!("--package={name}"));
        cmd!(shell, "cargo check --locked --release --no-default-features --target {target} {packages...} {skipped...}")
            .run()?;
    }
    Ok(())
}

fn rust(shell: &Shell) -> Result<()> {
    setup::rust_components(shell)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --release --workspace --all-targets -- -D warnings")
        .run()?;
    let documentation = cmd!(shell, "cargo doc --locked --release --workspace --lib --no-deps");
    Ok(documentation.env("RUSTDOCFLAGS", "-D warnings").run()?)
}

fn page(shell: &Shell) -> Result<()> {
    site::generate_bindings(shell)?;
    cmd!(
        shell,
        "cargo clippy --locked --release --package ncdre-web --target {WASM_TARGET} -- -D warnings"
    )
    .run()?;
    site::npm(shell, &["run", "lint"])?;
    site::npm(shell, &["run", "typecheck"])
}

fn python(shell: &Shell) -> Result<()> {
    let linters = setup::python(shell, "linters", &setup::PYTHON_LINTERS)?;
    let scripts = ["tests/reference", "bench", "corpus/tools"].map(|folder| (folder, &linters));
    for (folder, python) in scripts.into_iter().chain([("python", &wheel::environment(shell)?)]) {
        let _within = shell.push_dir(folder);
        cmd!(shell, "{python} -m ruff check --no-cache").run()?;
        cmd!(shell, "{python} -m ruff format --no-cache --check").run()?;
        cmd!(shell, "{python} -m mypy --strict .").run()?;
    }
    Ok(())
}
