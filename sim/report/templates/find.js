// The find box. A row is a list of cells, each with its column's `names`, its `text` and whether it `isNumber`.
// The settings above a table count as cells of every row, and are `isShared`.

// In lower case, with one space between words or a list's entries, and none around "=".
function plain(text) {
  const spaced = text.toLowerCase().replace(/;|,(?=\s|\[|[^[]*\])/g, " ");
  return spaced.replace(/\s*=\s*/g, "=").replace(/\s+/g, " ").trim();
}

const numberIn = text => Number(text.replace(/[,%]/g, "").replace("−", "-").replace("∞", "Infinity") || NaN);

function cellToFind(element, head) {
  const names = [head.title, head.dataset.label].map(plain);
  return { names, text: plain(element.textContent), isNumber: head.matches(".number"), isShared: head === element };
}

// 80 is not in the number 0.801, but 0.8 is. Nor does it choose every row where all have the sizes [20, 80].
function hasText(cell, text) {
  const asNumber = cell.isNumber || (cell.isShared && !Number.isNaN(numberIn(text)));
  if (!asNumber) {
    return cell.text.includes(text);
  }
  return numberIn(cell.text) === numberIn(text) || (text.includes(".") && cell.text.startsWith(text));
}

// As in a command, a list stands for each of its entries, unless the cell holds a list itself.
function hasValue(cell, value) {
  const entries = value.match(/^\[([^\]]*)\]$/)?.[1].split(" ") ?? [];
  return [value, ...entries].some(each => {
    return numberIn(cell.text) === numberIn(each) || `${cell.text} `.startsWith(`${each} `);
  });
}

// The cell of `column=value`. A command has methods where a table has method.
function cellNamed(row, term) {
  return row.find(cell => cell.names.some(name => term.startsWith(`${name}=`) || term.startsWith(`${name}s=`)));
}

const valueOf = term => term.slice(term.indexOf("=") + 1);

function meets(row, term) {
  if (!term.includes("=")) {
    return row.some(cell => hasText(cell, term));
  }
  const named = cellNamed(row, term);
  // A label such as "mean, w = 0.2" holds settings too.
  return named ? hasValue(named, valueOf(term)) : row.some(cell => ` ${cell.text} `.includes(` ${term} `));
}

// The terms that a row must meet. Neighbouring words are one term if some row has them so, as with a site's name.
function termsOf(query, rows) {
  const words = plain(query).split(" ").filter(Boolean);
  const isSetting = term => cellNamed(rows[0], term) && /^(\S*|\[[^=]*\])$/.test(valueOf(term));
  const isTerm = term => isSetting(term) || rows.some(row => meets(row, term));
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
  const text = cellNamed(rows[0], term) ? valueOf(term) : term;
  return /^[^=<>≤≥!*|(]+$/.test(text) || rows.some(row => meets(row, term));
}
