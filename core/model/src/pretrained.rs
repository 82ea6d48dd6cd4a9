//! Reads a BERT encoder as Hugging Face publishes it.

use burn::tensor::TensorData;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::bert::BertConfig;
use crate::weights::Weights;
use crate::{Error, Result, Tokenizer};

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

pub struct Pretrained {
    pub config: BertConfig,
    /// The table of [`Embeddings`](crate::bert::Embeddings).
    pub embeddings: TensorData,
    /// The parameters of [`Bert`](crate::bert::Bert).
    pub bert: Weights,
}

#[derive(Deserialize)]
struct HubConfig {
    model_type: Option<String>,
    hidden_act: String,
    vocab_size: usize,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    max_position_embeddings: usize,
    layer_norm_eps: Option<f64>,
}

impl Pretrained {
    /// From the contents of `config.json` and `model.safetensors`.
    pub fn read(config: &str, safetensors: &[u8], tokenizer: &Tokenizer) -> Result<Self> {
        let config = read_config(config, tokenizer)?;
        let tensors = SafeTensors::deserialize(safetensors).map_err(unusable)?;
        let tensor = |name: &str| find(&tensors, name);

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

        // Every token is of the first type, so that embedding folds into the positions.
        let mut positions = tensor("embeddings.position_embeddings.weight")?;
        let types = tensor("embeddings.token_type_embeddings.weight")?;
        let first_type: Vec<f32> = types.iter().take(config.width).collect();
        let values = positions.as_mut_slice::<f32>().map_err(unusable)?;
        values.iter_mut().zip(first_type.iter().cycle()).for_each(|(value, added)| *value += added);
        bert.insert("positions".to_owned(), positions);

        Ok(Self { config, embeddings: tensor("embeddings.word_embeddings.weight")?, bert })
    }
}

fn read_config(json: &str, tokenizer: &Tokenizer) -> Result<BertConfig> {
    let hub: HubConfig = serde_json::from_str(json).map_err(unusable)?;
    if hub.model_type.is_some_and(|kind| kind != "bert") || hub.hidden_act != "gelu" {
        return Err(unusable("it is not a BERT with GELU"));
    }
    let id =
        |entry| tokenizer.id(entry).ok_or_else(|| unusable(format!("it has no {entry} token")));
    Ok(BertConfig {
        vocabulary: hub.vocab_size,
        width: hub.hidden_size,
        layers: hub.num_hidden_layers,
        heads: hub.num_attention_heads,
        feed_forward_width: hub.intermediate_size,
        positions: hub.max_position_embeddings,
        norm_epsilon: hub.layer_norm_eps.unwrap_or(1e-12),
        frame: [id("[CLS]")?, id("[SEP]")?],
    })
}

/// Google's own checkpoints put `bert.` first, and call a norm's parameters gamma and beta.
fn find(tensors: &SafeTensors, name: &str) -> Result<TensorData> {
    let old_name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
    let names = [name.to_owned(), format!("bert.{name}"), format!("bert.{old_name}")];
    let view = (names.iter().find_map(|name| tensors.tensor(name).ok()))
        .ok_or_else(|| unusable(format!("the tensor {name} is missing")))?;
    if view.dtype() != Dtype::F32 {
        return Err(unusable(format!("the tensor {name} is {}, not F32", view.dtype())));
    }
    Ok(TensorData::new(crate::weights::f32_values(view.data()), view.shape().to_vec()))
}

fn unusable(cause: impl ToString) -> Error {
    Error::Encoder(cause.to_string())
}
