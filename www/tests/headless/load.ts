/** Loads the page's state and commands into Node, with no view, no storage and no real model. */

import { join } from "node:path";
import { runnerImport, type Plugin } from "vite";
import { MODEL_INFO } from "./model-info";
import type * as State from "./state";

export const MODEL_ID = "test";

/** Stands in for every module that the build makes. */
const builtModules: Plugin = {
  name: "built-modules",
  enforce: "pre",
  resolveId: (id) => (id.startsWith("virtual:") || id.includes("?worker") ? "\0built" : null),
  load: (id) =>
    id === "\0built"
      ? `export default ${JSON.stringify({ info: MODEL_INFO, sha256: MODEL_ID })};`
      : null,
};

export async function loadState(): Promise<typeof State> {
  // The modules use these only while they load.
  const browser = {
    location: new URL("http://localhost/"),
    document: { documentElement: { dataset: {} } },
    addEventListener: () => undefined,
  };
  Object.assign(globalThis, browser);
  try {
    const path = join(import.meta.dirname, "state.ts");
    return (await runnerImport<typeof State>(path, { plugins: [builtModules] })).module;
  } finally {
    for (const name of Object.keys(browser)) Reflect.deleteProperty(globalThis, name);
  }
}
