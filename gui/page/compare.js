// Two runs together: their curves overlaid, their figures, what differs in their inputs, and their plots.
import { baseName, readResult, resultAddress } from "./api.js";
import { brief, drawChart } from "./chart.js";
import { diffRows } from "./diff.js";
import { byId, guarded, make, showTab } from "./dom.js";
import { filesIn } from "./results.js";
import { tickedRuns } from "./runs.js";

const SIDES = ["first", "second"];
const LARGEST_TABLE = 20e6; // bytes

// The tables worth seeing first, and the columns to plot; the first x that varies is taken.
const USUAL = {
  "ports.csv": { x: ["frequency_hz"], y: ["reflection_db"] },
  "cross_sections.csv": { x: ["frequency_hz"], y: ["backward_m2"] },
  "observables.csv": { x: ["temperature", "field", "lx"], y: ["abs_m"] },
  "residuals.csv": { x: [], y: ["model"] },
  "far_field.csv": { x: ["theta_deg", "phi_deg"], y: ["gain_dbi", "rcs_dbsm"] },
};

function splitRow(line) {
  return line.includes('"') ? [...(line + ",").matchAll(/("(?:[^"]|"")*"|[^,]*),/g)].map((match) => match[1].replace(/^"|"$/g, "")) : line.split(",");
}

// The columns that hold numbers, by heading.
async function readTable(path) {
  const [headings, ...rows] = (await readResult(path)).trim().split(/\r?\n/).map(splitRow);
  const columns = headings.map((heading, index) => [heading, rows.map((row) => Number(row[index] || NaN))]);
  return new Map(columns.filter(([, values]) => values.some(Number.isFinite)));
}

// A table holds one curve after another, and x runs the same way in each. Rows in no such order are drawn as dots.
function curves(xs, ys, className) {
  const found = [[]];
  const direction = Math.sign(xs[1] - xs[0]);
  xs.forEach((x, row) => {
    if (row > 0 && Math.sign(x - xs[row - 1]) !== direction) found.push([]);
    found[found.length - 1].push([x, ys[row]]);
  });
  if (direction === 0 || found.length > Math.min(200, xs.length / 3)) return [{ points: found.flat(), className, dots: true }];
  return found.map((points) => ({ points, className }));
}

function overlay(runs, names) {
  const [table, y, x] = ["table", "y", "x"].map((name) => make("select", { name }));
  const chart = make("div", { className: "chart" });
  const offer = (menu, values, best) => menu.replaceChildren(...values.map((value) => new Option(value, value, false, value === best)));
  const hidden = new Set();
  const switchFor = (run, side) => {
    const box = make("input", { type: "checkbox", checked: true });
    box.onchange = () => {
      hidden[box.checked ? "delete" : "add"](side);
      x.onchange();
    };
    return make("label", { className: SIDES[side] }, box, ` \u2501 ${run.name}`);
  };
  const load = async () => {
    const name = table.value;
    const tables = await Promise.all(runs.map((run) => readTable(`${run.results}/${name}`)));
    if (name !== table.value) return;
    const shared = [...tables[0].keys()].filter((heading) => tables[1].has(heading));
    const varying = shared.filter((heading) => tables[0].get(heading).some((value, row, values) => value !== values[0]));
    const usual = USUAL[name] || { x: [], y: [] };
    offer(x, shared, usual.x.find((heading) => varying.includes(heading)) || varying[0]);
    offer(y, shared, usual.y.find((heading) => shared.includes(heading)) || varying[1]);
    x.onchange = y.onchange = () => drawChart(chart, {
      xLabel: x.value, yLabel: y.value, empty: shared.length ? "Tick a run to see its curves." : "These tables share no numbers.",
      series: shared.length ? tables.flatMap((columns, side) => (hidden.has(side) ? [] : curves(columns.get(x.value), columns.get(y.value), SIDES[side]))) : [],
    });
    x.onchange();
  };
  offer(table, names, Object.keys(USUAL).find((name) => names.includes(name)));
  table.onchange = guarded(load);
  table.onchange();
  const labelled = (text, menu) => make("label", {}, text, menu);
  return [
    make("div", { className: "bar" }, labelled("From", table), labelled("plot", y), labelled("against", x)),
    chart,
    make("div", { className: "legend" }, ...runs.map(switchFor)),
  ];
}

function flatten(value, name) {
  if (typeof value === "number") return [[name, brief(value, 7)]];
  if (Array.isArray(value)) return value.length <= 3 && value.every(Number.isFinite) && value.length ? [[name, value.join(" \u00d7 ")]] : [];
  if (value === null || typeof value !== "object") return [[name, String(value)]];
  return Object.entries(value).flatMap(([key, inner]) => flatten(inner, name ? `${name}.${key}` : key));
}

function figures(runs) {
  const values = runs.map((run) => new Map(flatten(run.summary, "")));
  const names = [...new Set(values.flatMap((one) => [...one.keys()]))].filter((name) => name !== "koshi");
  const row = (name) => {
    const same = values[0].get(name) === values[1].get(name);
    return make("tr", { className: same ? "soft" : "" }, make("th", {}, name), ...values.map((one) => make("td", {}, one.get(name) || "")));
  };
  const head = make("tr", {}, make("th", {}), ...runs.map((run, side) => make("th", { className: SIDES[side] }, run.name)));
  return make("table", {}, head, ...names.map(row));
}

async function inputOf(files) {
  const parts = files.filter(({ path, bytes }) => /\/(input\.(yaml|ofd)|settings\.txt)$/.test(path) && bytes < LARGEST_TABLE);
  return (await Promise.all(parts.map(({ path }) => readResult(path)))).join("");
}

async function compare() {
  const runs = tickedRuns();
  const files = await Promise.all(runs.map((run) => filesIn(run.results)));
  const [first, second] = files.map((list) => list.filter(({ bytes }) => bytes < LARGEST_TABLE).map(({ path }) => baseName(path)));
  const shared = (ending) => first.filter((name) => name.endsWith(ending) && second.includes(name));
  const changes = diffRows(await Promise.all(files.map(inputOf)), ["\u2212", "+"]);
  const picture = (name) => runs.map((run, side) =>
    make("img", { className: SIDES[side], alt: `${name} of ${run.name}`, loading: "lazy", src: resultAddress(`${run.results}/${name}`) }));
  byId("compare").replaceChildren(
    ...(shared(".csv").length ? overlay(runs, shared(".csv")) : []),
    make("h3", {}, "Input"),
    make("pre", { className: "diff", tabIndex: 0 }, ...(changes.length ? changes : ["The same in both."])),
    make("h3", {}, "Summary"),
    figures(runs),
    ...(shared(".png").length ? [make("h3", {}, "Plots"), make("div", { className: "pairs" }, ...shared(".png").flatMap(picture))] : []));
  showTab("compare");
  byId("tab-compare").focus();
}

byId("compare-two").onclick = guarded(compare);
