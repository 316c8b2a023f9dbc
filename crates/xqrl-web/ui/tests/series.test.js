import assert from "node:assert/strict";
import { test } from "node:test";
import { Scale } from "../assets/js/watch/scale.js";
import { pointsOf, pooledShares } from "../assets/js/watch/series.js";

/** @type {(round: number, value: number, sum?: number) => import("../assets/js/types.js").Bucket} */
const bucket = (round, value, sum = value) => [
  round,
  10 * round,
  null,
  value,
  value - 1,
  value + 1,
  sum,
];

test("a point is a real row, with the range of its bucket or of its interval", () => {
  assert.deepEqual(pointsOf("samples", [bucket(2, 5)]), [{ x: 20, y: 5, low: 4, high: 6 }]);
  assert.deepEqual(pointsOf("seconds", [bucket(2, 5)]), []);
  const [{ low, high }] = pointsOf("round", [bucket(2, 50)], [bucket(2, 30)], [bucket(2, 70)]);
  assert.deepEqual([low, high], [29, 71]);
});

test("a share pools whole buckets, and passes over those without games", () => {
  const [parts, wholes] = [
    [bucket(3, 0), bucket(7, 0, 1)],
    [bucket(3, 0), bucket(7, 1, 4)],
  ];
  assert.deepEqual(pooledShares("round", parts, wholes, 4), [
    { x: 7, y: 0.25, low: 0.25, high: 0.25, first: 4, last: 7 },
  ]);
});

test("a scale has round ticks, even around one value", () => {
  assert.deepEqual(new Scale([-3, 41], 0, 100).ticks(), [0, 10, 20, 30, 40]);
  assert.equal(new Scale([0], 0, 100).pixelOf(0), 50);
});
