//! Installs the tools that a task needs and the machine lacks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::paths::target_folder;

pub const PYTHON_LINTERS: [&str; 2] = ["ruff==0.16.9", "mypy==2.3.0"];

/// A program, with its names in the usual package managers.
pub struct Package {
    pub what: &'static str,
    pub apt: &'static [&'static str],
    pub brew: &'static str,
    pub winget: &'static str,
}

const JAVA: Package = Package {
    what: "Java 17 or later, for Spark",
    apt: &["default-jre-headless"],
    brew: "--cask temurin@21",
    winget: "EclipseAdoptium.Temurin.21.JRE",
};
const NODE: Package = Package {
    what: "Node.js with npm",
    apt: &["nodejs", "npm"],
    brew: "node",
    winget: "OpenJS.NodeJS.LTS",
};
const PYTHON: Package = Package {
    what: "Python 3.11 or later, with venv",
    apt: &["python3-venv"],
    brew: "python",
    winget: "Python.Python.3.13",
};

impl Package {
    /// Installs the package with apt. On a system without apt, the error says what to install.
    pub fn install(&self, shell: &Shell) -> Result<()> {
        let Self { what, apt, brew, winget } = *self;
        match std::env::consts::OS {
            "macos" => bail!("install {what}, as with `brew install {brew}`, then try again"),
            "windows" => bail!("install {what}, as with `winget install {winget}`, then try again"),
            _ => install_with_apt(shell, what, apt),
        }
    }
}

/// Installs the standard library for `target`.
pub fn rust_target(shell: &Shell, target: &str) -> Result<()> {
    let libraries = cmd!(shell, "rustc --print target-libdir --target {target}").read()?;
    if !Path::new(&libraries).exists() {
        (cmd!(shell, "rustup target add {target}").run())
            .with_context(|| format!("install Rust's {target} target, then try again"))?;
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

/// Installs Java if none runs. macOS has a `java` that only says so.
pub fn java(shell: &Shell) -> Result<()> {
    if cmd!(shell, "java -version").quiet().ignore_stderr().run().is_err() {
        JAVA.install(shell)?;
    }
    Ok(())
}

/// Installs Node.js if it is missing. If Vite does not support the machine's version, a supported
/// one is installed in the target folder and put on the `PATH`.
pub fn node(shell: &Shell) -> Result<()> {
    if find(shell, "npm").is_none() {
        NODE.install(shell)?;
    }
    let version = cmd!(shell, "node --version").read()?;
    if !vite_runs_on(&version) {
        eprintln!(
            "Vite does not run on Node.js {version}, so version 22 goes into the target folder"
        );
        let (npm, folder) =
            (find(shell, "npm").context("npm is missing")?, target_folder()?.join("node"));
        cmd!(shell, "{npm} install --no-audit --no-fund --prefix {folder} node@22").run()?;
        let path = shell.var_os("PATH").unwrap_or_default();
        let folders =
            [folder.join("node_modules/node/bin")].into_iter().chain(std::env::split_paths(&path));
        shell.set_var("PATH", std::env::join_paths(folders)?);
    }
    Ok(())
}

/// Vite asks for `^20.19.0 || >=22.12.0`.
fn vite_runs_on(node_version: &str) -> bool {
    let mut numbers =
        node_version.trim_start_matches('v').split('.').map(|it| it.parse().unwrap_or(0_u32));
    matches!(
        (numbers.next(), numbers.next()),
        (Some(20), Some(19..)) | (Some(22), Some(12..)) | (Some(23..), _)
    )
}

/// On Linux, installs a Vulkan driver if there is none, so that the wgpu tests run with no GPU.
pub fn software_gpu(shell: &Shell) -> Result<()> {
    let has_driver =
        shell.read_dir("/usr/share/vulkan/icd.d").is_ok_and(|drivers| !drivers.is_empty());
    if cfg!(target_os = "linux") && !has_driver {
        install_with_apt(shell, "Mesa's Vulkan drivers", &["mesa-vulkan-drivers", "libvulkan1"])?;
    }
    Ok(())
}

/// On Linux, installs NVRTC and CUDA's headers from PyPI, so that a test can compile the kernels.
pub fn cuda_compiler(shell: &Shell) -> Result<()> {
    if cfg!(target_os = "linux") {
        let packages =
            ["nvrtc", "runtime", "crt", "cccl"].map(|it| format!("nvidia-cuda-{it}==13.0.*"));
        let python = python(shell, "cuda", &packages.each_ref().map(String::as_str))?;
        let script = "import sysconfig; print(sysconfig.get_path('purelib'))";
        let installed = cmd!(shell, "{python} -c {script}").read()?;
        // Setting `CUDA_PATH` here would make cargo build the CUDA back end again.
        shell.set_var("NCDRE_CUDA_TOOLKIT", Path::new(&installed).join("nvidia/cu13"));
    }
    Ok(())
}

/// Sets up a virtual environment with `packages` in the target folder, and returns its Python.
pub fn python(shell: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let folder = target_folder()?.join("python").join(name);
    let (system, within) =
        if cfg!(windows) { ("python", "Scripts/python.exe") } else { ("python3", "bin/python") };
    let python = folder.join(within);
    // An environment breaks when the Python that made it is upgraded.
    if cmd!(shell, "{python} -m pip --version").quiet().ignore_stderr().read().is_err() {
        if cmd!(shell, "{system} -c 'import ensurepip'").quiet().run().is_err() {
            PYTHON.install(shell)?;
        }
        cmd!(shell, "{system} -m venv --clear {folder}").run()?;
    }
    cmd!(shell, "{python} -m pip install --quiet --disable-pip-version-check {packages...}")
        .run()?;
    Ok(python)
}

pub fn find(shell: &Shell, program: &str) -> Option<PathBuf> {
    which::which_in(program, shell.var_os("PATH"), shell.current_dir()).ok()
}

fn install_with_apt(shell: &Shell, what: &str, packages: &[&str]) -> Result<()> {
    if find(shell, "apt-get").is_none() {
        bail!("install {what} with your package manager, then try again");
    }
    let runner = if cmd!(shell, "id -u").read()? == "0" { "env" } else { "sudo" };
    cmd!(shell, "{runner} apt-get update").run()?;
    Ok(cmd!(shell, "{runner} apt-get install --yes --no-install-recommends {packages...}").run()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_versions_of_node_that_vite_refuses_are_refused() {
        for version in ["v18.20.4", "v20.18.3", "v21.7.3", "v22.11.0", ""] {
            assert!(!super::vite_runs_on(version), "{version}");
        }
        for version in ["v20.19.0", "v22.12.0", "v23.0.0", "v24.1.0"] {
            assert!(super::vite_runs_on(version), "{version}");
        }
    }
}
