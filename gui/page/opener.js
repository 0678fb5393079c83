// The dialog that opens a file of the working folder, or a copy of an example.
import { baseName, folderOf, get, post } from "./api.js";
import { byId, guarded, make, notify, pill, showTab } from "./dom.js";
import { focusEditor } from "./editor.js";
import { file, mayLeave, openFile } from "./file.js";

const KINDS = { fdtd: ["FDTD", "busy"], ising: ["Ising", "warn"], fit: ["Fit", "good"] };
const dialog = byId("opener");

const choice = (label, text, action) => make("button", { onclick: guarded(action) }, label, make("bdi", {}, text));

async function take(findPath) {
  dialog.close();
  if (!(await mayLeave())) return;
  await openFile(await findPath());
  notify("");
  showTab("model");
  focusEditor();
}

async function browse(folder) {
  const entries = await get("folder", { path: folder });
  const ofType = (wanted) => entries.filter(({ type }) => type === wanted);
  const rows = [
    ...(folder ? [choice(pill("up"), "..", () => browse(folderOf(folder)))] : []),
    ...ofType("model").map(({ path }) => choice(pill(path.split(".").pop(), "busy"), baseName(path), () => take(() => path))),
    ...ofType("folder").map(({ path }) => choice(pill("folder"), baseName(path), () => browse(path))),
  ];
  byId("opener-folder").textContent = byId("opener-folder").title = folder || dialog.dataset.root;
  byId("opener-files").replaceChildren(...(rows.length ? rows : [make("p", { className: "soft" }, "No input files here yet.")]));
  dialog.querySelector(".choices button").focus();
}

export async function showOpener() {
  const examples = await get("examples");
  byId("opener-examples").replaceChildren(
    ...examples.map(({ name, kind, title }) =>
      choice(pill(...KINDS[kind]), name.includes("/starters/") ? "A new file, with notes on what to write" : title, () => take(() => post("example", { name })))));
  if (!dialog.open) dialog.showModal();
  await browse(folderOf(file.path)).catch(() => browse(""));
}

dialog.addEventListener("keydown", (event) => {
  const next = { ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});
byId("opener-close").onclick = () => dialog.close();
