//! Turns a person's decisions into the examples of a schema.

use std::collections::HashSet;

use ncdre_document::{Definition, MAX_EXAMPLES, OffsetUnit, Status};
use ncdre_engine::{AsyncExtractor, Error};
use ncdre_formats::json;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::error::Failure;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = "\
export interface Decided { relation: string; text: string; holds: boolean }
export interface Outcome { name: string; examples: number; counterexamples: number; refusal: string | null }";

/// A decision as a marked text.
#[derive(Serialize, Deserialize)]
struct Decided {
    relation: String,
    text: String,
    holds: bool,
}

/// Definitions, and the decisions on their facts with the latest last.
#[derive(Deserialize)]
struct Lessons {
    definitions: Vec<Definition>,
    #[serde(default)]
    decided: Vec<Decided>,
}

/// What became of one definition.
#[derive(Serialize)]
pub struct Outcome {
    name: String,
    examples: usize,
    counterexamples: usize,
    refusal: Option<String>,
}

/// A JSON list of `Decided`, for each decision of a document that can be an example.
#[wasm_bindgen(js_name = markDecisions)]
pub fn mark_decisions(document: &str) -> Result<String, Failure> {
    let document = json::read_document(document, OffsetUnit::Utf16).map_err(Failure::input)?;
    let decided = document.decisions().filter_map(|fact| {
        let (relation, holds) = (fact.relation.id.clone(), fact.status == Status::Confirmed);
        Some(Decided { relation, text: document.example(fact)?, holds })
    });
    Ok(serde_json::to_string(&Vec::from_iter(decided))?)
}

/// Reads `{definitions, decided}`, and gives each definition the decisions on its facts.
pub fn read(json: &str) -> Result<Vec<Definition>, Failure> {
    let Lessons { definitions, decided } = serde_json::from_str(json)?;
    Ok(definitions.into_iter().map(|definition| with_decisions(definition, &decided)).collect())
}

/// Keeps the latest [`MAX_EXAMPLES`] texts, each on the side where it was put last. Those of the
/// definition count as the earliest.
fn with_decisions(definition: Definition, decided: &[Decided]) -> Definition {
    let given = definition.examples.iter().map(|text| (text, true));
    let given = given.chain(definition.counterexamples.iter().map(|text| (text, false)));
    let decided = decided.iter().filter(|it| it.relation == definition.name);
    let latest_first = given.chain(decided.map(|it| (&it.text, it.holds))).rev();
    let mut seen = HashSet::new();
    let mut kept = Vec::from_iter(latest_first.filter(|it| seen.insert(it.0)).take(MAX_EXAMPLES));
    // The order of the decisions then makes no difference to the scores.
    kept.sort_unstable();
    let side = |holds| kept.iter().filter(|it| it.1 == holds).map(|it| it.0.clone()).collect();
    let [examples, counterexamples] = [true, false].map(side);
    Definition { examples, counterexamples, ..definition }
}

/// Sets the schema, without any definition that the model refuses.
pub async fn teach(
    extractor: &AsyncExtractor,
    mut definitions: Vec<Definition>,
) -> Result<Vec<Outcome>, Failure> {
    let mut outcomes = Vec::new();
    while let Err(error) = extractor.set_schema(Some(&definitions)).await {
        let named = |name: &str| definitions.iter().position(|it| it.name == name);
        let at = match &error {
            Error::InvalidDefinition(fault) => named(&fault.name).or(Some(fault.index)),
            Error::NoPrototypes(name) => named(name),
            _ => None,
        };
        let Some(at) = at else { return Err(error.into()) };
        outcomes.push(Outcome::new(definitions.remove(at), Some(error.to_string())));
    }
    outcomes.extend(definitions.into_iter().map(|definition| Outcome::new(definition, None)));
    Ok(outcomes)
}

impl Outcome {
    fn new(definition: Definition, refusal: Option<String>) -> Self {
        let Definition { name, examples, counterexamples, .. } = definition;
        Self { name, examples: examples.len(), counterexamples: counterexamples.len(), refusal }
    }
}
