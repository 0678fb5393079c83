// The runs of the working folder: starting and stopping them, listing them, and which one the page is showing.
import { baseName, folderOf, get, post, readResult } from "./api.js";
import { announce, byId, guarded, make, notify, on, pill, setText, showTab } from "./dom.js";
import { file, save } from "./file.js";
import { duration, machine } from "./model.js";

const STATES = {
  running: ["Running", "busy"], stopping: ["Stopping", "busy"], interrupted: ["Stopped", "warn"], cut: ["Cut short", "warn"],
  converged: ["Converged", "good"], complete: ["Complete", "good"], max_steps: ["Step limit", "warn"],
  diverged: ["Diverged", "bad"], failed: ["Failed", "bad"],
};
const state = { runs: [], chosen: "", ticked: [], rows: "", asked: 0, starting: false, summaries: new Map() };

export const chosenRun = () => state.runs.find((run) => run.folder === state.chosen);
export const tickedRuns = () => state.runs.filter((run) => state.ticked.includes(run.folder)).reverse();
export const activeRuns = () => state.runs.filter((run) => run.activity);

function parsed(text) {
  try {
    return Object(JSON.parse(text));
  } catch (error) {
    return {};
  }
}

function stateOf({ activity, record, summary }) {
  if (activity) return activity;
  if (summary.status === "interrupted" || (record.stopped && !summary.status)) return "interrupted";
  if (record.exit_status < 0) return "cut"; // by a signal or a crash
  if (record.exit_status && summary.status !== "diverged") return "failed";
  return summary.status in STATES ? summary.status : "cut";
}

// `edition` changes whenever the run's results may have.
async function complete(listed) {
  const run = { ...listed, name: baseName(listed.folder), record: parsed(listed.record) };
  run.edition = [listed.folder, listed.activity, listed.summary_time, listed.record].join("\n");
  if (!state.summaries.has(run.edition)) {
    state.summaries.set(run.edition, run.summary_time && !run.activity ? readResult(`${run.results}/summary.json`).then(parsed, () => ({})) : {});
  }
  run.summary = await state.summaries.get(run.edition);
  run.time = run.record.started || run.summary_time;
  run.state = stateOf(run);
  [run.label, run.tone] = STATES[run.state];
  return run;
}

function choose(folder, tab) {
  state.chosen = folder;
  announce("runs");
  if (tab) showTab(tab);
}

function tick(folder, ticked) {
  state.ticked = state.ticked.filter((other) => other !== folder).concat(ticked ? [folder] : []).slice(-2);
  showList();
}

function row(run) {
  const { folder, summary, record } = run;
  const tab = run.has_report && !run.activity ? "results" : "progress";
  return make("tr", {},
    make("td", {}, make("input", { type: "checkbox", ariaLabel: `Compare ${run.name}`, disabled: !summary.status, onchange: (event) => tick(folder, event.target.checked) })),
    make("td", {}, make("button", { onclick: () => choose(folder, tab) }, run.name), make("small", {}, summary.title || record.file || "")),
    make("td", {}, pill(run.label, run.tone)),
    make("td", { title: summary.device || "" }, String(summary.device || record.device || "").split(/[ ,]/)[0]),
    make("td", {}, summary.timing && summary.timing.solve_s ? duration(summary.timing.solve_s) : ""),
    make("td", { className: "soft" }, new Date(1000 * run.time).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" })));
}

// Rows are made again only when a run has changed, so that the focus stays.
function showList() {
  const editions = state.runs.map((run) => run.edition).join();
  if (editions !== state.rows) byId("run-rows").replaceChildren(...state.runs.map(row));
  state.rows = editions;
  state.runs.forEach(({ folder }, index) => {
    const line = byId("run-rows").children[index];
    line.setAttribute("aria-current", folder === state.chosen);
    line.querySelector("input").checked = state.ticked.includes(folder);
  });
  byId("compare-two").disabled = tickedRuns().length !== 2;
}

function showButtons() {
  const run = chosenRun() || {};
  setText(byId("run"), { running: "Stop", stopping: "Stop now" }[run.activity] || "Run");
  byId("run").classList.toggle("bad", Boolean(run.activity));
  byId("run").disabled = !run.activity && !file.path;
  byId("resume").hidden = !(["interrupted", "cut"].includes(run.state) && run.record.file);
}

function takeRuns(runs) {
  const before = chosenRun();
  state.runs = runs.sort((a, b) => b.time - a.time);
  const run = chosenRun() || state.runs.find((one) => (file.path ? one.record.file === file.path : one.activity));
  const justEnded = run && !run.activity && (before ? before.activity : state.chosen);
  choose(run ? run.folder : state.chosen, justEnded && run.has_report && run.state !== "interrupted" && !byId("progress").hidden && "results");
}

export async function refreshRuns() {
  const asked = ++state.asked;
  const runs = await Promise.all((await get("runs", { beside: folderOf(file.path) })).map(complete));
  if (asked === state.asked) takeRuns(runs);
}

function watch(folder) {
  notify("");
  state.runs = state.runs.filter((run) => run.folder !== folder);
  choose(folder, "progress");
  return refreshRuns();
}

// A second click while the first is on its way must not start a second run.
function launch(prepare) {
  if (state.starting || !byId("threads").reportValidity()) return null;
  state.starting = true;
  const start = async (wishes) => wishes && watch(await post("run", { ...wishes, ...machine() }));
  return prepare().then(start).finally(() => (state.starting = false));
}

export const startRun = () => file.path && launch(async () => (await save()) && { path: file.path, command: byId("command").value });

export async function stopRun() {
  const run = chosenRun();
  if (!run || !run.activity) return;
  await post("stop", { run: run.folder, force: run.activity === "stopping" ? 1 : "" });
  await refreshRuns();
}

// The second half of a double click would undo the first.
byId("run").onclick = guarded((event) => event.detail < 2 && (chosenRun() && chosenRun().activity ? stopRun() : startRun()));
byId("resume").onclick = guarded(() => {
  const { folder, record } = chosenRun();
  byId("run").focus();
  return launch(async () => ({ resume: folder, path: record.file, command: record.command }));
});

on("runs", showList);
on("runs", showButtons);
on("file", showButtons);
on("opened", () => {
  choose("");
  return refreshRuns();
});
on("outline", (outline) => {
  if (!outline) return;
  const menu = byId("command");
  const offered = { run: true, optimize: outline.optimize, refine: outline.kind === "fdtd" };
  for (const option of menu.options) option.hidden = option.disabled = !offered[option.value];
  if (!offered[menu.value]) menu.value = "run";
  menu.hidden = !offered.optimize && !offered.refine;
});
