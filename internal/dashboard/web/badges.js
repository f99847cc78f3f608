import { h } from "./dom.js";

/** @param {import("./api.js").Status} status */
export const badges = (status) => [
  h("span", { class: `badge mode ${status.mode}` }, status.mode),
  h("span", { class: `badge gate ${status.gate}` }, `gate ${status.gate}`),
  status.not_open && h("span", { class: "badge monitor" }, "not open yet"),
];
