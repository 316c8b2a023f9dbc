import assert from "node:assert/strict";
import { scenario, scenarioAtEachSize } from "./support/site.js";
import { eventually } from "./support/visitor.js";

scenario("the analysis shows arrows, the value and visits, and follows the game", async (me) => {
  /** @param {number} column */
  const total = async (column) => {
    const cells = me.page.locator(`.candidates td:nth-of-type(${column})`);
    return (await cells.allTextContents()).reduce((sum, text) => sum + (parseFloat(text) || 0), 0);
  };
  await me.open("analyse");
  await me.choose("seating", "both");
  await me.sees(".arrow-label.best", /^\d+%$/);
  await me.sees(".gauge", /value for Red[+−][01]\.\d\d/);
  assert.equal(await me.count(".gauge"), 2);
  assert.ok(Math.abs((await total(1)) - 100) < 3);
  assert.ok((await total(2)) > 0);

  await me.page.fill("#analysis-simulations", "0");
  await me.page.locator("#analysis-simulations").blur();
  await eventually(() => me.count(".gauge"), 1);
  assert.equal(await total(2), 0);

  const best = me.page.locator(".candidates button").first();
  const name = String(await best.textContent());
  await best.click();
  await eventually(() => me.moves(), [name]);
  await me.sees(".gauge", "value for Black");
  await me.page.click('nav [href="#play"]');
  await eventually(() => me.count(".arrow"), 0);
});

scenario("the analysis of Renju marks points", async (me) => {
  await me.open("analyse");
  await me.choose("variant", "renju");
  await me.sees(".candidates button", /^[A-O]\d+$/);
  await me.sees(".arrow circle");
});

scenario("a finished game opens before its end, and a candidate begins a variation", async (me) => {
  const mate = "b2e2 a9a8 e2e6 a8a9 h2h4 a9a8 h4e4";
  await me.open();
  await me.import(mate);
  await me.open("analyse");
  await me.sees("#detail", "Ply 6 of 7");
  await me.page.click('.candidates [value="a3a4"]');
  await me.pieceOn("a4").waitFor();
  await me.sees("#detail", "A variation after ply 6");
  await me.sees(".gauge", "value for Black");
  await me.square("i6").dragTo(me.square("i5"));
  await me.pieceOn("i5").waitFor();
  assert.deepEqual(await me.savedLines(), [mate]);

  await me.page.click("#step-back");
  await me.page.click("#step-back");
  await me.sees("#detail", "Ply 6 of 7");
});

scenarioAtEachSize("the review's graph leads to a blunder and its better line", async (me) => {
  await me.open("analyse");
  // Black's second move gives a rook away.
  await me.import("a0a1 a9a8 a1d1 a8d8 d1d8");
  await me.sees('#moves [value="4"].blunder');
  await eventually(() => me.page.textContent("#review-progress"), "");
  await me.page.locator("#score-graph .blunder").last().click({ force: true });
  await me.sees("#detail", "Ply 4 of 5");
  await me.sees("#verdict", /Blunder.*Black gave up \d+%.*Better:/);

  await me.page.locator("#verdict button").first().click();
  await me.sees("#detail", "A variation after ply 3");
  await me.sees("#verdict", "Blunder");
});

scenario("a Renju game is reviewed once, and a key goes to its blunder", async (me) => {
  const asked = me.overhear("review");
  await me.open("analyse");
  await me.choose("variant", "renju");
  // Black has an open four, and plays elsewhere while White has a four.
  await me.import("H8 A1 I8 A2 J8 A3 K8 A4 O15 A5".replaceAll(" ", "\n"));
  await me.sees('#moves [value="9"].blunder');
  await eventually(() => me.page.textContent("#review-progress"), "");
  await me.page.click('#moves [value="8"]');
  await me.sees("#detail", "Ply 8 of");
  await me.page.keyboard.press("n");
  await me.sees("#verdict", /O15 Blunder.*Better:[GL]8/);
  assert.equal(asked.length, 10);
});

scenario("a resigned game and a record with a result open before their ends", async (me) => {
  await me.openForTwo();
  await me.play("h2e2 h9g7");
  await me.page.click("#resign");
  await me.page.click("#resign-confirm");
  await me.sees("#detail", "resigned");
  await me.open("analyse");
  await me.sees("#detail", "Ply 1 of 2");
  await me.import('[Result "1-0"]\n\nh2e2 h9g7 h0g2 1-0');
  await me.sees("#detail", "Ply 2 of 3");
});

scenario("a repetition is a blunder only where the game ends with it", async (me) => {
  const moves = `${"a0a1 c9a7 a1a0 a7c9 ".repeat(3)}a0a1 c9e7`;
  const blunders = async () => {
    await eventually(() => me.page.textContent("#review-progress"), "");
    return me.count(`#moves .blunder:is([value="9"], [value="11"], [value="13"])`);
  };
  await me.openForTwo();
  await me.import(`2bakab2/9/9/9/9/9/9/9/9/RR1K5 w moves ${moves}`);
  await me.open("analyse");
  await me.sees("#review");
  assert.equal(await blunders(), 0);

  await me.page.click("#undo");
  await me.sees('#moves [value="13"].blunder');
  await me.page.click("#step-last");
  await me.sees('#moves [value="14"]');
  assert.equal(await blunders(), 0);
});
