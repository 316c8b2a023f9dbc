// The visitor's choices that outlast a visit. Without storage they last as long as the page.

const PREFIX = "xqrl.preference.";

/** A choice between on and off. */
class Switch {
  #key;

  /**
   * @param {string} name
   * @param {boolean} byDefault
   */
  constructor(name, byDefault) {
    this.#key = PREFIX + name;
    try {
      this.isOn = (localStorage.getItem(this.#key) ?? String(byDefault)) === "true";
    } catch {
      this.isOn = byDefault;
    }
  }

  toggle() {
    this.isOn = !this.isOn;
    try {
      localStorage.setItem(this.#key, String(this.isOn));
    } catch {
      // A forgotten preference is not worth a notice.
    }
  }
}

export const preferences = {
  chinese: new Switch("chinese", navigator.language.startsWith("zh")),
  muted: new Switch("muted", false),
  iccs: new Switch("iccs", false),
  knowledge: new Switch("knowledge", true),
};
