// SPDX-License-Identifier: GPL-3.0-or-later
// The choice among a survey's recordings. Those with no centre or no date are only seen alone.

import { ask, loader } from "./api.js";
import { $, make } from "./dom.js";
import { AFRESH, jump, known, on } from "./state.js";

let listed = "";

function showChosen() {
  $("recordings").value = known.sensor?.recording ?? "";
}

function show(answer) {
  // Rebuilding would close the list under the pointer.
  if (listed === (listed = JSON.stringify(answer))) return;
  const { together, apart, sensor } = answer;
  const group = (label, recordings) => {
    const element = make("optgroup", { label });
    for (const [value, name] of recordings) element.append(make("option", { value }, name));
    return recordings.length ? [element] : [];
  };
  const all = apart.length ? "All with a centre and a date" : "All recordings";
  $("recordings").replaceChildren(
    ...(together.length || sensor ? [make("option", { value: "" }, all)] : []),
    ...group("With a centre and a date", together),
    ...group("With no centre or no date", apart),
  );
  $("recordings").hidden = !(together.length + apart.length);
  showChosen();
}

const load = loader(async () => {
  if (!known.extent) return null;
  const answer = await ask("recordings");
  return () => show(answer);
});

$("recordings").onchange = ({ target }) => jump({ ...AFRESH, recording: target.value ? +target.value : null });
on("run", load);
on("sensors", () => known.sensor && showChosen());
