// Starts the page, and holds the toolbar and the shortcuts.
import { get, post } from "./api.js";
import "./compare.js";
import { byId, guarded, notify, placeholder, question, showTab, tabNames } from "./dom.js";
import { file, followDisk, mayLeave, openFile, save, saveAs } from "./file.js";
import { showOpener } from "./opener.js";
import "./parameters.js";
import "./progress.js";
import { activeRuns, refreshRuns, startRun, stopRun } from "./runs.js";

let hasQuit = false;

// `koshi devices` prints a name and a description on each line.
function offerDevices(listing) {
  const devices = [...listing.matchAll(/^(cpu|reference|\w+:\d+) +(.*)/gm)];
  const label = (name, about) => (name.includes(":") ? `${name} ${about}` : name);
  byId("device").append(new Option("auto"), ...devices.map(([, name, about]) => new Option(label(name, about), name)));
}

async function quit() {
  if (!(await mayLeave())) return;
  if (activeRuns().length && (await question("Quitting stops the runs. They can be resumed later.", "Quit")) === null) return;
  await post("quit");
  hasQuit = true;
  file.path = "";
  for (const part of document.querySelectorAll("body > *")) part.hidden = true;
  document.body.append(placeholder("koshi has quit. You can close this tab."));
}

function onKey(event) {
  const withControl = { o: showOpener, s: event.shiftKey ? saveAs : save, enter: startRun, ".": stopRun };
  const tab = event.altKey && tabNames[event.code.replace("Digit", "") - 1];
  const action = event.ctrlKey || event.metaKey ? !event.altKey && withControl[event.key.toLowerCase()] : tab && (() => showTab(tab));
  if (!action || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (!event.repeat) guarded(action)();
}

async function keepUp() {
  if (hasQuit) return;
  if (!document.hidden) await Promise.all([guarded(followDisk)(), guarded(refreshRuns)()]);
  setTimeout(keepUp, activeRuns().length ? 300 : 1000);
}

async function start() {
  const setup = await get("setup");
  offerDevices(setup.devices);
  byId("threads").value = setup.threads;
  byId("opener").dataset.root = setup.folder;
  const path = decodeURIComponent(location.hash.slice(1)) || setup.file;
  if (path) await guarded(openFile)(path);
  await refreshRuns();
  if (activeRuns().some((run) => !file.path || run.record.file === file.path)) showTab("progress");
  else if (!file.path) await showOpener();
}

for (const [id, action] of Object.entries({ open: showOpener, save, "save-as": saveAs, quit })) byId(id).onclick = guarded(action);
byId("notice").lastChild.onclick = () => notify("");
document.addEventListener("keydown", onKey);
showTab("model");
guarded(start)().then(keepUp);
