// SPDX-License-Identifier: GPL-3.0-or-later
// What the canvases share: sizing, axes, colours, and the hatching that marks a gap.

import * as format from "./format.js";
import { clamp } from "./state.js";

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`).trim();

const STOPS = [
  [0, 5, 8, 22], [0.12, 13, 26, 72], [0.3, 24, 76, 156], [0.5, 30, 170, 190],
  [0.68, 140, 222, 130], [0.84, 252, 208, 80], [1, 255, 248, 232],
];

/** Red, green and blue for a share from 0 to 1. Lightness rises all the way. */
export function heat(share) {
  const upper = Math.max(STOPS.findIndex(([at]) => at >= clamp(share, 0, 1)), 1);
  const [[from, ...a], [to, ...b]] = STOPS.slice(upper - 1);
  return a.map((value, index) => Math.round(value + ((b[index] - value) * (clamp(share, 0, 1) - from)) / (to - from)));
}

export function roundTicks(low, high, most) {
  const rough = (high - low) / Math.max(most, 1);
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  return { step, ticks: multiples(step, low, high) };
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: clamp(Math.floor(high / step) - first + 1, 0, 100) }, (_, index) => (first + index) * step);
}

const TIME_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

/** Pairs of a time and its label. Midnight is labelled with its day. */
export function timeTicks(since, until, most) {
  const rough = (until - since) / Math.max(most, 1);
  const step =
    rough <= 0.5 ? roundTicks(0, rough, 1).step
    : (TIME_STEPS_S.find((each) => each >= rough) ?? 86400 * Math.max(roundTicks(0, rough / 86400, 1).step, 1));
  const offset = format.zoneOffsetS(until);
  return multiples(step, since + offset, until + offset).map((wall) => {
    const time = wall - format.zoneOffsetS(wall - offset);
    const label = step >= 50 * 86400 ? format.date(time).slice(0, 7) : wall % 86400 === 0 ? format.day(time) : format.clock(time, step);
    return [time, step < 1 && label.includes(".") ? label.slice(3) : label];
  });
}

/** The margins that line the spectrum, the waterfall and the timeline up. */
export const sideMargins = (width) => (width < 560 ? { left: 56, right: 8 } : { left: 70, right: 14 });

export class Plot {
  #due = false;

  /** `margins(width)` gives the room around the area, and `draw` is called when it is needed. */
  constructor(canvas, margins, draw) {
    Object.assign(this, { canvas, margins, draw, pen: canvas.getContext("2d") });
    new ResizeObserver(this.redraw).observe(canvas);
  }

  redraw = () => {
    if (this.#due) return;
    this.#due = true;
    requestAnimationFrame(() => {
      this.#due = false;
      const { canvas, pen } = this;
      if (!canvas.clientWidth) return;
      // Setting the size also clears it.
      canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
      canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.font = `${canvas.clientWidth < 560 ? 9.5 : 11}px ${colour("figures")}`;
      pen.textBaseline = "middle";
      this.draw(this);
    });
  };

  get area() {
    const { clientWidth, clientHeight } = this.canvas;
    const { left = 0, right = 0, top = 0, bottom = 0 } = this.margins(clientWidth);
    const [width, height] = [clientWidth - left - right, clientHeight - top - bottom];
    return { left, top, width, height, right: left + width, bottom: top + height };
  }

  /** Where a pointer is, as shares of the area from its top left corner. */
  shares({ clientX, clientY }) {
    const [box, area] = [this.canvas.getBoundingClientRect(), this.area];
    return { x: (clientX - box.left - area.left) / area.width, y: (clientY - box.top - area.top) / area.height };
  }

  /** Functions from a value to its position: rightwards, and upwards. */
  across(low, high) {
    const { left, width } = this.area;
    return (value) => left + ((value - low) / (high - low)) * width;
  }

  up(low, high) {
    const { bottom, height } = this.area;
    return (value) => bottom - ((value - low) / (high - low)) * height;
  }

  fill(paint, left, top, width, height) {
    this.pen.fillStyle = paint;
    this.pen.fillRect(left, top, width, height);
  }

  fillArea(paint) {
    const { left, top, width, height } = this.area;
    this.fill(paint, left, top, width, height);
  }

  text(text, x, y, align = "center", paint = colour("quiet")) {
    Object.assign(this.pen, { fillStyle: paint, textAlign: align });
    this.pen.fillText(text, x, y);
  }

  clipped(draw) {
    const { left, top, width, height } = this.area;
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(left, top, width, height);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  hatching() {
    const tile = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
    const pen = tile.getContext("2d");
    pen.fillStyle = "#191c22";
    pen.fillRect(0, 0, 8, 8);
    pen.fillStyle = "#343a45";
    for (let each = 0; each < 8; each++) pen.fillRect(each, 7 - each, 1, 1);
    return this.pen.createPattern(tile, "repeat");
  }

  /** Grid lines with their labels to the left. */
  levelAxis(low, high, suffix = "") {
    const [area, y] = [this.area, this.up(low, high)];
    const { step, ticks } = roundTicks(low, high, area.height / 26);
    for (const tick of ticks) {
      this.fill(colour("grid"), area.left, Math.round(y(tick)), area.width, 1);
      this.text(tick.toFixed(format.decimals(step)) + suffix, area.left - 7, Math.max(y(tick), 6), "right");
    }
  }

  /** Grid lines with their labels below, and the unit in the corner. */
  frequencyAxis(low, high) {
    const [area, x] = [this.area, this.across(low, high)];
    const [factor, letter] = format.prefix(Math.max(-low, high));
    const digits = 4 + format.decimals((high - low) / 10 / factor);
    const { step, ticks } = roundTicks(low, high, area.width / (18 + 7 * digits));
    for (const tick of ticks) {
      const label = (tick / factor).toFixed(format.decimals(step / factor));
      const half = this.pen.measureText(label).width / 2;
      this.fill(colour("grid"), Math.round(x(tick)), area.top, 1, area.height);
      if (x(tick) - half > area.left - 12 && x(tick) + half < this.canvas.clientWidth) this.text(label, x(tick), area.bottom + 12);
    }
    this.text(`${letter}Hz`, area.left - 18, area.bottom + 12, "right", colour("text"));
  }
}
