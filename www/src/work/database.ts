/** The work as it is saved in IndexedDB. */

import { openDB, type DBSchema, type IDBPDatabase } from "idb";
import { newKey, type Prediction, type Sheet } from "./sheet";

/** Raise it with any change to what is stored. A page cannot open a database of a later version. */
const VERSION = 1;

/** One database a path, so that two copies of the site on one origin keep apart. */
export const DATABASE_NAME = `ncdre:${new URL(".", location.href).pathname}`;

export interface Label {
  kind: "type" | "relation";
  id: string;
  label: string;
}

export interface Stored {
  sheet: Sheet;
  /** New with each write, so that a tab can tell whether another wrote since it read. */
  revision: string;
}

interface Schema extends DBSchema {
  sheets: { key: string; value: Stored };
  predictions: { key: string; value: Prediction };
  labels: { key: string; value: Label };
  settings: { key: string; value: unknown };
}

type Plain = "predictions" | "labels" | "settings";
const STORES = ["sheets", "predictions", "labels", "settings"] as const;

type Readable = "sheets" | "labels" | "predictions";
type Whole = "sheets" | "labels" | "settings";

/** The predictions are most of a corpus's size, so only their keys come with the rest. */
export type Contents = { [Name in Whole]: Map<string, Schema[Name]["value"]> } & {
  predicted: string[];
};

/** An undefined value is a deletion. */
export interface Changes {
  sheets: { key: string; sheet: Sheet | undefined; lastRead: string | undefined }[];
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
    const stores = (["sheets", "labels", "settings"] as const).map(async (name) => {
      const store = transaction.objectStore(name);
      const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()]);
      return [name, new Map(keys.map((key, index) => [key, values[index]]))] as const;
    });
    const [keys, ...maps] = await Promise.all([predicted, ...stores]);
    return { ...Object.fromEntries(maps), predicted: keys } as Contents;
  }

  async read<Name extends Readable>(
    name: Name,
    keys: string[],
  ): Promise<(Schema[Name]["value"] | undefined)[]> {
    const { store } = (await this.#open()).transaction<Readable>(name);
    return Promise.all(keys.map((key) => store.get(key)));
  }

  /**
   * Writes all or nothing, but for sheets that another tab has changed: those are left as they are.
   * Gives what is now stored for each sheet.
   */
  async write(changes: Changes): Promise<(Stored | undefined)[]> {
    const database = await this.#open();
    const transaction = database.transaction(STORES, "readwrite", { durability: "strict" });
    const sheets = transaction.objectStore("sheets");
    const written = changes.sheets.map(async ({ key, sheet, lastRead }) => {
      const found = await sheets.get(key);
      if (found && found.revision !== lastRead) return found;
      const stored = sheet && { sheet, revision: newKey() };
      await (stored ? sheets.put(stored, key) : sheets.delete(key));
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
        upgrade: (database) => STORES.forEach((name) => database.createObjectStore(name)),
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
