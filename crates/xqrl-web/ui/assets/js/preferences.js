// The visitor's choices that outlast a visit. Without storage they last as long as the page.

const PREFIX = "xqrl.preference.";

/** A JSON value. Storage may hold anything, so its reader checks it. */
class Preference {
  /** @type {any} */
  value;
  #key;

  /** @param {string} name */
  constructor(name) {
    this.#key = PREFIX + name;
    try {
      this.value = JSON.parse(localStorage.getItem(this.#key) ?? "null");
    } catch {
      this.value = null;
    }
  }

  /** @param {unknown} value */
  set(value) {
    this.value = value;
    try {
      localStorage.setItem(this.#key, JSON.stringify(value));
    } catch {
      // A forgotten preference is not worth a notice.
    }
  }
}

/** A choice between on and off. */
class Switch extends Preference {
  /**
   * @param {string} name
   * @param {boolean} byDefault
   */
  constructor(name, byDefault) {
    super(name);
    this.value ??= byDefault;
  }

  get isOn() {
    return this.value === true;
  }

  toggle() {
    this.set(!this.isOn);
  }
}

/** Settings, each of which holds until the server is started with another default for it. */
class Settings extends Preference {
  /**
   * @template {Record<string, unknown>} T
   * @param {T} defaults
   * @returns {T}
   */
  read(defaults) {
    const kept = Object.entries(defaults).map(([name, usual]) => {
      const chosen = this.value?.chosen?.[name];
      const holds = this.value?.defaults?.[name] === usual && typeof chosen === typeof usual;
      return [name, holds ? chosen : usual];
    });
    return Object.fromEntries(kept);
  }

  /**
   * @param {object} chosen
   * @param {object} defaults
   */
  write(chosen, defaults) {
    this.set({ chosen, defaults });
  }
}

export const preferences = {
  chinese: new Switch("chinese", navigator.language.startsWith("zh")),
  muted: new Switch("muted", false),
  iccs: new Switch("iccs", false),
  knowledge: new Switch("knowledge", true),
  engine: new Settings("engine"),
  analysis: new Settings("analysis"),
};
