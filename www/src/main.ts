import { Actions } from "./actions";
import { Store } from "./state";
import { mountComposer } from "./view/composer";
import { mountFacts } from "./view/facts";
import { mountKey } from "./view/key";
import { mountPair } from "./view/pair";
import { mountStatus } from "./view/status";
import { mountText } from "./view/text";
import { mountTooltip } from "./view/tooltip";

const asked = new URLSearchParams(location.search).get("backend");
const store = new Store();
const actions = new Actions(store, asked === "cpu" || asked === "webgpu" ? asked : "auto");

mountStatus(store, actions);
mountFacts(store, actions);
mountPair(store, actions);
mountText(store);
mountKey(store);
mountTooltip(store);
mountComposer(actions);
