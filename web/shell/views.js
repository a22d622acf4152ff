// The views, in the order of their tabs.

import { view as overview } from "../views/overview.js";
import { view as flame } from "../views/flame.js";
import { view as top } from "../views/top.js";
import { view as calltree } from "../views/calltree.js";
import { view as graph } from "../views/graph.js";
import { view as entries } from "../views/entries.js";
import { view as source } from "../views/source.js";
import { view as leaks } from "../views/leaks.js";
import { view as memory } from "../views/memory.js";
import { view as waits } from "../views/waits.js";
import { view as zones } from "../views/zones.js";
import { view as gc } from "../views/gc.js";
import { view as messages } from "../views/messages.js";
import { view as info } from "../views/info.js";

export const VIEWS = [
  overview,
  flame,
  top,
  calltree,
  graph,
  entries,
  source,
  leaks,
  memory,
  waits,
  zones,
  gc,
  messages,
  info,
];
