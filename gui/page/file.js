// The open file: loading, saving, and following what other editors do to it.
import { baseName, get, post } from "./api.js";
import { diffRows } from "./diff.js";
import { announce, byId, guarded, notify, on, question } from "./dom.js";
import { decorate, getText, setText } from "./editor.js";

// `saved` is the text of `version`, on which the editor's text is based. `rival` is a later one that clashes with it.
export const file = { path: "", version: "", saved: "", rival: null };

const isEdited = () => file.path !== "" && (getText() !== file.saved || !file.version);

function show() {
  const edited = isEdited();
  byId("file-name").textContent = file.path;
  byId("unsaved").textContent = file.version ? "edited" : "no longer on disk";
  byId("unsaved").hidden = byId("save").disabled = !edited;
  byId("save-as").disabled = !file.path;
  byId("clash").hidden = !file.rival;
  if (file.rival) byId("clash-lines").replaceChildren(...diffRows([file.rival.text, getText()], ["disk", "mine"]));
  document.title = `${edited ? "\u2022 " : ""}${baseName(file.path)} \u2013 koshi`;
}

function adopt(path, version, saved) {
  Object.assign(file, { path, version, saved, rival: null });
  decorate({ isOfd: /\.ofd$/i.test(path) || /^\s*OpenFDTD/i.test(saved) });
  history.replaceState(null, "", "#" + encodeURIComponent(path));
  show();
  announce("file");
}

function load(path, { version, text }) {
  const same = path === file.path;
  adopt(path, version, text);
  if (!same) announce("opened");
  setText(text, same);
}

// Steps that read or change `file` wait for one another, so that a save is never taken for someone else's.
let queue = Promise.resolve();
function inTurn(step) {
  const result = queue.then(step);
  queue = result.catch(() => null);
  return result;
}

export const mayLeave = async () => !isEdited() || (await question(`${file.path} has changes that are not saved.`, "Discard them")) !== null;

export const openFile = (path) =>
  inTurn(async () => {
    const found = await get("file", { path });
    if (!found.version) throw new Error(`There is no file ${path}.`);
    load(path, found);
  });

function reconcile(found) {
  if (found.version === (file.rival || file).version) return;
  if (!found.version) Object.assign(file, { version: "", rival: null });
  else if (found.version === file.version) file.rival = null;
  else if (found.text === getText() || found.text === file.saved) adopt(file.path, found.version, found.text);
  else if (getText() === file.saved) load(file.path, found);
  else file.rival = found;
  show();
}

const look = async () => file.path && reconcile(await get("file", { path: file.path, version: (file.rival || file).version }));
export const followDisk = () => inTurn(look);

// Replaces `version` of the file, and no other.
async function write(path, version) {
  const text = getText();
  const outcome = await post("file", { path, version }, text);
  if (outcome.saved) adopt(path, outcome.version, text);
  return outcome;
}

// Whether the file on disk now holds the editor's text.
export const save = () =>
  inTurn(async () => {
    await look();
    if (isEdited() && !file.rival && !(await write(file.path, file.version)).saved) await look();
    if (file.rival) byId("clash-lines").focus();
    return !file.rival;
  });

export async function saveAs() {
  const path = file.path && (await question("Save as, in the working folder:", "Save", file.path));
  if (!path) return;
  const attempt = async (version) => {
    const outcome = await inTurn(() => write(path, version));
    return outcome.saved || ((await question(`${path} already exists.`, "Replace it")) !== null && attempt(outcome.version));
  };
  if (!(await attempt(path === file.path ? file.version : ""))) return;
  notify("");
  announce("edit"); // from another folder, it may find other data files
}

on("edit", show);
byId("clash-reload").onclick = guarded(() => inTurn(() => file.rival && load(file.path, file.rival)));
byId("clash-keep").onclick = guarded(() => inTurn(async () => file.rival && ((await write(file.path, file.rival.version)).saved || look())));
window.addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
