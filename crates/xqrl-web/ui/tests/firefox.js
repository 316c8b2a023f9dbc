// A game played through in Firefox. Playwright drives only its own build, so this uses Puppeteer.
//
//     XQRL=/path/to/xqrl npm run test:firefox

import assert from "node:assert/strict";
import { test } from "node:test";
import { launch } from "puppeteer-core";
import { eventually, PATIENCE_MS } from "./support/visitor.js";
import { Sandbox } from "./support/xqrl.js";

test("in Firefox a game is played to mate, reviewed, saved and opened again", async (context) => {
  const sandbox = new Sandbox();
  context.after(() => sandbox.close());
  const origin = await sandbox.serve(["--mcts-simulations", "16"]);
  const browser = await launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
    defaultViewport: { width: 1280, height: 800 },
    timeout: PATIENCE_MS,
  });
  context.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  /** @type {unknown[]} */
  const faults = [];
  page.on("pageerror", (error) => void faults.push(error));

  const click = (/** @type {string} */ selector) => page.locator(selector).click();
  const square = (/** @type {string} */ name) => `#board [data-square="${name}"]`;
  const headline = () => page.$eval("#headline", (it) => it.textContent);

  await page.goto(origin);
  await page.waitForSelector(".playable");
  await click("[name=seating][value=both]");
  await page.waitForSelector(".engine:last-child[hidden]");
  for (const [ply, move] of ["b2e2", "a9a8", "e2e6", "a8a9", "h2h4", "a9a8"].entries()) {
    await click(`${square(move.slice(0, 2))}.playable`);
    await click(square(move.slice(2)));
    await page.waitForSelector(`#moves [value="${ply + 1}"]`);
  }
  await page.keyboard.press("Enter");
  await page.keyboard.type("h4 e4 ");
  await eventually(headline, "Red wins");

  await click('nav [href="#analyse"]');
  await page.waitForSelector(".arrow");
  await page.waitForSelector("#verdict button");

  await page.goto(origin);
  await page.waitForSelector(".playable");
  await click("#saved");
  await click("#saves button");
  await eventually(headline, "Red wins");

  // And the engine answers a move in a new game.
  await click("#restart");
  await eventually(headline, "Red to move");
  await click("[name=seating][value=second]");
  await eventually(headline, "Black to move");
  assert.deepEqual(faults, []);
});
