import { readFileSync } from "node:fs";
import { transformWithOxc, type Plugin } from "vite";
import type { Release } from "../src/offline/release.ts";
import { sha256Of } from "./pinned.ts";

/** Writes service-worker.js from `source`, with the list of this build's files. */
export function offline(source: string): Plugin {
  return {
    name: "offline",
    enforce: "post",
    async generateBundle(_, bundle) {
      const names = Object.keys(bundle).sort();
      const page = bundle["index.html"];
      const release: Release = {
        id: sha256Of(names.join() + String(page?.type === "asset" && page.source)).slice(0, 16),
        files: names.filter((name) => /\.(js|css|svg)$/.test(name)),
        pinned: ["model-0-", "runtime-0-"].map((it) => names.filter((name) => name.includes(it))),
      };
      const { code } = await transformWithOxc(readFileSync(source, "utf8"), source);
      // A classic script, since not every browser runs a module as a service worker.
      const script = `const RELEASE = ${JSON.stringify(release)};\n${code.replace("export {};", "")}`;
      this.emitFile({ type: "asset", fileName: "service-worker.js", source: script });
    },
  };
}
