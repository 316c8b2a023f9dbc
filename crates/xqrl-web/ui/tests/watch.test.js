import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scenario, scenariosWith } from "./support/site.js";
import { eventually } from "./support/visitor.js";

const watching = scenariosWith({
  flags({ runs }) {
    mkdirSync(runs);
    return ["--save-dir", runs, "--mcts-simulations", "16"];
  },
});

const TINY_PPO = `train ppo --blocks 1 --filters 8 --n-env 8 --steps 8 --threads 1
  --eval-every 5 --eval-games 2`.split(/\s+/);

/**
 * @param {import("./support/visitor.js").Visitor} visitor
 * @returns {Promise<number[]>} The number of points on each curve of the entropy chart.
 */
function entropyPoints({ page }) {
  return page
    .locator("[data-chart=entropy] > svg > polyline")
    .evaluateAll((curves) => curves.map((it) => it.getAttribute("points")?.split(" ").length ?? 0));
}

/** @param {number} update Neighbours differ widely, so that no mean can pass for a row. */
const entropyAt = (update) => ((update * 37) % 100) / 25;

/**
 * What the entropy chart reads: where, and each curve's figure and row.
 * @param {import("./support/visitor.js").Visitor} visitor
 */
const entropyReading = ({ page }) =>
  page
    .locator("[data-chart=entropy] :is(figcaption span, .legend b, .legend small)")
    .allTextContents();

/**
 * A real run, whose metrics are then replaced by as many rows as a test needs.
 * @param {import("./support/xqrl.js").Sandbox} sandbox
 * @param {string} name
 * @param {number} updates
 * @param {string[]} [flags]
 */
async function makeRun(sandbox, name, updates, flags = []) {
  const folder = join(sandbox.runs, name);
  await sandbox.start([...TINY_PPO, ...flags, "--updates", "1", "--save-dir", folder]).ended;
  writeMetrics(folder, updates);
  return folder;
}

/**
 * @param {string} folder
 * @param {number} updates
 */
function writeMetrics(folder, updates) {
  const rating = { ladder_elo: 900, ladder_elo_low: 850, ladder_elo_high: 950 };
  const rows = Array.from({ length: updates }, (_, update) => {
    const row = { format: 1, update, plies: 64 * update, elapsed_s: 6 * update, time: Date.now() };
    return JSON.stringify({ ...row, entropy: entropyAt(update), ...(update % 50 === 2 && rating) });
  });
  writeFileSync(join(folder, "metrics.jsonl"), `${rows.join("\n")}\n`);
}

watching("a chart grows in training, and its games and net can be played", async (me, sandbox) => {
  await me.open("watch");
  await me.sees("#no-runs", "No run yet");
  sandbox.start([...TINY_PPO, "--updates", "1000000", "--save-dir", sandbox.runs]);

  const chart = me.page.locator("[data-chart=entropy]");
  const lastUpdate = async () =>
    Number((await chart.locator("figcaption span").textContent())?.replace(/\D/g, ""));
  const curve = () => chart.locator("polyline").first().getAttribute("points");
  const [firstUpdate, firstCurve] = [await lastUpdate(), await curve()];
  await eventually(async () => (await lastUpdate()) > firstUpdate, true);
  await eventually(async () => (await curve()) !== firstCurve, true);
  for (const id of ["elo", "policy_loss", "value_loss", "kl", "plies_per_s", "endings ."]) {
    await me.sees(`[data-chart="${id}"]`);
  }
  await me.sees("#log", /update \d+/);

  await me.page.locator("#self-play-games button").first().click();
  const underWay = /^(?![01] )(\d+) \/ (?!\1$)/;
  await me.sees("#replay-counter", underWay);
  await me.sees("#replay-board .last-to");

  const searches = me.overhear("move");
  await me.page.click("#play-newest");
  await me.sees("#seats", "MCTS · last");
  await me.play("h2e2");
  await me.sees('#moves [value="2"]');
  assert.notEqual(searches[0].player.checkpoint, "bundled");
  assert.equal(searches[0].player.knowledge, false);
  assert.equal(await me.page.isChecked("#knowledge"), false);
});

watching("runs overlay, are read at one x from real rows, and restart", async (me, sandbox) => {
  const long = await makeRun(sandbox, "long", 100_001);
  await makeRun(sandbox, "short", 6);
  let bytes = 0;
  const network = await me.page.context().newCDPSession(me.page);
  network.on("Network.loadingFinished", ({ encodedDataLength }) => (bytes += encodedDataLength));
  await network.send("Network.enable");
  await me.open("watch");
  await me.page.check("#runs [value=long]");
  await me.page.check("#runs [value=short]");
  await eventually(() => entropyReading(me), ["at 5", "3.4", "update 5", "3.4", "update 5"]);
  const [longPoints, shortPoints] = await entropyPoints(me);
  assert.ok(longPoints <= 256 && shortPoints === 6);
  await me.sees("[data-chart=ladder_elo] .legend li", "900 ± 50update 2");
  assert.ok(bytes > 0 && bytes < 2_000_000, `the visit transferred ${bytes} bytes`);

  await me.page.hover("[data-chart=entropy] > svg");
  await me.sees("[data-chart=entropy] .legend b", "–");
  const [at, ...figures] = await entropyReading(me);
  const update = Number(at.replace(/\D/g, ""));
  assert.deepEqual(figures, [String(entropyAt(update)), at.replace("at", "update"), "–", ""]);

  await me.page.mouse.move(0, 0);
  for (const [axis, place] of [
    ["samples", "at 320 samples"],
    ["seconds", "at 0.5 min"],
  ]) {
    await me.page.selectOption("#axis", axis);
    await eventually(() => entropyReading(me), [place, "3.4", "update 5", "3.4", "update 5"]);
  }

  writeMetrics(long, 3);
  await eventually(() => entropyPoints(me), [3, 6]);
});

watching("the analysis follows a net that training writes again", async (me, sandbox) => {
  const folder = await makeRun(sandbox, "run", 2);
  const other = await makeRun(sandbox, "other", 2, ["--seed", "1"]);
  await me.open("analyse");
  await me.page.fill("#analysis-simulations", "0");
  await me.page.selectOption("#analysis-checkpoint", "run/last");
  await me.sees("#analysis-weights", /\d/);
  const before = await me.page.textContent("#findings");

  copyFileSync(join(other, "last.safetensors"), join(folder, "next"));
  renameSync(join(folder, "next"), join(folder, "last.safetensors"));
  await eventually(async () => (await me.page.textContent("#findings")) !== before, true);
});

watching("a run's games go with it, and freestyle is played as freestyle", async (me, sandbox) => {
  const folder = await makeRun(sandbox, "run", 2);
  const game = { game: "xiangqi", moves: ["h2e2", "h9g7"], result: "red", reason: "resignation" };
  writeFileSync(join(folder, "games.jsonl"), `${JSON.stringify({ ...game, update: 1 })}\n`);
  await me.open("watch");
  await me.sees("#self-play-games", "Red wins · Black resigned");
  await me.sees("#replay-board[data-game=xiangqi]");

  // The folder is never without a run, so only its identity can tell the page.
  const next = await makeRun(sandbox, "../next", 2, [
    "--game",
    "renju",
    "--freestyle",
    "--steps",
    "120",
  ]);
  for (const file of ["games.jsonl", "last.safetensors", "metrics.jsonl"]) {
    renameSync(join(next, file), join(folder, file));
  }
  await me.sees("#runs", "Gomoku");
  await me.sees("#replay-board[data-game=renju]");

  await me.page.click("#replay-analyse");
  await me.sees("#play [value=freestyle]:checked");
  await me.sees(".arrow");
  await me.open("watch");
  await me.page.click("#play-newest");
  await me.sees("#seats", "MCTS · run / last");
  await me.sees("#play [value=freestyle]:checked");
});

watching("markup in a log or in a run's name is shown as text", async (me, sandbox) => {
  const hostile = `<img src="x" onerror="document.title='run'"><script>alert(1)</script>`;
  writeFileSync(join(await makeRun(sandbox, "<u>run", 2), "train.log"), hostile);
  await me.open("watch");
  await me.sees("#log", hostile);
  await me.sees("#runs", "<u>run");
  assert.equal(await me.count("#watch :is(img, script, u)"), 0);
});

scenario("no request leaves the origin, in any view", async (me) => {
  // Every scenario checks where its requests go; this one makes sure that each view is seen.
  const response = await me.page.goto("/");
  assert.match(response?.headers()["content-security-policy"] ?? "", /default-src 'self'/);
  await me.open("analyse");
  await me.sees(".arrow");
  await me.open("watch");
  await me.sees("#no-runs", "--save-dir");
});
