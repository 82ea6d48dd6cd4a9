import init, { onPanic } from "../../generated/ncdre_web.js";
import { messageOf } from "../errors";
import { writeGraph } from "./graph";
import type { OnProgress, FileRequest, FileReply, Results } from "./protocol";
import { read } from "./read";
import { write } from "./write";

function send(reply: FileReply): void {
  self.postMessage(reply);
}

async function answer(
  runtime: WebAssembly.Module,
  request: FileRequest,
): Promise<Results[keyof Results]> {
  await init({ module_or_path: runtime });
  onPanic((message) => send({ type: "failure", message }));
  const onProgress: OnProgress = (done, total) => send({ type: "progress", done, total });
  if (request.type === "graph") return writeGraph(request, onProgress);
  return request.type === "read" ? read(request, onProgress) : write(request, onProgress);
}

self.onmessage = ({ data }: MessageEvent<[WebAssembly.Module, FileRequest]>) => {
  answer(...data).then(
    (result) => send({ type: "result", result }),
    (error: unknown) => send({ type: "failure", message: messageOf(error) }),
  );
};
