import { messageOf } from "../errors";
import { Connection, SOFTWARE_PATIENCE_SECONDS } from "./connection";
import type { PoolOptions } from "./pool";

/** Runs the engine's device test in a worker of its own. A failure is the report's last line. */
export async function testDevice(
  { preference, load, spawn, findAdapter }: Omit<PoolOptions, "onBackend">,
  signal: AbortSignal,
  onLine: (line: string) => void,
): Promise<void> {
  let connection: Connection | undefined;
  signal.addEventListener("abort", () => connection?.close());
  try {
    onLine(`Browser: ${navigator.userAgent}\nCores: ${navigator.hardwareConcurrency}`);
    const found = await findAdapter(preference === "webgpu");
    const adapter = typeof found === "string" ? null : found;
    const files = await load();
    connection = new Connection(await spawn(), { onLine });
    signal.throwIfAborted();
    if (adapter?.software) connection.patienceSeconds = SOFTWARE_PATIENCE_SECONDS;
    await connection.call({ type: "testDevice", files, adapter });
    if (typeof found === "string") onLine(`\nWebGPU was not tested: ${found}.`);
  } catch (error) {
    if (!signal.aborted) onLine(`Failed: ${messageOf(error)}`);
  } finally {
    connection?.close();
  }
}
