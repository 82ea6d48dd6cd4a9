//! Builds what a release publishes.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs::File;
use std::path::Path;

use anyhow::Result;
use flate2::write::GzEncoder;
use xshell::{Shell, cmd};

use crate::paths::target_folder;
use crate::{site, wheel};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROGRAMS: [&str; 2] = ["ncdre", "ncdre-train"];
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
/// Each shell, with the prefix and the suffix of its completion script's file name.
const COMPLETIONS: [[&str; 3]; 4] =
    [["bash", "", ".bash"], ["fish", "", ".fish"], ["zsh", "_", ""], ["powershell", "", ".ps1"]];

pub fn build(shell: &Shell) -> Result<()> {
    let dist = shell.current_dir().join("dist");
    shell.remove_path(&dist)?;
    shell.create_dir(&dist)?;
    programs(shell, &dist)?;
    site::build(shell)?;
    archive(&shell.current_dir().join("www/dist"), &dist, &format!("ncdre-{VERSION}-site"))?;
    npm_package(shell, &dist)?;
    wheel::build(shell, &dist)
}

fn programs(shell: &Shell, dist: &Path) -> Result<()> {
    cmd!(shell, "cargo build --locked --release").run()?;
    let folder = shell.create_temp_dir()?;
    let folder = folder.path();
    for name in PROGRAMS {
        let program = target_folder()?.join(format!("release/{name}{EXE_SUFFIX}"));
        shell.copy_file(&program, folder)?;
        for [kind, prefix, suffix] in COMPLETIONS {
            let script = cmd!(shell, "{program} completions {kind}").output()?.stdout;
            shell.write_file(folder.join(format!("completions/{prefix}{name}{suffix}")), script)?;
        }
    }
    for name in ["docs", "trainer/recipes"] {
        copy_files(shell, shell.read_dir(name)?, &folder.join(name))?;
    }
    copy_files(shell, ["models/README.md"], &folder.join("models"))?;
    copy_files(shell, LICENCES.into_iter().chain(["README.md", "CHANGELOG.md"]), folder)?;
    archive(folder, dist, &format!("ncdre-{VERSION}-{ARCH}-{OS}"))
}

fn npm_package(shell: &Shell, dist: &Path) -> Result<()> {
    let folder = shell.create_temp_dir()?;
    let folder = folder.path();
    let path = folder.to_string_lossy();
    site::npm(shell, &["run", "package", "--", "--outDir", &path])?;
    // The file readers, in their folder, are only the page's.
    let engine = shell.read_dir("www/generated")?.into_iter().filter(|path| path.is_file());
    copy_files(shell, engine, &folder.join("generated"))?;
    copy_files(
        shell,
        LICENCES.into_iter().chain(["models/bundled.ncdre", "www/package/README.md"]),
        folder,
    )?;
    shell.copy_file("models/README.md", folder.join("MODEL.md"))?;
    let manifest = shell.read_file("www/package/manifest.json")?;
    shell.write_file(folder.join("package.json"), manifest.replace("VERSION", VERSION))?;
    site::npm(shell, &["pack", "--silent", &path, "--pack-destination", &dist.to_string_lossy()])
}

fn copy_files(
    shell: &Shell,
    files: impl IntoIterator<Item: AsRef<Path>>,
    folder: &Path,
) -> Result<()> {
    shell.create_dir(folder)?;
    Ok(files.into_iter().try_for_each(|file| shell.copy_file(file, folder))?)
}

/// Packs `folder` into `dist/NAME.tar.gz`, which unpacks to the folder `NAME`.
fn archive(folder: &Path, dist: &Path, name: &str) -> Result<()> {
    let path = dist.join(format!("{name}.tar.gz"));
    let mut archive = tar::Builder::new(GzEncoder::new(File::create(&path)?, Default::default()));
    archive.mode(tar::HeaderMode::Deterministic);
    archive.append_dir_all(name, folder)?;
    archive.into_inner()?.finish()?;
    println!("{}", path.display());
    Ok(())
}
