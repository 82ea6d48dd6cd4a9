const SOFTWARE = /swiftshader|llvmpipe|lavapipe|basic render/i;

export interface Adapter {
  name: string;
  /** A software adapter is correct, but far slower than the CPU path. */
  software: boolean;
}

/** Opens the GPU's driver. Returns the adapter, or the reason why there is none to use. */
export async function findAdapter(allowSoftware: boolean): Promise<Adapter | string> {
  if (!("gpu" in navigator)) return "this browser has no WebGPU";
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return "WebGPU found no adapter";

  const described = describe(adapter);
  return described.software && !allowSoftware ? "WebGPU has only a software adapter" : described;
}

/** Browsers differ in where they say that an adapter is software, and some set no flag at all. */
function describe(adapter: { info?: GPUAdapterInfo; isFallbackAdapter?: boolean }): Adapter {
  const { info } = adapter;
  const name = [info?.vendor, info?.architecture, info?.description].filter(Boolean).join(" ");
  const isFlagged = adapter.isFallbackAdapter === true || info?.isFallbackAdapter === true;
  return { name: name || "an adapter with no name", software: isFlagged || SOFTWARE.test(name) };
}
