/** Reads web pages, PDF, Word, Excel and e-mail, with a wasm module that is loaded on first use. */

import init, { __wbg_reset_state, MediaReader } from "../../generated/readers/ncdre_web_readers.js";
import type { FileReply, Readers } from "./protocol";

let loaded: Promise<unknown> | undefined;

async function load(): Promise<unknown> {
  const readers = await new Promise<Readers>((resolve) => {
    self.onmessage = ({ data }: MessageEvent<Readers>) => resolve(data);
    self.postMessage({ type: "needs-readers" } satisfies FileReply);
  });
  if (typeof readers === "string") throw new Error(readers);
  return init({ module_or_path: readers });
}

export async function openMedia(...file: ConstructorParameters<typeof MediaReader>) {
  await (loaded ??= load());
  const reader = guarded(() => new MediaReader(...file));
  return {
    next: () => guarded(() => reader.next()),
    notices: () => reader.notices(),
    free: () => reader.free(),
  };
}

/** Our own errors are strings. Any other is a trap, after which the next file needs a new instance. */
function guarded<T>(call: () => T): T {
  try {
    return call();
  } catch (cause) {
    if (typeof cause === "string") throw cause;
    __wbg_reset_state();
    throw new Error("its parser failed, so it may be damaged", { cause });
  }
}
