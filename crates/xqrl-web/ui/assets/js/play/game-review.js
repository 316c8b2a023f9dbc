import * as api from "../api.js";
import { Latest } from "../async.js";
import { find, html, rebuild, setText, wireButton } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { notifyError } from "../notices.js";
import { preferences } from "../preferences.js";
import { t, term } from "../text/language.js";
import { lineOf, roundAt, seatAt, sharedPlies } from "./game.js";
import { ScoreGraph } from "./score-graph.js";

/**
 * @import { Game } from "./game.js"
 * @import { Viewpoint } from "./viewpoint.js"
 * @import { Judgement } from "../types.js"
 */

/** Has each move of the game judged while it is open, and shows how the game went and why. */
export class GameReview {
  /**
   * By move. Undefined is yet to be judged, and null cannot be, as when a record goes on after our
   * rules have ended the game.
   * @type {(Judgement | null | undefined)[]}
   */
  judgements = [];
  #panel = find("#review", HTMLElement);
  #progress = find("#review-progress", HTMLElement);
  #verdict = find("#verdict", HTMLElement);
  #next = wireButton("#next-mistake", () => this.goToNextMistake());
  #work = new Latest((error, signal) => {
    // The next thing that the visitor does tries again.
    this.#pending = 0;
    notifyError(error, signal);
  });
  /** @type {Game | undefined} */
  #game;
  /** The move whose judgement was last asked for and has not come, from 1; 0 for none. */
  #pending = 0;
  #graph;
  #viewpoint;
  #onChange;

  /**
   * @param {Viewpoint} viewpoint
   * @param {() => void} onChange
   */
  constructor(viewpoint, onChange) {
    this.#viewpoint = viewpoint;
    this.#onChange = onChange;
    this.#graph = new ScoreGraph(find("#score-graph", SVGSVGElement), (ply) => viewpoint.goTo(ply));
  }

  /**
   * @param {Game} game
   * @param {boolean} isOpen
   */
  render(game, isOpen) {
    const before = this.#game;
    const isSameStart = before?.game === game.game && before.fen === game.fen;
    const kept = isSameStart ? judgedAlike(before.moves, game.moves) : 0;
    this.#game = game;
    this.judgements = game.moves.map((_, at) => (at < kept ? this.judgements[at] : undefined));
    if (!isOpen || this.#pending > kept) {
      this.#work.cancel();
      this.#pending = 0;
    }
    this.#panel.hidden = !isOpen;
    if (!isOpen) return;

    const ply = this.#shownMove;
    const judged = this.judgements.filter((it) => it !== undefined).length;
    setText(this.#progress, judged < game.moves.length ? `${judged} / ${game.moves.length}` : "");
    this.#next.disabled = !this.judgements.some((it) => it?.mark);
    this.#graph.draw(game.game, this.judgements, ply);
    const source = [ply, this.judgements[ply - 1] ?? String(this.judgements[ply - 1])];
    rebuild(this.#verdict, [source, preferences.iccs.isOn], () => this.#describe(game, ply));
    if (!this.#pending) this.#judgeNext(game);
  }

  /** After the last, it comes round to the first. */
  goToNextMistake() {
    const marked = this.judgements.flatMap((it) => (it?.mark ? [it.ply] : []));
    const next = marked.find((ply) => ply > this.#shownMove) ?? marked[0];
    if (next) this.#viewpoint.goTo(next);
  }

  /** The move that led to the board's position, or the one that a variation replaces. */
  get #shownMove() {
    const { ply, isVariation } = this.#viewpoint;
    return Math.min(ply + Number(isVariation), this.judgements.length);
  }

  /** @param {Game} game Its move on the board goes first, and then the others in order. */
  #judgeNext(game) {
    const shown = this.#shownMove;
    const isWanted = shown > 0 && this.judgements[shown - 1] === undefined;
    const ply = isWanted ? shown : this.judgements.indexOf(undefined) + 1;
    if (ply === 0) return;
    this.#pending = ply;
    this.#work.run(async (signal) => {
      // The next move tells the server that the game went on, whatever our rules say.
      const judgement = await api.review(lineOf(game, ply + 1), ply, signal).catch((error) => {
        if (error instanceof api.Refusal && error.isBadRequest) return null;
        throw error;
      });
      this.judgements[ply - 1] = judgement;
      this.#pending = 0;
      this.#onChange();
    });
  }

  /**
   * @param {Game} game
   * @param {number} ply
   */
  #describe(game, ply) {
    const judgement = this.judgements[ply - 1];
    if (!judgement) {
      const reason = judgement === null ? "review.refused" : "review.waiting";
      return [html("p", {}, t(ply === 0 ? "review.hint" : reason))];
    }
    const { move, notation, best, line, line_notation, loss, after, mark } = judgement;
    const isIccs = preferences.iccs.isOn;
    const seat = seatAt(game, ply - 1);
    const name = `${roundAt(game, ply - 1)}${seat === 0 ? "." : "…"} ${isIccs ? move : notation}`;
    const verdict = mark ?? (move === best ? "best" : "sound");
    const figures = t("review.figures", {
      side: term("side", LOOKS[game.game].sides[seat]),
      score: Math.round(100 * (seat === 0 ? after : 1 - after)),
      loss: Math.round(100 * loss),
    });
    const variation = [...game.moves.slice(0, ply - 1), ...line];
    const steps = (isIccs ? line : line_notation).map((text, index) => {
      const button = html("button", {}, text);
      button.addEventListener("click", () => this.#viewpoint.explore(variation, ply + index));
      return button;
    });
    return [
      html("h3", {}, `${name} `, html("span", { class: verdict }, t(`review.${verdict}`))),
      html("p", {}, figures),
      html("p", { class: "line" }, t(mark ? "review.better" : "review.line"), ...steps),
    ];
  }
}

/**
 * How many moves of one line keep their judgements in another. A last move is judged as the end.
 * @param {string[]} one
 * @param {string[]} other
 */
function judgedAlike(one, other) {
  const shared = sharedPlies(one, other);
  const endsOnlyOne = (shared === one.length) !== (shared === other.length);
  return Math.max(shared - Number(endsOnlyOne), 0);
}
