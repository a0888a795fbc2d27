// The script that every page loads. A widget's code is loaded only when an element with its `data-widget` appears.

import "./copy.js";
import "./fill.js";
import "./forms.js";
import { refreshPeriodically } from "./live.js";

const WIDGETS = {
  still: () => import("./still.js"),
  featured: () => import("./featured.js"),
  match: () => import("./match.js"),
  editor: () => import("./editor/index.js"),
  forecast: () => import("./forecast.js"),
};

const mounted = new WeakSet();

function mountWidgets() {
  for (const element of document.querySelectorAll("[data-widget]")) {
    if (mounted.has(element)) continue;
    mounted.add(element);
    WIDGETS[element.dataset.widget]().then((widget) => widget.mount(element));
  }
}

document.addEventListener("refreshed", mountWidgets);
mountWidgets();
refreshPeriodically();
