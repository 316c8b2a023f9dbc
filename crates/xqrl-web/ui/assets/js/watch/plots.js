// Which metrics go on which chart.

import { t, term } from "../text/language.js";
import { pooledShares, thinned } from "./series.js";

/**
 * @import { Plot } from "./chart.js"
 * @import { History } from "./history.js"
 * @import { Key } from "../text/language.js"
 * @import { Run } from "../types.js"
 * @typedef {{title: Key, keys: string[], isShare?: boolean}} Panel
 * @typedef {{history: History, colour: number}} Overlay
 */

/** @type {Panel[]} */
const MAIN_PANELS = [
  { title: "chart.ladder", keys: ["ladder_elo"] },
  { title: "chart.strength", keys: ["elo"] },
  { title: "chart.greedy", keys: ["score_greedy"], isShare: true },
  { title: "chart.random", keys: ["score_random"], isShare: true },
  { title: "chart.policyLoss", keys: ["policy_loss"] },
  { title: "chart.valueLoss", keys: ["value_loss"] },
  { title: "chart.entropy", keys: ["entropy"] },
  { title: "chart.kl", keys: ["kl", "start_kl"] },
  { title: "chart.loss", keys: ["val_loss", "train_loss", "val_teacher_loss"] },
  {
    title: "chart.accuracy",
    keys: ["val_top1", "train_top1", "val_top3", "val_teacher_top1"],
    isShare: true,
  },
  { title: "chart.valueError", keys: ["val_value_error", "train_value_error"] },
  { title: "chart.speed", keys: ["plies_per_s", "samples_per_s"] },
];

/** @type {Panel[]} */
const FURTHER_PANELS = [
  { title: "chart.explained", keys: ["explained_variance"] },
  { title: "chart.searchKl", keys: ["search_kl"] },
  { title: "chart.resignError", keys: ["resign_error"], isShare: true },
  { title: "chart.anchor", keys: ["score_anchor"], isShare: true },
  { title: "chart.opponent", keys: ["score_opponent"], isShare: true },
  { title: "chart.start", keys: ["score_start"], isShare: true },
];

const ENDING_PREFIX = "ended_";

/**
 * What the charts can be drawn against.
 * @type {Record<string, (history: History) => number[]>}
 */
const AXES = {
  rounds: (history) => history.column(history.run.counter),
  positions: (history) => history.column(history.columns.has("plies") ? "plies" : "samples"),
  minutes: (history) => history.column("elapsed_s").map((seconds) => seconds / 60),
};

/** @param {Run} run */
export const nameOf = ({ id }) => (id === "." ? t("watch.root") : id);

/**
 * Every chart that these runs have something for.
 * @param {Overlay[]} overlays
 * @param {string} axis
 * @returns {Plot[]}
 */
export function plotsOf(overlays, axis) {
  const isAlone = overlays.length === 1;
  const runs = overlays.map((overlay) => ({ ...overlay, xs: AXES[axis](overlay.history) }));

  // Colour tells runs apart, and dashes their metrics. A run alone spends colour on its metrics.
  const plotOf = (/** @type {Panel} */ { title, keys, isShare = false }) => {
    const curves = runs.flatMap(({ history, colour, xs }) => {
      const present = keys.filter((key) => history.columns.has(key));
      return present.map((key, index) => {
        const metric = present.length > 1 ? term("metric", key) : "";
        const run = isAlone && metric ? "" : nameOf(history.run);
        return {
          name: [run, metric].filter(Boolean).join(" · "),
          colour: isAlone ? colour + index : colour,
          dash: isAlone ? 0 : index,
          points: thinned(xs, history.column(key)),
        };
      });
    });
    return { id: keys[0], title: t(title), isShare, curves };
  };

  const endings = runs.map(({ history, xs }) => ({
    id: `endings ${history.run.id}`,
    title: isAlone ? t("chart.endings") : `${t("chart.endings")} · ${nameOf(history.run)}`,
    isShare: true,
    curves: endingCurves(history, xs),
  }));

  return [...MAIN_PANELS.map(plotOf), ...endings, ...FURTHER_PANELS.map(plotOf)]
    .map((plot) => ({ ...plot, curves: plot.curves.filter(({ points }) => points.length > 0) }))
    .filter(({ curves }) => curves.length > 0);
}

/**
 * The share of games that ended in each way that some game has.
 * @param {History} history
 * @param {number[]} xs
 */
function endingCurves(history, xs) {
  return [...history.columns]
    .filter(([key, counts]) => key.startsWith(ENDING_PREFIX) && counts.some((count) => count > 0))
    .map(([key, counts], colour) => ({
      name: term("reason", key.slice(ENDING_PREFIX.length).replaceAll("_", " ")),
      colour,
      dash: 0,
      points: pooledShares(xs, counts, history.column("games")),
    }));
}
