// SPDX-License-Identifier: GPL-3.0-or-later
// Lines of spectra on one grid. Levels are in hundredths of a dB, as the server sends them.

export const UNSEEN = -32768;
const NEPERS = Math.LN10 / 1000;
const power = (level) => Math.exp(level * NEPERS);

function linesOf({ time, observed_s, bins, mean, max, line_peaks }) {
  const cut = (levels, index) => levels.subarray(index * bins, (index + 1) * bins);
  return time
    .map((start, index) => ({
      time: start, observed: observed_s[index], mean: cut(mean, index), max: cut(max, index), peaks: line_peaks?.[index],
    }))
    .filter((line) => line.observed > 0);
}

export class Picture {
  constructor(answer) {
    this.lineS = answer.line_s;
    this.low = answer.low_hz;
    this.binHz = answer.bin_hz;
    this.bins = answer.bins;
    this.high = this.low + this.bins * this.binHz;
    /** By their number since 1970. A line that was not observed is missing. */
    this.lines = new Map(linesOf(answer).map((line) => [this.lineAt(line.time), line]));
    this.since = answer.time[0];
    this.until = answer.time.at(-1) + this.lineS;
    this.peaks = answer.peaks;
    this.revision = 0;
  }

  lineAt = (time) => Math.floor((time + 1e-4) / this.lineS);
  binAt = (hz) => Math.floor((hz - this.low) / this.binHz);
  centre = (bin) => this.low + (bin + 0.5) * this.binHz;
  blank = () => new Int16Array(this.bins).fill(UNSEEN);

  /** In dB, or NaN. */
  read(levels, hz) {
    const level = levels?.[this.binAt(hz)] ?? UNSEEN;
    return level === UNSEEN ? NaN : level / 100;
  }

  /** Merges in newer lines, which are on this picture's bins, and returns them. */
  add(answer) {
    const fresh = linesOf(answer).map((line) => ({ ...line, end: line.time + answer.line_s }));
    for (const line of fresh) {
      const last = this.lineAt(line.end - 1e-3);
      for (let index = Math.max(this.lineAt(line.time), last - 2000); index <= last; index++) {
        const old = answer.line_s < this.lineS && this.lines.get(index);
        this.lines.set(index, old ? this.#merged([old, line]) : { ...line });
      }
      this.until = Math.max(this.until, (last + 1) * this.lineS);
    }
    this.revision++;
    return fresh;
  }

  dropBefore(time) {
    const first = this.lineAt(time);
    for (const index of this.lines.keys()) if (index < first) this.lines.delete(index);
    this.since = Math.max(this.since, first * this.lineS);
  }

  /** All its lines as one, with the peaks of those that it was loaded with. The mean costs far more than the max. */
  whole(withMean) {
    return { ...this.#merged([...this.lines.values()], withMean), peaks: this.peaks };
  }

  #merged(lines, withMean = true) {
    const [mean, max] = [this.blank(), this.blank()];
    const [energy, seconds] = [new Float64Array(this.bins), new Float64Array(this.bins)];
    for (const line of lines) {
      for (let bin = 0; bin < this.bins; bin++) {
        if (line.max[bin] > max[bin]) max[bin] = line.max[bin];
        if (!withMean || line.mean[bin] === UNSEEN) continue;
        energy[bin] += line.observed * (line.power?.[bin] ?? power(line.mean[bin]));
        seconds[bin] += line.observed;
      }
    }
    // The power is kept unrounded, or a short line could never move a long one's mean.
    const exact = energy.map((each, bin) => each / seconds[bin]);
    exact.forEach((each, bin) => seconds[bin] && (mean[bin] = Math.round(Math.log(each) / NEPERS)));
    return { mean, max, power: exact, observed: lines.reduce((sum, line) => sum + line.observed, 0) };
  }
}
