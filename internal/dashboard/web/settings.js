// The form for live settings, made from the server's table of options.

import { call, repeat, roomPath } from "./api.js";
import { button, fill, h, messageOf, openDialog, report, saveFile, toast } from "./dom.js";
import { fieldFor } from "./field.js";

/**
 * @typedef {{settings: Record<string, string | number>, overridden: string[], config?: Record<string, string>,
 *   warning?: string}} Live
 */
/**
 * @typedef {{match: string, bypass: string[], leave: string[], extend: string[], pages: {match?: string,
 *   page: string}[]}} Use
 */
/**
 * Whether a reply has dealt with what stands in a field.
 * @typedef {(name: string, value: string) => boolean} Settled
 */

const FOLLOW_MS = 4000;

/** Unsaved edits by room, so that a look at another screen loses none. @type {Map<string, Record<string, string>>} */
const drafts = new Map();

/** @type {(context: import("./api.js").Context, room: string) => HTMLElement} */
export function settingsScreen(context, room) {
  const { editor, form: options } = context.session;
  const path = roomPath(room, "/settings");
  const problem = h("p", { class: "problem", role: "alert" });
  const unsaved = h("span", { class: "soft", role: "status" });

  /** @type {Record<string, string> | undefined} */
  let draft = drafts.get(room);
  let changes = 0;

  /** @type {(live: Live, settled?: Settled) => void} */
  const show = (live, settled = () => false) => {
    for (const field of fields) field.show(live, settled(field.name, field.value()), draft?.[field.name]);
    draft = undefined;
    arrange();
  };
  const edits = () =>
    Object.fromEntries(fields.filter((field) => field.edited()).map((field) => [field.name, field.value()]));
  const arrange = () => {
    const off = fields.find((field) => field.name === "mode")?.value() === "off";
    const edited = Object.keys(edits());
    for (const field of fields) field.element.hidden = off && field.name !== "mode";
    const text = edited.length ? `Not saved: ${edited.join(", ")}` : "";
    if (unsaved.textContent !== text) unsaved.textContent = text;
    drafts.set(room, edits());
  };
  const follow = async () => {
    const before = changes;
    try {
      const live = await call(path);
      if (before === changes && !context.signal.aborted) show(live);
      if (!uses.hasChildNodes()) fill(uses, ...describeUses((await call(roomPath(room, "/uses"))).uses));
    } catch {
      // The page's banner reports an outage, and the next round tries again.
    }
  };

  /** @type {(body: unknown, done: string, settled: Settled) => Promise<void>} */
  const change = async (body, done, settled) => {
    const live = await call(path, { method: "PATCH", body });
    changes++;
    show(live, settled);
    report(live, done);
    await context.refresh();
  };
  /** Shows a refusal beside the option that it begins with. @param {Promise<unknown>} work */
  const reporting = (work) => {
    problem.textContent = "";
    toast(""); // or an earlier "Saved" could stand beside this refusal
    for (const field of fields) field.complain("");
    return work.catch((error) => {
      const field = fields.find((each) => messageOf(error).startsWith(each.name + " ") && !each.element.hidden);
      if (field) field.complain(messageOf(error));
      else problem.textContent = messageOf(error);
    });
  };
  const fields = options.map((option) =>
    fieldFor(option, editor, () =>
      reporting(change({ [option.name]: null }, `${option.name} is as in the config.`, (name) => name === option.name)),
    ),
  );

  /** Only what was edited is sent, so that a colleague's change to another option stands. @param {Event} event */
  const save = (event) => {
    event.preventDefault();
    const sent = edits();
    if (Object.keys(sent).length)
      reporting(change(sent, "Saved, and in force.", (name, value) => sent[name] === value));
    else toast("Nothing was edited.");
  };
  const exportFile = async () =>
    saveFile(
      `${room}-settings.json`,
      new Blob([JSON.stringify(await call(path), null, 2) + "\n"], { type: "application/json" }),
    );
  const importFile = async () => {
    const file = picker.files?.[0];
    if (!file) return;
    const imported = await readJSON(file).finally(() => (picker.value = ""));
    const { settings } = await call(path);
    const differences = Object.entries(imported.settings ?? imported).filter(
      ([name, value]) => String(value) !== String(settings[name]),
    );
    openDialog({
      title: `Import ${file.name}`,
      content: [
        differences.length
          ? h(
              "ul",
              {},
              ...differences.map(([name, value]) =>
                h("li", {}, `${name}: ${JSON.stringify(settings[name])} → ${JSON.stringify(value)}`),
              ),
            )
          : h("p", {}, "It changes nothing."),
      ],
      action: { label: "Import", run: () => change(imported, "Imported, and in force.", () => true) },
    });
  };
  const picker = h("input", {
    type: "file",
    accept: ".json,application/json",
    hidden: true,
    onchange: () => reporting(importFile()),
  });

  const uses = h("section", { class: "card uses" });
  const form = h(
    "form",
    { class: "card settings", novalidate: true, onsubmit: save, oninput: arrange },
    ...fields.map((field) => field.element),
    h(
      "div",
      { class: "row actions" },
      editor && h("button", { class: "solid" }, "Save"),
      unsaved,
      problem,
      button("Export", () => reporting(exportFile()), { class: "push" }),
      editor && button("Import", () => picker.click()),
      editor && picker,
    ),
  );
  for (const field of fields) field.element.hidden = true;
  repeat(context.signal, FOLLOW_MS, follow);
  return h("div", { class: "split" }, form, uses);
}

/** @param {File} file */
async function readJSON(file) {
  const bytes = new Uint8Array(await file.slice(0, 2 ** 20).arrayBuffer());
  try {
    // PowerShell's > writes UTF-16.
    const value = JSON.parse(new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes));
    if (value?.constructor !== Object) throw new Error("it holds no JSON object");
    return value;
  } catch (cause) {
    throw new Error(`${file.name} is no settings file: ${messageOf(cause)}`, { cause });
  }
}

/** @param {Use[]} uses */
function describeUses(uses) {
  /** @type {(term: string, lines: string[]) => HTMLElement[]} */
  const entry = (term, lines) => [h("dt", {}, term), ...lines.map((line) => h("dd", {}, h("code", {}, line)))];
  return [
    h("h2", {}, "Where it applies"),
    h("p", { class: "soft" }, "From the config. Changing this takes a reload."),
    ...uses.map((use) =>
      h(
        "dl",
        {},
        ...entry("Matches", [use.match]),
        ...entry("Bypasses", use.bypass.length ? use.bypass : ["nothing"]),
        ...(use.leave.length ? entry("Ends the stay", use.leave) : []),
        ...(use.extend.length ? entry("Keeps the seat", use.extend) : []),
        ...entry("Pages", [
          ...use.pages.map((rule) => `${rule.match ?? "otherwise"} → ${rule.page}`),
          ...(use.pages.every((rule) => rule.match) ? [use.pages.length ? "otherwise → built-in" : "built-in"] : []),
        ]),
      ),
    ),
  ];
}
