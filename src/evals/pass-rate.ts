// What c passes in n runs say about the true pass rate: the posterior Beta(c + ½, n − c + ½).

export interface Tally {
  readonly passed: number;
  readonly runs: number;
}

const TINY = 1e-300;

/** Stirling's series, after stepping up to where it is exact to a double. */
function logGamma(z: number): number {
  if (z < 20) return logGamma(z + 1) - Math.log(z);
  const square = 1 / (z * z);
  const series = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680))) / z;
  return (z - 0.5) * Math.log(z) - z + Math.log(2 * Math.PI) / 2 + series;
}

/** The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method. */
function fraction(x: number, a: number, b: number): number {
  let [value, upper, lower] = [1, 1, 0];
  for (let term = 1; term < 100_000; term++) {
    const m = Math.floor(term / 2);
    const numerator =
      term % 2 === 0
        ? (m * (b - m) * x) / ((a + 2 * m - 1) * (a + 2 * m))
        : (-(a + m) * (a + b + m) * x) / ((a + 2 * m) * (a + 2 * m + 1));
    lower = 1 / (1 + numerator * lower || TINY);
    upper = 1 + numerator / upper || TINY;
    value *= upper * lower;
    if (Math.abs(upper * lower - 1) < 1e-15) break;
  }
  return value;
}

export class Posterior {
  readonly #a: number;
  readonly #b: number;
  readonly #logBeta: number;

  constructor({ passed, runs }: Tally) {
    this.#a = passed + 0.5;
    this.#b = runs - passed + 0.5;
    this.#logBeta = logGamma(this.#a) + logGamma(this.#b) - logGamma(runs + 1);
  }

  /** The chance that the rate is below x. */
  below(x: number): number {
    if (x <= 0 || x >= 1) return x <= 0 ? 0 : 1;
    const [a, b] = [this.#a, this.#b];
    const front = Math.exp(a * Math.log(x) + b * Math.log1p(-x) - this.#logBeta);
    return x < (a + 1) / (a + b + 2) ? front / a / fraction(x, a, b) : 1 - front / b / fraction(1 - x, b, a);
  }

  quantile(chance: number): number {
    let [low, high] = [0, 1];
    for (let step = 0; step < 60; step++) {
      const middle = (low + high) / 2;
      if (this.below(middle) < chance) low = middle;
      else high = middle;
    }
    return high;
  }

  /** The central 95%. */
  interval(): [low: number, high: number] {
    return [this.quantile(0.025), this.quantile(0.975)];
  }

  /** The chance that this rate passes another by more than `lift`, which is from 0 to 1. */
  exceeds(other: Posterior, lift = 0): number {
    // With x = sin²θ the density has no poles. Tanh-sinh nodes then crowd toward the kink at x = lift.
    const angle = (x: number): number => Math.asin(Math.sqrt(x));
    const [from, to] = [angle(Math.max(lift, this.quantile(1e-12))), angle(this.quantile(1 - 1e-12))];
    const [half, step] = [Math.max(0, to - from) / 2, 1 / 256];
    let sum = 0;
    for (let t = -3; t <= 3 && half > 0; t += step) {
      const u = (Math.PI / 2) * Math.sinh(t);
      const theta = from + half * (1 + Math.tanh(u));
      const [sine, cosine] = [Math.sin(theta), Math.cos(theta)];
      const logDensity =
        (2 * this.#a - 1) * Math.log(sine) + (2 * this.#b - 1) * Math.log(cosine) - this.#logBeta;
      const weight = ((Math.PI / 2) * Math.cosh(t)) / Math.cosh(u) ** 2;
      sum += 2 * Math.exp(logDensity) * other.below(sine * sine - lift) * weight;
    }
    return Math.min(1, sum * half * step);
  }
}

/** The chance that at least one of k runs, drawn from these, passed. */
export function passAtK({ passed, runs }: Tally, k: number): number {
  let allFail = 1;
  for (let drawn = 0; drawn < k; drawn++) allFail *= Math.max(0, runs - passed - drawn) / (runs - drawn);
  return 1 - allFail;
}

/** The chance that k runs all pass. It is biased on purpose, to tell hard cases apart. */
export function passPowerK({ passed, runs }: Tally, k: number): number {
  return (passed / runs) ** k;
}
