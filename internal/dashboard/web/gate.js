// The buttons that move a room's gate, each behind a confirmation.

import { call, roomPath } from "./api.js";
import { button, h, labelled, openDialog, report } from "./dom.js";

const MOVES = {
  normal: { label: "Turn back on", effect: "The room admits by its capacity again. Everyone who is inside stays." },
  paused: {
    label: "Pause",
    effect: "Nobody new gets a seat. People can still join, and keep their places. Those inside go on.",
  },
  closed: {
    label: "Close",
    effect: "Nobody new gets a seat or a place, and waiting pages stop checking. Those inside go on.",
    danger: true,
  },
  released: {
    label: "Emergency release",
    effect: "Everyone is let in at once, whatever the capacity. Turning the room back on puts nobody back in line.",
    danger: true,
  },
};

/** @type {(context: import("./api.js").Context, status: import("./api.js").Status) => HTMLElement[]} */
export function gateButtons(context, status) {
  if (!context.session.editor) return [];
  return Object.entries(MOVES)
    .filter(([gate]) => gate !== status.gate)
    .map(([gate, move]) => {
      const danger = "danger" in move;
      const confirm = () => {
        // The dialog does not wait for the message, which is left as it is unless it is edited here.
        const message = h("textarea", { name: "message", rows: 2, maxlength: 500 });
        call(roomPath(status.name, "/settings")).then(
          (reply) => (message.defaultValue = reply.settings.message),
          () => {},
        );
        const run = async () => {
          // First, since a page that learns of a closed gate asks no more.
          if (message.value !== message.defaultValue)
            await call(roomPath(status.name, "/settings"), { method: "PATCH", body: { message: message.value } });
          const reply = await call(roomPath(status.name, "/gate"), { method: "PUT", body: { gate } });
          report(reply, `The gate of ${status.name} is ${gate}.`);
          await context.refresh();
        };
        openDialog({
          title: `${move.label}: ${status.name}`,
          content: [
            h("p", {}, move.effect),
            status.mode !== "active" &&
              h("p", { class: "soft" }, "The gate takes effect only once the mode is active."),
            gate !== "released" && labelled("Message for those who wait", message),
          ],
          action: { label: move.label, run, danger },
        });
      };
      return button(move.label, confirm, { class: gate === "normal" ? "solid" : gate === "released" && "danger" });
    });
}
