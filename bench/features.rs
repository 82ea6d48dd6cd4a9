//! Times each feature of the Rust library on the files of `features.py`, and prints the seconds as JSON.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::{self, File};
use std::time::Instant;

use ncdre_engine::formats::{self, Format, Writer, schema_file};
use ncdre_engine::{Document, Extractor, Options, graph};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn seconds(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn for_each_document(path: &str, mut work: impl FnMut(Document) -> Result) -> Result {
    formats::read(path, File::open(path)?, &Default::default())
        .try_for_each(|it| work(it?.document))
}

fn main() -> Result {
    std::env::set_current_dir(std::env::args().nth(1).ok_or("give the folder")?)?;
    let mut times = BTreeMap::<_, Vec<f64>>::new();
    for size in ["small", "large"] {
        let (extractor, corpus) = (Extractor::bundled()?, format!("{size}.json"));
        let text = fs::read_to_string(format!("{size}.txt"))?;
        let extract = || Ok(extractor.extract(&text).map(drop)?);
        let explain = || {
            let mut reading = extractor.read(Document::new("text", &text)?, Options::default())?;
            Ok(extractor.explain(&mut reading, [0, 1], None).map(drop)?)
        };
        let named = || {
            let types = extractor.info().schema.entity_types;
            let schema = schema_file::read(&fs::read_to_string("schema.toml")?, &types)?;
            extractor.set_schema(Some(&schema))?;
            extract()
        };
        let convert = || {
            let mut writer = Writer::new(Format::Csv);
            let mut table = writer.opening();
            for_each_document(&corpus, |document| {
                table += &writer.document(&document);
                Ok(())
            })?;
            Ok(fs::write("out.csv", table)?)
        };
        let merge = || {
            let mut builder = graph::Builder::new(graph::Options::default());
            for_each_document(&corpus, |document| Ok(builder.add(&document).map(drop)?))?;
            let mut file = std::io::BufWriter::new(File::create("out.graphml")?);
            Ok(builder.finish()?.write(graph::Format::Graphml, &mut file).map(drop)?)
        };
        let features: [(_, &dyn Fn() -> Result); 5] = [
            ("extract", &extract),
            ("explain", &explain),
            ("named relations", &named),
            ("convert", &convert),
            ("graph", &merge),
        ];
        for (name, work) in features {
            times.entry(name).or_default().push(seconds(work)?);
        }
    }
    println!("{}", serde_json::to_string(&times)?);
    Ok(())
}
