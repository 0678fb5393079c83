// Splits one line of YAML or .ofd into pieces for colouring. It only guesses: koshi itself judges the text.

const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?/iy;
const YAML_RULES = [
  ["comment", /(?:^|\s)#.*/y],
  ["key", /(?:[A-Za-z_]\w*|"[^"]*")(?=:(?:\s|$))/y],
  ["string", /"(?:[^"\\]|\\.)*"|'[^']*'/y],
  ["number", NUMBER],
  ["word", /[A-Za-z_][\w.]*/y],
  ["sign", /[[\]{},:]/y],
];
const OFD_RULES = [
  ["comment", /#.*/y],
  ["key", /^\s*(?:\w+(?=\s*=)|OpenFDTD|end\b)/iy],
  ["number", NUMBER],
  ["word", /[A-Za-z_]\w*/y],
  ["sign", /=/y],
];

function pieceAt(line, at, rules) {
  for (const [kind, pattern] of rules) {
    pattern.lastIndex = at;
    const match = pattern.exec(line);
    if (match) return { kind, text: match[0], at };
  }
  return { kind: "", text: String.fromCodePoint(line.codePointAt(at)), at };
}

// `names` is the set of the file's parameters.
export function pieces(line, isOfd, names) {
  const LONGEST = 2000;
  const found = [];
  for (let at = 0; at < line.length; at += found[found.length - 1].text.length) {
    const piece = at < LONGEST ? pieceAt(line, at, isOfd ? OFD_RULES : YAML_RULES) : { kind: "", text: line.slice(at), at };
    if (/^title\b/.test(line) && at > 0 && piece.kind !== "comment") piece.kind = "";
    if (piece.kind === "word" && names.has(piece.text)) piece.kind = "name";
    found.push(piece);
  }
  return found;
}
