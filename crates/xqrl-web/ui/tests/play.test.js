import assert from "node:assert/strict";
import { PHONE, scenario, scenariosWith } from "./support/site.js";
import { eventually } from "./support/visitor.js";

const DOUBLE_CANNON_MATE = "b2e2 a9a8 e2e6 a8a9 h2h4 a9a8 h4e4";
/** After a0a8 Black has one move, and then i0i9 mates. */
const MATE_IN_TWO = "4k4/9/9/9/9/9/9/9/9/R2K4R w";

/**
 * Notes each badge and celebration as it appears, since they may be gone before a test could look.
 * @param {import("playwright-core").Page} page
 */
async function recordEffects(page) {
  const seen = await page.evaluateHandle(() => {
    /** @type {string[]} */
    const texts = [];
    new MutationObserver((changes) => {
      for (const node of changes.flatMap(({ addedNodes }) => [...addedNodes])) {
        if (node instanceof Element && node.matches(".badge, .celebration")) {
          texts.push(`${node.textContent} ${getComputedStyle(node).pointerEvents}`);
        }
      }
    }).observe(document.body, { childList: true, subtree: true });
    return texts;
  });
  return () => seen.jsonValue();
}

scenario("two people play to checkmate, and the ending is learned and unlearned", async (me) => {
  await me.open();
  const effects = await recordEffects(me.page);
  const reports = me.overhear("learn");
  await me.choose("seating", "both");
  await me.play(DOUBLE_CANNON_MATE);
  await me.sees("#headline", "Red wins");
  await me.sees("#detail", "checkmate");
  assert.equal(await me.count(".playable"), 0);
  assert.deepEqual(await effects(), ["吃 none", "将 none", "勝 none"]);

  await me.page.keyboard.press("u");
  await me.sees("#headline", "Red to move");
  await eventually(() => reports.map(({ moves }) => moves.length), [7, 6]);
  assert.equal(reports[0].id, reports[1].id);
});

scenario("a person beats the engine, and undoes by whole rounds after the end", async (me) => {
  await me.open();
  await me.import(MATE_IN_TWO);
  await me.play("a0a8 i0i9");
  await me.sees("#headline", "Red wins");

  await me.page.click("#undo");
  await eventually(async () => (await me.moves()).length, 2);
  await me.page.click("#undo");
  await eventually(() => me.moves(), []);
  await me.sees("#undo:disabled");
});

scenario("undo cancels the engine's thinking", async (me) => {
  await me.open();
  // The field brings this down to the server's limit.
  await me.faceAlphaBeta(1e6);
  const asked = me.page.waitForRequest("**/api/move");
  await me.play("h2e2");
  const search = await asked;
  await me.sees("#headline", "Black is thinking");

  const cancelled = me.page.waitForEvent("requestfailed", (request) => request === search);
  await me.page.keyboard.press("u");
  await cancelled;
  await eventually(() => me.moves(), []);
  await me.pieceOn("h2").waitFor();

  await me.faceAlphaBeta(0.05);
  await me.play("b0c2");
  await eventually(async () => (await me.moves()).length, 2);
  assert.equal((await me.moves())[0], "马八进七");
});

scenario("the book's seed survives undo, and is drawn anew on restart", async (me) => {
  await me.open();
  const searches = me.overhear("move");
  for (const key of ["u", "r", "u"]) {
    await me.play("h2e2");
    await eventually(async () => (await me.moves()).length, 2);
    await me.page.keyboard.press(key);
    await eventually(() => me.moves(), []);
  }
  assert.equal(searches[0].player.kind, "ab");
  const [first, afterUndo, afterRestart] = searches.map(({ seed }) => seed);
  assert.equal(afterUndo, first);
  assert.notEqual(afterRestart, first);
});

scenario("pieces are dragged or clicked, with hints, and slide", async (me) => {
  await me.openForTwo();
  await me.square("b0").click();
  assert.equal(await me.count(".hint"), 2);
  await me.page.keyboard.press("Escape");
  assert.equal(await me.count(".hint"), 0);

  await me.square("b0").dragTo(me.square("b1"));
  assert.deepEqual(await me.moves(), []);
  await me.square("h2").dragTo(me.square("h9"));
  await eventually(() => me.moves(), ["炮二进七"]);
  await me.sees(".last-to");

  const slide = () => me.pieceOn("h9").evaluate((it) => getComputedStyle(it).transitionDuration);
  assert.match(await slide(), /^0\.32s/);
  await me.page.emulateMedia({ reducedMotion: "reduce" });
  assert.equal(await slide(), "0s");
});

scenario("playing Black turns the board; resigning asks first, and can be undone", async (me) => {
  const isRedBelow = async () => {
    const [red, black] = [await me.square("e0").boundingBox(), await me.square("e9").boundingBox()];
    return Number(red?.y) > Number(black?.y);
  };
  await me.open();
  await me.choose("seating", "second");
  await me.sees("#headline", "Black to move");
  assert.equal(await isRedBelow(), false);
  await me.page.click("#flip");
  assert.equal(await isRedBelow(), true);

  await me.page.click("#resign");
  await me.page.keyboard.press("Escape");
  await me.page.click("#resign");
  await me.sees("#resign-title", "Black resigns, and Red wins");
  await me.page.click("#resign-confirm");
  await me.sees("#headline", "Red wins");
  await me.sees("#detail", "Black resigned");
  await me.page.click("#undo");
  await me.sees("#headline", "Black to move");
});

scenario("two engines play each other until paused", async (me) => {
  await me.open();
  await me.choose("seating", "neither");
  await me.sees('#moves [value="3"]');
  await me.page.click("#pause");
  await me.sees("#headline", "Paused");
  // A change of settings does not end the pause.
  await me.page.locator(".engine [name=kind]").first().selectOption("net");
  await me.sees("#seats", "Policy alone");
  await me.sees("#headline", "Paused");
  const plies = (await me.moves()).length;
  await me.page.click("#pause");
  await me.sees(`#moves [value="${plies + 2}"]`);
});

scenario("a full queue is reported, and the move is asked for again", async (me) => {
  await me.open();
  await me.page.route("**/api/move", (route) =>
    route.fulfill({ status: 503, json: { error: "the queue is full" } }),
  );
  await me.play("h2e2");
  await me.sees(".notice", "queue is full");
  await me.page.unroute("**/api/move");
  await me.sees('#moves [value="2"]');
  assert.equal(await me.count(".notice"), 0);
});

scenario("a notice of a failure ends with the work that failed", async (me) => {
  await me.openForTwo();
  await me.play("h2e2");
  await me.page.route("**/api/position", (route) => route.fulfill({ status: 500, json: {} }));
  await me.page.click("#step-back");
  await me.sees(".notice", "did not work");
  await me.page.unroute("**/api/position");
  await me.page.click("#step-first");
  await me.pieceOn("h2").waitFor();
  assert.equal(await me.count(".notice"), 0);
});

scenario("moves are made with the arrows or by the squares' names, in both games", async (me) => {
  const { keyboard } = me.page;
  await me.openForTwo();
  await me.page.locator("#board > svg").focus();
  await keyboard.press("Enter");
  await keyboard.type("h2\n");
  await me.sees(".spoken", "h2 炮");
  for (const key of ["ArrowLeft", "ArrowLeft", "ArrowLeft", "Enter"]) await keyboard.press(key);
  await eventually(() => me.moves(), ["炮二平五"]);

  // Without the cursor, the arrows step through the moves again.
  await keyboard.press("Escape");
  await keyboard.press("ArrowLeft");
  await me.pieceOn("h2").waitFor();

  await me.choose("variant", "renju");
  await me.square("H8").click();
  await me.sees('#moves [value="1"]');
  assert.equal(await me.count(".key-cursor"), 0);
  await keyboard.type("\nf12\n");
  await eventually(() => me.moves(), ["H8", "F12"]);
});

scenario("a level plays without the book, and settings outlast seats and visits", async (me) => {
  const field = (/** @type {string} */ name) => `.engine:visible [name=${name}]`;
  const searches = me.overhear("move");
  await me.open();
  await me.page.fill(field("seconds"), "0.5");
  await me.page.locator(field("seconds")).blur();
  await me.page.selectOption(field("kind"), "rung");
  await me.page.selectOption(field("rung"), { label: "Level 1 · 355 Elo" });
  await me.sees("#seats", "Level 1");
  await me.choose("seating", "both");
  await me.choose("seating", "first");
  await me.sees("#seats", "Level 1");

  await me.reload();
  assert.equal(await me.page.inputValue(field("seconds")), "0.5");
  await me.play("h2e2");
  await me.sees('#moves [value="2"]');
  assert.deepEqual(searches[0].player, { kind: "rung", rung: 1 });

  // Renju's ladder is shorter.
  await me.page.selectOption(field("rung"), "12");
  await me.choose("variant", "renju");
  await me.sees("#seats", "Level 11");
});

scenario("a remembered setting gives way to a new default of the server's", async (me) => {
  await me.open();
  const chosen = { kind: "net", simulations: 99, think_ms: "long" };
  const defaults = { kind: "ab", simulations: 800, think_ms: 2000 };
  await me.store({ "xqrl.preference.engine": JSON.stringify({ chosen, defaults }) });
  await me.reload();
  const read = (/** @type {string} */ name) => me.page.inputValue(`.engine:visible [name=${name}]`);
  assert.deepEqual(await Promise.all(["kind", "simulations", "seconds"].map(read)), [
    "net",
    "16",
    "2",
  ]);
});

const onPhone = scenariosWith({ browser: { ...PHONE, locale: "zh-CN" } });

onPhone("on a Chinese phone the page fits, takes taps, and remembers preferences", async (me) => {
  await me.open();
  await me.sees("#headline", "红方走棋");
  assert.equal(await me.page.evaluate(() => document.documentElement.scrollWidth), 390);
  await me.square("h2").tap();
  await me.square("e2").tap();
  await me.sees("#moves button", "炮二平五");

  await me.page.tap("#resign");
  await me.sees("#resign-title", "红方认输，判黑方胜");
  await me.page.tap("#resign-confirm");
  await me.sees("#headline", "黑方胜");
  await me.sees("#detail", "红方认输");

  await me.page.tap("#language");
  await me.page.keyboard.press("m");
  await me.reload();
  await me.sees("#headline", "Red to move");
  await me.sees("#sound[aria-pressed=false]");
});
