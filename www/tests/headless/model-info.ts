import type { ModelInfo } from "../../src/json.generated";

/** The description of the stand-in model that the tests without a browser use. */
export const MODEL_INFO: ModelInfo = {
  name: "test",
  parameters: 0,
  encoder_layers: 0,
  width: 0,
  decoder_layers: 0,
  tagger_layers: 0,
  learns_relations: false,
  entity_types: ["PER", "LOC", "ORG"],
  relations: ["knows", "likes", "visited"].map((id) => ({
    id,
    label: id,
    phrase: id,
    aliases: [],
    synonyms: [],
    implies: [],
    covers: [],
    everyday: false,
  })),
  type_pairs: null,
};
