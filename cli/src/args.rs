use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::{Args, Parser, ValueEnum};
use ncdre_engine::Clues;
use ncdre_formats::{Encoding, Format};

const EXAMPLES: &str = "\
Examples:
  ncdre extract --text 'Ada Berg was born in Oslo.'
  ncdre extract articles/ -o facts.jsonl
  ncdre explain article.txt --head 'Ada Berg' --tail Oslo
  ncdre convert facts.jsonl -o facts.csv";

const EXTRACT_EXAMPLES: &str = "\
Examples:
  ncdre extract --text 'Ada Berg was born in Oslo.'
  ncdre extract article.txt -o report.html
  ncdre extract corpus.jsonl.gz -o facts.jsonl    (run it again to resume)
  ncdre extract articles/ --format brat -o to-correct/
  cat old.txt | ncdre extract --encoding windows-1252";

const EXPLAIN_EXAMPLES: &str = "\
Examples:
  ncdre explain article.txt --head 'Ada Berg' --tail Oslo
  ncdre explain corpus.jsonl --id 17 --head '#0' --tail Oslo -o heatmap.svg";

const CONVERT_EXAMPLES: &str = "\
Examples:
  ncdre convert facts.jsonl -o facts.csv
  ncdre convert corrected/ -o gold.jsonl
  ncdre convert Dev.PubTator --format label-studio -o tasks.json";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  ncdre completions bash > ~/.local/share/bash-completion/completions/ncdre
  ncdre completions fish > ~/.config/fish/completions/ncdre.fish";

/// Finds the facts that English text states about its entities, and the words that each rests on.
#[derive(Parser)]
#[command(name = "ncdre", version, after_help = EXAMPLES)]
pub enum Command {
    /// Print the facts of each document
    #[command(after_help = EXTRACT_EXAMPLES)]
    Extract(ExtractArgs),
    /// Show which words one pair of entities attends to
    #[command(after_help = EXPLAIN_EXAMPLES)]
    Explain(ExplainArgs),
    /// Write documents and their annotations in another format, without running the model
    #[command(after_help = CONVERT_EXAMPLES)]
    Convert(ConvertArgs),
    /// Describe the model, the GPU, and the back end that `auto` picks
    Info {
        /// A model file [default: the bundled model]
        #[arg(long, value_name = "PATH")]
        model: Option<PathBuf>,
    },
    /// Print a script that completes this command in your shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct ConvertArgs {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct OutputArgs {
    /// [default: as the output's name ends, else table]
    #[arg(long, value_enum)]
    format: Option<OutputFormat>,
    /// Write to this file, or for brat this new folder, instead of standard output
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    pub path: Option<PathBuf>,
}

#[derive(Args)]
pub struct ExtractArgs {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Report facts that score above this; 0.5 is each pair's own threshold
    #[arg(long, value_name = "X", default_value_t = 0.5, value_parser = threshold)]
    pub threshold: f32,
    /// How many clue words each fact carries; `all` gives every word of its passage
    #[arg(long, value_name = "N|all", default_value = "5", value_parser = clues)]
    pub clues: Clues,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// The first entity: its name, one of its mentions, or `#` and its index
    #[arg(long, value_name = "NAME")]
    pub head: String,
    /// The second entity
    #[arg(long, value_name = "NAME")]
    pub tail: String,
    /// Which document, if the input holds several: its id or title
    #[arg(long)]
    pub id: Option<String>,
    /// [default: as the output's name ends, else terminal]
    #[arg(long, value_enum)]
    pub format: Option<ExplainFormat>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args, Clone)]
pub struct InputArgs {
    /// Plain text, JSON Lines, DocRED, PubTator, BioC, brat or Label Studio, gzipped or not
    /// [default: standard input]
    #[arg(value_name = "FILE|DIR|-")]
    pub paths: Vec<PathBuf>,
    /// Read this text instead of a file
    #[arg(long, conflicts_with = "paths", allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The encoding of files that have no byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
}

#[derive(Args)]
pub struct EngineArgs {
    /// Ignore the entities and sentences that the input gives, and find them anew
    #[arg(long)]
    pub find_entities: bool,
    #[arg(long, value_enum, default_value_t = BackendChoice::Auto)]
    pub backend: BackendChoice,
    /// On the CPU, multiply in f32 as a GPU does: slower, and the same on every machine to 1e-4
    #[arg(long)]
    pub exact: bool,
    /// A model file [default: the bundled model]
    #[arg(long, value_name = "PATH")]
    pub model: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BackendChoice {
    /// A real GPU if there is one, else the CPU
    Auto,
    /// Vulkan, Metal or DirectX 12, also on a software adapter
    Wgpu,
    Cpu,
}

#[derive(Clone, Copy, ValueEnum)]
enum OutputFormat {
    /// For reading in a terminal
    Table,
    /// JSON Lines, the only format that keeps everything
    #[value(aliases = ["json", "ndjson"])]
    Jsonl,
    /// A report with heatmaps that opens offline
    Html,
    /// A row for each fact
    Csv,
    /// A graph for Gephi, yEd or NetworkX
    Graphml,
    Docred,
    Pubtator,
    #[value(alias = "xml")]
    BiocXml,
    BiocJson,
    /// A folder of texts and annotations, with its annotation.conf
    Brat,
    /// Tasks, with their labelling config beside them
    LabelStudio,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExplainFormat {
    Terminal,
    #[value(alias = "jsonl")]
    Json,
    Html,
    Svg,
}

impl OutputArgs {
    /// `None` is the table.
    pub fn format(&self) -> Result<Option<Format>> {
        Ok(Some(match format(self.format, self.path.as_deref())?.unwrap_or(OutputFormat::Table) {
            OutputFormat::Table => return Ok(None),
            OutputFormat::Jsonl => Format::JsonLines,
            OutputFormat::Html => Format::Html,
            OutputFormat::Csv => Format::Csv,
            OutputFormat::Graphml => Format::Graphml,
            OutputFormat::Docred => Format::Docred,
            OutputFormat::Pubtator => Format::Pubtator,
            OutputFormat::BiocXml => Format::BiocXml,
            OutputFormat::BiocJson => Format::BiocJson,
            OutputFormat::Brat => Format::Brat,
            OutputFormat::LabelStudio => Format::LabelStudio,
        }))
    }
}

/// The format asked for, else the one that the output's extension names. `None` is plain text.
pub fn format<F: ValueEnum>(asked: Option<F>, output: Option<&Path>) -> Result<Option<F>> {
    match output.and_then(extension).filter(|extension| asked.is_none() && extension != "txt") {
        None => Ok(asked),
        Some(extension) => F::from_str(&extension, true)
            .map(Some)
            .map_err(|_| anyhow!("no format is called .{extension}: give --format")),
    }
}

/// In lower case, and before any `.gz`.
pub fn extension(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    Some(name.trim_end_matches(".gz").rsplit_once('.')?.1.to_owned())
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or(
        "give a name that browsers know, such as windows-1252, latin1, utf-16le or shift_jis",
    )
}

fn threshold(text: &str) -> Result<f32, &'static str> {
    let number = text.parse().ok().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("give a number from 0 to 1")
}

fn clues(text: &str) -> Result<Clues, &'static str> {
    match text {
        "all" => Ok(Clues::All),
        count => count.parse().map(Clues::Top).map_err(|_| "give a whole number, or `all`"),
    }
}
