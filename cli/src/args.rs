use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use ncdre_engine::Clues;
use ncdre_formats::{self as formats, Encoding, FORMATS, Format, FormatInfo, ReadOptions};

/// The output format that is for a terminal, and so is not among the formats of files.
const TABLE: &str = "table";

const EXAMPLES: &str = "\
Examples:
  ncdre extract --text 'Ada Berg was born in Oslo.'
  ncdre extract articles/ -o facts.jsonl
  ncdre explain article.txt --head 'Ada Berg' --tail Oslo
  ncdre convert facts.jsonl -o facts.csv
  ncdre graph facts.jsonl -o graph.graphml";

const EXTRACT_EXAMPLES: &str = "\
Examples:
  ncdre extract --text 'Ada Berg was born in Oslo.'
  ncdre extract article.txt -o report.html
  ncdre extract articles/ --relation 'invested in' --relation founder
  ncdre extract corpus.jsonl.gz -o facts.jsonl    (run it again to resume)
  ncdre extract news.csv --text-field body --id-field url -o facts.csv
  ncdre extract articles/ --format brat -o to-correct/
  cat old.txt | ncdre extract --encoding windows-1252";

const EXPLAIN_EXAMPLES: &str = "\
Examples:
  ncdre explain article.txt --head 'Ada Berg' --tail Oslo
  ncdre explain corpus.jsonl --id 17 --head '#0' --tail Oslo -o heatmap.svg";

const CONVERT_EXAMPLES: &str = "\
Examples:
  ncdre convert facts.jsonl -o facts.csv
  ncdre convert corrected/ --mark-done -o gold.jsonl
  ncdre convert Dev.PubTator --format label-studio -o tasks.json";

const GRAPH_EXAMPLES: &str = "\
Examples:
  ncdre graph facts.jsonl -o graph.jsonl
  ncdre graph articles/ -o graph.ttl
  ncdre graph facts.jsonl --aliases aliases.jsonl --format neo4j -o import/";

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
    /// Merge the documents into one knowledge graph, and run the model on any that have no facts yet
    #[command(after_help = GRAPH_EXAMPLES)]
    Graph(GraphArgs),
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
    /// Record that a person has checked every document, which confirms the predictions left in it
    #[arg(long)]
    pub mark_done: bool,
}

#[derive(Args)]
pub struct OutputArgs {
    /// [default: as the output's name ends, else table]
    #[arg(long, value_parser = output_formats())]
    format: Option<String>,
    /// Write to this file, or for brat this new folder, instead of standard output
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    pub path: Option<PathBuf>,
    /// Replace the output even if it is read-only, holds decisions or is a source text
    #[arg(long)]
    pub force: bool,
    /// In the table and the HTML report, also show the facts that only restate another
    #[arg(long)]
    pub all_facts: bool,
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
    /// Give only the model's facts, and leave out the input's decisions and `done`
    #[arg(long)]
    pub ignore_decisions: bool,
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
    format: Option<ExplainFormat>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Replace the output even if it is read-only, holds decisions or is a source text
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args)]
pub struct GraphArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// [default: as the output's name ends, else jsonl]
    #[arg(long, value_parser = ["jsonl", "graphml", "neo4j", "turtle"])]
    format: Option<String>,
    /// Write to this file, or for neo4j this folder, instead of standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Replace the output even if it is read-only, holds decisions or is a source text
    #[arg(long)]
    pub force: bool,
    /// Overrule the merging, with one node a line: {"name": "Meta", "aliases": ["Facebook"]}
    #[arg(long, value_name = "FILE")]
    pub aliases: Option<PathBuf>,
    /// Also keep the named entities that have no fact
    #[arg(long)]
    pub all_entities: bool,
    /// Also keep inverses, and the facts that only restate another
    #[arg(long)]
    pub all_facts: bool,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args, Clone)]
pub struct InputArgs {
    /// Text, JSON Lines, CSV or any other format of --input-format, gzipped or not
    /// [default: standard input]
    #[arg(value_name = "FILE|DIR|-")]
    pub paths: Vec<PathBuf>,
    /// Read this text instead of a file
    #[arg(long, conflicts_with = "paths", allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The encoding of files that are not UTF-8 and have no byte-order mark, such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// [default: told from each file's start and name]
    #[arg(long, value_name = "FORMAT", value_parser = input_formats(), conflicts_with = "text")]
    input_format: Option<&'static FormatInfo>,
    /// The key or column that holds the text [default: `text`, or the only one that can be meant]
    #[arg(long, value_name = "KEY", conflicts_with = "text")]
    text_field: Option<String>,
    /// The key or column that holds the id [default: `id`]
    #[arg(long, value_name = "KEY", conflicts_with = "text")]
    id_field: Option<String>,
}

#[derive(Args)]
pub struct EngineArgs {
    /// Ignore the entities and sentences that the input gives, and find them anew
    #[arg(long)]
    pub find_entities: bool,
    #[arg(long, value_enum, default_value_t = BackendChoice::Auto)]
    pub backend: BackendChoice,
    /// Multiply in f32, not int8 or f16: slower, and the same on every machine to 1e-4
    #[arg(long)]
    pub exact: bool,
    /// A model file [default: the bundled model]
    #[arg(long, value_name = "PATH")]
    pub model: Option<PathBuf>,
    /// Look only for this relation, and any others that are given. A name that the model does not
    /// know gives suggestions
    #[arg(long = "relation", value_name = "NAME")]
    pub relations: Vec<String>,
    /// Look only for the relations of this TOML file, which may give types and examples
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum BackendChoice {
    /// The CPU, and in a large job a real GPU if that proves right and faster
    Auto,
    /// Vulkan or Metal, also on a software adapter
    Wgpu,
    Cpu,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExplainFormat {
    Terminal,
    #[value(alias = "jsonl")]
    Json,
    Html,
    Svg,
}

impl InputArgs {
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            encoding: self.encoding,
            format: self.input_format,
            text_field: self.text_field.clone(),
            id_field: self.id_field.clone(),
            ..ReadOptions::default()
        }
    }
}

impl OutputArgs {
    /// `None` is the table.
    pub fn format(&self) -> Result<Option<Format>> {
        let name = self.format.clone().or_else(|| telling_extension(self.path.as_deref()));
        let Some(name) = name.filter(|name| name != TABLE) else { return Ok(None) };
        let format = FormatInfo::named(&name).and_then(|format| format.output);
        format.map(Some).with_context(|| unknown_extension(&name))
    }
}

impl ExplainArgs {
    pub fn format(&self) -> Result<ExplainFormat> {
        match (self.format, telling_extension(self.output.as_deref())) {
            (Some(asked), _) => Ok(asked),
            (None, Some(name)) => {
                ExplainFormat::from_str(&name, true).map_err(|_| anyhow!(unknown_extension(&name)))
            }
            (None, None) => Ok(ExplainFormat::Terminal),
        }
    }
}

impl GraphArgs {
    /// One for each file that is written.
    pub fn formats(&self) -> Result<&'static [ncdre_graph::Format]> {
        let name = self.format.clone().or_else(|| telling_extension(self.output.as_deref()));
        let name = name.as_deref().unwrap_or("jsonl");
        ncdre_graph::Format::named(name).with_context(|| unknown_extension(name))
    }
}

/// The output's extension, unless it is that of plain text.
fn telling_extension(output: Option<&Path>) -> Option<String> {
    formats::extension(&output?.to_string_lossy()).filter(|extension| extension != "txt")
}

fn unknown_extension(extension: &str) -> String {
    format!("no format that is written is called .{extension}: give --format")
}

/// A format as an option's value. Its extensions are other names for it.
fn choice(format: &FormatInfo) -> PossibleValue {
    PossibleValue::new(format.name).aliases(format.extensions.iter().copied())
}

fn output_formats() -> PossibleValuesParser {
    let written = FORMATS.iter().filter(|format| format.writable);
    let choices = written.map(|format| choice(format).help(format.keeps));
    let table = PossibleValue::new(TABLE).help("For reading in a terminal.");
    PossibleValuesParser::new([table].into_iter().chain(choices))
}

fn input_formats() -> impl TypedValueParser<Value = &'static FormatInfo> {
    let choices = FORMATS.iter().filter(|format| format.readable).map(choice);
    PossibleValuesParser::new(choices)
        .try_map(|name| FormatInfo::named(&name).ok_or("there is no such format"))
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
