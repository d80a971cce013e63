// The find box. A row is a list of cells, each with its column's `names`, its `text` and whether it `isNumber`.
// The settings above a table count as cells of every row, and are `isShared`.

const COMMA_IN_A_LIST = /\s*,\s*(?=[^[]*\])|(?<=\]),\s*(?=\[)|(?<=\d),\s*(?=[-−]?\d)/g;
const END_OF_A_TERM = /;|,(?=\s|$|[^\s,=\]]+=)/g;
// So many digits may be shown of a number.
const PRECISIONS = [4, 5, 6, 7, 8, 9];

// In lower case, with one space between words, a bare comma between a list's entries, and keys as their symbols.
function plain(text) {
  const symbols = text.toLowerCase().replaceAll("sigma2", "σ²").replaceAll("mu_e", "μ_e");
  const joined = symbols.replace(/\s*=\s*/g, "=").replace(COMMA_IN_A_LIST, ",");
  return joined.replace(END_OF_A_TERM, " ").replace(/\s+/g, " ").trim();
}

const numberIn = text => Number(text.replace(/%|,(?=\d{3}(?!\d))/g, "").replace("−", "-").replace("∞", "Infinity") || NaN);

// The numbers that a cell may show for what was typed: 0.3333 for 1/3.
function numbersFor(text) {
  const parts = text.split("/").map(numberIn);
  if (parts.length !== 2) {
    return [numberIn(text)];
  }
  return PRECISIONS.map(digits => Number((parts[0] / parts[1]).toPrecision(digits)));
}

const isNumeric = text => !Number.isNaN(numbersFor(text)[0]);
const showsNumber = (shown, text) => numbersFor(text).some(number => number === numberIn(shown));

function cellToFind(element, head) {
  const names = [head.title, head.dataset.label].map(plain);
  const text = plain(element.textContent);
  return { names, text, isNumber: head.matches(".number"), isKey: head.matches(".key"), isShared: head === element };
}

// Any part of a text counts, but "stable" is not in "unstable", nor 5 in the list [25, 50].
function isPartOf(whole, text) {
  const inList = whole.includes("[") || text.includes(",");
  for (let at = whole.indexOf(text); at >= 0; at = whole.indexOf(text, at + 1)) {
    const before = whole.slice(0, at);
    const after = whole.slice(at + text.length);
    const isDenied = /^\p{L}/u.test(text) && /\b(un|dis|not )$/.test(before);
    const startsInNumber = /^\d/.test(text) && /\d\.?$/.test(before);
    const endsInNumber = /^[^.]*\d$/.test(text.split(",").at(-1)) && /^\.?\d/.test(after);
    if (!isDenied && !(inList && (startsInNumber || endsInNumber))) {
      return true;
    }
  }
  return false;
}

// 80 is not in the number 0.801, but 0.8 is. Nor does it choose every row where all have the sizes [20, 80].
function hasText(cell, text) {
  const asNumber = cell.isNumber || (cell.isShared && isNumeric(text) && !text.includes(","));
  if (!asNumber) {
    return isPartOf(cell.text, text);
  }
  return showsNumber(cell.text, text) || (text.includes(".") && cell.text.startsWith(text));
}

// The cell of `column=value`. A command has methods where a table has method.
function cellNamed(row, term) {
  return row.find(cell => cell.names.some(name => term.startsWith(`${name}=`) || term.startsWith(`${name}s=`)));
}

const valueOf = term => term.slice(term.indexOf("=") + 1);

// What a row has for the key of `key=value`: a column, or part of a label such as "mean, [5, 20], w = 0.2".
function settingsIn(row, term) {
  const named = cellNamed(row, term);
  if (named) {
    return [named.text];
  }
  const key = term.slice(0, term.indexOf("=") + 1);
  const labelled = row.flatMap(cell => ` ${cell.text}`.split(` ${key}`).slice(1));
  if (labelled.length || key !== "sizes=") {
    return labelled;
  }
  return row.filter(cell => cell.isKey).flatMap(cell => cell.text.match(/(?<=^| )\[\S*\]/g) ?? []);
}

// The entries of `[a,b]` or `a,b`.
function entriesOf(value) {
  const list = value.match(/^\[([^[\]()]+)\]$|^([^[\]() ]+)$/);
  return list ? (list[1] ?? list[2]).trim().split(/[, ]/) : [value];
}

// Whether a row meets the term. As in a command, a list stands for each of its entries, unless a row has it whole.
function testOf(term, rows) {
  if (!term.includes("=")) {
    return row => row.some(cell => hasText(cell, term));
  }
  const isValue = (setting, value) => showsNumber(setting.split(" ")[0], value) || `${setting} `.startsWith(`${value} `);
  const hasAny = values => row => settingsIn(row, term).some(setting => values.some(value => isValue(setting, value)));
  const hasWhole = hasAny([valueOf(term)]);
  return rows.some(hasWhole) ? hasWhole : hasAny(entriesOf(valueOf(term)));
}

const isAboutASetting = (term, rows) => term.includes("=") && rows.some(row => settingsIn(row, term).length);

// The terms that a row must meet. Neighbouring words are one term if some row has them so, as with a site's name.
function termsOf(query, rows) {
  const words = plain(query).split(" ").filter(Boolean);
  const isSetting = term => isAboutASetting(term, rows) && /^(\S*|\[[^=]*\])$/.test(valueOf(term));
  const isTerm = term => isSetting(term) || rows.some(testOf(term, rows));
  const terms = [];
  while (words.length) {
    let length = words.length;
    while (length > 1 && !isTerm(words.slice(0, length).join(" "))) {
      length -= 1;
    }
    terms.push(words.splice(0, length).join(" "));
  }
  return terms;
}

// A term that is not met may be a comparison, a pattern, or about a column that is not there.
function isUnderstood(term, rows) {
  if (rows.some(testOf(term, rows))) {
    return true;
  }
  if (cellNamed(rows[0], term)?.isNumber) {
    return entriesOf(valueOf(term)).every(isNumeric);
  }
  return /^[^=<>≤≥!*|(]+$/.test(isAboutASetting(term, rows) ? valueOf(term) : term);
}
