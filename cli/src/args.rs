use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use ncdre_model::Clues;

const EXAMPLES: &str = "\
Examples:
  ncdre extract --text 'Ada Berg was born in Oslo.'
  ncdre extract articles/ -o facts.jsonl
  ncdre explain article.txt --head 'Ada Berg' --tail Oslo";

/// Finds the facts that English text states about its entities, and the words that each rests on.
#[derive(Parser)]
#[command(name = "ncdre", version, after_help = EXAMPLES)]
pub enum Command {
    /// Print the facts of each document
    Extract(ExtractArgs),
    /// Show which words one pair of entities attends to
    Explain(ExplainArgs),
    /// Describe the model, the GPU, and the back end that `auto` picks
    Info {
        /// A model file [default: the bundled model]
        #[arg(long, value_name = "PATH")]
        model: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct ExtractArgs {
    #[command(flatten)]
    pub input: InputArgs,
    /// [default: jsonl if the output's name ends so, else table]
    #[arg(long, value_enum)]
    pub format: Option<ExtractFormat>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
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

#[derive(Args)]
pub struct InputArgs {
    /// Plain text, JSON Lines or DocRED JSON, gzipped or not [default: standard input]
    #[arg(value_name = "FILE|DIR|-")]
    pub paths: Vec<PathBuf>,
    /// Read this text instead of a file
    #[arg(long, conflicts_with = "paths", allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Ignore the entities and sentences that the input gives, and find them anew
    #[arg(long)]
    pub find_entities: bool,
}

#[derive(Args)]
pub struct EngineArgs {
    #[arg(long, value_enum, default_value_t = BackendChoice::Auto)]
    pub backend: BackendChoice,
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
pub enum ExtractFormat {
    Table,
    #[value(alias = "json")]
    Jsonl,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExplainFormat {
    Terminal,
    #[value(alias = "jsonl")]
    Json,
    Html,
    Svg,
}

/// The format asked for, else the one that the output's extension names.
pub fn format<F: ValueEnum>(asked: Option<F>, output: Option<&PathBuf>) -> Option<F> {
    asked.or_else(|| F::from_str(output?.extension()?.to_str()?, true).ok())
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
