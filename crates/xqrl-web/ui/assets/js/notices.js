// Messages at the edge of the page. Each has a topic, and replaces the last on that topic. A job's
// signal is a topic too, whose notice ends when the job is tried again or given up.

import { find, html } from "./dom.js";
import { label, t } from "./text/language.js";

/**
 * @import { Key, Values } from "./text/language.js"
 * @typedef {string | AbortSignal} Topic
 */

const list = find("#notices", HTMLElement);
/** @type {Map<Topic, HTMLElement>} */
const shown = new Map();

/**
 * @param {Topic} topic
 * @param {Key} key
 * @param {Values} [values]
 * @param {[label: Key, action: () => void][]} [actions]
 */
export function notify(topic, key, values = {}, actions = []) {
  const buttons = actions.map(([name, action]) => {
    const button = html("button", {}, label(name));
    button.addEventListener("click", action);
    return button;
  });
  const close = html("button", { class: "quiet", "aria-label": t("close") }, "×");
  close.addEventListener("click", () => dismiss(topic));
  const message = html("p", {}, label(key, values));
  const notice = html("div", { class: "notice" }, message, ...buttons, close);
  dismiss(topic);
  shown.set(topic, notice);
  list.append(notice);
  if (topic instanceof AbortSignal) topic.onabort = () => dismiss(topic);
}

/**
 * @param {Error} error
 * @param {Topic} topic
 */
export function notifyError(error, topic) {
  notify(topic, "notice.error", { reason: error.message });
}

/** @param {Topic} topic */
export function dismiss(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

export function dismissAll() {
  [...shown.keys()].forEach(dismiss);
}
