/** Files to and from the person's disk. */

import { isHidden } from "./paths";

export interface Picked {
  /** The file's name, after its folders if a folder was picked. */
  path: string;
  blob: File;
}

export function saveAs(name: string, blob: Blob): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob) });
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Returns a name that any file system takes. */
export function fileStem(title: string): string {
  const safe = Array.from(title.replace(/[^\p{L}\p{N}_]+/gu, "-"))
    .slice(0, 60)
    .join("");
  return safe.replace(/^-|-$/g, "") || "ncdre";
}

export function pickedFrom(files: FileList | null): Picked[] {
  const picked = Array.from(files ?? [], (blob) => ({
    path: blob.webkitRelativePath || blob.name,
    blob,
  }));
  const isFolder = picked.some(({ blob }) => blob.webkitRelativePath);
  return isFolder ? picked.filter(({ path }) => !isHidden(path)).sort(byPath) : picked;
}

function byPath(a: Picked, b: Picked): number {
  return a.path.localeCompare(b.path, "en", { numeric: true });
}

/** Lists dropped files, and those in dropped folders. Call it while the drop event is handled. */
export async function droppedFrom(transfer: DataTransfer): Promise<Picked[]> {
  const entries = Array.from(transfer.items, (item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return pickedFrom(transfer.files);
  return (await Promise.all(entries.map(filesIn))).flat().sort(byPath);
}

async function filesIn(entry: FileSystemEntry | null): Promise<Picked[]> {
  if (!entry || isHidden(entry.name)) return [];
  if (entry.isFile) {
    const blob = await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [{ path: entry.fullPath.replace(/^\//, ""), blob }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (batch.length === 0) return found;
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
}
