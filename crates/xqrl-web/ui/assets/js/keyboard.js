/** Keys that may be held down. Holding any other would restart or mute many times over. */
const REPEATING = ["u", "arrowleft", "arrowright"];

let mayRepeat = true;

/** Has the key that is down do nothing more until it is pressed again. */
export function endRepeat() {
  mayRepeat = false;
}

/**
 * Handles the keys that are not meant for a field, a dialog or the browser.
 * @param {() => Record<string, () => void>} bindings The present actions, by lower-case key name.
 */
export function listenForKeys(bindings) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open]") || isForField(event)) return;
    const key = event.key.toLowerCase();
    const action = bindings()[key];
    if (!event.repeat) mayRepeat = true;
    if (!action || (event.repeat && !(mayRepeat && REPEATING.includes(key)))) return;
    event.preventDefault();
    action();
  });
}

/** @param {KeyboardEvent} event */
function isForField({ target, key }) {
  if (!(target instanceof Element) || key === "Escape") return false;
  if (key === "Enter" && target.matches("a, button")) return true;
  // A radio button keeps the focus after a click, and has a use only for the arrows.
  if (target.matches("[type=radio], [type=checkbox]")) return key.startsWith("Arrow");
  return target.matches("input, select, textarea");
}
