/** Maps values to a chart's pixels along one axis. */
export class Scale {
  #low;
  #high;
  #from;
  #to;

  /**
   * @param {number[]} values All that must fit.
   * @param {number} from The pixel of the lowest.
   * @param {number} to The pixel of the highest.
   */
  constructor(values, from, to) {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    // A single value, or a flat line, still needs a range around it.
    const isFlat = high - low <= 1e-9 * Math.abs(high);
    const padding = isFlat ? Math.abs(high) / 10 || 1 : 0;
    this.#low = low - padding;
    this.#high = high + padding;
    this.#from = from;
    this.#to = to;
  }

  /** @param {number} value */
  pixelOf(value) {
    return this.#from + ((value - this.#low) / (this.#high - this.#low)) * (this.#to - this.#from);
  }

  /** @param {number} pixel Brought within the range. */
  valueAt(pixel) {
    const share = Math.max((pixel - this.#from) / (this.#to - this.#from), 0);
    return share >= 1 ? this.#high : this.#low + share * (this.#high - this.#low);
  }

  /** A few round values within the range: multiples of 1, 2 or 5 units times a power of ten. */
  ticks(unit = 1) {
    const rough = (this.#high - this.#low) / unit / 5;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = unit * power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const first = Math.ceil(this.#low / step);
    const count = Math.floor(this.#high / step) - first + 1;
    return Array.from({ length: count }, (_, index) => (first + index) * step || 0);
  }
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const PLAIN = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const EXACT = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} value */
export function formatFigure(value) {
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(1);
  return (Math.abs(value) < 1e4 ? PLAIN : COMPACT).format(value);
}

/** @param {number} share */
export const formatShare = (share) => PERCENT.format(share);

/** @param {number} count */
export const formatCount = (count) => EXACT.format(count);
