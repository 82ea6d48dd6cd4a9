//! Feeds mutated files to our own readers, and writes what they accept in every format.
//!
//! Usage: `fuzz SECONDS [SEED] [TARGET]`, where the seconds are for each target. An input that
//! panics, is slow or does not survive JSON Lines is saved in the temporary folder.

use std::panic::catch_unwind;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use fastrand::Rng;
use ncdre_document::{Document, Prose};
use ncdre_formats::{FORMATS, Format, FormatInfo, ReadOptions, Writer, brat};

const SLOW: Duration = Duration::from_secs(2);
const TEXT: &str = "Zoë 𝒜. Berg was born in Oslo. Berg left.";
const ANNOTATED: &str = r#"{"id":"a","url":1,"text":"TEXT","done":true,"ignored_pairs":[[1,0]],"entities":[
{"type":"PER","id":"D1","mentions":[{"start":0,"end":11},{"start":30,"end":34}]},{"type":"LOC","mentions":[{"start":24,"end":28}]}],
"relations":[{"head":0,"tail":1,"relation":"P19","evidence":[0],"clues":[{"start":16,"end":20,"weight":0.4}]},
{"head":1,"tail":0,"relation":"r s","status":"predicted","score":0.7,"passage":{"start":0,"end":29}}]}"#;
/// A first input for each format that is not written. The others start from [`ANNOTATED`].
const SAMPLES: [(&str, &str); 9] = [
    (
        "text",
        "---\na: b\n---\n# T\n\n> *TEXT*[1] `x` <b>Co-\npen</b> &ouml; [a](b.c)\n\n|a|b|\n|-|-|\n- 1. e\u{301}\n```\nx\n```",
    ),
    ("csv", "Title,,\nid,text,day\n1,\"TEXT\",3\n,It rained all day,\n"),
    ("tsv", "id\ttext\n1\t\"TEXT\n"),
    (
        "data",
        "7\tAda left .|Oslo is far .\t1:CID:2\tR2L\tCROSS\t0-1\t3-4\tD1\tAda\tChemical\t0\t1\t0\tD2\tOslo\tDisease\t3\t4\t1\n",
    ),
    (
        "doccano",
        r#"{"text":"TEXT","entities":[{"id":1,"start_offset":0,"end_offset":3,"label":"A"}],"relations":[{"from_id":1,"to_id":1,"type":"r"}]}"#,
    ),
    (
        "prodigy",
        r#"{"text":"TEXT","answer":"accept","spans":[{"start":0,"end":3,"label":"A"}],"relations":[{"label":"r","head_span":{"start":0,"end":3,"label":"A"},"child_span":{"start":24,"end":28,"label":"B"}}]}"#,
    ),
    ("spacy", r#"{"text":"TEXT","ents":[{"start":0,"end":3,"label":"GPE"}]}"#),
    (
        "pubannotation",
        r#"{"text":"TEXT","denotations":[{"id":"T1","span":[{"begin":0,"end":3}],"obj":"A"}],"relations":[{"subj":"T1","pred":"r","obj":"T1"}]}"#,
    ),
    (
        "pubmed",
        "<PubmedArticle><PMID>1</PMID><ArticleTitle>A &amp; <i>b</i></ArticleTitle><AbstractText>TEXT</AbstractText></PubmedArticle>",
    ),
];
const PIECES: [&str; 36] = [
    "\n", "\r", "\t", " ", "\"", "|", ";", ",", "[", "]", "{", "}", "<", ">", "&#0;", "`", "*",
    "\\", "-\n", ". ", "\0", "é", "𝒜", "\u{301}", "\u{ad}", "\u{feff}", "\u{2028}", "\\ud800",
    "_x0020_", "null", "[]", "\"\"", "<p>", "[1]", "&nbsp;", "'",
];
const NUMBERS: [&str; 8] =
    ["0", "1", "5", "41", "-1", "1e99", "4294967295", "18446744073709551615"];

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let number =
        |at: usize| arguments.get(at).map(|it| it.parse::<u64>().expect("give a whole number"));
    let (duration, seed) = (Duration::from_secs(number(0).unwrap_or(1)), number(1).unwrap_or(0));
    let mut status = ExitCode::SUCCESS;
    for format in FORMATS.iter().filter(|it| arguments.get(2).is_none_or(|name| name == it.name)) {
        let Some(sample) = sample(format) else { continue };
        assert!(check(format, &sample), "the sample of {} is not read", format.name);
        let (mut random, mut pool, start) = (Rng::with_seed(seed), vec![sample], Instant::now());
        let (mut runs, mut accepted) = (0, 0);
        while start.elapsed() < duration {
            let (input, begun) =
                (mutated(&pool[random.usize(..pool.len())], &mut random), Instant::now());
            runs += 1;
            match catch_unwind(|| check(format, &input)) {
                Ok(is_read) if begun.elapsed() < SLOW => {
                    accepted += usize::from(is_read);
                    if is_read && input.len() < 4096 {
                        pool.truncate(if pool.len() > 500 { 1 } else { pool.len() });
                        pool.push(input);
                    }
                }
                _ => {
                    let path =
                        std::env::temp_dir().join(format!("fuzz-{seed}-{runs}.{}", format.name));
                    std::fs::write(&path, input).expect("the temporary folder can be written to");
                    println!("FAILED on {}", path.display());
                    status = ExitCode::FAILURE;
                    break;
                }
            }
        }
        println!("{}: {runs} inputs, of which {accepted} were read", format.name);
    }
    status
}

fn sample(format: &FormatInfo) -> Option<Vec<u8>> {
    if let Some((_, sample)) = SAMPLES.iter().find(|(name, _)| *name == format.name) {
        return Some(sample.replace("TEXT", TEXT).into());
    }
    let output = format.output.filter(|&it| format.readable && it != Format::Html)?;
    let annotated = ANNOTATED.replace("TEXT", TEXT);
    Some(written(&documents(&FORMATS[0], annotated.as_bytes()), output).into())
}

fn mutated(input: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..=bytes.len());
        let mut end = bytes.len().min(at + random.usize(..40));
        let (start, new) = match random.u8(..7) {
            0 => (at, Vec::new()),
            1 => (end, vec![random.u8(..)]),
            2 => (end, bytes[at..end].repeat(random.choice([1, 1, 2, 300]).unwrap_or(1))),
            3 => (
                end,
                Vec::from_iter(input.iter().copied().skip(random.usize(..=input.len())).take(60)),
            ),
            4 => (end, PIECES[random.usize(..PIECES.len())].into()),
            _ => {
                let start = at + bytes[at..].iter().take_while(|it| !it.is_ascii_digit()).count();
                end = start + bytes[start..].iter().take_while(|it| it.is_ascii_digit()).count();
                (start, NUMBERS[random.usize(..NUMBERS.len())].into())
            }
        };
        bytes.splice(start..end, new);
    }
    bytes
}

fn documents(format: &'static FormatInfo, input: &[u8]) -> Vec<Document> {
    if format.output == Some(Format::Brat) {
        let record = brat::read("a", TEXT, &String::from_utf8_lossy(input), true);
        return Vec::from_iter(record.map(|parsed| parsed.document));
    }
    let records = ncdre_formats::read(
        "a",
        input,
        &ReadOptions { format: Some(format), ..Default::default() },
    );
    records.flatten().map(|parsed| parsed.document).collect()
}

fn written(documents: &[Document], format: Format) -> String {
    let mut writer = Writer::new(format);
    let body = String::from_iter(documents.iter().map(|it| writer.document(it)));
    writer.opening() + &body + &writer.closing()
}

/// Whether any document was read.
fn check(format: &'static FormatInfo, input: &[u8]) -> bool {
    // With no format given, the input also tests the guess.
    ncdre_formats::read("a", input, &ReadOptions::default()).for_each(drop);
    let read = documents(format, input);
    read.iter().for_each(|document| drop(Prose::of(document)));
    FORMATS.iter().filter_map(|it| it.output).for_each(|output| drop(written(&read, output)));
    let again = documents(&FORMATS[0], written(&read, Format::JsonLines).as_bytes());
    let outline = |it: &Document| (it.text.clone(), it.entities().len(), it.facts.len(), it.done);
    assert!(read.iter().map(outline).eq(again.iter().map(outline)));
    !read.is_empty()
}
