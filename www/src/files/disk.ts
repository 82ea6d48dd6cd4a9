/** Files to and from the person's disk. */

export interface Picked {
  path: string;
  blob: File;
}

export function saveAs(name: string, blob: Blob): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob) });
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** A name that any file system takes. */
export function fileStem(title: string): string {
  const safe = Array.from(title.replace(/[^\p{L}\p{N}_]+/gu, "-"))
    .slice(0, 60)
    .join("");
  return safe.replace(/^-|-$/g, "") || "ncdre";
}

export function pickedFrom(files: FileList | null): Picked[] {
  return Array.from(files ?? [], (blob) => ({ path: blob.name, blob }));
}

/** Dropped files, and those in dropped folders. Call it while the drop event is being handled. */
export async function droppedFrom(transfer: DataTransfer): Promise<Picked[]> {
  const entries = Array.from(transfer.items, (item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return pickedFrom(transfer.files);
  const found = (await Promise.all(entries.map(filesIn))).flat();
  return found.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
}

async function filesIn(entry: FileSystemEntry | null): Promise<Picked[]> {
  if (!entry) return [];
  if (entry.isFile) {
    const blob = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [{ path: entry.fullPath, blob }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (batch.length === 0) return found;
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
}
