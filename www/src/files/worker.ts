import init, { onPanic } from "../../generated/ncdre_web.js";
import { messageOf } from "../errors";
import type { OnProgress, Order, Report, Results } from "./protocol";
import { read } from "./read";
import { write } from "./write";

function send(report: Report): void {
  self.postMessage(report);
}

async function carryOut(
  runtime: WebAssembly.Module,
  order: Order,
): Promise<Results[keyof Results]> {
  await init({ module_or_path: runtime });
  onPanic((message) => send({ type: "failure", message }));
  const onProgress: OnProgress = (done, total) => send({ type: "progress", done, total });
  return order.type === "read" ? read(order, onProgress) : write(order, onProgress);
}

self.addEventListener("message", ({ data }: MessageEvent<[WebAssembly.Module, Order]>) => {
  carryOut(...data).then(
    (result) => send({ type: "result", result }),
    (error: unknown) => send({ type: "failure", message: messageOf(error) }),
  );
});
