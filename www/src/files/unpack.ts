/** Loads the files that a person picked, and opens the zip archives among them. */

import { unzipSync } from "fflate";
import { messageOf } from "../errors";
import { MAX_BYTES, OverLimit } from "./limits";
import { isHidden, isPartOfPage } from "./paths";
import type { FileMessage, ReadRequest } from "./protocol";

/** The configuration files that brat and Label Studio keep beside their documents. */
const CONFIGURATION = /\.conf$|\.config\.xml$/;

/** Returns each file's bytes by its path. A file that does not load is added to `failures`. */
export async function unpack(
  given: ReadRequest["files"],
  failures: FileMessage[],
): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  let total = 0;
  const admit = (path: string, size: number) => {
    if (path.endsWith("/") || isHidden(path) || CONFIGURATION.test(path)) return false;
    total += size;
    if (total > MAX_BYTES) throw new OverLimit(`${MAX_BYTES / 1e6} MB`);
    return true;
  };
  for (const { path, blob } of given.filter(({ path, blob }) => admit(path, blob.size))) {
    try {
      const bytes = new Uint8Array(await blob.arrayBuffer());
      if (!/\.zip$/i.test(path)) {
        files.set(files.has(path) ? `${files.size}/${path}` : path, bytes);
        continue;
      }
      const entries = unzipSync(bytes, { filter: (it) => admit(it.name, it.originalSize) });
      for (const [name, entry] of Object.entries(entries)) files.set(`${path}/${name}`, entry);
    } catch (error) {
      if (error instanceof OverLimit) throw error;
      failures.push({ path, message: messageOf(error) });
    }
  }
  const paths = new Set(files.keys());
  return new Map([...files].filter(([path]) => !isPartOfPage(path, paths)));
}
