import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

/** Long enough for a busy machine. Nothing waits this long unless it is failing. */
export const PATIENCE_MS = 120_000;

/**
 * Waits until `read` gives `expected`.
 * @template T
 * @param {() => T | Promise<T>} read
 * @param {T} expected
 */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadline) {
    await sleep(50);
    actual = await read();
  }
  assert.deepEqual(actual, expected);
}

/** Uses the page as a person would. */
export class Visitor {
  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {string} [view] */
  async open(view = "play") {
    await this.page.goto(`/#${view}`);
    await this.page.locator("nav [aria-current=page]").waitFor();
  }

  /** Opens the page with a person on each side. */
  async openForTwo() {
    await this.open();
    await this.choose("seating", "both");
  }

  async reload() {
    await this.page.reload();
    await this.page.locator("nav [aria-current=page]").waitFor();
  }

  /** @param {string} name */
  square(name) {
    return this.page.locator(`#board [data-square="${name}"]`);
  }

  /** @param {string} square */
  pieceOn(square) {
    return this.page.locator(`#board .piece[data-on="${square}"]`);
  }

  /** @param {string} moves Each is clicked as soon as it can be played, and seen to be listed. */
  async play(moves) {
    for (const move of moves.split(" ")) {
      const squares = move.match(/[a-z]\d+/gi) ?? [];
      await this.page.locator(`#board .playable[data-square="${squares[0]}"]`).waitFor();
      const ply = (await this.moves()).length + 1;
      for (const square of squares) await this.square(square).click();
      await this.page.locator(`#moves [value="${ply}"]`).waitFor();
    }
  }

  moves() {
    return this.page.locator("#moves button").allTextContents();
  }

  /**
   * @param {"variant" | "seating"} name
   * @param {string} value
   */
  async choose(name, value) {
    const judged = this.page.waitForResponse("**/api/position");
    await this.page.click(`[name=${name}][value=${value}]`);
    await (await judged).finished();
    const isEngineShown = () => this.page.locator(".engine:visible").count();
    if (value === "both") await eventually(isEngineShown, 0);
    if (value === "neither") await eventually(isEngineShown, 2);
    if (name === "variant") {
      await this.sees(`#board[data-game=${value === "xiangqi" ? "xiangqi" : "renju"}]`);
    }
  }

  /**
   * Makes the one opponent alpha-beta, with no book.
   * @param {number} seconds
   */
  async faceAlphaBeta(seconds) {
    await this.page.uncheck("#knowledge");
    await this.page.selectOption(".engine:visible [name=kind]", "ab");
    await this.page.fill(".engine:visible [name=seconds]", String(seconds));
    const judged = this.page.waitForResponse("**/api/position");
    await this.page.locator(".engine:visible [name=seconds]").blur();
    await (await judged).finished();
  }

  /** @param {string} text A FEN or a record. */
  async paste(text) {
    await this.page.click("#import");
    await this.page.fill("#import-text", text);
    await this.page.click("#import-submit");
  }

  /**
   * Waits until the dialog has closed and the record is on the table.
   * @param {string} text
   */
  async import(text) {
    const before = Object.keys(await this.saves());
    await this.paste(text);
    const isSaved = async () =>
      Object.keys(await this.saves()).some((key) => !before.includes(key));
    await eventually(isSaved, true);
  }

  /** @param {string | RegExp} text In the entry of the list of saved games. */
  async openSaved(text) {
    await this.page.click("#saved");
    await this.page.locator("#saves button", { hasText: text }).first().click();
  }

  /** @param {string} format */
  async export(format) {
    await this.page.click("#export");
    await this.page.selectOption("#export-format", format);
    await this.sees("#export-download:enabled");
    const text = await this.page.inputValue("#export-text");
    await this.page.keyboard.press("Escape");
    return text;
  }

  /**
   * @param {string} selector
   * @param {string | RegExp} [text]
   */
  sees(selector, text) {
    return this.page.locator(selector, { hasText: text }).first().waitFor();
  }

  /** @param {string} selector */
  count(selector) {
    return this.page.locator(selector).count();
  }

  /** @returns {Promise<Record<string, string>>} */
  saves() {
    return this.page.evaluate(() =>
      Object.fromEntries(Object.entries(localStorage).filter(([key]) => key.includes(".save."))),
    );
  }

  /** The moves of each saved game, sorted. */
  async savedLines() {
    const saves = Object.values(await this.saves());
    return saves.map((text) => JSON.parse(text).moves.join(" ")).sort();
  }

  /** @param {Record<string, string>} entries */
  store(entries) {
    return this.page.evaluate((all) => {
      for (const [key, text] of Object.entries(all)) localStorage.setItem(key, text);
    }, entries);
  }

  /**
   * The bodies that the page posts to a route from now on.
   * @param {string} route
   */
  overhear(route) {
    /** @type {any[]} */
    const bodies = [];
    this.page.on("request", (request) => {
      if (request.url().endsWith(`/api/${route}`)) bodies.push(request.postDataJSON());
    });
    return bodies;
  }
}
