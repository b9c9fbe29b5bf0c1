// The review page. See docs/review.md.

import "./details.js";
import "./relevance.js";
import { startCommands } from "./commands.js";
import { openTrial } from "./editing.js";
import { fill, find } from "./elements.js";
import { hasTrial, neighbour, startList } from "./list.js";
import { ask, showFailure } from "./server.js";

startCommands();
try {
  const overview = await ask("trials");
  fill(find("#study"), `${overview.study} · correcting as ${overview.who}`);
  startList(overview, openTrial);
  const linked = Number.parseInt(location.hash.slice(1), 10);
  openTrial(hasTrial(linked) ? linked : neighbour(1));
} catch (error) {
  showFailure(`The study cannot be shown. ${error.message}`);
}
