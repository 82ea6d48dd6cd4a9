/** Opens files of documents, and reports what was left unopened. */

import { signal } from "@preact/signals";
import { runFileRequest } from "../files/client";
import type { Picked } from "../files/disk";
import type { FileMessage, Retry } from "../files/protocol";
import { count } from "../format";
import { matchDocuments, type Match } from "../work/duplicates";
import { fromFile, type Imported } from "../work/exchange";
import { changeCorpus, setDocuments } from "./corpus";
import { openDocument } from "./document-commands";
import { relations } from "./labels";
import { openModel } from "./model-commands";
import { runTask, tell } from "./notices";
import { fullyRestored } from "./saving";
import { openSchema } from "./schema-commands";
import { setWorkbenchOpen } from "./workbench";
import { addDocuments, docs, ordered, predictions } from "./workspace";

export interface OpenReport {
  files: Picked[];
  failures: FileMessage[];
  notices: FileMessage[];
  /** For each file with a failure, the indices of the records in it that were read. */
  readRecords: Map<string, number[]>;
  conflicts: Match[];
}

/** What the last Open left unopened, left out or assumed. It stays until it is dismissed, or the next Open. */
export const openReport = signal<OpenReport | null>(null);

export async function openFiles(picked: Picked[]): Promise<void> {
  const isModel = ({ path }: Picked) => /\.ncdre$/i.test(path);
  // In a folder, a TOML file may be anything.
  const isSchema = ({ path }: Picked) => /^[^/]*\.toml$/i.test(path);
  const documents = picked.filter((it) => !isModel(it) && !isSchema(it));
  const model = picked.findLast(isModel);
  if (picked.length === 0) tell("There is no file to open, apart from hidden ones.");
  if (documents.length > 0) await openDocuments(documents);
  if (model) await openModel(model.blob);
  for (const { blob } of picked.filter(isSchema)) await openSchema(blob);
}

/** A `retry` adds to the `earlier` report, where any other reading replaces it. */
function openDocuments(files: Picked[], retry?: Retry, earlier?: OpenReport): Promise<void> {
  return runTask("Opening documents", async (signal, report) => {
    const result = await runFileRequest({ type: "read", files, retry }, signal, report);
    const labels = new Map(relations.value.map(({ id, label }) => [id, label]));
    const incoming = result.documents.map((document) => fromFile(document, labels));
    await fullyRestored;
    signal.throwIfAborted();

    const matches = matchDocuments(incoming, ordered.value, predictions.value);
    if (incoming.length > 0) setWorkbenchOpen(true);
    const [first] = [...matches.duplicates, ...matches.conflicts];
    if (first) openDocument(first.existing.key);
    add(matches.unmatched, matches.duplicates.length);

    const notRetried = (messages: FileMessage[] = []) =>
      messages.filter(({ path }) => !retry?.files.has(path));
    showReport({
      files,
      failures: [...notRetried(earlier?.failures), ...result.failures],
      notices: [...notRetried(earlier?.notices), ...result.notices],
      readRecords: new Map([...(earlier?.readRecords ?? []), ...result.readRecords]),
      conflicts: [...(earlier?.conflicts ?? []), ...matches.conflicts],
    });
  });
}

function add(added: Imported[], duplicates = 0): void {
  const what = count(added.length, "document");
  const undo = changeCorpus(`opening ${what}`, () => {
    addDocuments(added);
    if (added[0]) openDocument(added[0].doc.key);
  });
  const skipped = duplicates > 0 ? ` ${count(duplicates, "was", "were")} here already.` : "";
  tell(`Opened ${what}.${skipped}`, undo);
}

function showReport(report: OpenReport): void {
  const { failures, notices, conflicts } = report;
  openReport.value = failures.length + notices.length + conflicts.length > 0 ? report : null;
}

/** Reads the records behind `failures` again, with another setting. */
export function reread(
  report: OpenReport,
  failures: FileMessage[],
  setting: Omit<Retry, "files">,
): void {
  const files = new Map(failures.map(({ path }) => [path, report.readRecords.get(path) ?? []]));
  // A second click must not start a second reading.
  openReport.value = null;
  void openDocuments(report.files, { ...setting, files }, report);
}

export function keepBothVersions(report: OpenReport): void {
  add(report.conflicts.map(({ given }) => given));
  showReport({ ...report, conflicts: [] });
}

/** Each file's version takes its match's place in the list, or is added if that place is gone. */
export function takeFileVersions(report: OpenReport): void {
  const [replacements, others] = [new Map<string, Imported>(), [] as Imported[]];
  for (const { given, existing } of report.conflicts) {
    const { key, id, order } = existing;
    if (replacements.has(key) || !docs.value.has(key)) others.push(given);
    else replacements.set(key, { ...given, doc: { ...given.doc, key, id, order } });
  }
  const what = count(report.conflicts.length, "document");
  const undo = changeCorpus(`replacing ${what}`, () => {
    setDocuments([...replacements]);
    addDocuments(others);
  });
  tell(`Replaced ${what}.`, undo);
  showReport({ ...report, conflicts: [] });
}
