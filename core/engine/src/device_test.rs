//! Times a back end on made-up documents of real sizes, and compares its scores with the CPU's.
//! `ncdre-train check` and the page's "Test this device" both print this report.

use std::collections::HashMap;
use std::fmt::Write;

use ncdre_document::{Document, Span, type_index};
use ncdre_model::{Error, Result};
use ncdre_pipeline::Options;

use crate::model::ModelInfo;

/// The most that a GPU's score may differ from the CPU's in f32. It is above the rounding error of
/// 16-bit products, and far below a wrong kernel's error.
pub const TOLERANCE: f32 = 0.02;
/// Facts are collected down to this score. A fact that one back end omits counts as having it.
const MIN_SCORE: f32 = 0.05;
/// A case is timed this often, unless that would take longer than [`SECONDS_PER_CASE`].
const ROUNDS: usize = 9;
const SECONDS_PER_CASE: f64 = 1.0;
/// The corpus doubles until it takes [`SECONDS_PER_CASE`], or has this many documents.
const MAX_CORPUS: usize = 2048;

/// Each part of a sentence is followed by a name of this type. With its names and their markers,
/// the sentence has about 64 tokens.
const SENTENCE: [(&str, &str); 5] = [
    ("When the long winter was over, ", "PER"),
    (", who was born in ", "LOC"),
    (" and had studied law there for some years, joined ", "ORG"),
    (" in ", "TIME"),
    (" as its chief engineer, and not very long after that day married a painter called ", "PER"),
];
const NAMES: [[&str; 5]; 8] = [
    ["Ada Berg", "Oslo", "Corvo Bank", "1951", "Jonas Weber"],
    ["Thomas Okafor", "Halifax", "Harbour Light", "1962", "Mary Stone"],
    ["Elena Rossi", "Turin", "Alpine Steel", "1973", "Peter Lang"],
    ["Omar Hassan", "Cairo", "Delta Mills", "1984", "Sara Novak"],
    ["Grace Kim", "Seoul", "Eastern Rail", "1995", "David Marsh"],
    ["Luis Vega", "Lima", "Condor Air", "2006", "Anna Holm"],
    ["Nina Petrov", "Sofia", "Maple Foods", "2011", "Hugo Blanc"],
    ["Ravi Shah", "Mumbai", "Lotus Media", "2018", "Clara Wood"],
];

/// Each fact's score, by the start of its head, the start of its tail and its relation.
type Scores = HashMap<(usize, usize, String), f32>;

/// The documents, and once [`Self::set_reference`] has run, the scores that they should get.
pub struct DeviceTest {
    cases: Vec<Case>,
}

struct Case {
    name: &'static str,
    document: Document,
    expected: Option<Scores>,
}

/// What a back end is measured with.
#[derive(Clone, Copy)]
pub struct Instruments<'a> {
    /// Counts seconds. With `None`, as for a software adapter, nothing is timed.
    pub clock: Option<&'a dyn Fn() -> f64>,
    /// Counts a GPU's dispatches, where that is possible.
    pub dispatches: Option<&'a dyn Fn() -> usize>,
    /// The bytes that the model's weights take on a GPU.
    pub gpu_bytes: Option<u64>,
    /// Whether scores are compared with the reference. The CPU's in int8 are not meant to agree.
    pub compares: bool,
}

/// A document of 1 to 8 sentences, each with five entities that `entity_types` has types for.
pub fn document(sentences: usize, entity_types: &[String]) -> Result<Document> {
    let (mut text, mut entities) = (String::new(), Vec::new());
    for names in &NAMES[..sentences] {
        for ((words, kind), name) in SENTENCE.iter().zip(names) {
            let start = text.len() + words.len();
            text.extend([*words, *name]);
            let kind = &entity_types[type_index(kind, entity_types).unwrap_or(0)];
            entities.push((&kind[..], vec![Span::new(start, text.len())]));
        }
        text += ". ";
    }
    Ok(Document::new("test", text)?.with_entities(entities)?)
}

impl DeviceTest {
    /// Makes documents that suit `model`. One with no tagger gets no raw text.
    pub fn new(model: &ModelInfo) -> Result<Self> {
        let given = |sentences| document(sentences, &model.schema.entity_types);
        let mut cases = vec![
            ("64 tokens, 5 entities given", given(1)?),
            ("256 tokens, 20 entities given", given(4)?),
            ("512 tokens, 40 entities given", given(8)?),
        ];
        if model.tagger_layers > 0 {
            cases.push(("a sentence of raw text", given(1)?.raw()));
            cases.push(("170 words of raw text", given(4)?.raw()));
        }
        let case = |(name, document)| Case { name, document, expected: None };
        Ok(Self { cases: cases.into_iter().map(case).collect() })
    }

    /// Takes the scores of `extract`, which is the CPU in f32, as the right ones.
    pub async fn set_reference(
        &mut self,
        mut extract: impl AsyncFnMut(Vec<Document>, Options) -> Result<Vec<Document>>,
    ) -> Result<()> {
        for case in &mut self.cases {
            let read = extract(vec![case.document.clone()], collecting()).await?;
            case.expected = read.first().map(scores);
        }
        Ok(())
    }

    /// Runs every case through `extract`, and gives `print` each line of the report as it is ready.
    /// Fails if a GPU's scores are not within [`TOLERANCE`] of the reference.
    pub async fn run(
        &self,
        mut extract: impl AsyncFnMut(Vec<Document>, Options) -> Result<Vec<Document>>,
        Instruments { clock, dispatches, gpu_bytes, compares }: Instruments<'_>,
        print: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let mut worst = 0.0_f32;
        let mut compare = |line: &mut String, read: &[Document], cases: &[&Case]| {
            if compares {
                let differences = read.iter().zip(cases).map(|(read, case)| case.difference(read));
                let difference = differences.fold(0.0, f32::max);
                worst = worst.max(difference);
                write!(line, " scores within {difference:.1e};").ok();
            }
        };
        let mut print = |line: String| print(line.trim_end_matches(';'));
        if let Some(bytes) = gpu_bytes {
            print(format!("  weights on the GPU: {:.0} MB", bytes as f64 / 1e6));
        }

        for case in &self.cases {
            let mut line = format!("  {}:", case.name);
            let count = || dispatches.map(|count| count());
            let before = count();
            let read = extract(vec![case.document.clone()], collecting()).await?;
            let used = count().zip(before).map(|(after, before)| after - before);
            if let Some(now) = clock {
                let mut times = Vec::new();
                while times.len() < ROUNDS && times.iter().sum::<f64>() < SECONDS_PER_CASE {
                    let started = now();
                    extract(vec![case.document.clone()], Options::default()).await?;
                    times.push(now() - started);
                }
                times.sort_by(f64::total_cmp);
                write!(line, " {:.1} ms;", 1e3 * times[(times.len() - 1) / 2]).ok();
            }
            used.and_then(|used| write!(line, " {used} dispatches;").ok());
            compare(&mut line, &read, &[case]);
            print(line);
        }

        if compares {
            let (mut line, cases) = ("  all in one batch:".to_owned(), Vec::from_iter(&self.cases));
            let documents = cases.iter().map(|case| case.document.clone()).collect();
            compare(&mut line, &extract(documents, collecting()).await?, &cases);
            print(line);
        }

        if let Some((now, case)) = clock.zip(self.cases.last()) {
            let (mut size, mut rate) = (4, 0.0_f64);
            loop {
                let started = now();
                extract(vec![case.document.clone(); size], Options::default()).await?;
                let seconds = now() - started;
                rate = rate.max(size as f64 / seconds);
                if seconds >= SECONDS_PER_CASE || size >= MAX_CORPUS {
                    break;
                }
                size *= 2;
            }
            print(format!("  a corpus, each {}: {rate:.1} documents a second", case.name));
        }
        match worst <= TOLERANCE {
            true => Ok(()),
            false => Err(Error::Device(format!("a score differs from the CPU's by {worst:.3}"))),
        }
    }
}

impl Case {
    /// The largest difference of a score from the reference's.
    fn difference(&self, read: &Document) -> f32 {
        let Some(expected) = &self.expected else { return f32::INFINITY };
        let given = scores(read);
        let score = |of: &Scores, key| of.get(key).copied().unwrap_or(MIN_SCORE);
        let keys = expected.keys().chain(given.keys());
        keys.map(|key| (score(expected, key) - score(&given, key)).abs()).fold(0.0, f32::max)
    }
}

fn collecting() -> Options {
    Options { threshold: MIN_SCORE, ..Options::default() }
}

fn scores(document: &Document) -> Scores {
    let start =
        |entity: usize| document.entities()[entity].mentions.first().map_or(0, |it| it.start);
    let facts = document.facts.iter();
    facts
        .map(|it| {
            ((start(it.head), start(it.tail), it.relation.id.clone()), it.score.unwrap_or(0.0))
        })
        .collect()
}
