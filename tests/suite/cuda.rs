//! Compiles the CUDA kernels with the real NVRTC, and with no GPU.
//!
//! `ncdre-train check` runs on a stand-in for the driver, so CubeCL generates and compiles exactly
//! what it would for an H100. No kernel is run.

use std::env::join_paths;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ncdre_kernels::backend::Cpu;
use ncdre_model::encoder::BertConfig;
use ncdre_model::{ClueForm, weights};

use crate::support::*;

/// A model that is just wide enough for int8 weights and for tensor cores.
fn small_model_bytes() -> Vec<u8> {
    let mut file = tiny_model(ClueForm::Normalised);
    let config = &mut file.config;
    config.encoder =
        BertConfig { width: 192, heads: 6, layers: 1, feed_forward_width: 256, ..config.encoder };
    (config.decoder_layers, config.bilinear_block) = (1, 48);
    file.weights = weights::collect(&config.init::<Cpu>(&Default::default()));
    pollster::block_on(file.to_bytes()).unwrap()
}

/// The name of every shader in the kernels' source.
fn our_shaders() -> Vec<String> {
    let shader = regex::Regex::new(r"#\[cube\(launch\w*\)\]\s*(?:pub )?fn (\w+)").unwrap();
    let folders = ["gpu", "train"].map(|it| fixture("../../core/kernels/src").join(it));
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let source: String =
        files.filter_map(|it| fs::read_to_string(it.unwrap().path()).ok()).collect();
    shader.captures_iter(&source).map(|found| found[1].to_owned()).collect()
}

#[test]
fn every_shader_compiles_for_cuda_and_training_takes_tensor_cores() {
    let toolkit = std::env::var_os("NCDRE_CUDA_TOOLKIT").map(PathBuf::from);
    can_test(toolkit.is_some(), "NVRTC, which `cargo xtask test` installs");
    let Some(toolkit) = toolkit else { return };
    let folder = Folder::new();
    folder.write("small.ncdre", small_model_bytes());
    fs::create_dir(folder.path("kernels")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-o"]).arg(folder.path("libcuda.so"));
    assert!(rustc.arg(fixture("cuda_driver.rs")).status().unwrap().success());
    std::os::unix::fs::symlink(toolkit.join("lib/libnvrtc.so.13"), folder.path("libnvrtc.so"))
        .unwrap();

    let mut check = folder.command("ncdre-train", &["check", "--model=small.ncdre", "--steps=1"]);
    check.env("LD_LIBRARY_PATH", join_paths([folder.path(""), toolkit.join("lib")]).unwrap());
    check.env("VK_DRIVER_FILES", "none.json").env("VK_ICD_FILENAMES", "none.json");
    let ran = run(check.env("CUDA_PATH", &toolkit), "");
    // The last step compares the stand-in's zeros with the CPU. A compiler's error would come first.
    assert!(ran.stdout.contains("differ from the CPU's"), "{}{}", ran.stdout, ran.stderr);

    let paths = fs::read_dir(folder.path("kernels")).unwrap().map(|it| it.unwrap().path());
    let kernels: Vec<_> = paths.map(|path| fs::read_to_string(path).unwrap()).collect();
    let shaders = our_shaders();
    assert!(shaders.iter().any(|name| name == "attention"), "{shaders:?}");
    for name in shaders {
        // CubeCL appends the values of any generic parameters.
        let entry = regex::Regex::new(&format!(r"\.entry {name}(_[fn]_\w+)?\(")).unwrap();
        assert!(kernels.iter().any(|ptx| entry.is_match(ptx)), "{name} was not compiled");
    }
    let multiplies_in_tf32 = |line: &str| line.contains("mma.sync") && line.contains(".tf32");
    assert!(kernels.iter().any(|ptx| ptx.lines().any(multiplies_in_tf32)));
    println!("{} kernels were compiled", kernels.len());
}
