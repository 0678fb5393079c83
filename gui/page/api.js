// Requests to the launcher.
import { byId } from "./dom.js";

const token = new URLSearchParams(location.search).get("token");
export const viewBase = document.body.dataset.view;
export const resultAddress = (path) => `${viewBase}/results/${path.split("/").map(encodeURIComponent).join("/")}`;

export const folderOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

async function send(address, options) {
  const response = await fetch(address, options).catch(() => null);
  const text = response && (await response.text());
  const offline = !response || (response.status === 403 && text.includes("token is missing"));
  byId("offline").hidden = !offline;
  if (offline) throw Object.assign(new Error("offline"), { offline });
  if (!response.ok) throw new Error(text.replace(/^koshi: error: /, ""));
  return text;
}

const address = (route, query) => `/api/${route}?${new URLSearchParams({ ...query, token })}`;
export const get = async (route, query) => JSON.parse(await send(address(route, query)));
export const post = async (route, query, body = "") => JSON.parse(await send(address(route, query), { method: "POST", body }));
export const readResult = (path) => send(resultAddress(path));
