/**
 * Reports the loss and the errors of each device that is requested while `start` runs. The engine
 * keeps its device to itself, and after either it may hang.
 */
export async function watchingDevices<T>(
  report: (message: string) => void,
  start: () => Promise<T>,
): Promise<T> {
  if (typeof GPUAdapter === "undefined") return start();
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
  try {
    return await start();
  } finally {
    GPUAdapter.prototype.requestDevice = requestDevice;
  }
}
