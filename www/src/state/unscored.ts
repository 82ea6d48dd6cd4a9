/** Says why a pair or a fact has no score. */

import type { EntityPair, Triple } from "../work/doc";
import { explanation } from "./answers";
import { model } from "./model";
import { status } from "./reading";
import { whyRelationUnscored } from "./schema";
import { entityByKey } from "./workspace";

/** Returns the reason why the chosen pair has no scores, or null if it has them. */
export function whyPairUnscored({ head, tail }: EntityPair): string | null {
  if (head === tail) return "The model does not relate an entity to itself.";
  if (explanation.value) return explanation.value.unscored?.message ?? null;
  return status.value.kind === "busy"
    ? "Scoring this pair…"
    : "Not scored: the model is not running.";
}

/** Names the label of a fact that the model was not trained with, if there is one. */
export function describeUnknownLabel({ head, tail, relation }: Triple): string | null {
  const whyNot = whyRelationUnscored(relation);
  if (whyNot) return whyNot;
  const unknown = [head, tail]
    .map((key) => entityByKey.value.get(key)?.type ?? "")
    .find((type) => !model.value.info.entity_types.includes(type));
  return unknown === undefined ? null : `This model does not know the type ${unknown}.`;
}
