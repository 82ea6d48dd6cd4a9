// `cargo xtask golden` generates this file from the Rust types. Do not edit it.

/**
 * A part of the text. The end is exclusive.
 */
export type Span = { start: number, end: number, };

/**
 * A span with the text that it covers.
 */
export type Quote = { start: number, end: number, text: string, };

/**
 * Words that a fact rests on, with their share of the pair's attention.
 */
export type Clue = { weight: number, start: number, end: number, text: string, };

/**
 * A word of a heatmap.
 */
export type Word = { weight: number,
/**
 * Whether it is part of any entity's mention.
 */
in_mention: boolean, start: number, end: number, text: string, };

/**
 * A thing that the text names, with all of its mentions.
 */
export type Entity = { name: string,
/**
 * Its identifier in a database, if the input gave one.
 */
id?: string, type: string, mentions: Array<Quote>, };

/**
 * Whether a fact is a model's prediction, or what a person decided about it.
 */
export type Status = "predicted" | "confirmed" | "rejected";

/**
 * A relation from the entity at index `head` to the one at `tail`.
 */
export type Fact = { head: number, tail: number,
/**
 * The relation's id, such as "P19".
 */
relation: string, label: string,
/**
 * In 0..1, with 0.5 at the pair's own threshold. Every prediction of a model has one.
 */
score?: number, status: Status,
/**
 * True if it was predicted from a relation's name alone, with no examples to go by.
 */
suggested?: boolean,
/**
 * The part of the text that the score was read from.
 */
passage?: Span,
/**
 * Indices into `sentences`.
 */
evidence: Array<number>, clues: Array<Clue>, };

/**
 * A line of JSON Lines. Any other fields of the input follow these.
 */
export type FileDocument = { id: string, text: string, sentences: Array<Span>,
/**
 * Absent until someone has looked for entities.
 */
entities?: Array<Entity>, relations: Array<Fact>,
/**
 * True if `relations` is complete.
 */
done?: boolean,
/**
 * The ids of the only relations that were looked for.
 */
judged?: Array<string>,
/**
 * The head and tail of each pair that is left out of training and of scores.
 */
ignored_pairs?: Array<[number, number]>, };

/**
 * A document with a model's predictions.
 */
export type Extraction = {
/**
 * For each of `relations`, the indices of the facts that already say what it says.
 */
restatements: Array<Array<number>>,
/**
 * Set if most of the text is clearly not English, which is all that the model reads.
 */
language?: string, id: string, text: string, sentences: Array<Span>,
/**
 * Absent until someone has looked for entities.
 */
entities?: Array<Entity>, relations: Array<Fact>,
/**
 * True if `relations` is complete.
 */
done?: boolean,
/**
 * The ids of the only relations that were looked for.
 */
judged?: Array<string>,
/**
 * The head and tail of each pair that is left out of training and of scores.
 */
ignored_pairs?: Array<[number, number]>, };

/**
 * One relation's score for a pair.
 */
export type Score = { relation: string, label: string, score: number,
/**
 * True if it comes from the relation's name alone, with no examples to go by.
 */
suggested?: boolean, };

/**
 * Why a model gives a pair no scores.
 */
export type Unscored = "too_far_apart" | "types_not_related";

/**
 * Why a pair has no scores.
 */
export type NoScore = { reason: Unscored,
/**
 * A sentence for a person.
 */
message: string, };

/**
 * All that a model has to say about one ordered pair of entities.
 */
export type Explanation = { head: number, tail: number,
/**
 * Null, with empty lists, if the two entities share no passage.
 */
passage: Span | null,
/**
 * Every relation, highest score first.
 */
scores: Array<Score>,
/**
 * Null unless `scores` is empty.
 */
unscored: NoScore | null,
/**
 * Sentence indices.
 */
evidence: Array<number>,
/**
 * The five heaviest words outside mentions, heaviest first.
 */
clues: Array<Clue>,
/**
 * Every word of the passage, in order. The weights sum to 1.
 */
words: Array<Word>, };

/**
 * A word that the I-Decoder attends to.
 */
export type LayoutWord = { in_mention: boolean, start: number, end: number, text: string, };

/**
 * A node of the I-Decoder's graph.
 */
export type GraphNode = { "kind": "mention", start: number, end: number, text: string, entity: number, } | { "kind": "sentence", start: number, end: number, sentence: number, } | { "kind": "document" };

/**
 * The edges of one kind.
 */
export type SubGraph = { name: string,
/**
 * Undirected, by node index, the lower first.
 */
edges: Array<[number, number]>, };

/**
 * The I-Decoder's graph for one passage, and the shape of its attention.
 */
export type Layout = { passage: Span, words: Array<LayoutWord>, nodes: Array<GraphNode>, layers: number, heads: number,
/**
 * One for each head.
 */
graphs: Array<SubGraph>, };

/**
 * A kind of fact, such as `P19`, "place of birth".
 */
export type Relation = { id: string, label: string, };

/**
 * A relation, with its other names and the relations that follow from it.
 */
export type RelationType = {
/**
 * The Wikidata property, such as `P19`, or a name where Wikidata has none.
 */
id: string,
/**
 * The name that is shown, such as "place of birth".
 */
label: string,
/**
 * Other names, such as "birthplace".
 */
aliases: Array<string>,
/**
 * Further names that a person may ask for it by. One after `-` reads from the tail to the head.
 */
synonyms: Array<string>,
/**
 * The words between the head and the tail when a fact is read out, such as "was born in".
 */
phrase: string,
/**
 * The relations that always hold too. An id after `-` holds from the tail to the head, so a
 * symmetric relation lists itself in that way.
 */
implies: Array<string>,
/**
 * The relations, written likewise, that need not hold but add nothing to this one where they do.
 */
covers: Array<string>,
/**
 * Whether it is one of the built-in relations that DocRED lacks.
 */
everyday: boolean, };

/**
 * A relation to look for. A name that the model knows is the model's own class.
 */
export type Definition = {
/**
 * A phrase such that "head NAME tail" reads true, or the id of one of the model's relations.
 */
name: string,
/**
 * The entity types that the head may have. With none, it may have any.
 */
head?: Array<string>,
/**
 * The entity types that the tail may have.
 */
tail?: Array<string>,
/**
 * Whether it always holds both ways. Each such fact is then reported once.
 */
symmetric?: boolean,
/**
 * Texts that state it, such as "[head: Corvo Bank] led a round in [tail: Tarnwell Labs]."
 */
examples?: Array<string>,
/**
 * Texts, marked likewise, whose pair does not have it.
 */
counterexamples?: Array<string>, };

/**
 * What might get a file read: an encoding, the name of the text's field, or the readers of web
 * pages, PDF, Word, Excel and e-mail.
 */
export type Remedy = { "encoding": string } | "text_field" | "readers";

/**
 * Stands in the place of a document that could not be read, or that the model refused.
 */
export type ErrorRecord = { error: string, kind: "input" | "model" | "device",
/**
 * What might get the document read. Only the JavaScript API gives this.
 */
remedy?: Remedy, };

/**
 * Something that was left out, changed or assumed.
 */
export type Notice = {
/**
 * One line for a person, which includes the count.
 */
message: string,
/**
 * How many things it concerns.
 */
count: number, };

/**
 * One format that is read, written or both.
 */
export type FormatInfo = {
/**
 * What options call it, such as `bioc-xml`.
 */
name: string,
/**
 * What people call it, such as "BioC XML".
 */
title: string,
/**
 * How its files' names end, without the first dot. A new file gets the first.
 */
extensions: Array<string>,
/**
 * Whether documents are read from it.
 */
readable: boolean,
/**
 * Whether documents are written in it.
 */
writable: boolean,
/**
 * What it keeps of a document, in a sentence or two.
 */
keeps: string, };

/**
 * A loaded model's name, size and labels.
 */
export type ModelInfo = {
/**
 * The name that its recipe gave it.
 */
name: string,
/**
 * The number of its parameters.
 */
parameters: number,
/**
 * The depth of its encoder.
 */
encoder_layers: number,
/**
 * The width of its encoder.
 */
width: number,
/**
 * The depth of its I-Decoder.
 */
decoder_layers: number,
/**
 * The depth of its mention tagger. A model with none must be given entities.
 */
tagger_layers: number,
/**
 * Whether it takes relations that it was not trained on, by name or by examples.
 */
learns_relations: boolean,
/**
 * The ids of its relations that hold both ways, whose facts are reported once.
 */
symmetric?: Array<string>,
/**
 * The types of entity, such as `PER`.
 */
entity_types: Array<string>,
/**
 * The relations, in the model's order.
 */
relations: Array<RelationType>,
/**
 * The head and tail types of the pairs that are scored. `None` stands for all pairs.
 */
type_pairs: Array<[string, string]> | null, };

/**
 * One entity of one document.
 */
export type EntityRef = {
/**
 * The document's id.
 */
document: string,
/**
 * An index into the document's entities.
 */
entity: number, };

/**
 * One thing, with all the entities that stand for it; or else one fact's date or number.
 */
export type CorpusNode = {
/**
 * Its id in this graph, such as "n1".
 */
node: string,
/**
 * Its fullest usual name.
 */
name: string,
/**
 * The type that most of its entities have.
 */
type: string,
/**
 * Its identifier in a database, if the input gave one.
 */
id?: string,
/**
 * Set for a date or a number, which is the tail of one edge only. It is an ISO 8601 date or a
 * plain decimal where the text can be read as one, and otherwise the text.
 */
value?: string,
/**
 * Its other spellings, the most frequent first.
 */
aliases: Array<string>,
/**
 * In the order of the documents.
 */
entities: Array<EntityRef>, };

/**
 * One or more adjacent sentences that state a fact.
 */
export type Source = {
/**
 * The document's id.
 */
document: string,
/**
 * Where `text` starts in the document.
 */
start: number,
/**
 * Where it ends, exclusive.
 */
end: number,
/**
 * The sentences.
 */
text: string,
/**
 * An index into the document's facts. That fact may be the edge's inverse.
 */
fact: number,
/**
 * The document's other fields, such as its URL, as a JSON object.
 */
metadata?: Record<string, unknown>, };

/**
 * One fact, with every place that states it.
 */
export type CorpusEdge = {
/**
 * A node's id.
 */
head: string,
/**
 * The relation's id, such as "P19".
 */
relation: string,
/**
 * The relation's name, such as "place of birth".
 */
label: string,
/**
 * A node's id.
 */
tail: string,
/**
 * The highest score among the sources, if a model has scored any.
 */
score?: number,
/**
 * "confirmed" if a person confirmed it in any document, and otherwise "predicted".
 */
status: Status,
/**
 * True if it was only ever predicted from a relation's name, with no examples to go by.
 */
suggested?: boolean,
/**
 * In the order of the documents. A fact whose evidence is not adjacent has several in one.
 */
sources: Array<Source>, };

/**
 * An entity of one document, by its index, by its name, or by both.
 */
export type AliasEntity = {
/**
 * The document's id.
 */
document: string,
/**
 * An index into the document's entities. It is ignored if that entity is not called `name`.
 */
entity?: number,
/**
 * The entity's name, or one of its mentions.
 */
name?: string, };

/**
 * A line of an alias file. It is one node, which is never merged with that of another line.
 */
export type Alias = {
/**
 * The node's name. If `entities` is empty, the line takes every entity of this name.
 */
name: string,
/**
 * The node's type. Names then take only entities of this type.
 */
type?: string,
/**
 * The node's identifier in a database.
 */
id?: string,
/**
 * Further names.
 */
aliases?: Array<string>,
/**
 * The entities that the line takes, in place of those that have its names.
 */
entities?: Array<AliasEntity>, };
