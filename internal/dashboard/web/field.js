// One option in the settings form.

import { button, checkable, h, redraw, select } from "./dom.js";

/**
 * @param {import("./api.js").Field} option
 * @param {boolean} editor
 * @param {() => unknown} reset
 */
export function fieldFor(option, editor, reset) {
  const id = `option-${option.name}`;
  const attributes = { id, name: option.name, disabled: !editor, "aria-describedby": `${id}-help ${id}-problem` };
  const input = option.choices
    ? select(option.choices, attributes)
    : option.name === "message"
      ? h("textarea", { ...attributes, rows: 2 })
      : h("input", { ...attributes, inputmode: option.number && "decimal", autocomplete: "off" });
  const toggle =
    option.suggested && editor
      ? h("input", { type: "checkbox", name: `${option.name}-on`, "aria-label": `${option.name} on` })
      : null;
  toggle?.addEventListener("input", () => {
    input.value = toggle.checked ? (option.suggested ?? "") : "0";
    input.hidden = !toggle.checked;
  });
  const override = h("span", { class: "row override" });
  const problem = h("p", { class: "problem", id: `${id}-problem`, role: "alert" });
  const element = h(
    "div",
    { class: "field" },
    h(
      "div",
      {},
      h("label", { for: id }, option.name),
      h(
        "p",
        { class: "soft", id: `${id}-help` },
        option.help,
        !option.choices && h("small", {}, `Takes ${option.want}.`),
      ),
    ),
    h("div", {}, h("div", { class: "row control" }, toggle && checkable("On", toggle), input), override, problem),
  );
  /** @type {string | undefined} */
  let saved;

  return {
    element,
    name: option.name,
    value: () => input.value.trim(),
    edited: () => saved !== undefined && input.value !== saved,
    /**
     * An edit stays until it is settled.
     * @type {(live: import("./settings.js").Live, settled: boolean, draft?: string) => void}
     */
    show(live, settled, draft) {
      const untouched = saved === undefined || input.value === saved;
      saved = String(live.settings[option.name]);
      const value = draft ?? (settled || untouched ? saved : input.value);
      if (input.value !== value) input.value = value;
      if (toggle && document.activeElement !== input) input.hidden = !(toggle.checked = value !== "0");
      const overridden = live.overridden.includes(option.name);
      const configured = live.config?.[option.name] || "empty value";
      redraw(override, [overridden, configured], () =>
        overridden
          ? [
              h("span", { class: "badge monitor" }, "overridden"),
              editor &&
                button(
                  `Back to the config's ${configured}`,
                  () => {
                    (toggle ?? input).focus();
                    reset();
                  },
                  { class: "link" },
                ),
            ]
          : [],
      );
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
