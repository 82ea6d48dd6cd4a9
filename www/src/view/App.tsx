import { composing } from "../state/composer";
import { ownRelation } from "../state/labels";
import { picking } from "../state/picker";
import { dialog } from "../state/preferences";
import { editedRelation } from "../state/schema";
import { isWorkbenchOpen } from "../state/workbench";
import { doc } from "../state/workspace";
import { Banners } from "./Banners";
import { Composer } from "./Composer";
import { Clear } from "./dialogs/Clear";
import { Definition } from "./dialogs/Definition";
import { Device } from "./dialogs/Device";
import { Documents } from "./dialogs/Documents";
import { Export } from "./dialogs/Export";
import { Keys } from "./dialogs/Keys";
import { Labels } from "./dialogs/Labels";
import { Model } from "./dialogs/Model";
import { Picker } from "./dialogs/Picker";
import { Storage } from "./dialogs/Storage";
import { DocumentBar } from "./DocumentBar";
import { DropZone } from "./DropZone";
import { Footer } from "./Footer";
import { Masthead } from "./Masthead";
import { Notices } from "./Notices";
import { OpenReport } from "./OpenReport";
import { Panel } from "./panel/Panel";
import { lazy } from "./parts/lazy";
import { Reading } from "./text/Reading";

const DIALOGS = {
  documents: Documents,
  graph: lazy(async () => (await import("./corpus-graph/CorpusGraph")).CorpusGraph),
  export: Export,
  backup: () => <Export everything />,
  model: Model,
  labels: Labels,
  keys: Keys,
  storage: Storage,
  clear: Clear,
  device: Device,
};

export function App() {
  const isOpen = doc.value !== null;
  const isComposing = composing.value || !isOpen;
  const Open = dialog.value && DIALOGS[dialog.value];
  const edited = editedRelation.value === null ? undefined : ownRelation(editedRelation.value);
  return (
    <div class="app" data-composing={isComposing} data-workbench={isWorkbenchOpen.value}>
      <Masthead />
      <main>
        <Banners />
        <OpenReport />
        {isComposing && <Composer />}
        <DocumentBar />
        {isOpen && (
          <div id="results" class="results">
            <Panel />
            <Reading />
          </div>
        )}
        <Notices />
        <DropZone />
      </main>
      <Footer />
      {Open && <Open />}
      {edited && <Definition {...edited} />}
      {picking.value && <Picker {...picking.value} />}
    </div>
  );
}
