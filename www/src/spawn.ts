/** Starts workers under the page's content security policy. */

const blobUrls = new Map<string, string>();

/**
 * A worker that is loaded from a server obeys only that response's headers, which a static host
 * may not let one set. A worker that is loaded from a blob inherits the page's policy.
 */
export async function spawnWorker(scriptUrl: string): Promise<Worker> {
  let url = blobUrls.get(scriptUrl);
  if (!url) {
    const response = await fetch(scriptUrl);
    if (!response.ok) throw new Error(`a script did not load (status ${response.status})`);
    url = URL.createObjectURL(new Blob([await response.text()], { type: "text/javascript" }));
    blobUrls.set(scriptUrl, url);
  }
  return new Worker(url, { type: "module" });
}
