//! Reads a BERT or RoBERTa encoder as Hugging Face publishes it.

mod floats;
mod hub;
mod pickle;
mod pytorch;
mod tensors;
mod vocabulary;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::TensorData;
use ncdre_kernels::backend::Cpu;
use ncdre_model::Tokenizer;
use ncdre_model::encoder::BertConfig;
use ncdre_model::weights::{self, Weights};
use serde::Deserialize;

use crate::files;

/// Our name and Hugging Face's for each part of a layer.
const LAYER_PARTS: [(&str, &str); 8] = [
    ("attention.query", "attention.self.query"),
    ("attention.key", "attention.self.key"),
    ("attention.value", "attention.self.value"),
    ("attention.output", "attention.output.dense"),
    ("attention.norm", "attention.output.LayerNorm"),
    ("feed_forward.up", "intermediate.dense"),
    ("feed_forward.down", "output.dense"),
    ("feed_forward.norm", "output.LayerNorm"),
];

const MISSHAPEN: &str = "its weights do not have the shapes that its config.json gives";

pub struct Encoder {
    pub config: BertConfig,
    /// The contents of a `tokenizer.json`.
    pub tokenizer: String,
    /// The table of [`Embeddings`](ncdre_model::encoder::Embeddings).
    pub embeddings: TensorData,
    /// The parameters of [`Bert`](ncdre_model::encoder::Bert).
    pub bert: Weights,
}

#[derive(Deserialize)]
struct HubConfig {
    position_embedding_type: Option<String>,
    hidden_act: String,
    vocab_size: usize,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    max_position_embeddings: usize,
    layer_norm_eps: Option<f64>,
    pad_token_id: Option<usize>,
}

impl Encoder {
    /// Reads the encoder from the folder `name` under `data` if there is one, or else from the hub.
    pub fn read(name: &str, data: &Path) -> Result<Self> {
        let config = files::read_text(&file(name, data, &["config.json"])?)?;
        let path = file(name, data, &["tokenizer.json", "vocab.txt"])?;
        let mut tokenizer = files::read_text(&path)?;
        if path.ends_with("vocab.txt") {
            tokenizer = vocabulary::tokenizer(&tokenizer);
        }
        let (config, first_position) = read_config(&config, &Tokenizer::from_json(&tokenizer)?)?;
        let path = file(name, data, &["model.safetensors", "pytorch_model.bin"])?;
        let mut tensors = tensors::read(&path).with_context(|| path.display().to_string())?;
        let mut tensor = |name: &str| take(&mut tensors, name);

        let mut parts = vec![("norm".to_owned(), "embeddings.LayerNorm".to_owned())];
        for layer in 0..config.layers {
            parts.extend(LAYER_PARTS.map(|(ours, theirs)| {
                (format!("layers.{layer}.{ours}"), format!("encoder.layer.{layer}.{theirs}"))
            }));
        }
        let mut bert = Weights::new();
        for (ours, theirs) in parts {
            for leaf in ["weight", "bias"] {
                bert.insert(format!("{ours}.{leaf}"), tensor(&format!("{theirs}.{leaf}"))?);
            }
        }

        // Every token has token type 0, so that type's embedding is added to the position
        // embeddings.
        let table = tensor("embeddings.position_embeddings.weight")?;
        let types = tensor("embeddings.token_type_embeddings.weight")?;
        let first_type: Vec<f32> = types.iter().take(config.width).collect();
        // RoBERTa numbers its positions from after its padding id, so its first rows are unused.
        let used = table.iter::<f32>().skip(first_position * config.width);
        let sums: Vec<_> = used.zip(first_type.iter().cycle()).map(|(a, b)| a + b).collect();
        ensure!(sums.len() == config.positions * config.width, MISSHAPEN);
        bert.insert(
            "positions".to_owned(),
            TensorData::new(sums, [config.positions, config.width]),
        );

        let embeddings = tensor("embeddings.word_embeddings.weight")?;
        let device = Default::default();
        let fits = embeddings.shape[..] == [config.vocabulary, config.width]
            && weights::load(config.init::<Cpu>(&device), bert.clone(), &device).is_ok();
        ensure!(fits, MISSHAPEN);
        Ok(Self { config, tokenizer, embeddings, bert })
    }
}

/// The path of the first of the files `names` that the encoder has.
fn file(encoder: &str, data: &Path, names: &[&str]) -> Result<PathBuf> {
    let folder = data.join(encoder);
    if folder.is_dir() {
        let found = names.iter().map(|name| folder.join(name)).find(|path| path.exists());
        return found
            .with_context(|| format!("{} has no {}", folder.display(), names.join(" or ")));
    }
    hub::file(encoder, names)
        .with_context(|| format!("{} is no folder, and the hub did not give it", folder.display()))
}

/// Returns the encoder's shape, and the row of its first position embedding.
fn read_config(json: &str, tokenizer: &Tokenizer) -> Result<(BertConfig, usize)> {
    let kind: serde_json::Value = serde_json::from_str(json).context("config.json")?;
    let kind = kind["model_type"].as_str().unwrap_or("bert");
    let is_roberta = kind == "roberta";
    ensure!(
        is_roberta || kind == "bert",
        "it is of the type {kind:?}, and not a BERT or a RoBERTa"
    );
    let hub: HubConfig = serde_json::from_str(json).context("config.json")?;
    let ([cls, sep], first_position) = match is_roberta {
        true => (["<s>", "</s>"], hub.pad_token_id.unwrap_or(1) + 1),
        false => (["[CLS]", "[SEP]"], 0),
    };
    let is_absolute = hub.position_embedding_type.is_none_or(|kind| kind == "absolute");
    ensure!(
        is_absolute && hub.hidden_act == "gelu",
        "it lacks BERT's absolute positions or its GELU"
    );
    ensure!(hub.num_attention_heads > 0, "it has no attention heads");
    ensure!(
        tokenizer.vocabulary_size() <= hub.vocab_size,
        "its tokenizer has more pieces than it has"
    );
    let id = |entry| tokenizer.id(entry).with_context(|| format!("it has no {entry} token"));
    let config = BertConfig {
        vocabulary: hub.vocab_size,
        width: hub.hidden_size,
        layers: hub.num_hidden_layers,
        heads: hub.num_attention_heads,
        feed_forward_width: hub.intermediate_size,
        positions: hub.max_position_embeddings.saturating_sub(first_position),
        norm_epsilon: hub.layer_norm_eps.unwrap_or(1e-12),
        frame: [id(cls)?, id(sep)?],
    };
    Ok((config, first_position))
}

/// A checkpoint may prefix names with its model's type. Google's call LayerNorm's parameters gamma
/// and beta.
fn take(tensors: &mut Weights, name: &str) -> Result<TensorData> {
    let old_name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
    let names =
        ["", "bert.", "roberta."].map(|prefix| [name, &old_name].map(|it| prefix.to_owned() + it));
    (names.iter().flatten().find_map(|name| tensors.remove(name)))
        .with_context(|| format!("the tensor {name} is missing"))
}
