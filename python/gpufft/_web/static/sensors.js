// SPDX-License-Identifier: GPL-3.0-or-later
// The list of sensors with their states, and the banner for whatever keeps the page from its data.

import { get, loader } from "./api.js";
import { $, choose, make, onChoice } from "./dom.js";
import { AFRESH, change, emit, isLive, jump, known, on, view, wholeSpan } from "./state.js";

const EVERY_S = 5;
const QUIET_S = 15;

let sensors = [];
let askedFor = null;
let listed = "";
const troubles = { server: null, picture: null };

const choice = () => (view.recording === null ? "" : `${view.sensor} ${view.recording}`);

function showTrouble(changes) {
  Object.assign(troubles, changes);
  const text = troubles.server?.message ?? known.sensor?.error ?? troubles.picture?.message;
  $("trouble").textContent = text ?? "";
  $("trouble").hidden = !text;
}

function list() {
  const named = sensors.map(({ name, file, state }) => {
    const shared = sensors.filter((each) => each.name === name).length > 1;
    return [shared ? `${file}: ${name}` : name, state];
  });
  // Rebuilding would take the focus, and could swallow a click.
  if (listed !== (listed = JSON.stringify(named))) {
    $("sensors").replaceChildren(...named.map(([name, state], value) =>
      make("button", { value, className: state, title: name }, make("i"), make("span", {}, name), make("small", {}, state))));
  }
  choose($("sensors"), view.sensor);
  document.title = `${known.sensor?.name ?? "Sensors"} · gpufft`;
}

/** Announces "run" when all that was loaded may be out of date. */
function adopt() {
  // The extent is that of the recording that was asked for.
  const fits = askedFor === choice();
  const [before, sensor] = [known.sensor, (fits && sensors[view.sensor]) || null];
  const signature = (each) => JSON.stringify([each?.run, each?.started, each?.recording, each?.writing, !each?.extent, each?.extent?.low_hz, each?.extent?.high_hz]);
  known.sensor = sensor;
  known.extent = sensor?.extent ? { ...sensor.extent } : null;
  if (known.extent && !(before && isLive())) known.head = known.extent.head;
  if (known.extent && view.span === null && isLive() && !sensor.writing) change({ span: wholeSpan() });
  if (signature(before) !== signature(sensor)) emit("run");
  list();
  showTrouble();
  emit("sensors");
}

/** A sensor that has lost its radio still says that it is alive, but its spectra stand still. */
function judge(sensor, before) {
  const now = performance.now() / 1000;
  const movedAt = before?.writing && before.extent?.head === sensor.extent?.head ? before.movedAt : now;
  const writing = sensor.state === "running";
  const quiet = writing && now - movedAt > QUIET_S + 2 * sensor.step_s;
  return { ...sensor, writing, movedAt, state: quiet ? "stalled" : sensor.state };
}

async function poll() {
  const asked = choice();
  const found = await get("sensors", asked ? { sensor: view.sensor, recording: view.recording } : {});
  askedFor = asked;
  sensors = found.map((sensor, index) => judge(sensor, sensors[index]));
  troubles.server = null;
  if (view.sensor >= sensors.length) change({ sensor: 0, recording: null });
  adopt();
}

function failed(error) {
  sensors = sensors.map((sensor) => ({ ...sensor, writing: false, state: "unreachable" }));
  troubles.server = error;
  if (sensors.length) adopt();
  else showTrouble();
}

const load = loader(poll, { everyS: () => EVERY_S, failed });

onChoice($("sensors"), (index) => {
  if (+index !== view.sensor) jump({ ...AFRESH, sensor: +index, recording: null, channels: "" });
});
on("sensor", () => {
  known.sensor = troubles.picture = null;
  adopt();
  if (askedFor !== choice()) load();
});
on("awake", load);
on("trouble", (error) => showTrouble({ picture: error }));
