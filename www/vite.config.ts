import { resolve } from "node:path";
import { defineConfig } from "vite";
import { offline } from "./build/offline.ts";
import { pinned } from "./build/pinned.ts";
import { prepared } from "./build/prepared.ts";

const HOW_TO_BUILD = "`cargo xtask demo` builds it.";

const at = (path: string) => resolve(import.meta.dirname, path);
const model = resolve(process.env.NCDRE_MODEL ?? at("../models/bundled.ncdre"));

export default defineConfig({
  base: "./",
  // As on a static host, a missing file is a 404 and not index.html.
  appType: "mpa",
  plugins: [
    pinned("model", model, "Set NCDRE_MODEL to a model file."),
    pinned("runtime", at("generated/ncdre_web_bg.wasm"), HOW_TO_BUILD),
    pinned("relaxed-runtime", at("generated/ncdre_web_relaxed.wasm"), HOW_TO_BUILD),
    pinned("readers", at("generated/readers/ncdre_web_readers_bg.wasm"), HOW_TO_BUILD),
    prepared({ generated: at("generated"), model, scores: at("../models/scores.json") }),
    offline(at("src/offline/service-worker.ts")),
  ],
  // The content security policy forbids data: URLs.
  build: { assetsInlineLimit: 0, modulePreload: { polyfill: false } },
  worker: { format: "es" },
  preview: { host: "127.0.0.1" },
});
