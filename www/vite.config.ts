import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { defineConfig, normalizePath, type Plugin } from "vite";

const here = import.meta.dirname;

/** Makes `virtual:pinned/NAME` export a file's content-hashed URL, its SHA-256 and its size. */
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
      return `import url from ${JSON.stringify(`${normalizePath(path)}?url`)};
        export default { name: "${name}", url, sha256: "${sha256}", size: ${bytes.length} };`;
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
