import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { extname } from "node:path";
import type { Plugin } from "vite";

/** Cloudflare Pages, the strictest of the common static hosts, takes files of up to 25 MiB. */
const PART_BYTES = 20 * 2 ** 20;

export function sha256Of(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Makes `virtual:pinned/NAME` export a file's parts' content-hashed URLs, SHA-256 and size. */
export function pinned(name: string, path: string, remedy: string): Plugin {
  const id = `virtual:pinned/${name}`;
  return {
    name: id,
    buildStart() {
      if (!existsSync(path)) this.error(`${path} is missing. ${remedy}`);
    },
    resolveId: (source) => (source === id ? `\0${id}` : null),
    load(source) {
      if (source !== `\0${id}`) return null;
      const bytes = readFileSync(path);
      const urls = Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, index) => {
        const part = this.emitFile({
          type: "asset",
          name: `${name}-${index}${extname(path)}`,
          source: bytes.subarray(index * PART_BYTES, (index + 1) * PART_BYTES),
        });
        return `import.meta.ROLLUP_FILE_URL_${part}`;
      });
      return `export default {
        urls: [${urls.join()}], sha256: "${sha256Of(bytes)}", size: ${bytes.length} };`;
    },
  };
}
