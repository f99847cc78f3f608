// The dialog that makes passes, and saves them as a file.

import { call, roomPath } from "./api.js";
import { button, h, labelled, openDialog, report, saveFile } from "./dom.js";
import { counted, dateAndTime } from "./format.js";

/** @type {(context: import("./api.js").Context, room: string) => HTMLElement | false} */
export const passesButton = (context, room) =>
  context.session.editor && button("Make passes", () => openPasses(room), { class: "link" });

/** @param {string} room */
function openPasses(room) {
  const count = h("input", { name: "count", type: "number", min: 1, value: 10, required: true });
  const ttl = h("input", { name: "ttl", value: "24h", required: true, autocomplete: "off" });
  const url = h("input", { name: "url", type: "url", placeholder: "https://shop.example.com/sale", required: true });
  const run = async () => {
    const reply = await call(roomPath(room, "/passes"), {
      method: "POST",
      body: { count: Number(count.value), ttl: ttl.value.trim(), url: url.value },
    });
    saveFile(`${room}-passes.txt`, new Blob([reply.links.join("\n") + "\n"], { type: "text/plain" }));
    report(reply, `Made ${counted(reply.links.length, "link")}, valid until ${dateAndTime(reply.expires_at)}.`);
  };
  openDialog({
    title: `Make passes: ${room}`,
    content: [
      h("p", {}, "Each link puts one visitor at the front of the line. Keep the file: the room has no list of them."),
      labelled("Page to link to", url),
      h("div", { class: "pair" }, labelled("How many", count), labelled("Valid for, such as 24h or 7d", ttl)),
    ],
    action: { label: "Download", run },
  });
}
