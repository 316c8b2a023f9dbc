// Nodes are only ever built, and strings become text nodes, so no record or log can inject markup.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * An element that the page is known to have.
 * @template {Element} E
 * @param {string} selector
 * @param {new () => E} type
 * @param {ParentNode} [root]
 */
export function find(selector, type, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} at ${selector}`);
  return element;
}

/**
 * Gives a button of the page its action.
 * @param {string} selector
 * @param {() => void} action
 */
export function wireButton(selector, action) {
  const button = find(selector, HTMLButtonElement);
  button.addEventListener("click", action);
  return button;
}

/**
 * A line of a list of class `entries`.
 * @param {string} title
 * @param {string[]} notes The empty ones are left out.
 * @param {() => void} action
 * @param {boolean} [isCurrent]
 */
export function entry(title, notes, action, isCurrent = false) {
  const lines = [html("b", {}, title), html("small", {}, notes.filter(Boolean).join(" · "))];
  const button = html("button", { "aria-current": String(isCurrent) }, ...lines);
  button.addEventListener("click", action);
  return button;
}

/**
 * Leaves unchanged text alone, which keeps a selection in it and keeps screen readers quiet.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const builtFrom = new WeakMap();

/**
 * Rebuilds an element's children only if `source` has changed, so that frequent rendering does not
 * close an open menu or swallow a click.
 * @param {Element} element
 * @param {unknown} source All that the children depend on, as JSON values.
 * @param {() => (Node | string)[]} build
 * @returns {boolean} Whether they were rebuilt.
 */
export function rebuild(element, source, build) {
  const key = JSON.stringify([document.documentElement.lang, source]);
  if (builtFrom.get(element) === key) return false;
  builtFrom.set(element, key);
  element.replaceChildren(...build());
  return true;
}

/**
 * @param {HTMLSelectElement} select
 * @param {[value: string, label: string][]} options
 * @param {string} selected
 */
export function setOptions(select, options, selected) {
  rebuild(select, options, () => options.map(([value, label]) => new Option(label, value)));
  if (select.value !== selected) select.value = selected;
}

/**
 * A field's number, brought within its `min` and `max`; the field is corrected to match.
 * @param {HTMLInputElement} input
 * @param {number} fallback For an empty field.
 */
export function readNumber(input, fallback) {
  const typed = Number.isNaN(input.valueAsNumber) ? fallback : input.valueAsNumber;
  const rounded = input.step === "any" ? typed : Math.round(typed);
  const value = Math.min(Math.max(rounded, Number(input.min)), Number(input.max));
  input.value = String(value);
  return value;
}

/**
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const url = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
