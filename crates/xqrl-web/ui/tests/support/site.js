import assert from "node:assert/strict";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { PATIENCE_MS, Visitor } from "./visitor.js";
import { Sandbox } from "./xqrl.js";

/**
 * @typedef {object} Options
 * @property {(sandbox: Sandbox) => string[]} [flags] The server's.
 * @property {import("playwright-core").BrowserContextOptions} [browser]
 * @typedef {(visitor: Visitor, sandbox: Sandbox) => Promise<void>} Visit
 */

/** @type {import("playwright-core").BrowserContextOptions} */
export const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };
export const SIDEWAYS = { ...PHONE, viewport: { width: 780, height: 360 } };

/**
 * Visits a server of its own in a browser of its own. The visit fails if the page throws, breaks
 * the content security policy, or asks anything of another origin.
 * @param {Options} options
 * @param {Visit} visit
 */
export async function withSite(options, visit) {
  const sandbox = new Sandbox();
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    timeout: PATIENCE_MS,
  });
  try {
    const origin = await sandbox.serve(options.flags?.(sandbox) ?? ["--mcts-simulations", "16"]);
    const context = await browser.newContext({
      baseURL: origin,
      locale: "en-GB",
      viewport: { width: 1280, height: 800 },
      ...options.browser,
    });
    context.setDefaultTimeout(PATIENCE_MS);

    /** @type {string[]} */
    const faults = [];
    context.on("weberror", (event) => faults.push(String(event.error().stack)));
    context.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== origin) faults.push(`asked for ${request.url()}`);
    });

    try {
      await visit(new Visitor(await context.newPage()), sandbox);
    } finally {
      // A fault says more than the timeout that it led to.
      assert.deepEqual(faults, []);
    }
  } finally {
    await browser.close();
    await sandbox.close();
  }
}

/**
 * Gives the function that declares a test on a site with these options.
 * @param {Options} options
 * @returns {(name: string, visit: Visit) => void}
 */
export const scenariosWith = (options) => (name, visit) =>
  test(name, () => withSite(options, visit));

export const scenario = scenariosWith({});

/**
 * Declares a test for a desktop, an upright phone and a sideways one.
 * @param {string} name
 * @param {Visit} visit
 */
export function scenarioAtEachSize(name, visit) {
  for (const [size, browser] of Object.entries({
    desktop: {},
    upright: PHONE,
    sideways: SIDEWAYS,
  })) {
    scenariosWith({ browser })(`${name} (${size})`, visit);
  }
}
