import assert from "node:assert/strict";
import { PHONE, scenarioAtEachSize, scenariosWith } from "./support/site.js";
import { eventually } from "./support/visitor.js";

const FIXED = "#board, nav a, #steps button, #actions button, #import, #moves, [name=seating]";

/**
 * Where the controls are on the page, however it is scrolled.
 * @param {import("./support/visitor.js").Visitor} visitor
 * @param {string} [selector]
 */
function places({ page }, selector = FIXED) {
  return page.locator(selector).evaluateAll((controls) => {
    for (const scrolled of document.querySelectorAll("html, #settings")) scrolled.scrollTo(0, 0);
    return controls.map((it) => `${it.id} ${JSON.stringify(it.getBoundingClientRect())}`);
  });
}

scenarioAtEachSize("the board and the steps are in view, and two taps step twice", async (me) => {
  const { page } = me;
  await me.open();
  await me.import("h2e2 h9g7 h0g2 i9h9");
  await places(me);
  const { width, height } = page.viewportSize() ?? assert.fail();
  const boxOf = async (/** @type {string} */ it) =>
    (await page.locator(it).boundingBox()) ?? assert.fail();
  const [board, back, undo] = await Promise.all(["#board", "#step-back", "#undo"].map(boxOf));
  for (const box of [board, back, undo]) {
    assert.ok(box.x >= 0 && box.x + box.width <= width && box.y + box.height <= height);
  }
  assert.ok(Math.max(board.width / width, board.height / height) > 0.85);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);

  const finger =
    (await page.evaluate(() => navigator.maxTouchPoints)) > 0 ? page.touchscreen : null;
  const [x, y] = [back.x + back.width / 2, back.y + back.height / 2];
  for (const ply of [3, 2]) {
    await (finger ? finger.tap(x, y) : page.mouse.click(x, y));
    await me.sees("#detail", `Ply ${ply} of 4`);
  }
  assert.deepEqual(await me.savedLines(), ["h2e2 h9g7 h0g2 i9h9"]);
});

scenarioAtEachSize("no control moves, whatever happens in a game", async (me) => {
  await me.open();
  const before = await places(me);
  const stays = async () => assert.deepEqual(await places(me), before);

  await me.faceAlphaBeta(0.05);
  await me.play("h2e2");
  await me.sees('#moves [value="2"]');
  await stays();
  await me.page.click("#step-first");
  await me.sees("#detail", "Ply 0");
  await stays();
  await me.page.click("#branch");
  await me.sees("#detail", "Undo brings back");
  await stays();
  await me.choose("seating", "neither");
  await me.page.click("#pause");
  await stays();
  await me.choose("seating", "both");
  await me.choose("variant", "renju");
  await stays();
});

scenarioAtEachSize("no control moves as an analysis or a dialog fills", async (me) => {
  await me.open("analyse");
  const withFields = `${FIXED}, #analysis input, #score-graph`;
  const before = await places(me, withFields);

  await me.page.click("#import");
  const buttons = await places(me, "#import-dialog form button");
  await me.page.click("#import-submit");
  await me.sees("#import-problem", /\w/);
  assert.deepEqual(await places(me, "#import-dialog form button"), buttons);
  await me.page.keyboard.press("Escape");

  await me.import("b2e2 a9a8 e2e6 a8a9 h2h4 a9a8 h4e4");
  await me.sees("#verdict button");
  await me.sees(".arrow");
  assert.deepEqual(await places(me, withFields), before);
  await me.page.click("#step-last");
  await eventually(() => me.count(".candidates"), 0);
  assert.deepEqual(await places(me, withFields), before);
});

const onPhone = scenariosWith({ browser: PHONE });

onPhone("the page does not slide when what is at its end goes away", async (me) => {
  const both = me.page.locator("[name=seating][value=both]");
  await me.open();
  await me.page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  const before = await both.boundingBox();
  await both.tap();
  await eventually(() => me.count(".engine:visible"), 0);
  assert.deepEqual(await both.boundingBox(), before);
});
