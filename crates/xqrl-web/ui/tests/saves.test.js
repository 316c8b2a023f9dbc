import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { scenario, scenariosWith } from "./support/site.js";
import { eventually, Visitor } from "./support/visitor.js";

/** @param {number} format As a release wrote it. It must open for ever, so it is never edited. */
const goldenOf = (format) =>
  readFileSync(new URL(`golden/save-format-${format}.json`, import.meta.url), "utf8");
const GOLDEN = goldenOf(1);

/** @param {object} changes */
const goldenWith = (changes) => JSON.stringify({ ...JSON.parse(GOLDEN), ...changes });

/** @param {Visitor} visitor */
const fillStorage = ({ page }) =>
  page.evaluate(() => {
    for (let size = 2 ** 23; size >= 1; size /= 2) {
      try {
        localStorage.setItem(`filler-${size}`, "x".repeat(size));
      } catch {
        // The next, smaller piece may fit.
      }
    }
  });

/**
 * @param {Visitor} visitor
 * @param {number} plies
 */
const seesPlies = (visitor, plies) => eventually(async () => (await visitor.moves()).length, plies);

/**
 * @param {Visitor} visitor
 * @param {number} ply
 */
async function cutAt(visitor, ply) {
  await visitor.page.click(`#moves [value="${ply}"]`);
  await visitor.sees("#detail", `Ply ${ply}`);
  await visitor.page.click("#branch");
  await visitor.sees("#detail", "Undo brings back the whole game");
}

scenario("a visit starts anew, and switches to the previous game and back", async (me) => {
  await me.open();
  await me.sees("#switch:disabled");
  await me.choose("seating", "both");
  await me.play("h0g2 h9g7 g2h0 g7h9 h0g2 h9g7 g2h0");

  // A visit in which nothing is played does not displace it.
  await me.reload();
  await me.reload();
  assert.deepEqual(await me.moves(), []);
  await me.choose("seating", "both");
  await me.play("h2e2");

  await me.page.click("#switch");
  await eventually(async () => (await me.moves()).length, 7);
  await me.play("g7h9");
  await me.sees("#detail", "repetition");
  await me.page.click("#undo");
  await me.sees("#headline", "Black to move");

  await me.page.click("#switch");
  await eventually(() => me.moves(), ["炮二平五"]);
  await me.page.click("#undo");
  await eventually(() => me.moves(), []);
});

scenario("a save of format 1 opens whole", async (me) => {
  const golden = JSON.parse(GOLDEN);
  await me.open();
  await me.store({ [`xqrl.save.${golden.id}`]: GOLDEN });
  await me.reload();
  await me.page.click("#switch");
  await me.sees("#headline", "Red wins");
  await me.sees("#detail", "Black resigned");
  await me.page.click("#notation");
  assert.deepEqual(await me.moves(), golden.moves);
  assert.equal(await me.count("#board .piece[data-on]"), 31);
  assert.equal(await me.page.inputValue(".engine:visible [name=simulations]"), "24");

  // Withdrawing the resignation writes it again, and every other field must have come through.
  const reports = me.overhear("learn");
  await me.page.click("#undo");
  await me.sees("#headline", "Black to move");
  const [saved] = Object.values(await me.saves()).map((text) => JSON.parse(text));
  const players = golden.players.map((/** @type {object} */ player) => ({ ...player, rung: 2 }));
  const added = { format: 2, saved_at: saved.saved_at, players, knowledge: true, record: null };
  delete golden.recorded_result;
  assert.deepEqual(saved, { ...golden, ...added, resigned: null, learned: false });
  await eventually(() => reports.map(({ id }) => id), [golden.id]);
});

scenario("a record of format 1 keeps its result, and one of format 2 its tags too", async (me) => {
  const golden = JSON.parse(goldenOf(2));
  await me.open();
  await me.store({
    "xqrl.save.old": goldenWith({ id: "old", resigned: null, recorded_result: "draw" }),
    [`xqrl.save.${golden.id}`]: goldenOf(2),
  });
  await me.openSaved("Draw");
  await me.sees("#headline", "Draw");
  await me.sees("#detail", "As recorded");

  await me.openSaved("Sakata – 中村");
  await me.sees("#headline", "White wins");
  const saved = JSON.parse((await me.saves())[`xqrl.save.${golden.id}`]);
  assert.deepEqual(saved, { ...golden, saved_at: saved.saved_at });
});

scenario("every saved game can be opened, and the one opened last is the previous", async (me) => {
  await me.openForTwo();
  for (const line of ["h2e2", "b2e2 h9g7", "c3c4 g6g5 b0c2"]) {
    await me.play(line);
    await me.page.click("#restart");
    await eventually(() => me.moves(), []);
  }
  await me.reload();
  await me.openSaved("length 1");
  await eventually(() => me.moves(), ["炮二平五"]);
  await me.reload();
  await me.page.click("#switch");
  await eventually(() => me.moves(), ["炮二平五"]);
  assert.deepEqual(await me.savedLines(), ["b2e2 h9g7", "c3c4 g6g5 b0c2", "h2e2"]);
});

scenario("undo takes back a cut, even after the engine has replied", async (me) => {
  const line = "h2e2 h9g7 h0g2 i9h9";
  await me.openForTwo();
  await me.play(line);
  await me.choose("seating", "first");
  await me.faceAlphaBeta(0.05);
  await me.page.click('#moves [value="1"]');
  await me.page.click("#branch");
  await eventually(async () => (await me.moves()).length, 2);
  await me.sees("#detail", "Undo brings back the whole game");
  assert.ok((await me.savedLines()).includes(line));

  await me.play("a3a4");
  await me.sees('#moves [value="4"]');
  await me.page.click("#undo");
  await eventually(async () => (await me.moves()).length, 2);
  await me.page.click("#undo");
  await me.sees('#moves [value="4"]');
  // The branch stays too, for the round that was played in it.
  assert.equal((await me.savedLines()).length, 2);
  assert.ok((await me.savedLines()).includes(line));
});

scenario("two cuts are undone after a reload, and a held key stops at each", async (me) => {
  const line = "h2e2 h9g7 h0g2 i9h9";
  await me.openForTwo();
  await me.play(line);
  await cutAt(me, 3);
  await cutAt(me, 1);
  await me.reload();
  await me.page.click("#switch");
  await seesPlies(me, 1);
  for (const plies of [3, 4]) {
    for (let repeat = 0; repeat < 8; repeat++) await me.page.keyboard.down("u");
    await me.page.keyboard.up("u");
    await seesPlies(me, plies);
  }
  assert.deepEqual(await me.savedLines(), [line]);
});

scenario("undone moves are saved, and come back until another is played", async (me) => {
  await me.openForTwo();
  await me.play("h2e2 h9g7 h0g2 i9h9");
  await me.choose("seating", "first");
  for (let repeat = 0; repeat < 8; repeat++) await me.page.keyboard.down("u");
  await me.page.keyboard.up("u");
  await seesPlies(me, 0);
  await me.reload();
  await me.openSaved("4 undone");
  await me.sees("#detail", "› brings back");
  await me.page.click("#step-forward");
  await seesPlies(me, 2);
  await me.page.click("#step-last");
  await seesPlies(me, 4);

  await me.choose("seating", "both");
  await me.page.click("#undo");
  await seesPlies(me, 3);
  await me.play("a6a5");
  await me.sees("#step-forward:disabled");
});

scenario("imports do not displace a game played here, and undo saves no copy", async (me) => {
  await me.openForTwo();
  await me.play("c3c4");
  const record = { resigned: null, recorded_result: "draw", saved_at: Date.now() + 1 };
  const ids = Array.from({ length: 30 }, (_, index) => `record-${index}`);
  await me.store(
    Object.fromEntries(ids.map((id) => [`xqrl.save.${id}`, goldenWith({ ...record, id })])),
  );
  await me.import("3k5/9/9/9/9/9/9/9/9/R3K4 b");
  await me.import("h2e2 h9g7");
  for (const plies of [1, 0]) {
    await me.page.click("#undo");
    await seesPlies(me, plies);
  }
  await me.page.click("#saved");
  await eventually(() => me.count("#saves button"), 1 + 30);
  const lines = (await me.savedLines()).filter((it) => it.length < 10);
  assert.deepEqual(lines, ["", "c3c4", "h2e2 h9g7"]);
});

scenario("damaged saves are reported, and outlast play and the pruning of old ones", async (me) => {
  const damaged = {
    "xqrl.save.cut": GOLDEN.slice(0, 100),
    "xqrl.save.newer": goldenWith({ id: "newer", format: 3 }),
    "xqrl.save.mistyped": goldenWith({ id: "mistyped", players: [] }),
    "xqrl.save.illegal": goldenWith({ id: "illegal", saved_at: 0, moves: ["a0a9"] }),
  };
  const ids = Array.from({ length: 32 }, (_, index) => `sound-${index}`);
  await me.open();
  await me.store(damaged);
  await me.store(Object.fromEntries(ids.map((id) => [`xqrl.save.${id}`, goldenWith({ id })])));
  await me.reload();
  await me.sees("#switch:enabled");
  assert.equal(await me.count(".notice:has-text('damaged')"), 3);

  await me.play("h2e2");
  const saves = await me.saves();
  for (const [key, text] of Object.entries(damaged)) assert.equal(saves[key], text);
  assert.equal(Object.keys(saves).length, 4 + 30 + 1);

  await me.page.click(".notice:has-text('format 3') button:has-text('Delete')");
  assert.equal((await me.saves())["xqrl.save.newer"], undefined);
});

const inChinese = scenariosWith({ browser: { locale: "zh-CN" } });

inChinese("the notice of a save that cannot be read is in Chinese", async (me) => {
  await me.open();
  await me.store({
    "xqrl.save.cut": "{",
    "xqrl.save.newer": goldenWith({ id: "newer", format: 3 }),
    "xqrl.save.illegal": goldenWith({ id: "illegal", moves: ["a0a9"] }),
  });
  await me.reload();
  await eventually(() => me.count(".notice"), 3);
  assert.doesNotMatch(String(await me.page.textContent("#notices")), /[a-z]/i);
});

scenario("a save that is damaged during its own game is not written over", async (me) => {
  await me.openForTwo();
  await me.play("h2e2");
  const [key] = Object.keys(await me.saves());
  await me.store({ [key]: "{" });
  await me.play("h9g7");
  const { [key]: damaged, ...others } = await me.saves();
  assert.equal(damaged, "{");
  assert.deepEqual(JSON.parse(Object.values(others)[0]).moves, ["h2e2", "h9g7"]);
});

/**
 * Plays h2e2 here, and answers h9g7 in a second tab.
 * @param {Visitor} me
 */
async function goOnInAnotherTab(me) {
  await me.openForTwo();
  await me.play("h2e2");
  const other = new Visitor(await me.page.context().newPage());
  await other.open();
  await other.page.click("#switch");
  await other.play("h9g7");
}

scenario("two tabs that go on with one game both keep theirs", async (me) => {
  await goOnInAnotherTab(me);
  await eventually(() => me.savedLines(), ["h2e2 h9g7"]);
  await me.page.bringToFront();
  await me.play("h7e7");
  assert.deepEqual(await me.savedLines(), ["h2e2 h7e7", "h2e2 h9g7"]);
});

scenario("the list opens the game on the table as another tab has left it", async (me) => {
  await goOnInAnotherTab(me);

  await me.page.bringToFront();
  await me.openSaved("length 2");
  await seesPlies(me, 2);
  await me.play("h0g2");
  assert.deepEqual(await me.savedLines(), ["h2e2 h9g7 h0g2"]);
});

scenario("with storage full each game is warned of, listed, and saved later", async (me) => {
  await me.openForTwo();
  await me.play("h2e2");
  await fillStorage(me);
  for (const line of ["h9g7 h0g2", "c3c4"]) {
    await me.play(line);
    await me.sees(".notice", "not being saved");
    await me.page.keyboard.press("Escape");
    await me.page.click("#restart");
    await seesPlies(me, 0);
    assert.equal(await me.count(".notice"), 0);
  }
  await me.openSaved("length 3");
  await seesPlies(me, 3);
  await me.page.evaluate(() => localStorage.clear());
  await me.play("i9h9");
  assert.deepEqual(await me.savedLines(), ["c3c4", "h2e2 h9g7 h0g2 i9h9"]);
});

scenario("with storage full the game goes on, and is saved once there is room", async (me) => {
  await me.openForTwo();
  await fillStorage(me);
  await me.play("h2e2");
  await me.sees(".notice", "not being saved");
  await me.page.evaluate(() => localStorage.clear());
  await me.play("h9g7");
  assert.deepEqual(await me.savedLines(), ["h2e2 h9g7"]);
  assert.equal(await me.count(".notice"), 0);
});

scenario("with storage turned off the game goes on", async (me) => {
  await me.page.addInitScript(() =>
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new DOMException("denied", "SecurityError");
      },
    }),
  );
  await me.open();
  await me.play("h2e2");
  await me.sees(".notice", "not being saved");
  await me.sees('#moves [value="2"]');
});
