import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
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

/**
 * A real run, whose metrics are then replaced by as many rows as a test needs.
 * @param {import("./support/xqrl.js").Sandbox} sandbox
 * @param {string} name
 * @param {number} updates
 */
async function makeRun(sandbox, name, updates) {
  const folder = join(sandbox.runs, name);
  await sandbox.start([...TINY_PPO, "--updates", "1", "--save-dir", folder]).ended;
  writeMetrics(folder, updates);
  return folder;
}

/**
 * @param {string} folder
 * @param {number} updates
 */
function writeMetrics(folder, updates) {
  const rows = Array.from({ length: updates }, (_, update) =>
    JSON.stringify({ format: 1, update, plies: 64 * update, entropy: 2 + Math.sin(update) }),
  );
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
});

watching("runs overlay, a long one is thinned, a replaced one restarts", async (me, sandbox) => {
  const long = await makeRun(sandbox, "long", 100_000);
  await makeRun(sandbox, "short", 5);
  await me.open("watch");
  await me.page.check("#runs [value=long]");
  await me.page.check("#runs [value=short]");
  await me.sees("[data-chart=entropy]", "@ 99,999");
  await eventually(async () => (await entropyPoints(me))[1], 5);
  assert.ok((await entropyPoints(me))[0] < 500);

  writeMetrics(long, 3);
  await eventually(() => entropyPoints(me), [3, 5]);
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
