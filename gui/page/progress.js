// The chosen run as it goes. All of it is read from the run's log, so a page opened later shows the same.
import { get } from "./api.js";
import { drawChart } from "./chart.js";
import { byId, make, on, setText } from "./dom.js";
import { chosenRun } from "./runs.js";

const MOST_LOG_LINES = 500;

// The curves that progress lines may name, best first. docs/commands.md describes the lines.
const PLOTS = [
  { curve: "search", xLabel: "models solved", yLabel: "best value so far" },
  { curve: "fields", xLabel: "time step", yLabel: "fields (dB below their peak)" },
  { curve: "energy", byShare: true, xLabel: "share done (%)", yLabel: "energy per spin" },
  { curve: "speed", byShare: true, xLabel: "share done (%)", yLabel: "speed (flips/ns)" },
];

const blankLog = (folder) => ({ folder, next: 0, edition: "", reading: false, share: 0, detail: "", traces: PLOTS.map(() => []) });
let log = blankLog("");

// A new trace starts when x falls back, as it does for each port or point.
function addPoint(traces, x, y) {
  const last = traces[traces.length - 1];
  if (last && x >= last[last.length - 1][0]) last.push([x, y]);
  else traces.push([[x, y]]);
}

function take(text) {
  const pane = byId("log");
  const atEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 4;
  for (const line of text.split(/\r?\n/).filter(Boolean)) {
    const [mark, share, curve, x, y, detail] = line.split("\t");
    if (mark !== "progress") {
      const className = /: warning: |: error: interrupted/.test(line) ? "warn" : line.includes(": error: ") ? "bad" : "";
      pane.append(make("div", { className }, line));
      continue;
    }
    Object.assign(log, { share: Math.round(100 * share), detail });
    const index = PLOTS.findIndex((plot) => plot.curve === curve);
    if (index >= 0 && isFinite(y)) addPoint(log.traces[index], PLOTS[index].byShare ? 100 * share : Number(x), Number(y));
  }
  while (pane.childElementCount > MOST_LOG_LINES) pane.firstChild.remove();
  if (atEnd) pane.scrollTop = pane.scrollHeight;
}

function show() {
  const run = chosenRun();
  const finished = run && ["converged", "complete", "max_steps"].includes(run.state);
  setText(byId("progress-name"), run ? run.name : "No run yet");
  setText(byId("progress-state"), run ? run.label : "");
  Object.assign(byId("progress-state"), { hidden: !run, className: `pill ${run ? run.tone : ""}` });
  const reached = run && run.state === "cut" ? "koshi was ended from outside, or crashed" : log.detail && `at ${log.share} %`;
  setText(byId("progress-detail"), !run || finished ? "" : run.activity ? log.detail : reached);
  byId("progress-bar").value = finished ? 100 : log.share;
  const index = Math.max(0, log.traces.findIndex((traces) => traces.length));
  drawChart(byId("convergence"), {
    ...PLOTS[index],
    series: log.traces[index].slice(-200).map((points) => ({ points, className: "first" })),
    empty: !run ? "Press Run to solve the file." : run.activity ? "Working\u2026" : "There is no progress to plot.",
  });
}

async function follow() {
  const run = chosenRun();
  if (log.folder !== (run ? run.folder : "")) {
    log = blankLog(run ? run.folder : "");
    byId("log").replaceChildren();
  }
  const mine = log;
  if (run && run.record.file && !mine.reading && (run.activity || mine.edition !== run.edition)) {
    mine.reading = true;
    try {
      for (let more = true; more; ) {
        const part = await get("log", { run: run.folder, from: mine.next });
        if (mine !== log) return;
        take(part.text);
        [mine.next, more] = [part.next, part.more];
      }
      mine.edition = run.edition;
    } finally {
      mine.reading = false;
    }
  }
  show();
}

on("runs", follow);
