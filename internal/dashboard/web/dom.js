// Small helpers for building the page. Text only ever becomes text nodes.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function is a listener, such as onclick. False leaves one out.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes,
 *   ...children: Child[]) => HTMLElementTagNameMap[K]}
 */
export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(element: Element, ...children: Child[]) => void} */
export const fill = (element, ...children) =>
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));

/** @type {(label: string, onclick: () => unknown, attributes?: Attributes) => HTMLButtonElement} */
export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

/**
 * A choice is a value, or a value and its label.
 * @type {(choices: (string | string[])[], attributes?: Attributes) => HTMLSelectElement}
 */
export const select = (choices, attributes = {}) =>
  h(
    "select",
    attributes,
    ...choices.map((choice) => [choice].flat()).map(([value, label = value]) => h("option", { value }, label)),
  );

/** @type {(label: string, control: HTMLElement) => HTMLLabelElement} */
export const labelled = (label, control) => h("label", { class: "labelled" }, h("span", {}, label), control);

/** @type {(label: string, box: HTMLInputElement) => HTMLLabelElement} */
export const checkable = (label, box) => h("label", { class: "checkable" }, box, label);

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Fills an element only if what it shows has changed, so that a refresh takes neither the focus nor a click.
 * @type {(element: Element, state: unknown, children: () => Child[]) => void}
 */
export function redraw(element, state, children) {
  const key = JSON.stringify(state);
  if (drawnFrom.get(element) === key) return;
  drawnFrom.set(element, key);
  const hadFocus = element.contains(document.activeElement);
  fill(element, ...children());
  if (hadFocus) element.querySelector("button")?.focus();
}

/** @type {(name: string, content: Blob) => void} */
export function saveFile(name, content) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const element = document.getElementById("toast");
  if (element) fill(element, text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element?.replaceChildren(), 3000 + 60 * text.length);
}

/** Shows what must not be missed, until it is dismissed. @param {string} text */
export function warn(text) {
  /** @type {HTMLElement} */
  const notice = h(
    "p",
    { class: "trouble", role: "alert" },
    `${text} `,
    button("Dismiss", () => notice.remove(), { class: "link" }),
  );
  document.getElementById("view")?.before(notice);
}

/** @type {(reply: {warning?: string}, done: string) => void} */
export const report = ({ warning }, done) => (warning ? warn(`Warning: ${warning}.`) : toast(done));

/**
 * Opens a modal dialog, unless one is open.
 * If it has an action, it stays open until that succeeds, and shows why it did not.
 * @param {{title: string, content: Child[],
 *   action?: {label: string, run: () => Promise<unknown>, danger?: boolean}, extra?: Child}} options
 */
export function openDialog({ title, content, action, extra }) {
  if (document.querySelector("dialog[open]")) return;
  const around = document.activeElement?.closest(".card");
  const problem = h("p", { class: "problem", role: "alert" });
  const confirm = action && h("button", { class: action.danger ? "danger solid" : "solid" }, action.label);
  /** @param {Event} event */
  const submit = async (event) => {
    event.preventDefault();
    if (!action || !confirm) return;
    confirm.disabled = true;
    try {
      await action.run();
      dialog.close();
    } catch (error) {
      if (dialog.open) problem.textContent = messageOf(error);
      else warn(messageOf(error));
    }
    confirm.disabled = false;
  };
  // A slip of the Enter key must not confirm what is dangerous.
  const cancel = button(action ? "Cancel" : "Close", () => dialog.close(), { autofocus: action?.danger });
  const closed = () => {
    dialog.remove();
    // The button that opened it may be gone, or disabled.
    if (document.activeElement === document.body || document.activeElement?.matches(":disabled")) {
      /** @type {HTMLElement | null | undefined} */ (
        around?.querySelector(".gate-buttons button, [tabindex='0']")
      )?.focus();
    }
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: closed },
    h(
      "form",
      { onsubmit: submit },
      h("h2", {}, title),
      ...content,
      problem,
      h("div", { class: "row end" }, extra, cancel, confirm),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
