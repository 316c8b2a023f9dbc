// From the server's buckets of rows to the points of a chart.

/**
 * A real row at `x`, and the range that is drawn around it.
 * @typedef {{x: number, y: number, low: number, high: number}} Point
 * @import { Axis, Bucket, Place } from "../types.js"
 */

const AXES = ["round", "samples", "seconds"];
const [VALUE, LOW, HIGH, SUM] = /** @type {const} */ ([3, 4, 5, 6]);
const SHARE_STRETCHES = 24;

/**
 * @param {[...Place, ...number[]]} row
 * @param {Axis} axis
 */
export const xOf = (row, axis) => row[AXES.indexOf(axis)];

/**
 * A point for each bucket. Its range holds the bucket's other rows, so no spike is lost, and their
 * intervals if the metric has them.
 * @param {Axis} axis
 * @param {Bucket[]} buckets
 * @param {Bucket[]} [lows]
 * @param {Bucket[]} [highs]
 * @returns {Point[]}
 */
export function pointsOf(axis, buckets, lows = [], highs = []) {
  const [below, above] = [lows, highs].map(
    (ends) => new Map(ends.map((it) => [xOf(it, axis), it])),
  );
  return buckets.flatMap((bucket) => {
    const x = xOf(bucket, axis);
    if (x === null) return [];
    const [low, high] = [(below.get(x) ?? bucket)[LOW], (above.get(x) ?? bucket)[HIGH]];
    return [{ x, y: bucket[VALUE], low, high }];
  });
}

/**
 * `parts` as a share of `wholes`, pooled over stretches: few games end in any one update.
 * @param {Axis} axis
 * @param {Bucket[]} parts
 * @param {Bucket[]} wholes
 * @param {number} stride
 * @returns {(Point & {first: number, last: number})[]} Each with the rounds that it pools.
 */
export function pooledShares(axis, parts, wholes, stride) {
  const size = Math.ceil(wholes.length / SHARE_STRETCHES);
  const roundOf = (/** @type {Bucket} */ bucket) => Number(xOf(bucket, "round"));
  const points = [];
  for (let start = 0; start < wholes.length; start += size) {
    const stretch = wholes.slice(start, start + size);
    const end = stretch[stretch.length - 1];
    const before = start > 0 ? roundOf(wholes[start - 1]) : roundOf(wholes[0]) - stride;
    const [first, last] = [before + 1, roundOf(end)];
    const within = parts.filter((part) => roundOf(part) >= first && roundOf(part) <= last);
    const [x, y] = [xOf(end, axis), total(within) / total(stretch)];
    if (x !== null && Number.isFinite(y)) points.push({ x, y, low: y, high: y, first, last });
  }
  return points;
}

/** @param {Bucket[]} buckets */
const total = (buckets) => buckets.reduce((sum, bucket) => sum + bucket[SUM], 0);
