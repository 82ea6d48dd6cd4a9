//! Prints, as JSON, the median milliseconds of each stage for each document of a file.

use std::fs::{self, File};
use std::time::Instant;

use ncdre_formats as formats;
use ncdre_kernels::backend::Cpu;
use ncdre_model::{ModelFile, Precision};
use ncdre_pipeline::{Options, Pipeline};
use pollster::block_on;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 21;

fn timed<T>(work: impl Future<Output = ncdre_model::Result<T>>) -> (T, f64) {
    let start = Instant::now();
    (block_on(work).unwrap(), 1e3 * start.elapsed().as_secs_f64())
}

fn main() {
    let [model, documents] =
        [1, 2].map(|at| std::env::args().nth(at).expect("give MODEL DOCUMENTS"));
    let model = ModelFile::from_bytes(&fs::read(model).unwrap()).unwrap();
    let pipeline = Pipeline::<Cpu>::new(model, Precision::Int8, &Default::default()).unwrap();
    for record in formats::read(&documents, File::open(&documents).unwrap(), &Default::default()) {
        let document = record.unwrap().document;
        let round = |_| {
            let (_, with_tagging) =
                timed(pipeline.read(document.raw(), Default::default(), |_| ()));
            let (_, tokenising) =
                timed(pipeline.read(document.clone(), Default::default(), |_| ()));
            let (mut reading, total) =
                timed(pipeline.extract(document.clone(), Options::default(), |_| ()));
            let (_, encoding) = timed(pipeline.what_if(&mut reading, [0, 1], None, &[]));
            [with_tagging - tokenising, tokenising, encoding, total - tokenising - encoding]
        };
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let medians = [0, 1, 2, 3].map(|stage| {
            let mut times: Vec<_> = rounds.iter().map(|round| round[stage]).collect();
            times.sort_by(f64::total_cmp);
            times[ROUNDS / 2]
        });
        println!("{medians:?}");
    }
}
