/** Starts engines. The CPU's share one wasm instance, and WebGPU has its own, which may be lost. */

import * as cpu from "../generated/ncdre_web.js";
import { watchingDevices } from "../src/engine/watch-devices.js";
import { messageOf } from "../src/errors.js";
import { hasRelaxedSimd } from "../src/relaxed-simd.js";
import { newQueue } from "../src/queue.js";
import { Workers } from "./workers.js";

export type Call<T> = (engine: cpu.Engine) => Promise<T>;

export interface Running {
  call<T>(call: Call<T>): Promise<T>;
  close(): void;
}

function runtimeUrl(): URL {
  return hasRelaxedSimd()
    ? new URL("../generated/ncdre_web_relaxed.wasm", import.meta.url)
    : new URL("../generated/ncdre_web_bg.wasm", import.meta.url);
}

/** A panic or a lost device leaves an instance's calls pending, so they are rejected here. */
class Instance {
  #started: Promise<unknown> | undefined;
  #failure: cpu.NcdreError | undefined;
  readonly #waiting = new Set<(error: Error) => void>();

  async start(
    bindings: typeof cpu,
    runtime: URL | Promise<WebAssembly.Module> = runtimeUrl(),
  ): Promise<void> {
    try {
      await (this.#started ??= bindings.default({ module_or_path: runtime }));
    } catch (error) {
      this.#started = undefined;
      throw error;
    }
    bindings.onPanic((message) => this.fail(`ncdre panicked: ${message}`));
  }

  fail(message: string): void {
    this.#failure ??= Object.assign(new Error(message), { kind: "device" as const });
    for (const reject of this.#waiting) reject(this.#failure);
  }

  guarded<T>(call: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#waiting.add(reject);
      void call()
        .then(resolve, reject)
        .finally(() => this.#waiting.delete(reject));
    });
  }

  running(engine: cpu.Engine): Running {
    return { call: (call) => this.guarded(() => call(engine)), close: () => engine.free() };
  }
}

const [cpuInstance, gpuInstance] = [new Instance(), new Instance()];

export async function onCpu(model: Promise<Uint8Array>): Promise<Running> {
  const [bytes] = await Promise.all([model, cpuInstance.start(cpu)]);
  return cpuInstance.running(cpu.Engine.cpu(bytes));
}

/** An instance has one place to send jobs to, so the engines that have workers take turns. */
const inTurn = newQueue();
let atWork: Workers | undefined;

export async function withWorkers(model: Promise<Uint8Array>, count: number): Promise<Running> {
  const compiling = fetch(runtimeUrl()).then(async (it) =>
    WebAssembly.compile(await it.arrayBuffer()),
  );
  const [bytes, runtime] = await Promise.all([model, compiling, cpuInstance.start(cpu, compiling)]);
  const own = cpuInstance.running(cpu.Engine.pooled(bytes, (jobs) => atWork?.submit(jobs) ?? []));
  const workers = new Workers();
  const close = () => {
    workers.close();
    own.close();
  };
  await workers.start(count, runtime, bytes).catch((cause: unknown) => {
    close();
    throw Object.assign(new Error(messageOf(cause), { cause }), { kind: "device" });
  });
  const call = <T>(call: Call<T>) =>
    inTurn(() => {
      atWork = workers;
      return own.call(call);
    });
  return { call, close };
}

export async function onGpu(model: Promise<Uint8Array>): Promise<Running> {
  const copy: Promise<unknown> = import("../generated/ncdre_web_gpu.js");
  const loading = copy as Promise<typeof cpu>;
  const starting = loading.then((gpu) => gpuInstance.start(gpu));
  const [bytes, gpu] = await Promise.all([model, loading, starting]);
  const engine = await watchingDevices(
    (message) => gpuInstance.fail(message),
    () => gpuInstance.guarded(() => gpu.Engine.webgpu(bytes)),
  );
  return gpuInstance.running(engine);
}
