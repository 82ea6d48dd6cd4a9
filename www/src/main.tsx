import { render } from "preact";
import { goOffline } from "./offline/register";
import { start } from "./state/start";
import { App } from "./view/App";
import { listenForShortcuts } from "./view/shortcuts";

void start().then(() => {
  render(<App />, document.getElementById("app") ?? document.body);
  listenForShortcuts();
  return goOffline(document.querySelector("script")?.src ?? "");
});
