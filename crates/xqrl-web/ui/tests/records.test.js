import assert from "node:assert/strict";
import { scenario, scenariosWith } from "./support/site.js";
import { eventually } from "./support/visitor.js";

const MOVES = ["h2e2", "h9g7", "h0g2"];
const FEN = "rnbakab1r/9/1c4nc1/p1p1p1p1p/9/9/P1P1P1P1P/1C2C1N2/9/RNBAKAB1R b";

scenario("a pasted record is listed, reviewed, and exported in each format", async (me) => {
  await me.open();
  const [searches, reports] = [me.overhear("move"), me.overhear("learn")];
  await me.paste('[Result "1-0"]\n\n1. 炮二平五 马8进7 2. 马二进三 1-0');
  await me.sees("#headline", "Red wins");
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
    await me.sees("#headline", "Red wins");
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
  await me.sees("#detail", "Ply 1 of 2");
  await me.page.click("#branch");
  await eventually(() => me.moves(), ["炮二平五"]);
  await me.play("h7e7");
  assert.deepEqual(await me.savedLines(), ["h2e2 h7e7", "h2e2 h9g7"]);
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

scenario("a record's result and tags come out again, whatever our ruling", async (me) => {
  const tags = ['[Event "五羊杯 <b>"]', '[Red "胡荣华"]', '[Black "杨官璘"]', '[Result "1/2-1/2"]'];
  await me.open();
  await me.import(`${tags.join("\n")}\n\nb2e2 a9a8 e2e6 a8a9 h2h4 a9a8 h4e4 1/2-1/2`);
  await me.reload();
  await me.openSaved("胡荣华 – 杨官璘");
  await me.sees("#headline", "Draw");
  await me.sees("#detail", "by our rules: Red wins · checkmate");
  await me.sees("#seats", "杨官璘");
  const exported = await me.export("pgn");
  for (const tag of tags) assert.ok(exported.includes(tag), `${tag} in ${exported}`);
});

scenario("no engine moves in a record, after a reload or a change of settings", async (me) => {
  const searches = me.overhear("move");
  await me.open();
  await me.import(MOVES.join(" "));
  await me.reload();
  await me.page.click("#switch");
  await me.sees("#detail", "A record");
  await me.faceAlphaBeta(0.05);
  await me.choose("seating", "neither");
  await me.choose("seating", "first");
  await me.sees("#headline", "Black to move");
  assert.deepEqual(searches, []);

  await me.page.click("#branch");
  await me.sees('#moves [value="4"]');
  assert.equal((await me.savedLines())[0], MOVES.join(" "));
});

scenario("a FEN with moves is read, and one game of a library is chosen", async (me) => {
  await me.open();
  await me.import(`${FEN} - - 0 1 moves i9h9`);
  assert.equal((await me.moves()).length, 1);

  const games = ["", "1. h2e2 h9g7", "1. h2h8", "1. c3c4"];
  const library = games
    .map((moves, at) => `[Red "R${at}"]\n[Result "*"]\n\n${moves} *\n\n`)
    .join("");
  await me.paste(library);
  await me.sees("#import-question", "4 games");
  await me.sees("#import-choices [aria-current=true]", "R1");
  await me.page.click("#import-choices button:nth-child(3)");
  await me.sees("#import-problem", "At ply 1, “h2h8” is not legal");
  await me.page.click("#import-choices button:nth-child(4)");
  await eventually(() => me.moves(), ["兵七进一"]);

  await me.paste(library);
  await me.page.fill("#import-number", "2");
  await me.page.click("#import-submit");
  await me.sees("#seats", "R1");
});

scenario("a position with no moves opens as a paused game", async (me) => {
  await me.open();
  await me.import("3k5/9/9/9/9/9/9/9/9/R3K4 b");
  await me.sees("#headline", "Paused");
  await me.page.click("#pause");
  await me.sees('#moves [value="1"]');
});

const inChinese = scenariosWith({ browser: { locale: "zh-CN" } });

inChinese("problems with a record, and the question of its ranks, are in Chinese", async (me) => {
  await me.open();
  for (const text of ["1. 炮二平五 马8进9 2. 车一进五", "9/9/9 w", "", "<"]) {
    await me.paste(text);
    await me.sees("#import-problem", /^(?!.*[a-z]{2}).+$/);
    await me.page.keyboard.press("Escape");
  }

  // A rook's step from the first rank, or from the second.
  await me.paste('[FEN "3k5/9/9/9/9/9/9/9/R8/R3K4 w - - 0 1"]\n\n1. a1b1');
  await me.sees("#import-question", "两种读法");
  await me.page.click("#import-choices :text('从 1 到 10')");
  await me.pieceOn("b0").waitFor();
});
