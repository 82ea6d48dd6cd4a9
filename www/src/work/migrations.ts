/** Brings a database that an earlier release saved up to date. */

import type { Doc } from "./doc";

/**
 * The step at index N turns version N into N + 1. Add a step with any change to what is stored,
 * and never change a released one. If a step fails, the database stays as it was.
 */
const STEPS: ((transaction: IDBTransaction) => Promise<void> | void)[] = [
  function createStores({ db }) {
    for (const name of ["sheets", "predictions", "labels", "settings"]) db.createObjectStore(name);
  },

  async function addProvenance(transaction) {
    type Version1 = Omit<Doc, "ignoredPairs" | "baseline">;
    // Version 1 did not record which facts came from a file or had marked evidence, so any may have.
    const upgraded = (old: Version1): Doc => ({
      ...old,
      decisions: old.decisions.map((it) =>
        it.status === "predicted" ? it : { ...it, pinned: true },
      ),
      ignoredPairs: [],
      baseline: null,
    });
    const docs = transaction.objectStore("sheets");
    docs.name = "docs";
    await update(docs, null, ({ sheet, revision }: { sheet: Version1; revision: string }) => ({
      doc: upgraded(sheet),
      revision,
    }));
    const settings = transaction.objectStore("settings");
    await update(settings, "scratch", (old: Version1 | null) => old && upgraded(old));
  },
];

/** A page cannot open a database of a later version. */
export const VERSION = STEPS.length;

export function migrate(transaction: IDBTransaction, from: number): void {
  const run = async () => {
    for (const step of STEPS.slice(from)) await step(transaction);
  };
  run().catch(() => transaction.abort());
}

/** Replaces the value at `key`, or every value if `key` is null. An error aborts the transaction. */
function update(
  store: IDBObjectStore,
  key: string | null,
  change: (old: never) => unknown,
): Promise<void> {
  return new Promise((resolve) => {
    const request = store.openCursor(key);
    request.onsuccess = () => {
      const cursor = request.result;
      cursor?.update(change(cursor.value as never));
      if (cursor) cursor.continue();
      else resolve();
    };
  });
}
