import { render } from "preact";
import { App } from "./App";
import "./styles/index.css";

// The newest things that the pages use. Without them, the page's own notice stays.
if ("supportedValuesOf" in Intl && "HTMLDialogElement" in window) {
  document.getElementById("unstarted")?.remove();
  render(<App />, document.getElementById("app") as HTMLElement);
}
