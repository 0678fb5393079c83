// Has koshi check the text as it is typed, and shows the verdict: problems, size, time, and the model.
import { baseName, post, viewBase } from "./api.js";
import { announce, byId, guarded, make, on, pill, placeholder, showFrame } from "./dom.js";
import { decorate, getText, goTo } from "./editor.js";
import { file } from "./file.js";

const PAUSE_MS = 300;
const state = { timer: 0, edition: 0, view: {} };

export const machine = () => ({ device: byId("device").value, threads: byId("threads").value });

// "file:line:column: severity: text". Only places in the open file get a line.
function readProblem(message) {
  const match = /^(.*?)(?::(\d+):(\d+))?: (error|warning): (.*)/.exec(message);
  if (!match) return null;
  const [, source, line, column, severity, text] = match;
  if (source === baseName(file.path)) return { severity, text, line: Number(line || 0), column: Number(column || 0) };
  return { severity, text: source === "koshi" ? text : `${source}${line ? ":" + line : ""}: ${text}`, line: 0 };
}

function showProblems(problems) {
  const rows = problems.map(({ severity, line, column, text }) =>
    make(line ? "button" : "p", { onclick: () => line && goTo(line, column) },
      pill(line ? `${severity}, line ${line}` : severity, severity === "error" ? "bad" : "warn"), make("span", {}, text)));
  byId("problems").replaceChildren(...(rows.length ? rows : [make("p", {}, pill("No problems", "good"))]));
  byId("problems").className = "";
  decorate({ marks: problems.filter((problem) => problem.line) });
}

export function duration(seconds) {
  const [size, unit] = seconds >= 5400 ? [3600, "h"] : seconds >= 90 ? [60, "min"] : seconds >= 0.1 ? [1, "s"] : [0.001, "ms"];
  return `${Number((seconds / size).toPrecision(2))} ${unit}`;
}

// A sweep has a headline for each point: the times add up, and the first gives the rest.
function showFacts(headline) {
  const times = [...headline.matchAll(/roughly ([\d.e+-]+) s/g)].map((match) => Number(match[1]));
  const total = times.reduce((sum, time) => sum + time, 0);
  const found = (pattern) => (pattern.exec(headline) || []).slice(1).join("").replace(/ x /g, " \u00d7 ");
  const facts = [
    ["Sweep", times.length > 1 && `${times.length} points`],
    ["Cells", found(/(\d+ x \d+ x \d+) cells/)],
    ["Time step", found(/time step ([\d.]+ \S?s)/)],
    ["Lattice", found(/^(\d+(?: x \d+)+) \w+ lattice/m)],
    ["Chains", found(/(\d+) chains? of/)],
    ["Points", found(/^(\d+) points in/m)],
    ["Unknowns", found(/(\d+) unknowns?,/)],
    ["Memory", found(/(?:needs|memory) ([\d.e+-]+ \w?B)/)],
    ["Expected time", times.length > 0 && (total < 0.1 ? "under 0.1 s" : `about ${duration(total)}`)],
  ];
  const shown = facts.filter(([, value]) => value);
  byId("facts").replaceChildren(...shown.map(([label, value]) => make("div", {}, make("dt", {}, label), make("dd", {}, value))));
}

const firstPoint = (headline) => /^[^]*?roughly .*|^[^]*/.exec(headline)[0].trim();

async function check(edition) {
  const [text, path] = [getText(), file.path];
  const isLatest = () => edition === state.edition;
  const ask = async (extra) => {
    const verdict = await post("check", { path, ...machine(), ...extra }, text);
    if (verdict.superseded && isLatest()) checkSoon(); // by another tab
    return verdict.superseded || !isLatest() ? null : verdict;
  };
  const outline = await post("outline", { path }, text);
  if (!isLatest()) return;
  announce("outline", outline);

  const verdict = await ask({});
  if (!verdict) return;
  const lines = verdict.output.split(/\r?\n/);
  const problems = lines.map(readProblem).filter(Boolean);
  if (verdict.exit_status !== 0 && !problems.some(({ severity }) => severity === "error")) {
    problems.push({ severity: "error", text: `koshi check ended without a verdict. ${verdict.output.slice(-300)}` });
  }
  showProblems(problems.sort((a, b) => a.severity.localeCompare(b.severity)));
  if (verdict.exit_status !== 0) {
    if (!byId("model-view").querySelector("iframe")) byId("model-view").replaceChildren(placeholder("The model appears when the error is mended."));
    return;
  }
  const headline = lines.filter((line) => !readProblem(line)).join("\n");
  showFacts(headline);

  const drawing = !outline || outline.kind === "ising" ? { drawn: false } : await ask({ draw: 1 });
  if (!drawing) return;
  if (drawing.drawn) showFrame(byId("model-view"), "The model", `${viewBase}/model#${encodeURIComponent(JSON.stringify(state.view))}`);
  else byId("model-view").replaceChildren(placeholder(`${firstPoint(headline)}\n\nPictures come with the results.`));
  byId("model").className = "";
}

function checkSoon() {
  if (!file.path) return;
  const edition = ++state.edition;
  byId("problems").className = byId("model").className = "stale";
  clearTimeout(state.timer);
  state.timer = setTimeout(guarded(() => check(edition)), PAUSE_MS);
}

on("edit", checkSoon);
on("opened", () => {
  state.view = {};
  byId("facts").replaceChildren();
  byId("problems").replaceChildren();
  byId("model-view").replaceChildren(placeholder("Checking\u2026"));
});
window.addEventListener("message", ({ source, data }) => {
  if ([...byId("model-view").children].some((frame) => frame.contentWindow === source)) state.view = data;
});
byId("device").addEventListener("change", checkSoon);
byId("threads").addEventListener("change", checkSoon);
