// Which metrics go on which chart.

import { t, term } from "../text/language.js";
import { formatCount } from "./scale.js";
import { pointsOf, pooledShares, xOf } from "./series.js";

/**
 * @import { Curve, Plot } from "./chart.js"
 * @import { History } from "./history.js"
 * @import { Key } from "../text/language.js"
 * @import { Axis, Run } from "../types.js"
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

/** The ratings, whose 95% intervals are the keys with `_low` and `_high`. */
const RATINGS = ["ladder_elo", "elo"];

/** @param {Run} run */
export const nameOf = ({ id }) => (id === "." ? t("watch.root") : id);

/**
 * Every chart that these runs have something for.
 * @param {Overlay[]} overlays
 * @param {Axis} axis
 * @returns {Plot[]}
 */
export function plotsOf(overlays, axis) {
  const isAlone = overlays.length === 1;

  // Colour tells runs apart, and dashes their metrics. A run alone spends colour on its metrics.
  const plotOf = (/** @type {Panel} */ { title, keys, isShare = false }) => {
    const curves = overlays.flatMap(({ history, colour }) => {
      const present = keys.filter((key) => history.buckets(key).length > 0);
      return present.map((key, index) => {
        const metric = present.length > 1 ? term("metric", key) : "";
        const run = isAlone && metric ? "" : nameOf(history.run);
        return {
          name: [run, metric].filter(Boolean).join(" · "),
          colour: isAlone ? colour + index : colour,
          dash: isAlone ? 0 : index,
          ...metricOf(history, key, axis),
        };
      });
    });
    return { id: keys[0], title: t(title), isShare, curves };
  };

  const endings = overlays.map(({ history }) => ({
    id: `endings ${history.run.id}`,
    title: isAlone ? t("chart.endings") : `${t("chart.endings")} · ${nameOf(history.run)}`,
    isShare: true,
    curves: endingCurves(history, axis),
  }));

  return [...MAIN_PANELS.map(plotOf), ...endings, ...FURTHER_PANELS.map(plotOf)]
    .map((plot) => ({ ...plot, curves: plot.curves.filter(({ points }) => points.length > 0) }))
    .filter(({ curves }) => curves.length > 0);
}

/**
 * @param {History} history
 * @param {string} key
 * @param {Axis} axis
 * @returns {Pick<Curve, "points" | "read">}
 */
function metricOf(history, key, axis) {
  const ends = RATINGS.includes(key) ? [`${key}_low`, `${key}_high`] : [];
  const [lows, highs] = ends.map((end) => history.buckets(end));
  return {
    points: pointsOf(axis, history.buckets(key), lows, highs),
    read(reading) {
      const [row, low, high] = [key, ...ends].map((it) => reading.figures.get(history)?.[it]);
      if (!row) return undefined;
      const [round, , , y] = row;
      const rows = round === null ? "" : nameRows(history.run, round, round);
      return { x: Number(xOf(row, axis)), y, rows, interval: low && high && [low[3], high[3]] };
    },
  };
}

/**
 * The share of games that ended in each way that some game has.
 * @param {History} history
 * @param {Axis} axis
 * @returns {Curve[]}
 */
function endingCurves(history, axis) {
  const { series, stride } = history.metrics;
  const games = history.buckets("games");
  return Object.keys(series)
    .filter((key) => key.startsWith(ENDING_PREFIX))
    .map((key) => ({ key, points: pooledShares(axis, series[key], games, stride) }))
    .filter(({ points }) => points.some(({ y }) => y > 0))
    .map(({ key, points }, colour) => ({
      name: term("reason", key.slice(ENDING_PREFIX.length).replaceAll("_", " ")),
      colour,
      dash: 0,
      points,
      read({ x, figures }) {
        const point = points.find((it) => it.x >= x) ?? points[points.length - 1];
        const rows = nameRows(history.run, point.first, point.last);
        return figures.has(history) ? { ...point, rows } : undefined;
      },
    }));
}

/**
 * @param {Run} run
 * @param {number} first
 * @param {number} last
 */
function nameRows({ counter }, first, last) {
  const rounds = first === last ? [last] : [first, last];
  return `${term("counter", counter)} ${rounds.map(formatCount).join("–")}`;
}
