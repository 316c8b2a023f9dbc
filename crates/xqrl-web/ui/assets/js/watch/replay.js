import * as api from "../api.js";
import { Latest, sleep } from "../async.js";
import { Board } from "../board/board.js";
import { entry, find, html, rebuild, setText, wireButton } from "../dom.js";
import { notifyError } from "../notices.js";
import { describeEnding, t } from "../text/language.js";

/** @import { SelfPlayGame } from "../types.js" */

const PLY_MS = 600;

/** A run's recent self-play games, and a small board that replays one. */
export class Replay {
  #list = find("#self-play-games", HTMLElement);
  #viewer = find("#replay", HTMLElement);
  #board = new Board(find("#replay-board", HTMLElement));
  #slider = find("#replay-ply", HTMLInputElement);
  #counter = find("#replay-counter", HTMLElement);
  #toggle = wireButton("#replay-toggle", () => this.#togglePlaying());
  #work = new Latest((error, signal) => {
    this.#isPlaying = false;
    this.render();
    notifyError(error, signal);
  });
  /** @type {SelfPlayGame[]} */
  #games = [];
  /**
   * It stays on the board after newer games have pushed it off the list.
   * @type {SelfPlayGame | undefined}
   */
  #chosen;
  #isPlaying = false;

  /** @param {(game: SelfPlayGame, ply: number) => void} onAnalyse */
  constructor(onAnalyse) {
    wireButton(
      "#replay-analyse",
      () => this.#chosen && onAnalyse(this.#chosen, this.#slider.valueAsNumber),
    );
    this.#slider.addEventListener("input", () => this.#goTo(this.#slider.valueAsNumber, false));
  }

  /** @param {SelfPlayGame[]} games */
  offer(games) {
    // New games would push the one being reached for from under the pointer.
    const isInUse = matchMedia("(hover: hover)").matches && this.#list.matches(":hover");
    if (!isInUse || this.#games.length === 0) this.#games = games;
    if (!this.#chosen && games.length > 0) this.#choose(games[0], games[0].moves.length, false);
    this.render();
  }

  clear() {
    this.#chosen = undefined;
    this.#games = [];
    this.#work.cancel();
    this.#isPlaying = false;
    this.render();
  }

  pause() {
    this.#goTo(this.#slider.valueAsNumber, false);
  }

  render() {
    this.#viewer.hidden = !this.#chosen;
    setText(this.#toggle, t(this.#isPlaying ? "action.pause" : "watch.autoplay"));
    rebuild(this.#list, [this.#games, this.#chosen], () =>
      this.#games.length > 0
        ? this.#games.map((game) => this.#entry(game))
        : [html("p", { class: "empty" }, t("watch.noGames"))],
    );
  }

  /** @param {SelfPlayGame} game */
  #entry(game) {
    const note = t("watch.game", { update: game.update, plies: game.moves.length });
    const isChosen = game.moves.join() === this.#chosen?.moves.join();
    return entry(
      describeEnding(game.game, game),
      [note],
      () => this.#choose(game, 0, true),
      isChosen,
    );
  }

  /**
   * @param {SelfPlayGame} game
   * @param {number} ply
   * @param {boolean} isPlaying
   */
  #choose(game, ply, isPlaying) {
    this.#chosen = game;
    this.#slider.max = String(game.moves.length);
    this.#goTo(ply, isPlaying);
  }

  #togglePlaying() {
    const ply = this.#slider.valueAsNumber;
    if (this.#isPlaying) this.pause();
    else this.#goTo(ply === this.#chosen?.moves.length ? 0 : ply, true);
  }

  /**
   * @param {number} ply
   * @param {boolean} isPlaying Whether to play on from there.
   */
  #goTo(ply, isPlaying) {
    if (!this.#chosen) return;
    const { game, fen, moves } = this.#chosen;
    this.#isPlaying = isPlaying && ply < moves.length;
    this.#slider.value = String(ply);
    this.render();
    this.#work.run(async (signal) => {
      const position = await api.position({ game, fen, moves: moves.slice(0, ply) }, signal);
      this.#board.show(game, position, false);
      setText(this.#counter, `${ply} / ${moves.length}`);
      if (!this.#isPlaying) return;
      await sleep(PLY_MS, signal);
      this.#goTo(ply + 1, true);
    });
  }
}
