/**
 * Frees a buffer now, by sending it to nobody. The collector may wait until the tab's memory peaks,
 * and `transfer(0)` frees nothing that a browser API has seen.
 */
export function releaseBytes({ buffer }: Uint8Array<ArrayBuffer>): void {
  const { port1 } = new MessageChannel();
  port1.close();
  port1.postMessage(null, [buffer]);
}
