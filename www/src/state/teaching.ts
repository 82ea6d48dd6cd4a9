/** Offers the most doubtful candidates of a relation, one after another, from every document. */

import { computed, effect, signal } from "@preact/signals";
import { THRESHOLD } from "../scores";
import { annotated, tripleKey, type Claim, type Doc, type Triple } from "../work/doc";
import { decide, type Verdict } from "../work/edits";
import { candidatesOf } from "../work/facts";
import { openDocument } from "./document-commands";
import { judgeAndAdvance } from "./fact-commands";
import { learnt, scoreEveryPair } from "./learning";
import { tell } from "./notices";
import { isLearnt, sought } from "./schema";
import { showRelation } from "./schema-commands";
import { choosePair, fact, tab } from "./selection";
import { dependOn } from "./signals";
import { isWorkbenchOpen, setWorkbenchOpen } from "./workbench";
import { currentKey, doc, docs, edit, ordered, rescorings, scratch, undo } from "./workspace";
import { undoHistory } from "./workspace";

interface Offer {
  /** The document's key. */
  key: string;
  triple: Triple;
}

const offer = signal<Offer | null>(null);
/** The offers that were answered, with the time of the edit that each answer made. */
const answers = signal<(Offer & Pick<Doc, "editedAt">)[]>([]);
const skipped = new Set<string>();
/** Set from an answer until the next offer, while the model learns from it. */
export const isLearning = signal(false);

// Teaching ends with its relation, and with the workbench.
const soughtId = computed(() => sought.value?.id);
effect(() => {
  dependOn(soughtId, isWorkbenchOpen);
  offer.value = null;
  answers.value = [];
  skipped.clear();
});

/** The fact on offer, for as long as it is the chosen one. */
export const offered = computed(() => {
  const [now, chosen] = [offer.value, fact.value];
  const isChosen = now?.key === currentKey.value && chosen && isSame(chosen, now.triple);
  return isChosen ? chosen : null;
});

function isSame(a: Triple, b: Triple): boolean {
  return tripleKey(a) === tripleKey(b);
}

/** For each document that has been scored, the sought relation's decisions and open candidates. */
const corpus = computed(() => {
  const relation = sought.value?.id ?? "";
  return [...ordered.value, ...(scratch.value ? [scratch.value] : [])].flatMap((it) => {
    const rescoring = rescorings.value.get(it.key);
    const whole = annotated(it, rescoring?.basis);
    if (!whole || !rescoring?.relations.has(relation)) return [];
    const decisions = it.decisions.filter((decision) => decision.relation === relation);
    const decided = new Set(decisions.map(tripleKey));
    const isOpen = (claim: Claim) => claim.relation === relation && !decided.has(tripleKey(claim));
    const candidates = it.done ? [] : rescoring.candidates;
    const open = candidatesOf(whole, { ...rescoring.basis, candidates }).filter(isOpen);
    return { key: it.key, decisions, open };
  });
});

/** How many facts of the sought relation stand, in how many of the scored documents. */
export const tally = computed(() => {
  const counts = corpus.value.map(
    ({ decisions, open }) =>
      decisions.filter(({ status }) => status !== "rejected").length +
      open.filter(({ score = 0 }) => score > THRESHOLD).length,
  );
  return {
    facts: counts.reduce((sum, count) => sum + count, 0),
    documents: counts.filter(Boolean).length,
    unscored: docs.value.size - corpus.value.filter(({ key }) => docs.value.has(key)).length,
  };
});

/** A relation learns little from rejections alone, so until one is accepted the likeliest comes. */
function mostTelling(): Offer | null {
  const decisions = corpus.value.flatMap((it) => it.decisions);
  const wanted = decisions.some(({ status }) => status === "confirmed") ? THRESHOLD : 1;
  let [best, least]: [Offer | null, number] = [null, Infinity];
  for (const { key, open } of corpus.value) {
    for (const triple of open) {
      const distance = Math.abs((triple.score ?? 0) - wanted);
      if (distance < least && !skipped.has(`${key} ${tripleKey(triple)}`)) {
        [best, least] = [{ key, triple }, distance];
      }
    }
  }
  return best;
}

function show(next: Offer): void {
  // Opening a document clears the choice, so these two are not one batch.
  openDocument(next.key);
  choosePair(next.triple);
  if (tab.value !== "graph") tab.value = "facts";
  offer.value = next;
}

async function offerNext(): Promise<void> {
  const [last, key, relation] = [offered.value, currentKey.value, soughtId.value];
  isLearning.value = true;
  await learnt();
  if (!mostTelling()) await scoreEveryPair();
  isLearning.value = false;
  const hasMovedOn = currentKey.value !== key || soughtId.value !== relation;
  // An undo meanwhile has left the last offer open again.
  if (hasMovedOn || (last && offered.value?.status !== last.status)) return;
  const next = mostTelling();
  if (next) {
    show(next);
    return;
  }
  offer.value = null;
  skipped.clear();
  const advice =
    tally.value.unscored > 0
      ? "There may be more in the documents that the model has yet to read."
      : "Add a fact that the model missed, or open more documents.";
  tell(`No candidate is left to judge. ${advice}`);
}

/** Starts on the sought relation, or on the chosen fact's. While a fact is on offer, this skips it. */
export function teachNext(): void {
  if (isLearning.value) return;
  const relation = soughtId.value ?? fact.value?.relation;
  if (relation === undefined || !isLearnt(relation)) {
    tell("Only a relation of your own can be taught. Type one in “Find a relation”.");
    return;
  }
  if (offered.value) skipped.add(`${currentKey.value ?? ""} ${tripleKey(offered.value)}`);
  setWorkbenchOpen(true);
  showRelation(relation);
  void offerNext();
}

export function stopTeaching(): void {
  offer.value = null;
}

/** Decides the chosen fact. After one that was offered comes the next offer, not the next row. */
export function judge(verdict: Verdict): void {
  const [now, target] = [offer.value, offered.value];
  // A key that is pressed before the next offer is shown cannot be meant for it.
  if (isLearning.value) return;
  if (!now || !target) {
    judgeAndAdvance(verdict);
    return;
  }
  if (target.status !== verdict) {
    edit((before) => decide(before, target, verdict));
    answers.value = [...answers.value, { ...now, editedAt: doc.value?.editedAt }];
  }
  void offerNext();
}

/** The last answer, unless its document or the open one has been edited since. */
const lastAnswer = computed(() => {
  const last = answers.value.at(-1);
  if (!last || docs.value.get(last.key)?.editedAt !== last.editedAt) return null;
  return (doc.value?.editedAt ?? 0) <= (last.editedAt ?? 0) ? last : null;
});

export const canUndo = computed(
  () => lastAnswer.value !== null || undoHistory.value.past.length > 0,
);

/** The next offer may be in another document, so undoing an answer goes back to the answer's own. */
export function undoLastEdit(): void {
  const last = lastAnswer.value;
  if (last) {
    answers.value = answers.value.slice(0, -1);
    show(last);
  }
  undo();
}
