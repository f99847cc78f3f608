// The frame around one room's tables and settings.

import { badges } from "./badges.js";
import { h, redraw } from "./dom.js";
import { number } from "./format.js";
import { settingsScreen } from "./settings.js";
import { tableScreen } from "./table.js";

/** @type {(context: import("./api.js").Context, name: string, tab: string) => import("./api.js").View} */
export function roomScreen(context, name, tab) {
  const current = tab === "settings" || tab === "queue" ? tab : "inside";
  const state = h("span", { class: "row" });
  const tabs = h("nav", { class: "tabs", "aria-label": name });
  const counts = { inside: h("span", { class: "count" }), queue: h("span", { class: "count" }) };
  let rehearsing = false;
  const element = h(
    "div",
    { class: "room" },
    h(
      "header",
      { class: "row" },
      h("a", { href: "#/" }, "All rooms"),
      h("span", { class: "soft" }, "/"),
      h("h1", {}, name),
      state,
    ),
    tabs,
    current === "settings" ? settingsScreen(context, name) : tableScreen(context, name, current, () => rehearsing),
  );

  /** @type {(to: string, ...label: import("./dom.js").Child[]) => HTMLElement} */
  const link = (to, ...label) =>
    h("a", { href: `#/${name}/${to}`, "aria-current": to === current && "page" }, ...label);
  return {
    element,
    update(rooms) {
      const status = rooms.find((room) => room.name === name);
      if (!status) return location.replace("#/");
      rehearsing = status.mode === "monitor";
      if (rehearsing && current === "queue") return location.replace(`#/${name}/inside`);
      counts.inside.textContent = number(status.population ?? status.active);
      counts.queue.textContent = number(status.waiting);
      redraw(state, [status.mode, status.gate, status.not_open], () => badges(status));
      redraw(tabs, rehearsing, () => [
        link("inside", rehearsing ? "Rehearsal" : "Inside", counts.inside),
        !rehearsing && link("queue", "Queue", counts.queue),
        link("settings", "Settings"),
      ]);
    },
  };
}
