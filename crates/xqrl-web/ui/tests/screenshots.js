// Takes the pictures in docs/images. It needs pngquant, which makes them a third of the size.
//
//     XQRL=/path/to/xqrl npm run screenshots -- RUNS
//
// RUNS is a folder of training runs to show. Without it, the picture of training is left as it is.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { PHONE, withSite } from "./support/site.js";
import { eventually } from "./support/visitor.js";

const IMAGES = new URL("../../../../docs/images/", import.meta.url);
const SCREEN_HORSES =
  "h2e2 h9g7 h0g2 i9h9 i0h0 g6g5 h0h6 b9c7 c3c4 h7i7 h6g6 i7i8 b0c2 d9e8 b2a2 i8g8";
const MIDDLE_GAME =
  "g6f6 g7h5 a0b0 a9b9 f6g6 h5g7 g6f6 g7h5 c2d4 g5g4 f6f8 g8g3 g0i2 h5f4 i2g4 f4e2 g4e2 b7b4 d4f5 g3f3 f5d6 f3a3 d6c8 e9d9 b0b3 a3a5";
const RENJU_OPENING = "H8 H9 I9 G7 J8 I8 J7 G10 J10 J9 K11 L12 K8 G9 K7 L6 K10 K9";

/**
 * @param {import("./support/visitor.js").Visitor} visitor
 * @param {string} name
 */
async function shoot({ page }, name) {
  await page.mouse.move(0, 0);
  const input = await page.screenshot({ animations: "disabled" });
  const small = execFileSync("pngquant", ["--nofs", "--speed", "1", "128", "-"], { input });
  writeFileSync(new URL(`${name}.png`, IMAGES), small);
}

/**
 * Takes over a game against a level of the ladder.
 * @param {import("./support/visitor.js").Visitor} visitor
 * @param {string} record
 */
async function playOn(visitor, record) {
  await visitor.import(record);
  await visitor.page.selectOption(".engine:visible [name=kind]", "rung");
  await visitor.page.selectOption(".engine:visible [name=rung]", "4");
  await visitor.page.click("#branch");
  await visitor.sees("#resign:enabled");
  // Opened again, it no longer offers to undo the takeover.
  await visitor.reload();
  await visitor.page.click("#switch");
  await visitor.sees("#moves button");
}

await withSite({ flags: () => [] }, async (me) => {
  await me.open();
  await playOn(me, SCREEN_HORSES);
  await me.square("c2").click();
  await shoot(me, "play");

  await me.open("analyse");
  await me.import(`${SCREEN_HORSES} ${MIDDLE_GAME}`);
  await me.sees("#score-graph circle");
  await eventually(() => me.page.textContent("#review-progress"), "");
  await me.page.locator("#moves :is(.mistake, .blunder)").first().click();
  await me.sees("#detail", "Ply");
  await me.sees(".arrow");
  await shoot(me, "analysis");

  await me.open("play");
  await playOn(me, RENJU_OPENING.replaceAll(" ", "\n"));
  await me.sees(".forbidden");
  await shoot(me, "renju");
});

const phone = { ...PHONE, deviceScaleFactor: 1.5, locale: "zh-CN" };
await withSite({ flags: () => [], browser: phone }, async (me) => {
  await me.open();
  await playOn(me, SCREEN_HORSES);
  await me.page.evaluate(() => scrollTo(0, 0));
  await me.square("c2").tap();
  await shoot(me, "phone");
});

const [runs] = process.argv.slice(2);
if (runs) {
  await withSite({ flags: () => ["--save-dir", resolve(runs)] }, async (me) => {
    await me.open("watch");
    await me.sees("#replay-board .piece");
    await me.page.fill("#replay-ply", "16");
    await me.sees("#replay-counter", /^16 /);
    await me.page.locator("#replay-ply").blur();
    const boxes = await me.page.locator("#runs input").all();
    for (const box of boxes) await box.check();
    await me.sees(`[data-chart=entropy] .legend li:nth-child(${boxes.length})`);
    await me.page.selectOption("#axis", "seconds");
    await me.sees("[data-chart=entropy] figcaption", "min");
    await shoot(me, "watch");
  });
}
