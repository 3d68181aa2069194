// SPDX-License-Identifier: GPL-3.0-or-later
// The table of the events in view. Each links to its place and, if it was recorded, to its IQ.

import { ask, loader } from "./api.js";
import { $, choose, fillList, make, onChoice } from "./dom.js";
import { shown } from "./feed.js";
import * as format from "./format.js";
import { between, bounds, change, fragment, isLive, jump, known, on, place, stepS, view } from "./state.js";

const PAGE = 50;
const MAX_OFFSET = 100000;

let rows = [];
let total = null;
const YEAR_S = 365 * 86400;

let offset = 0;
let chosen = null;

const centre = (event) => event.peak_freq_hz ?? (event.freq_lower_hz + event.freq_upper_hz) / 2;
const hzText = (hz) => format.frequency(hz, (known.extent.high_hz - known.extent.low_hz) / 4096);

function placeOf(event) {
  const span = +Math.max(3 * event.duration_s, 30 * stepS()).toFixed(3);
  const width = event.freq_upper_hz - event.freq_lower_hz;
  // An archive's range may be thousands of times that of one of its recordings.
  const half = Math.max(3 * width, Math.min((known.extent.high_hz - known.extent.low_hz) / 16, Math.max(8 * width, 250e3)));
  const middle = (event.freq_lower_hz + event.freq_upper_hz) / 2;
  const until = +(event.time + (event.duration_s + span) / 2).toFixed(3);
  return { span, until, ...between(middle - half, middle + half), event: event.id };
}

export function showEvent(event) {
  chosen = event;
  change({ event: event.id, panel: "events" });
}

function iqLink(event, text) {
  if (!event.recorded) return "";
  return make("a", { href: `api/${view.sensor}/iq/${event.id}`, download: "", title: "Its IQ, as a SigMF archive" }, text);
}

function row(event) {
  const { span } = place();
  const stamp =
    span > YEAR_S ? `${format.date(event.time)} ${format.clock(event.time, 60)}`
    : span > 3600 ? format.moment(event.time) : format.clock(event.time, 1e-3);
  const named = event.recording ? make("small", { title: event.recording }, event.recording) : "";
  const kind = ["noise", "spur"].includes(event.kind) ? make("small", {}, event.kind) : "";
  const cells = [
    make("a", { href: fragment(placeOf(event)), className: "place" }, stamp, named, kind),
    hzText(centre(event)),
    format.duration(event.duration_s) + (event.unfinished ? "+" : ""),
    format.level(event.level),
    iqLink(event, "↓ IQ"),
  ];
  function onclick(click) {
    if (click.target.closest("a[download]") || click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    chosen = event;
    jump(placeOf(event));
    $("scope").scrollIntoView({ block: "nearest" });
  }
  return make("tr", { onclick, className: event.id === view.event ? "chosen" : "" }, ...cells.map((cell) => make("td", {}, cell)));
}

function showChosen() {
  if (chosen?.id !== view.event) chosen = rows.find((event) => event.id === view.event) ?? shown.boxes.get(view.event);
  $("event").hidden = !chosen;
  if (!chosen) return;
  // The chosen event has a box even if it is not among the strongest.
  shown.boxes.set(chosen.id, chosen);
  fillList($("event"), [
    ...(chosen.recording ? [["Recording", make("span", { className: "wide" }, chosen.recording)]] : []),
    ["Start", make("span", { className: "wide" }, `${format.date(chosen.time)} ${format.clock(chosen.time, 1e-3)} ${format.zoneName()}`)],
    ["Kind", chosen.kind + (chosen.overloaded ? ", overloaded" : "")],
    ["Centre", hzText(chosen.center_hz ?? centre(chosen))],
    ["Peak", hzText(centre(chosen))],
    ["Length", format.duration(chosen.duration_s) + (chosen.unfinished ? "+" : "")],
    ["Width", format.si(chosen.freq_upper_hz - chosen.freq_lower_hz, "Hz")],
    ["Occupied", format.si(chosen.occupied_bandwidth_hz, "Hz")],
    ["Level", `${format.level(chosen.level)} dBFS`],
    ["SNR", `${format.level(chosen.snr_db)} dB`],
    ["Power", `${format.level(chosen.power)} dBFS`],
    ["IQ", iqLink(chosen, "Download") || "not kept"],
  ]);
}

function show() {
  choose($("orders"), view.order);
  $("event-count").textContent = total === null ? "" : `${format.plural(total, "event")} in view`;
  $("event-rows").replaceChildren(...rows.map(row));
  $("no-events").hidden = total !== 0;
  $("pager").hidden = !offset && total <= PAGE;
  $("page").textContent = `${format.count(offset + 1)} to ${format.count(offset + rows.length)}`;
  $("page-back").disabled = !offset;
  $("page-on").disabled = offset + PAGE >= Math.min(total, MAX_OFFSET);
  showChosen();
}

const load = loader(
  async () => {
    if (view.panel !== "events" || !known.extent) return null;
    const asked = bounds();
    const found = await ask("events", { ...asked, order: view.order, offset, limit: PAGE });
    const count = !offset && found.length < PAGE ? found.length : await ask("count", asked);
    return () => {
      [rows, total] = [found, count];
      show();
    };
  },
  { everyS: () => isLive() && known.sensor?.writing && view.panel === "events" && 30 },
);

/** Between loads, the first page takes what the live view brings, unless it is being pointed at. */
function addArrived(events) {
  const pointedAt = matchMedia("(hover: hover)").matches && $("event-rows").matches(":hover");
  if (view.panel !== "events" || view.order !== "newest" || offset || total === null || pointedAt) return;
  const oldest = rows.length < total ? rows.at(-1)?.time : -Infinity;
  const fresh = events.filter((event) => event.time > oldest && !rows.some((each) => each.id === event.id));
  // An event's IQ may be written after the event.
  const renewed = rows.map((old) => events.find((event) => event.id === old.id && event.recorded && !old.recorded) ?? old);
  const all = [...fresh, ...renewed].filter((event) => event.time + event.duration_s >= place().since);
  if (all.length === rows.length && all.every((event, index) => event === rows[index])) return;
  total += all.length - rows.length;
  rows = all.sort((a, b) => b.time - a.time).slice(0, PAGE);
  show();
}

function turnTo(first) {
  offset = first;
  load();
}

onChoice($("orders"), (order) => change({ order }));
$("page-back").onclick = () => turnTo(Math.max(offset - PAGE, 0));
$("page-on").onclick = () => turnTo(offset + PAGE);
on("sensor", () => {
  [rows, total, chosen] = [[], null, null];
  show();
});
on("run", () => (chosen = null));
on("place order panel run", () => turnTo(0));
on("event zone order", show);
on("arrived", addArrived);
on("boxes-loaded", showChosen);
