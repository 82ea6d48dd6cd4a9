/**
 * Frees a buffer now, by sending it to nobody. The collector may wait until the tab's memory peaks,
 * and `transfer(0)` frees nothing that a browser API has seen.
 */
export function releaseBytes({ buffer }: Uint8Array<ArrayBuffer>): void {
  const { port1, port2 } = new MessageChannel();
  // Chromium takes nothing from a port that is itself closed.
  port2.close();
  port1.postMessage(null, [buffer]);
  port1.close();
}
