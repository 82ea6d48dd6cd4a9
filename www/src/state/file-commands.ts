/** Opening documents and models, and exporting. */

import { batch } from "@preact/signals";
import { THRESHOLD } from "../document";
import { messageOf } from "../errors";
import { carryOut } from "../files/client";
import { fileStem, saveAs, type Picked } from "../files/disk";
import { count } from "../format";
import { fromFile, repeats, toFile } from "../work/exchange";
import { newKey, type Sheet } from "../work/sheet";
import { openDocument, predictAll } from "./document-commands";
import { threshold } from "./facts";
import { entityTypes, relations } from "./labels";
import { mayDownload, newReader, ownModel, use, type Model } from "./model";
import { notice, runTask, tell } from "./notices";
import { fullyRestored } from "./saving";
import { addDocuments, currentKey, ordered, predictions } from "./workspace";

/** wasm has 4 GB in all, and holds a model twice while it loads. */
const MAX_MODEL_BYTES = 1e9;
const SHOWN_ERRORS = 50;
const COMMAND_LINE_ADVICE = /: (name its encoding, as in|for that, give) --encoding.*/;
/** What to offer for an error that holds `sign`. */
const OTHER_ENCODINGS = [
  { sign: "not UTF-8", name: "Windows-1252", id: "windows-1252" },
  { sign: "--encoding utf-16le", name: "UTF-16", id: "utf-16le" },
];

export async function openFiles(picked: Picked[]): Promise<void> {
  const isModel = ({ path }: Picked) => /\.ncdre$/i.test(path);
  const [documents, model] = [picked.filter((it) => !isModel(it)), picked.findLast(isModel)];
  if (documents.length > 0) await openDocuments(documents);
  if (model) await openModel(model.blob);
}

function openDocuments(files: Picked[], encoding?: string): Promise<void> {
  return runTask("Opening documents", async (signal, report) => {
    const { documents, errors } = await carryOut({ type: "read", files, encoding }, signal, report);
    const labels = new Map(relations.value.map(({ id, label }) => [id, label]));
    const given = documents.map((document) => fromFile(document, labels));
    await fullyRestored;
    signal.throwIfAborted();
    const present = new Map(ordered.value.map((it) => [it.id, it]));
    const twinOf = (sheet: Sheet) => {
      const twin = present.get(sheet.id);
      return twin && repeats(sheet, twin, predictions.value.get(twin.key)) ? twin : undefined;
    };
    const added = given.filter(({ sheet }) => !twinOf(sheet));
    const first = (added[0] ?? given[0])?.sheet;
    batch(() => {
      addDocuments(added);
      if (first) openDocument((twinOf(first) ?? first).key);
    });

    const twins = given.length - added.length;
    const showing = (sign: string) => errors.filter((error) => error.includes(sign));
    const other = OTHER_ENCODINGS.find(({ sign }) => !encoding && showing(sign).length > 0);
    notice.value = {
      message:
        `Opened ${count(added.length, "document")}.` +
        (twins > 0 ? ` ${count(twins, "was", "were")} here already.` : "") +
        (errors.length > 0 ? ` ${errors.length.toLocaleString("en")} could not be read:` : ""),
      isError: errors.length > 0 || given.length === 0,
      details: errors.slice(0, SHOWN_ERRORS).map((error) => error.replace(COMMAND_LINE_ADVICE, "")),
      action: other && {
        label: `Read as ${other.name}`,
        run: () => void openDocuments(named(files, showing(other.sign)), other.id),
      },
    };
  });
}

/** The files that `errors` speak of, so that sound ones are not read in another encoding. */
function named(files: Picked[], errors: string[]): Picked[] {
  const stem = (name: string) => name.replace(/\.(txt|ann)$/, "");
  const failed = new Set(errors.map((error) => stem(error.slice(0, error.indexOf(": ")))));
  const found = files.filter(({ blob }) => failed.has(stem(blob.name)));
  return found.length > 0 ? found : files;
}

/** The model in use stays until the new one has started. */
export function openModel(file: File): Promise<void> {
  return runTask(`Opening ${file.name}`, async (signal) => {
    if (file.size > MAX_MODEL_BYTES) {
      throw new Error(`${file.name} is over the limit of ${MAX_MODEL_BYTES / 1e9} GB.`);
    }
    // A copy, since the next fine-tuning may overwrite the file.
    const bytes = await new Response(file.stream()).blob();
    const candidate = newReader(bytes);
    try {
      const info = await candidate.info({ signal, onProgress: () => undefined });
      const model: Model = { id: newKey(), info, file: { name: file.name, bytes } };
      batch(() => {
        use(model, candidate);
        mayDownload.value = true;
        switchModel(model);
      });
    } catch (cause) {
      candidate.close();
      throw new Error(`${file.name} was not opened. ${messageOf(cause)}`, { cause });
    }
  });
}

/** Null stands for the model that came with the page. */
export function switchModel(model: Model | null): void {
  ownModel.value = model;
  tell(`Now using ${model?.file?.name ?? "the page’s own model"}. Your decisions are kept.`);
  void predictAll(({ done, key }) => !done && key !== currentKey.value);
}

export function exportDocuments(
  chosen: Sheet[],
  format: string,
  withUndecided: boolean,
): Promise<void> {
  const [open, cut] = [currentKey.value, threshold.value];
  const documentOf = (sheet: Sheet) => {
    // A lowered threshold shows more of the open document only, so only that gets more.
    const floor = sheet.key === open ? 0 : THRESHOLD;
    return toFile(
      sheet,
      predictions.value.get(sheet.key),
      withUndecided ? Math.max(cut, floor) : null,
    );
  };
  const stem = chosen.length === 1 ? fileStem(chosen[0]?.id ?? "") : "documents";
  const labels = { entity_types: entityTypes.value, relations: relations.value };
  return runTask("Exporting", async (signal, report) => {
    await fullyRestored;
    const documents = chosen.map(documentOf);
    const order = { type: "write", format, stem, labels, documents } as const;
    const { name, blob } = await carryOut(order, signal, report);
    saveAs(name, blob);
    tell(`Exported ${count(documents.length, "document")} as ${name}.`);
  });
}
