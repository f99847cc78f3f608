// The form for live settings, made from the server's table of options.

import { call, roomPath } from "./api.js";
import { button, checkable, fill, h, messageOf, openDialog, saveFile, select, toast } from "./dom.js";

/** @typedef {{settings: Record<string, string | number>, overridden: string[], config?: Record<string, string>, warning?: string}} Live */
/** @typedef {{match: string, bypass: string[], pages: {match?: string, page: string}[]}} Use */

/** @type {(context: import("./api.js").Context, room: string) => HTMLElement} */
export function settingsScreen(context, room) {
  const { editor, form: options } = context.session, path = roomPath(room, "/settings");
  const problem = h("p", { class: "problem", role: "alert" }), unsaved = h("span", { class: "soft", role: "status" });

  /** @type {(live: Live, keepEdits?: boolean) => void} */
  const show = (live, keepEdits) => {
    for (const field of fields) field.show(live, keepEdits);
    arrange();
  };
  const arrange = () => {
    const off = fields.find((field) => field.name === "mode")?.value() === "off";
    for (const field of fields) field.element.hidden = off && field.name !== "mode";
    unsaved.textContent = edits().length ? `Not saved: ${edits().map((field) => field.name).join(", ")}` : "";
  };
  const edits = () => fields.filter((field) => field.edited() && !field.element.hidden);

  /** @type {(body: unknown, done: string, keepEdits?: boolean) => Promise<void>} */
  const change = async (body, done, keepEdits) => {
    const live = await call(path, { method: "PATCH", body });
    show(live, keepEdits);
    toast(live.warning ?? done);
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
  const fields = options.map((option) => fieldFor(option, editor, () => reporting(change({ [option.name]: null }, `${option.name} is as in the config.`, true))));

  /** Only what was edited is sent, so that a colleague's change to another option stands. @param {Event} event */
  const save = (event) => {
    event.preventDefault();
    reporting(change(Object.fromEntries(edits().map((field) => [field.name, field.value()])), "Saved, and in force."));
  };
  const exportFile = async () => saveFile(`${room}-settings.json`, new Blob([JSON.stringify(await call(path), null, 2) + "\n"], { type: "application/json" }));
  const importFile = async () => {
    const file = picker.files?.[0];
    if (!file) return;
    const imported = await readJSON(file).finally(() => (picker.value = ""));
    const { settings } = await call(path);
    const differences = Object.entries(imported.settings ?? imported).filter(([name, value]) => String(value) !== String(settings[name]));
    openDialog({
      title: `Import ${file.name}`,
      content: [differences.length
        ? h("ul", {}, ...differences.map(([name, value]) => h("li", {}, `${name}: ${JSON.stringify(settings[name])} → ${JSON.stringify(value)}`)))
        : h("p", {}, "It changes nothing.")],
      action: { label: "Import", run: () => change(imported, "Imported, and in force.") },
    });
  };
  const picker = h("input", { type: "file", accept: ".json,application/json", hidden: true, onchange: () => reporting(importFile()) });

  const uses = h("section", { class: "card uses" });
  const form = h("form", { class: "card settings", novalidate: true, onsubmit: save, oninput: arrange },
    ...fields.map((field) => field.element),
    h("div", { class: "row actions" },
      editor && h("button", { class: "solid" }, "Save"), unsaved, problem,
      button("Export", () => reporting(exportFile()), { class: "push" }), editor && button("Import", () => picker.click()), editor && picker));
  for (const field of fields) field.element.hidden = true;
  reporting(Promise.all([call(path).then(show), call(roomPath(room, "/uses")).then((reply) => fill(uses, ...describeUses(reply.uses)))]));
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

/**
 * @param {import("./api.js").Field} option
 * @param {boolean} editor
 * @param {() => unknown} reset
 */
function fieldFor(option, editor, reset) {
  const id = `option-${option.name}`;
  const attributes = { id, name: option.name, disabled: !editor, "aria-describedby": `${id}-help ${id}-problem` };
  const input = option.choices ? select(option.choices, attributes)
    : option.name === "message" ? h("textarea", { ...attributes, rows: 2 })
    : h("input", { ...attributes, inputmode: option.number && "decimal", autocomplete: "off" });
  const toggle = option.suggested && editor ? h("input", { type: "checkbox", name: `${option.name}-on`, "aria-label": `${option.name} on` }) : null;
  toggle?.addEventListener("input", () => {
    input.value = toggle.checked ? (option.suggested ?? "") : "0";
    input.hidden = !toggle.checked;
  });
  const override = h("span", { class: "row override" }), problem = h("p", { class: "problem", id: `${id}-problem`, role: "alert" });
  const element = h("div", { class: "field" },
    h("div", {}, h("label", { for: id }, option.name),
      h("p", { class: "soft", id: `${id}-help` }, option.help, !option.choices && h("small", {}, `Takes ${option.want}.`))),
    h("div", {}, h("div", { class: "row control" }, toggle && checkable("On", toggle), input), override, problem));
  let saved = "", wasOverridden = false;

  return {
    element,
    name: option.name,
    value: () => input.value.trim(),
    edited: () => input.value !== saved,
    /** @type {(live: Live, keepEdits?: boolean) => void} */
    show(live, keepEdits) {
      const overridden = live.overridden.includes(option.name);
      const keep = keepEdits && input.value !== saved && overridden === wasOverridden;
      [saved, wasOverridden] = [String(live.settings[option.name]), overridden];
      if (!keep) input.value = saved;
      if (toggle) input.hidden = !(toggle.checked = input.value !== "0");
      fill(override, ...(overridden ? [
        h("span", { class: "badge monitor" }, "overridden"),
        editor && button(`Back to the config's ${live.config?.[option.name] || "empty value"}`, reset, { class: "link" }),
      ] : []));
    },
    /** @param {string} text */
    complain(text) {
      problem.textContent = text;
      input.setAttribute("aria-invalid", String(text !== ""));
      if (!text) return;
      input.focus();
      element.scrollIntoView({ block: "center" });
    },
  };
}

/** @param {Use[]} uses */
function describeUses(uses) {
  /** @type {(term: string, lines: string[]) => HTMLElement[]} */
  const entry = (term, lines) => [h("dt", {}, term), ...lines.map((line) => h("dd", {}, h("code", {}, line)))];
  return [
    h("h2", {}, "Where it applies"),
    h("p", { class: "soft" }, "From the config. Changing this takes a reload."),
    ...uses.map((use) => h("dl", {},
      ...entry("Matches", [use.match]),
      ...entry("Bypasses", use.bypass.length ? use.bypass : ["nothing"]),
      ...entry("Pages", [
        ...use.pages.map((rule) => `${rule.match ?? "otherwise"} → ${rule.page}`),
        ...(use.pages.every((rule) => rule.match) ? [use.pages.length ? "otherwise → built-in" : "built-in"] : []),
      ]))),
  ];
}
