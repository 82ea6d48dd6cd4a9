//! The commands' output in every format, against the files in `tests/golden`.
//!
//! `cargo xtask golden` renews those files.

use ncdre_engine::ModelInfo;
use ncdre_formats::json;
use regex::Regex;

use crate::support::*;

const EXTRACTED: [&str; 10] = [
    "table",
    "jsonl",
    "html",
    "csv",
    "graphml",
    "docred",
    "pubtator",
    "bioc-xml",
    "bioc-json",
    "label-studio",
];

fn output(folder: &Folder, arguments: &[&str]) -> String {
    folder.write("input.jsonl", fixture_text("../golden/input.jsonl"));
    let arguments = [arguments, &["input.jsonl", "--exact", "--backend", "cpu"]].concat();
    folder.ncdre(&arguments).succeeded().to_owned()
}

/// A decimal may differ by 1e-4, as it does between machines, or by one in its last digit.
#[track_caller]
fn assert_golden(name: &str, ours: &str) {
    let path = fixture("../golden").join(name);
    if std::env::var_os("NCDRE_RENEW_GOLDEN").is_some() {
        return std::fs::write(path, ours).unwrap();
    }
    let golden = std::fs::read_to_string(path).unwrap();
    let decimal = Regex::new(r"\d+\.(\d+)(e-\d+)?").unwrap();
    assert_eq!(decimal.replace_all(ours, "#"), decimal.replace_all(&golden, "#"), "{name}");
    for (ours, golden) in decimal.captures_iter(ours).zip(decimal.captures_iter(&golden)) {
        let tolerance = (1.01 * 0.1_f32.powi(golden[1].len() as i32)).max(1e-4);
        assert_close(name, &[ours[0].parse().unwrap()], &[golden[0].parse().unwrap()], tolerance);
    }
}

#[test]
fn extract_writes_the_golden_files() {
    let folder = Folder::new();
    for format in EXTRACTED {
        let ours = output(&folder, &["extract", "--format", format]);
        assert_golden(&format!("extract.{format}"), &ours);
    }
    output(&folder, &["extract", "--format", "brat", "-o", "brat"]);
    assert_golden("extract.brat", str::from_utf8(&folder.read("brat/life.ann")).unwrap());
}

#[test]
fn explain_writes_the_golden_files() {
    for format in ["terminal", "json", "svg"] {
        let arguments = ["explain", "--head", "Berg", "--tail", "Oslo", "--format", format];
        assert_golden(&format!("explain.{format}"), &output(&Folder::new(), &arguments));
    }
}

#[test]
fn the_page_has_the_types_of_our_json() {
    let heading =
        "// `cargo xtask golden` generates this file from the Rust types. Do not edit it.\n";
    let (model, graph) = (json::declaration::<ModelInfo>(), ncdre_engine::graph::declarations());
    let types = [heading, &json::declarations(), &model, &graph].concat();
    assert_golden("../../www/src/json.generated.ts", &types);
}
