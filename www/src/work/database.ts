/** The work as it is saved in IndexedDB. */

import { openDB, unwrap, type DBSchema, type IDBPDatabase } from "idb";
import type { Definition } from "../json.generated";
import { newKey, type Doc, type Prediction } from "./doc";
import { migrate, VERSION } from "./migrations";

/** Each path has its own database, so that two copies of the site on one origin keep apart. */
export const DATABASE_NAME = `ncdre:${new URL(".", location.href).pathname}`;

export interface Label {
  kind: "type" | "relation";
  id: string;
  label: string;
  /** A relation's types, symmetry and written examples. Its name in the schema is `id`. */
  definition?: Omit<Definition, "name">;
  /** Set if a schema file defined it, which counts even if the model knows the relation. */
  fromSchemaFile?: boolean;
}

export interface Stored {
  doc: Doc;
  /** The revision changes with each write, so that a tab can tell whether another wrote since it read. */
  revision: string;
}

interface Schema extends DBSchema {
  docs: { key: string; value: Stored };
  predictions: { key: string; value: Prediction };
  labels: { key: string; value: Label };
  settings: { key: string; value: unknown };
}

type Plain = "predictions" | "labels" | "settings";
const STORES = ["docs", "predictions", "labels", "settings"] as const;

type Store = (typeof STORES)[number];
type Whole = "docs" | "labels" | "settings";

/** The predictions are most of a corpus's size, so only their keys come with the rest. */
export type Contents = { [Name in Whole]: Map<string, Schema[Name]["value"]> } & {
  predicted: string[];
};

/** An undefined value is a deletion. */
export interface Changes {
  docs: { key: string; doc: Doc | undefined; lastRead: string | undefined }[];
  plain: { store: Plain; key: string; value: unknown }[];
}

export class LaterVersion extends Error {
  constructor() {
    super("the saved work belongs to a later release of this page. Reload to get that release");
  }
}

export class Database {
  #opened: Promise<IDBPDatabase<Schema>> | null = null;

  async readAll(): Promise<Contents> {
    const transaction = (await this.#open()).transaction(STORES);
    const predicted = transaction.objectStore("predictions").getAllKeys();
    const stores = (["docs", "labels", "settings"] as const).map(async (name) => {
      const store = transaction.objectStore(name);
      const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()]);
      return [name, new Map(keys.map((key, index) => [key, values[index]]))] as const;
    });
    const [keys, ...maps] = await Promise.all([predicted, ...stores]);
    return { ...Object.fromEntries(maps), predicted: keys } as Contents;
  }

  async readEntries<Name extends Store>(
    name: Name,
    keys: string[],
  ): Promise<[key: string, value: Schema[Name]["value"] | undefined][]> {
    const { store } = (await this.#open()).transaction<Store>(name);
    return Promise.all(keys.map(async (key) => [key, await store.get(key)]));
  }

  /**
   * Writes all or nothing, except that documents which another tab has changed are left as they are.
   * Returns what is now stored for each document.
   */
  async write(changes: Changes): Promise<(Stored | undefined)[]> {
    const database = await this.#open();
    const transaction = database.transaction(STORES, "readwrite", { durability: "strict" });
    const docs = transaction.objectStore("docs");
    const written = changes.docs.map(async ({ key, doc, lastRead }) => {
      const found = await docs.get(key);
      if (found && found.revision !== lastRead) return found;
      const stored = doc && { doc, revision: newKey() };
      await (stored ? docs.put(stored, key) : docs.delete(key));
      return stored;
    });
    const others = changes.plain.map(async ({ store, key, value }) => {
      const target = transaction.objectStore(store);
      await (value === undefined ? target.delete(key) : target.put(value, key));
    });
    // A `put` that throws, unlike one that fails later, would let the rest be committed.
    const all = Promise.all([Promise.all(written), ...others]).catch((error: unknown) => {
      if (!transaction.error) transaction.abort();
      throw error;
    });
    const [[stored]] = await Promise.all([all, transaction.done]);
    return stored;
  }

  async clear(): Promise<void> {
    const transaction = (await this.#open()).transaction(STORES, "readwrite");
    const cleared = STORES.map((name) => transaction.objectStore(name).clear());
    await Promise.all([transaction.done, ...cleared]);
  }

  async #open(): Promise<IDBPDatabase<Schema>> {
    const forget = () => {
      void this.#opened?.then((database) => database.close());
      this.#opened = null;
    };
    try {
      return await (this.#opened ??= openDB<Schema>(DATABASE_NAME, VERSION, {
        upgrade: (_database, from, _to, transaction) => migrate(unwrap(transaction), from),
        // A later release in another tab wants to upgrade it.
        blocking: forget,
        terminated: forget,
      }));
    } catch (error) {
      this.#opened = null;
      throw error instanceof Error && error.name === "VersionError" ? new LaterVersion() : error;
    }
  }
}
