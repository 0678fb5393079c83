// The chosen run's report, in place, and its files.
import { baseName, get, resultAddress } from "./api.js";
import { byId, guarded, make, on, placeholder, showFrame } from "./dom.js";
import { chosenRun } from "./runs.js";

let shownEdition = null;

export const filesIn = async (folder) => (await get("folder", { path: folder })).filter(({ type }) => type !== "folder");

async function showFolder(folder) {
  const files = await filesIn(folder);
  const address = resultAddress(`${folder}/report.html`);
  const hasReport = files.some(({ path }) => baseName(path) === "report.html");
  Object.assign(byId("results-link"), { href: address, hidden: !hasReport });
  byId("results-files").lastChild.replaceChildren(
    ...files.map(({ path }) => make("a", { href: resultAddress(path), download: baseName(path) }, baseName(path))));
  byId("results-view").replaceChildren(hasReport ? "" : placeholder("There is no report."));
  if (hasReport) showFrame(byId("results-view"), "The report", address);
}

function show() {
  const run = chosenRun();
  const edition = run ? run.edition : "";
  if (byId("results").hidden || edition === shownEdition) return;
  shownEdition = edition;
  byId("results-bar").hidden = !run || !run.has_report || run.activity !== "";
  if (byId("results-bar").hidden) {
    const reason = !run ? "Results appear here after a run." : run.activity ? "The run is still going." : run.summary.error || "This run left no report. Its log is under Progress.";
    return byId("results-view").replaceChildren(placeholder(reason));
  }
  const points = (Array.isArray(run.summary.points) ? run.summary.points : []).filter((point) => point.folder);
  const label = (point) => Object.entries(point.parameters || {}).map(([name, value]) => `${name} = ${value}`).join(", ") || point.folder;
  byId("results-name").textContent = run.name;
  byId("results-point").hidden = points.length === 0;
  byId("results-point").replaceChildren(new Option("All points", run.results), ...points.map((point) => new Option(label(point), `${run.results}/${point.folder}`)));
  return showFolder(run.results);
}

byId("results-point").onchange = guarded((event) => showFolder(event.target.value));
on("runs", show);
on("tab", show);
