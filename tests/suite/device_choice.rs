//! When work moves between the CPU and a GPU, and what becomes of it when a device fails.

use std::cell::Cell;
use std::sync::Arc;

use ncdre_document::{Definition, Document};
use ncdre_engine::auto::{Rule, Workload};
use ncdre_engine::{AsyncExtractor, Error, Job, Model, Options, PendingJob, Pool, device_test};
use ncdre_kernels::backend::{Cpu, PlainCpu};
use ncdre_model::nn::retry_smaller;
use ncdre_model::{ClueForm, ModelFile, Precision, weights};
use pollster::block_on;
use serde_json::{Value, json};

use crate::support::*;

/// A document of `words` words, three of them names.
fn line(words: usize) -> String {
    let entity = |at: usize| json!({"type": "PER", "mentions": [{"start": at, "end": at + 1}]});
    format!("{}\n", json!({"text": "a ".repeat(words), "entities": ([0, 4, 8].map(entity))}))
}

#[test]
fn a_batch_is_halved_until_the_device_takes_it() {
    let on_device_that_takes = |most: usize| {
        let run = async |part: &[u8]| match part.len() <= most {
            true => Ok(part.to_vec()),
            false => Err(Error::Device("out of memory".into())),
        };
        block_on(retry_smaller(&[1, 2, 3, 4, 5, 6, 7], run))
    };
    for most in 1..=7 {
        assert_eq!(on_device_that_takes(most).unwrap(), [1, 2, 3, 4, 5, 6, 7]);
    }
    assert_eq!(on_device_that_takes(0).unwrap_err().kind(), "device");
}

#[test]
fn a_gpu_gets_only_the_sizes_of_work_at_which_it_was_faster() {
    let rule = Rule::default();
    // The CPU does a piece of 100 tokens in 0.25 s.
    let race = |overhead: f64, each: f64, cpu_workers| {
        let mut workload = Workload::default();
        for _ in 0..20 {
            assert!(workload.take_sample(rule).is_none());
            workload.record(|| (), 100, 0.25);
        }
        let (sample, clock) = (workload.take_sample(rule).unwrap(), Cell::new(0.0));
        workload.record(|| (), 100, 9.0);
        assert!(workload.take_sample(rule).is_none());
        let on_gpu = async |work: Vec<()>| {
            clock.set(clock.get() + overhead + each * work.len() as f64);
            Ok(())
        };
        block_on(sample.race(rule, cpu_workers, || clock.get(), on_gpu)).unwrap()
    };
    assert_eq!(race(0.01, 0.1, 1), Some(100));
    assert_eq!(race(0.5, 0.1, 1), Some(2000));
    assert_eq!(race(0.01, 0.1, 4), None);
    assert_eq!(race(0.0, 0.24, 1), None);
}

#[test]
fn a_pool_gives_what_one_extractor_gives_alone() {
    /// Passes each job through JSON, as a browser's workers do.
    struct Helper(Arc<AsyncExtractor>);
    impl Pool for Helper {
        fn submit(&self, jobs: Vec<Job>) -> Vec<PendingJob> {
            let start = |job: Job| -> PendingJob {
                let (helper, job) = (self.0.clone(), serde_json::from_value(json!(job)).unwrap());
                Box::pin(async move { Ok(helper.work(&[job]).await?.remove(0)) })
            };
            jobs.into_iter().map(start).collect()
        }
    }
    let load = || AsyncExtractor::on_cpu(Model::bundled(), false).unwrap();
    let (alone, mut pooled) = (Arc::new(load()), load());
    pooled.use_pool(Box::new(Helper(alone.clone())));
    let text = device_test::document(8, &alone.info().schema.entity_types).unwrap().text.repeat(3);
    let schema = [Definition::named("place of birth"), Definition::named("studied law in")];
    for schema in [None, Some(&schema[..])] {
        let [alone, pooled] = [&*alone, &pooled].map(|extractor| {
            block_on(extractor.set_schema(schema)).unwrap();
            let documents = vec![Document::new("", text.clone()).unwrap()];
            block_on(extractor.extract_many(documents, Options::default())).unwrap().remove(0)
        });
        assert!(!alone.facts.is_empty());
        assert_eq!(pooled.facts, alone.facts);
    }
}

#[test]
fn padded_batches_pass_the_device_check_and_numbers_that_are_not_finite_fail_it() {
    let check = |file: &ModelFile| {
        block_on(file.compare_with_cpu::<PlainCpu>(Precision::F32, &Default::default()))
    };
    let mut file = tiny_model(ClueForm::Normalised);
    check(&file).unwrap();
    file.weights.get_mut("tagger.tags.bias").unwrap().as_mut_slice::<f32>().unwrap()[0] = f32::NAN;
    assert_eq!(check(&file).unwrap_err().kind(), "device");
}

#[cfg(all(feature = "wgpu", target_os = "linux"))]
#[test]
fn a_small_job_opens_no_driver_and_wgpu_with_no_adapter_is_refused() {
    let folder = Folder::new();
    let without_drivers = |backend| {
        let mut command =
            folder.command("ncdre", &["extract", "--text", BORN, "--backend", backend]);
        command.env("VK_DRIVER_FILES", "none.json").env("VK_ICD_FILENAMES", "none.json");
        // The Vulkan loader then speaks as soon as it is opened.
        run(command.env("VK_LOADER_DEBUG", "all"), "")
    };
    let automatic = without_drivers("auto");
    assert!(automatic.succeeded().contains("place of birth"));
    assert_eq!(automatic.stderr, "ncdre: running on the CPU\n");
    let demanded = without_drivers("wgpu");
    demanded.failed_with("cannot run on wgpu: no GPU was found");
    demanded.failed_with("none.json");
}

/// The tiny model with feed-forward layers so wide that 1,200 rows pass the 128 MiB that a software
/// adapter allows a buffer.
fn wide_model() -> Vec<u8> {
    let mut file = tiny_model(ClueForm::Normalised);
    (file.config.encoder.feed_forward_width, file.config.encoder.layers) = (28_000, 1);
    file.config.decoder_layers = 1;
    file.weights = weights::collect(&file.config.init::<Cpu>(&Default::default()));
    block_on(file.to_bytes()).unwrap()
}

#[cfg(feature = "wgpu")]
#[test]
fn work_too_large_for_the_gpu_is_done_in_parts_or_on_the_cpu() {
    let folder = Folder::new();
    folder.write("wide.ncdre", wide_model());
    let scores = |documents: &[Value]| {
        let mut facts = Vec::from_iter(documents.iter().flat_map(|it| items(&it["relations"])));
        facts.sort_by_key(|it| ["head", "tail", "relation"].map(|key| it[key].to_string()));
        Vec::from_iter(facts.iter().map(|fact| number(&fact["score"])))
    };
    let options = ["in.jsonl", "--model", "wide.ncdre", "--exact", "--threshold", "0"];
    for (input, needs_cpu) in [(line(300).repeat(5), false), (line(1000), true)] {
        folder.write("in.jsonl", input);
        let on_gpu = ["extract", "--backend", "wgpu", "--format", "jsonl"];
        let ran = folder.ncdre(&[&on_gpu[..], &options[..]].concat());
        assert_close("scores", &scores(&ran.json()), &scores(&folder.extract(&options)), 1e-3);
        if can_test(ran.stderr.contains("llvmpipe"), "an adapter with small buffers") {
            let moved = ran.stderr.contains("now running on the CPU (wgpu");
            assert_eq!(moved, needs_cpu, "{}", ran.stderr);
        }
    }
}

#[cfg(feature = "wgpu")]
#[test]
fn a_batch_that_one_thread_must_halve_does_not_cost_the_other_its_gpu() {
    use ncdre_engine::{Device, Extractor, Settings};

    let settings = Settings { device: Device::Gpu, ..Settings::default() };
    let extractor = Extractor::new(Model::from_bytes(wide_model()), settings).unwrap();
    let extract = |lines: String| {
        let results = extractor.extract_many(read_documents(lines), Options::default());
        results.for_each(|result| drop(result.unwrap()));
    };
    // The short documents keep both threads busy, so that the long ones wait and form a batch.
    extract(line(10).repeat(2) + &line(300).repeat(3));
    (0..8).for_each(|_| extract(line(10)));
    assert!(extractor.device().to_string().starts_with("wgpu"), "{}", extractor.device());
}

#[cfg(feature = "wgpu")]
#[test]
fn a_heatmap_too_large_for_the_gpu_comes_from_the_cpu() {
    let folder = Folder::new();
    folder.write("wide.ncdre", wide_model()).write("in.jsonl", line(1000));
    let [gpu, cpu] = ["wgpu", "cpu"].map(|backend| {
        let pair = ["explain", "in.jsonl", "--head", "#0", "--tail", "#1", "--format", "json"];
        let options = ["--model", "wide.ncdre", "--exact", "--backend", backend];
        folder.ncdre(&[&pair[..], &options[..]].concat())
    });
    let [found, expected] = [&gpu, &cpu].map(|ran| {
        Vec::from_iter(items(&ran.json()[0]["words"]).iter().map(|word| number(&word["weight"])))
    });
    assert_close("weights", &found, &expected, 1e-4);
    if can_test(gpu.stderr.contains("llvmpipe"), "an adapter with small buffers") {
        assert!(gpu.stderr.contains("now running on the CPU (wgpu"), "{}", gpu.stderr);
    }
}

#[cfg(feature = "wgpu")]
#[test]
fn a_training_step_too_large_for_the_gpu_is_an_error_and_leaves_no_model() {
    let folder = Folder::new();
    let info = folder.ncdre(&["info"]);
    if !can_test(info.succeeded().contains("llvmpipe"), "an adapter with small buffers") {
        return;
    }
    let recipe = r#"
        name = "wider"
        start_from = "wide.ncdre"
        seed = 1
        [[stage]]
        name = "relations"
        objective = { kind = "relations", dropout = 0 }
        data = [{ file = "in.jsonl" }]
        epochs = 1
        documents_per_step = 1
        rates = { "ncdre.classifier" = 1e-4 }"#;
    folder.write("wide.ncdre", wide_model()).write("recipe.toml", recipe);
    folder.write("in.jsonl", line(1000).replacen('{', r#"{"done": true, "relations": [], "#, 1));
    let ran = folder.trainer(&["train", "recipe.toml", "--backend", "wgpu", "--run", "run"]);
    assert!(ran.stderr.contains("0 of 1 steps done"), "{}", ran.stderr);
    ran.failed_with("bytes is over its limit");
    for file in ["relations.checkpoint", "relations.ncdre", "wider.ncdre"] {
        assert!(!folder.path("run").join(file).exists(), "{file}");
    }
}

#[cfg(feature = "wgpu")]
#[test]
fn auto_starts_on_the_cpu_and_moves_only_to_a_gpu_that_wins_its_trial() {
    use ncdre_engine::{DeviceInfo, Extractor, Settings};

    let document = read_documents(line(20)).remove(0);
    let options = Options { threshold: 0.0, ..Options::default() };
    let scores = |document: Document| Vec::from_iter(document.facts.iter().flat_map(|it| it.score));
    // A speed-up of 0 or of infinity decides the trial, whatever the times are.
    for (min_speed_up, verdict) in [(0.0, "wgpu ("), (f64::INFINITY, "the CPU (wgpu (")] {
        let rule = Rule { after_seconds: 0.0, min_speed_up, tries_software: true };
        let settings = Settings { exact: true, ..Settings::default() };
        let model = Model::from_bytes(tiny_model_bytes());
        let extractor = Extractor::with_rule(model, settings, rule).unwrap();
        let extract = || scores(extractor.extract_document(document.clone(), options).unwrap());
        let (on_cpu, mut reading) = (extract(), extractor.read(document.clone(), options).unwrap());
        let untried = DeviceInfo::Cpu { reason: None };
        assert_eq!(extractor.device(), &untried);

        assert_eq!(extract(), on_cpu);
        while extractor.device() == &untried {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        assert!(extractor.device().to_string().starts_with(verdict), "{}", extractor.device());
        assert_close("scores", &extract(), &on_cpu, 1e-4);
        extractor.find_facts(&mut reading, options).unwrap();
        assert_close("a reading from before", &scores(reading.into_document()), &on_cpu, 1e-4);
        assert!(extractor.device().to_string().starts_with(verdict), "{}", extractor.device());
    }
}
