import type { Backend } from "./protocol";

const SOFTWARE = /swiftshader|llvmpipe|lavapipe|basic render/i;

export async function chooseBackend(allowSoftware: boolean): Promise<Backend> {
  const cpu = (reason: string): Backend => ({ kind: "cpu", reason });
  if (!("gpu" in navigator)) return cpu("this browser has no WebGPU");

  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return cpu("WebGPU found no adapter");

  const software = isSoftware(adapter);
  if (software && !allowSoftware) return cpu("WebGPU has only a software adapter");
  return { kind: "webgpu", software };
}

/** Browsers differ in where they say so, and some do not set the flag at all. */
function isSoftware(adapter: { info?: GPUAdapterInfo; isFallbackAdapter?: boolean }): boolean {
  const { info } = adapter;
  if (adapter.isFallbackAdapter === true || info?.isFallbackAdapter === true) return true;
  return SOFTWARE.test([info?.vendor, info?.architecture, info?.description].join(" "));
}

/**
 * Reports the loss of any device requested from now on, and its errors. The engine keeps its device
 * to itself and watches for neither, and after either it may hang or give wrong numbers.
 */
export function watchDevices(report: (message: string) => void): void {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- called with its `this` below
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    const device = await requestDevice.call(this, descriptor);
    void device.lost.then((info) => report(`the GPU device was lost (${info.reason})`));
    device.addEventListener("uncapturederror", (event) => {
      report(`the GPU reported an error (${event.error.message})`);
    });
    return device;
  };
}
