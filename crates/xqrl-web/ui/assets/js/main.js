// Starts the page, and joins its views.

import * as api from "./api.js";
import { Latest } from "./async.js";
import { Checkpoints } from "./checkpoints.js";
import { wireButton } from "./dom.js";
import { listenForKeys } from "./keyboard.js";
import { dismiss, dismissAll, notify, notifyError } from "./notices.js";
import { PlayView } from "./play/play-view.js";
import { preferences } from "./preferences.js";
import { translatePage } from "./text/language.js";
import { WatchView } from "./watch/watch-view.js";

const VIEWS = ["play", "analyse", "watch"];

/** The view is in the address, so that a link or a reload keeps it. */
const currentView = () => VIEWS.find((view) => location.hash === `#${view}`) ?? "play";

async function start() {
  const checkpoints = new Checkpoints();
  const [info] = await Promise.all([api.info(), checkpoints.refresh()]);
  // The server's 0.8 has 32 bits, and arrives as 0.800000011920929.
  info.defaults.c_puct = Number(info.defaults.c_puct.toPrecision(6));
  const play = await PlayView.start(info, checkpoints);
  const watch = new WatchView(info, checkpoints, {
    onChallenge(net) {
      play.challenge(net);
      location.hash = "play";
    },
    onAnalyse({ game, fen, moves, result }, ply, net) {
      if (net) play.analyseWith(net.id);
      play.openRecord({ game, fen, moves }, { result, tags: [] }, ply);
      location.hash = "analyse";
    },
  });

  function showView() {
    const view = currentView();
    for (const link of document.querySelectorAll("nav a")) {
      link.setAttribute("aria-current", link.matches(`[href="#${view}"]`) ? "page" : "false");
    }
    refreshing.cancel();
    play.show(view);
    watch.show(view);
  }
  addEventListener("hashchange", () => {
    document.body.style.minHeight = "";
    showView();
  });

  // Training adds nets, so look again whenever someone reaches for a list of them.
  const refreshing = new Latest(notifyError);
  const refresh = () =>
    refreshing.run((signal) => checkpoints.refresh(signal).then(() => play.render()));
  for (const panel of info.has_runs ? document.querySelectorAll("#setup, #analysis") : []) {
    for (const event of ["pointerenter", "focusin"]) panel.addEventListener(event, refresh);
  }

  // A page that gets shorter while scrolled to its end slides down, so keep it as long as it is seen.
  const holdLength = () => (document.body.style.minHeight = `${scrollY + innerHeight}px`);
  addEventListener("pointerdown", holdLength);

  wireButton("#language", () => {
    preferences.chinese.toggle();
    translatePage();
    showView();
  });

  const sound = wireButton("#sound", () => {
    preferences.muted.toggle();
    showSound();
  });
  const showSound = () => sound.setAttribute("aria-pressed", String(!preferences.muted.isOn));

  listenForKeys(() => {
    const keys = currentView() === "watch" ? {} : play.keys;
    const escape = () => {
      dismissAll();
      keys.escape?.();
    };
    return { ...keys, m: () => sound.click(), escape };
  });

  translatePage();
  showSound();
  showView();
}

translatePage();
api.onTrouble((trouble) => (trouble ? notify("server", `notice.${trouble}`) : dismiss("server")));
start().catch((error) => notifyError(error, "start"));
