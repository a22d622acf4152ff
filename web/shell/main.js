// Starts the page, once the server has said what it serves.

import { fetchStatus, RequestError } from "../api.js";
import { emptyState } from "../widgets.js";
import { explainRequestError } from "./failure.js";
import { Shell } from "./shell.js";

try {
  new Shell(await fetchStatus());
} catch (error) {
  if (!(error instanceof RequestError)) throw error;
  const { title, advice } = explainRequestError(error, false);
  document.body.replaceChildren(emptyState(title, advice));
  document.body.dataset.state = "ready";
}
