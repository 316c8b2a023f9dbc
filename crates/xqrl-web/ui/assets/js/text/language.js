// The page's two languages. An element marked `data-text` or `data-title` follows the choice.

import { html } from "../dom.js";
import { opponentOf } from "../games/index.js";
import { preferences } from "../preferences.js";
import { chinese } from "./chinese.js";
import { english } from "./english.js";

/**
 * @typedef {keyof typeof english} Key
 * @typedef {Record<string, string | number>} Values
 */

/**
 * The text of `key`, with each `{name}` filled in.
 * @param {Key} key
 * @param {Values} [values]
 */
export function t(key, values = {}) {
  const text = (preferences.chinese.isOn ? chinese : english)[key];
  return text.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/**
 * @param {string} key
 * @returns {key is Key}
 */
export const isKey = (key) => key in english;

/**
 * Translates a name that the server chose. One that the page does not know is shown as it came.
 * @param {"reason" | "foul" | "side" | "metric" | "counter"} group
 * @param {string} name
 */
export function term(group, name) {
  const key = `${group}.${name}`;
  return isKey(key) ? t(key) : name;
}

/**
 * Text that follows the language by itself.
 * @param {Key} key
 * @param {Values} [values]
 */
export function label(key, values = {}) {
  return html("span", { "data-text": key, "data-values": JSON.stringify(values) }, t(key, values));
}

export function translatePage() {
  document.documentElement.lang = preferences.chinese.isOn ? "zh-Hans" : "en";
  for (const element of document.querySelectorAll("[data-text]")) {
    const values = JSON.parse(element.getAttribute("data-values") ?? "{}");
    element.textContent = t(/** @type {Key} */ (element.getAttribute("data-text")), values);
  }
  for (const element of document.querySelectorAll("[data-title]")) {
    const title = t(/** @type {Key} */ (element.getAttribute("data-title")));
    element.setAttribute("title", title);
    element.setAttribute("aria-label", title);
  }
}

/**
 * Why a game ended. Where the loser did something, it names the loser.
 * @param {import("../types.js").GameName} game
 * @param {{result: string, reason: string}} ending
 */
export function describeReason(game, { result, reason }) {
  const key = `loss.${reason}`;
  if (!isKey(key) || result === "draw" || result === "unknown") return term("reason", reason);
  return t(key, { loser: term("side", opponentOf(game, result)) });
}

/**
 * Who won and why.
 * @param {import("../types.js").GameName} game
 * @param {{result: string, reason: string}} ending
 */
export function describeEnding(game, ending) {
  return `${describeResult(ending.result)} · ${describeReason(game, ending)}`;
}

/** @param {number} milliseconds Since 1970. */
export function formatTime(milliseconds) {
  const locale = preferences.chinese.isOn ? "zh-CN" : "en-GB";
  return new Date(milliseconds).toLocaleString(locale, {
    dateStyle: "medium",
    timeStyle: "medium",
  });
}

/** @param {string} result A side, "draw" or "unknown". */
export function describeResult(result) {
  if (result === "draw" || result === "unknown") return t(`result.${result}`);
  return t("result.win", { side: term("side", result) });
}
