import assert from "node:assert/strict";
import { PHONE, scenario, scenariosWith } from "./support/site.js";
import { eventually } from "./support/visitor.js";

/** Leaves H8 as a double three for Black. */
const BEFORE_DOUBLE_THREE = "F8 A1 G8 A3 H9 A5 H10 A7";

scenario("a forbidden point is marked, explained and refused", async (me) => {
  await me.open();
  await me.choose("variant", "renju");
  await me.choose("seating", "both");
  await me.play(BEFORE_DOUBLE_THREE);
  await me.sees('.forbidden[data-on="H8"]');
  await me.square("H8").click();
  await me.sees("#detail", "H8 is forbidden: double three");
  assert.equal(await me.pieceOn("H8").count(), 0);

  const record = await me.export("renju");
  await me.page.click("#restart");
  await eventually(() => me.moves(), []);
  await me.paste(record);
  await eventually(() => me.moves(), BEFORE_DOUBLE_THREE.split(" "));
});

scenario("a record is known for Renju's, and keeps its result, names and foul", async (me) => {
  const tags = { Black: "Sakata", White: "中村", Foul: "H8" };
  const moves = BEFORE_DOUBLE_THREE.split(" ");
  await me.open();
  const data = {
    game: "renju",
    moves,
    result: "white",
    tags: Object.entries(tags),
    format: "renju",
  };
  const { text } = await (await me.page.request.post("/api/export", { data })).json();
  await me.import(text);
  assert.equal(await me.export("renju"), text);

  for (const format of ["sgf", "jsonl", "renju"]) {
    const record = await me.export(format);
    await me.choose("variant", "xiangqi");
    await me.import(record);
    assert.deepEqual(await me.moves(), moves);
    await me.sees("#headline", "White wins");
    await me.sees("#detail", "foul: H8");
    await me.sees("#seats", "中村");
  }
});

scenario("freestyle has no forbidden points", async (me) => {
  await me.open();
  await me.choose("variant", "freestyle");
  await me.choose("seating", "both");
  await me.play(`${BEFORE_DOUBLE_THREE} H8 A9 I8 A11 J8`);
  await me.sees("#headline", "Black wins");
});

scenario("the engine beats a person who only plays along the edge", async (me) => {
  await me.open();
  await me.choose("variant", "renju");
  await me.faceAlphaBeta(0.1);
  for (;;) {
    await me.sees("#status:not([data-state=thinking])");
    if (await me.count("#status[data-state=over]")) break;
    // Points well apart, so that these stones never threaten anything.
    const plies = (await me.moves()).length;
    const point = me.page.locator(".playable").nth(plies);
    await me.play(String(await point.getAttribute("data-square")));
  }
  await me.sees("#headline", "White wins");
  await me.sees("#detail", "five in a row");
});

const onPhone = scenariosWith({ browser: PHONE });

onPhone("a finger places a stone with a second tap", async (me) => {
  await me.open();
  await me.choose("variant", "renju");
  await me.square("G7").tap();
  await me.square("H8").tap();
  await me.sees(".hint");
  await me.square("H8").tap();
  await eventually(async () => (await me.moves())[0], "H8");
});

scenario("the levels show Renju's ratings only under Renju's rules", async (me) => {
  const levels = async () => String(await me.page.textContent(".engine:visible [name=rung]"));
  await me.open();
  await me.choose("variant", "renju");
  assert.match(await levels(), /Elo/);
  await me.choose("variant", "freestyle");
  await eventually(async () => /^(Level \d+)+$/.test(await levels()), true);
});
