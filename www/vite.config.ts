import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { extname, resolve } from "node:path";
import { defineConfig, type Plugin } from "vite";

const here = import.meta.dirname;

/** Cloudflare Pages, the strictest of the common static hosts, takes files of up to 25 MiB. */
const PART_BYTES = 20 * 2 ** 20;

/** Makes `virtual:pinned/NAME` export a file's parts' content-hashed URLs, SHA-256 and size. */
function pinned(name: string, path: string, remedy: string): Plugin {
  const id = `virtual:pinned/${name}`;
  return {
    name: id,
    resolveId: (source) => (source === id ? `\0${id}` : null),
    load(source) {
      if (source !== `\0${id}`) return null;
      if (!existsSync(path)) this.error(`${path} is missing. ${remedy}`);
      const bytes = readFileSync(path);
      const sha256 = createHash("sha256").update(bytes).digest("hex");
      const urls = Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, index) => {
        const part = this.emitFile({
          type: "asset",
          name: `${name}-${index}${extname(path)}`,
          source: bytes.subarray(index * PART_BYTES, (index + 1) * PART_BYTES),
        });
        return `import.meta.ROLLUP_FILE_URL_${part}`;
      });
      return `export default {
        name: "${name}", urls: [${urls.join()}], sha256: "${sha256}", size: ${bytes.length} };`;
    },
  };
}

export default defineConfig({
  base: "./",
  // As on a static host, a missing file is a 404 and not index.html.
  appType: "mpa",
  plugins: [
    pinned(
      "model",
      resolve(process.env.NCDRE_MODEL ?? resolve(here, "../models/bundled.ncdre")),
      "Set NCDRE_MODEL to a model file.",
    ),
    pinned(
      "runtime",
      resolve(here, "generated/ncdre_web_bg.wasm"),
      "`cargo xtask demo` builds it.",
    ),
  ],
  // The content security policy forbids data: URLs.
  build: { assetsInlineLimit: 0, modulePreload: { polyfill: false } },
  worker: { format: "es" },
  preview: { host: "127.0.0.1" },
});
