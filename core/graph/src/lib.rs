//! Merges the entities and facts of many documents into one knowledge graph.
