// SPDX-License-Identifier: GPL-3.0-or-later
// How busy the band was: each frequency over the view, and each channel interval by interval.

import { ask, loader } from "./api.js";
import { $, make } from "./dom.js";
import * as format from "./format.js";
import { Plot, colour, heat } from "./plot.js";
import { between, bounds, change, during, isLive, jump, known, on, place, view } from "./state.js";

// Each interval, with its name and the longest span that it serves.
const INTERVALS = [[60, "minute", 2 * 3600], [3600, "hour", 8 * 86400], [86400, "day", 400 * 86400], [30 * 86400, "30 days", Infinity]];

let answer = null;

function draw(plot) {
  const { area } = plot;
  const { low, high } = place();
  plot.fillArea(colour("well"));
  if (!answer) return;
  const most = 100 * Math.max(0, ...answer.shares);
  const top = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50].find((each) => each >= most && most) ?? 100;
  const [x, y] = [plot.across(low, high), plot.up(0, top)];
  plot.levelAxis(0, top, "%");
  plot.frequencyAxis(low, high);
  plot.clipped(() => {
    const hatching = plot.hatching();
    answer.shares.forEach((share, bin) => {
      const left = x(answer.low_hz + bin * answer.bin_hz);
      const width = Math.max(x(low + answer.bin_hz) - area.left, 1.5);
      if (share === null) plot.fill(hatching, left, area.top, width, area.height);
      else if (share) plot.fill(colour("mean"), left, Math.min(y(100 * share), area.bottom - 1), width, area.height);
    });
  });
}

const shares = new Plot($("shares"), () => ({ left: 40, right: 2, top: 4, bottom: 22 }), draw);

function channelRow(channel, starts, interval) {
  const name = format.frequency(channel.center_hz, channel.width_hz / 20);
  const indices = new Map(channel.time.map((time, index) => [time, index]));
  const cells = starts.map((start) => {
    const index = indices.get(start);
    const when = `${name} from ${format.moment(start, 60)}`;
    const reading = index === undefined ? `${when}: not observed`
      : `${when}: busy ${format.percent(channel.occupancy[index])} of ${format.duration(channel.observed_s[index])} observed, ` +
        `mean power ${format.level(channel.power[index])} dBFS`;
    const reach = 2 * channel.width_hz;
    const cell = make("i", {
      title: reading,
      onpointerenter: () => ($("reading").textContent = reading),
      ondblclick: () => jump({ ...during(start + interval, interval), ...between(channel.center_hz - reach, channel.center_hz + reach) }),
    });
    // The root makes a rare signal visible.
    if (index !== undefined) cell.style.background = `rgb(${heat(0.08 + 0.8 * Math.sqrt(channel.occupancy[index]))})`;
    return cell;
  });
  return [
    make("span", { title: `${format.si(channel.width_hz, "Hz")} wide` }, name),
    make("div", { className: "cells" }, ...cells),
    make("span", {}, format.percent(channel.busy)),
  ];
}

function show() {
  shares.redraw();
  $("channel-rows").replaceChildren();
  $("reading").textContent = $("channel-note").textContent = "";
  if (!answer) return;
  const { channels, of, unseen, since, until, interval, unit } = answer;
  $("channel-title").textContent = `By channel and ${unit}`;
  $("reading").hidden = !channels.length;
  if (unseen.length) {
    $("channel-note").textContent = `Not observed whole in this view: ${unseen.map((hz) => format.si(hz, "Hz")).join(", ")}.`;
  } else if (!channels.length) {
    $("channel-note").textContent = "No channel was measured in this view. Name some, and they are estimated from the spectra.";
  }
  if (!channels.length) return;
  const first = Math.floor(since / interval);
  const starts = Array.from({ length: Math.ceil(until / interval) - first }, (_, index) => (first + index) * interval);
  const ends = [starts[0], starts.at(-1) + interval].map((time) => make("span", {}, format.moment(time, 60)));
  $("channel-rows").append(...channels.flatMap((each) => channelRow(each, starts, interval)), make("div", { className: "ends" }, ...ends));
  $("reading").textContent = "Brighter is busier. Point at a cell to read it, or double-click to go there.";
  if (of > channels.length) $("channel-note").textContent = `These are the first ${channels.length} of ${of} channels. Narrow the band for the rest.`;
}

const load = loader(
  async () => {
    if (view.panel !== "occupancy" || !known.extent) return null;
    const asked = bounds();
    const [interval, unit] = INTERVALS.find(([, , longest]) => place().span <= longest);
    const found = await ask("occupancy", { ...asked, interval, bins: 512, channels: view.channels });
    return () => {
      answer = { ...found, ...asked, interval, unit };
      show();
    };
  },
  {
    everyS: () => isLive() && known.sensor?.writing && view.panel === "occupancy" && 30,
    failed: (error) => ($("channel-note").textContent = error.message),
  },
);

$("channels").onchange = () => change({ channels: $("channels").value.trim() });
on("sensor", () => {
  answer = null;
  show();
});
on("place panel channels run", load);
on("zone", show);
on("sensor channels", () => ($("channels").value = view.channels));
