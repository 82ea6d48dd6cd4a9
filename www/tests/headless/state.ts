/** The parts of the page's state that the tests without a browser use. */

export { pickedNode } from "../../src/state/answers";
export { corpusChanges, removeDocuments, undoCorpusChange } from "../../src/state/corpus";
export { changeCorpus } from "../../src/state/corpus";
export { toggleVerdict } from "../../src/state/fact-commands";
export {
  facts,
  sentenceOf,
  showRestatements,
  threshold,
  visibleFacts,
} from "../../src/state/facts";
export { renameLabel } from "../../src/state/label-commands";
export { ownLabels, relations } from "../../src/state/labels";
export { notice } from "../../src/state/notices";
export { picking } from "../../src/state/picker";
export { track } from "../../src/state/reading";
export { choosePair, cursor, fact, pair, placeCursor } from "../../src/state/selection";
export { setWorkbenchOpen } from "../../src/state/workbench";
export * from "../../src/state/workspace";
export { SHORTCUTS, TEXT_SHORTCUTS } from "../../src/view/shortcuts";
