// Every sound is synthesised, so the page needs no audio files.

import { preferences } from "../preferences.js";

/**
 * @typedef {object} Note
 * @property {number} hertz
 * @property {number} seconds How long it takes to die away.
 * @property {number} gain
 * @property {number} [delay] In seconds.
 * @property {number} [fall] The share of its pitch that it ends on.
 */

/**
 * Wood on wood: a low thud that drops in pitch, under two short overtones.
 * @type {(hertz: number, gain: number, delay?: number) => Note[]}
 */
const knock = (hertz, gain, delay = 0) => [
  { hertz, seconds: 0.11, gain, delay, fall: 0.55 },
  { hertz: 3.1 * hertz, seconds: 0.05, gain: 0.5 * gain, delay, fall: 0.8 },
  { hertz: 6.7 * hertz, seconds: 0.025, gain: 0.3 * gain, delay },
];

/** @type {(hertz: number, delay: number) => Note[]} */
const chime = (hertz, delay) => [
  { hertz, seconds: 0.6, gain: 0.16, delay },
  { hertz: 2.76 * hertz, seconds: 0.25, gain: 0.04, delay },
];

const SOUNDS = {
  move: knock(330, 0.35),
  capture: [...knock(460, 0.3), ...knock(210, 0.5, 0.07)],
  check: [...knock(330, 0.35), ...chime(880, 0.06), ...chime(1175, 0.19)],
  // Up the pentatonic scale.
  win: [523, 587, 659, 784, 1047].flatMap((hertz, index) => chime(hertz, 0.35 + 0.11 * index)),
  end: [...chime(392, 0.35), ...chime(294, 0.6)],
};

/** @type {AudioContext | undefined} */
let context;

/** @param {keyof typeof SOUNDS} name */
export function playSound(name) {
  if (preferences.muted.isOn) return;
  context ??= new AudioContext();
  for (const note of SOUNDS[name]) strike(context, note);
}

// Safari starts audio only from within a gesture, and sounds come later, with the server's answer.
addEventListener("pointerup", () => {
  if (preferences.muted.isOn) return;
  context ??= new AudioContext();
  if (context.state !== "running") void context.resume();
});

/**
 * @param {AudioContext} audio
 * @param {Note} note
 */
function strike(audio, { hertz, seconds, gain, delay = 0, fall = 1 }) {
  const start = audio.currentTime + delay;
  const end = start + seconds;
  const oscillator = audio.createOscillator();
  oscillator.frequency.setValueAtTime(hertz, start).exponentialRampToValueAtTime(hertz * fall, end);
  const envelope = audio.createGain();
  envelope.gain.setValueAtTime(0, start).linearRampToValueAtTime(gain, start + 0.002);
  envelope.gain.exponentialRampToValueAtTime(0.0001, end);
  oscillator.connect(envelope).connect(audio.destination);
  oscillator.start(start);
  oscillator.stop(end);
}
