// The lines in which two texts differ.
import { make } from "./dom.js";

// Each is [side, line number, text]. Lines are matched by their longest common subsequence, unless there are too many.
function differences(a, b) {
  let start = 0;
  while (start < a.length && start < b.length && a[start] === b[start]) start++;
  let [rows, columns] = [a.length - start, b.length - start];
  while (rows && columns && a[start + rows - 1] === b[start + columns - 1]) [rows, columns] = [rows - 1, columns - 1];
  const common = rows * columns <= 4e6 ? Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1)) : null;
  for (let i = rows - 1; common && i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      common[i][j] = a[start + i] === b[start + j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const found = [];
  for (let i = 0, j = 0; i < rows || j < columns; ) {
    if (i < rows && j < columns && a[start + i] === b[start + j]) [i, j] = [i + 1, j + 1];
    else if (j === columns || (i < rows && (common ? common[i + 1][j] >= common[i][j + 1] : i <= j))) found.push([0, start + i + 1, a[start + i++]]);
    else found.push([1, start + j + 1, b[start + j++]]);
  }
  return found;
}

export function diffRows(texts, labels) {
  const MOST = 200;
  const found = differences(...texts.map((text) => text.split(/\r?\n/)));
  const rows = found.slice(0, MOST).map(([side, line, text]) =>
    make("div", { className: side ? "second" : "first" }, `${labels[side]} ${String(line).padStart(3)}  ${text.slice(0, 500)}`));
  return found.length > MOST ? [...rows, `and ${found.length - MOST} more lines`] : rows;
}
