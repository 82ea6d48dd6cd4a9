//! Installs the tools that a task needs and the machine lacks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::site::WASM_TARGET;
use crate::target_folder;

/// The oldest Node.js that Vite runs on.
const NODE_VERSION: [u32; 2] = [20, 19];
const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

pub fn wasm_target(shell: &Shell) -> Result<()> {
    let libraries = cmd!(shell, "rustc --print target-libdir --target {WASM_TARGET}").read()?;
    if !Path::new(&libraries).exists() {
        (cmd!(shell, "rustup target add {WASM_TARGET}").run())
            .with_context(|| format!("install Rust's {WASM_TARGET} target, then try again"))?;
    }
    Ok(())
}

pub fn rust_components(shell: &Shell) -> Result<()> {
    let runs = |tool| cmd!(shell, "cargo {tool} --version").read().is_ok();
    if !runs("fmt") || !runs("clippy") {
        cmd!(shell, "rustup component add rustfmt clippy").run()?;
    }
    Ok(())
}

/// Where the machine's Node.js is too old, a newer one goes into the target folder.
pub fn node(shell: &Shell) -> Result<()> {
    if find(shell, "npm").is_none() {
        system_packages(shell, "Node.js with npm", &["nodejs", "npm"])?;
    }
    let version = cmd!(shell, "node --version").read()?;
    let numbers =
        version.trim_start_matches('v').split('.').map_while(|part| part.parse::<u32>().ok());
    if numbers.lt(NODE_VERSION) {
        let (npm, folder) =
            (find(shell, "npm").context("npm is missing")?, target_folder()?.join("node"));
        cmd!(shell, "{npm} install --no-audit --no-fund --prefix {folder} node@22").run()?;
        let path = shell.var_os("PATH").unwrap_or_default();
        let folders =
            [folder.join("node_modules/.bin")].into_iter().chain(std::env::split_paths(&path));
        shell.set_var("PATH", std::env::join_paths(folders)?);
    }
    Ok(())
}

/// Chromium, and on Linux a Vulkan driver, so that the wgpu tests run with no GPU.
pub fn browser_and_software_gpu(shell: &Shell) -> Result<()> {
    if shell.var_os("CHROMIUM").is_none() && BROWSERS.iter().all(|name| find(shell, name).is_none())
    {
        system_packages(
            shell,
            "Chromium (or set CHROMIUM to its path)",
            &["chromium", "fonts-liberation"],
        )?;
    }
    let has_driver =
        shell.read_dir("/usr/share/vulkan/icd.d").is_ok_and(|drivers| !drivers.is_empty());
    if cfg!(target_os = "linux") && !has_driver {
        system_packages(shell, "Mesa's Vulkan drivers", &["mesa-vulkan-drivers", "libvulkan1"])?;
    }
    Ok(())
}

pub fn firefox(shell: &Shell) -> Result<()> {
    let is_installed = ["firefox-esr", "firefox"].iter().any(|name| find(shell, name).is_some());
    if shell.var_os("FIREFOX").is_none() && !is_installed {
        system_packages(shell, "Firefox (or set FIREFOX to its path)", &["firefox-esr"])?;
    }
    Ok(())
}

/// The Python of an environment in the target folder that has `packages`.
pub fn python(shell: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = target_folder()?.join("python").join(name);
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        if cmd!(shell, "python3 -c 'import ensurepip'").quiet().run().is_err() {
            system_packages(shell, "Python 3 with venv", &["python3-venv"])?;
        }
        cmd!(shell, "python3 -m venv {folder}").run()?;
    }
    cmd!(shell, "{python} -m pip install --quiet --disable-pip-version-check {packages...}")
        .run()?;
    Ok(python)
}

pub fn find(shell: &Shell, program: &str) -> Option<PathBuf> {
    which::which_in(program, shell.var_os("PATH"), shell.current_dir()).ok()
}

fn system_packages(shell: &Shell, what: &str, packages: &[&str]) -> Result<()> {
    ensure!(find(shell, "apt-get").is_some(), "install {what}, then try again");
    let runner = if cmd!(shell, "id -u").read()? == "0" { "env" } else { "sudo" };
    cmd!(shell, "{runner} apt-get update").run()?;
    Ok(cmd!(shell, "{runner} apt-get install --yes --no-install-recommends {packages...}").run()?)
}
