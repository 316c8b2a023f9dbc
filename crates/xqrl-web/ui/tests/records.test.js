import assert from "node:assert/strict";
import { scenario } from "./support/site.js";
import { eventually } from "./support/visitor.js";

const MOVES = ["h2e2", "h9g7", "h0g2"];
const FEN = "rnbakab1r/9/1c4nc1/p1p1p1p1p/9/9/P1P1P1P1P/1C2C1N2/9/RNBAKAB1R b";

scenario("a pasted record is listed, reviewed, and exported in each format", async (me) => {
  await me.open();
  const [searches, reports] = [me.overhear("move"), me.overhear("learn")];
  await me.paste('[Result "1-0"]\n\n1. 炮二平五 马8进7 2. 马二进三 1-0');
  await me.sees("#detail", "The record says: Red wins");
  assert.equal((await me.moves())[2], "马二进三");
  await me.page.click("#notation");
  assert.deepEqual(await me.moves(), MOVES);
  assert.ok((await me.export("fen")).startsWith(FEN));

  await me.page.click('#moves [value="1"]');
  await me.pieceOn("h9").waitFor();
  await me.page.keyboard.press("ArrowLeft");
  await me.pieceOn("h2").waitFor();
  assert.equal(await me.count(".playable"), 0);

  for (const format of ["pgn", "cbf", "jsonl"]) {
    const record = await me.export(format);
    await me.page.click("#restart");
    await eventually(() => me.moves(), []);
    await me.paste(record);
    await eventually(() => me.moves(), MOVES);
    await me.sees("#detail", "The record says: Red wins");
  }
  assert.deepEqual([searches, reports], [[], []]);
});

scenario("a file in GB18030 is read, and play goes on from an earlier move", async (me) => {
  // "1. 炮二平五 马8进7"
  const buffer = Buffer.from("312e20c5dab6fec6bdcee520c2ed38bdf837", "hex");
  await me.openForTwo();
  await me.page.click("#import");
  await me.page.setInputFiles("#import-file", { name: "a.pgn", mimeType: "text/plain", buffer });
  await me.page.click('#moves [value="1"]');
  await me.page.click("#branch");
  await eventually(() => me.moves(), ["炮二平五"]);
  await me.play("h7e7");
});

scenario("a bad FEN or record is explained, as text, and the game is kept", async (me) => {
  await me.openForTwo();
  await me.play("h2e2");
  for (const text of ["9/9/9 w", "1. h2h8 <img src=x>", ""]) {
    await me.paste(text);
    await me.sees("#import-problem", /\w/);
    assert.equal(await me.count("dialog img"), 0);
    await me.page.keyboard.press("Escape");
  }
  assert.deepEqual(await me.moves(), ["炮二平五"]);
});
