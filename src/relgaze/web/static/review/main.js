// The review page. See docs/guides/review.md.

import "./details.js";
import "./relevance.js";
import { startCommands } from "./commands.js";
import { fill, find } from "./elements.js";
import { hasTrial, neighbour, startList } from "./list.js";
import { followSoon, followStudy, openTrial } from "./opening.js";
import { ask, showFailure } from "./server.js";

function linked() {
  const id = Number.parseInt(location.hash.slice(1), 10);
  return hasTrial(id) ? id : undefined;
}

startCommands();
try {
  const overview = await ask("trials");
  fill(find("#study"), `${overview.study} · correcting as ${overview.who}`);
  startList(overview, openTrial);
  openTrial(linked() ?? neighbour(1));
  if (overview.predicting) followSoon();
  addEventListener("hashchange", () => openTrial(linked()));
  // Settings and others' corrections change while the researcher is elsewhere.
  addEventListener("focus", followStudy);
  find("#show").addEventListener("input", followStudy);
} catch (error) {
  showFailure(`The study cannot be shown. ${error.message}`);
}
