// The server's JSON routes. A request waits out a full queue or a lost connection by itself.

import { sleep } from "./async.js";

/** @import * as T from "./types.js" */
/** @typedef {"busy" | "offline"} Trouble */

const BUSY_STATUSES = [429, 503];
const FIRST_RETRY_MS = 400;
const LONGEST_RETRY_MS = 5000;

/** The server's answer to a request that it will not or cannot serve. */
export class Refusal extends Error {
  /**
   * @param {Response} response
   * @param {string} body Ours is JSON, but a proxy's may not be.
   */
  constructor({ status, statusText }, body) {
    /** @type {{error?: string, code?: string, ply?: number, move?: string}} */
    let details;
    try {
      details = { ...JSON.parse(body) };
    } catch {
      details = {};
    }
    super(details.error ?? statusText);
    this.details = details;
    this.isBadRequest = status < 500;
  }
}

/** @type {Map<RequestInit, Trouble>} */
const waiting = new Map();
/** @type {(trouble: Trouble | undefined) => void} */
let troubleListener = () => {};

/** @param {typeof troubleListener} listener Hears why requests wait, and when none does. */
export function onTrouble(listener) {
  troubleListener = listener;
}

/**
 * @param {string} url
 * @param {RequestInit} init
 */
async function fetchPatiently(url, init) {
  try {
    for (let delay = FIRST_RETRY_MS; ; delay = Math.min(2 * delay, LONGEST_RETRY_MS)) {
      const response = await fetch(url, init).catch(() => null);
      init.signal?.throwIfAborted();
      if (response && !BUSY_STATUSES.includes(response.status)) return response;
      const trouble = response ? "busy" : "offline";
      waiting.set(init, trouble);
      troubleListener(trouble);
      // The jitter keeps visitors who were turned away together from coming back together.
      await sleep(delay * (0.5 + Math.random()), init.signal ?? undefined);
    }
  } finally {
    if (waiting.delete(init)) troubleListener([...waiting.values()].pop());
  }
}

/**
 * @param {string} route
 * @param {RequestInit} init
 */
async function request(route, init) {
  const response = await fetchPatiently(`api/${route}`, init);
  const text = await response.text();
  init.signal?.throwIfAborted();
  if (!response.ok) throw new Refusal(response, text);
  return JSON.parse(text);
}

/** @param {Record<string, string | number>} query */
const encode = (query) =>
  new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));

/** @type {(route: string, query: Record<string, string | number>, signal?: AbortSignal) => Promise<any>} */
const get = (route, query, signal) =>
  request(`${route}?${encode(query)}`, { cache: "no-store", signal });

/** @type {(route: string, type: string, body: BodyInit, signal?: AbortSignal) => Promise<any>} */
const send = (route, type, body, signal) =>
  request(route, { method: "POST", headers: { "Content-Type": type }, body, signal });

/** @type {(route: string, body: object, signal?: AbortSignal) => Promise<any>} */
const post = (route, body, signal) => send(route, "application/json", JSON.stringify(body), signal);

/** @type {() => Promise<T.Info>} */
export const info = () => get("info", {});

/** @type {(signal?: AbortSignal) => Promise<T.Checkpoint[]>} */
export const checkpoints = async (signal) => (await get("checkpoints", {}, signal)).checkpoints;

/** @type {(line: T.Line, signal?: AbortSignal) => Promise<T.Position>} */
export const position = (line, signal) => post("position", line, signal);

/** @type {(line: T.Line, player: T.Engine, seed: number, signal: AbortSignal) => Promise<T.Reply>} */
export const move = (line, player, seed, signal) => post("move", { ...line, player, seed }, signal);

/** @type {(line: T.Line, search: Omit<T.Engine, "kind">, signal: AbortSignal) => Promise<T.Analysis>} */
export const analyse = (line, search, signal) => post("analyse", { ...line, ...search }, signal);

/** @type {(line: T.Line, ply: number, signal: AbortSignal) => Promise<T.Judgement>} */
export const review = (line, ply, signal) => post("review", { ...line, ply }, signal);

/** @type {(file: Blob, choices: {likely: T.GameName, index?: number, ranks?: string}, signal: AbortSignal) => Promise<T.Imported>} */
export const importRecord = (file, choices, signal) =>
  send(`import?${encode(choices)}`, "application/octet-stream", file, signal);

/** @type {(game: T.Line & Partial<T.Recorded> & {resigned?: T.Side}, format: string, signal: AbortSignal) => Promise<string>} */
export const exportRecord = async (game, format, signal) =>
  (await post("export", { ...game, format }, signal)).text;

/** @type {(line: T.Line, id: string, resigned?: T.Side) => Promise<unknown>} */
export const learn = (line, id, resigned) => post("learn", { ...line, id, resigned });

/** @type {(signal: AbortSignal) => Promise<T.Run[]>} */
export const runs = async (signal) => (await get("runs", {}, signal)).runs;

/** @type {(run: string, revision: string, signal: AbortSignal) => Promise<T.Series | {revision: string}>} */
export const series = (run, revision, signal) =>
  get("series", revision ? { run, revision } : { run }, signal);

/** @type {(run: string, axis: T.Axis, x: number, signal: AbortSignal) => Promise<T.Figures>} */
export const reading = async (run, axis, x, signal) =>
  (await get("reading", { run, axis, x }, signal)).figures;

/** @type {(run: string, signal: AbortSignal) => Promise<string>} */
export const log = async (run, signal) => (await get("log", { run }, signal)).text;

/** @type {(run: string, signal: AbortSignal) => Promise<T.SelfPlayGame[]>} */
export const games = async (run, signal) => (await get("games", { run }, signal)).games;
