"use strict";

const FEWEST_ROWS_TO_CHOOSE_FROM = 5;
// A long table shows so many rows at first, and fewer where each is a block.
const FIRST_ROWS_OF_THE_ANSWER = 60;
const FIRST_ROWS = 20;
const FIRST_BLOCKS = 10;
const COPIED_MILLISECONDS = 2000;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function addCopyButton(code) {
  const button = make("button", { className: "copy" }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => { button.textContent = "Copy"; }, COPIED_MILLISECONDS);
  };
  code.after(button);
}

function addPictureLink(image) {
  const figure = image.closest("figure");
  const link = make("a", { download: `${figure.id}.png`, href: image.getAttribute("src") }, "Save the picture");
  figure.querySelector(".files").prepend(link, ". ");
}

const plain = text => text.toLowerCase().replace(/\s+/g, " ").trim();
const numberIn = text => Number(text.replace(/[,%]/g, "").replace("∞", "Infinity") || NaN);
const isSame = (text, wanted) => text === wanted || numberIn(text) === numberIn(wanted);

function compareTexts(first, second) {
  return numberIn(first) - numberIn(second) || first.localeCompare(second, "en", { numeric: true });
}

// Whether the text has this phrase at the start of a word, and with `isWhole` up to the end of one. 80 is not in 0.801.
function hasPhrase(text, phrase, isWhole) {
  const escaped = phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const end = isWhole ? "(?![\\p{L}\\p{N}]|[.,]\\d)" : "";
  return new RegExp(`(?<![\\p{L}\\p{N}]|\\d[.,])${escaped}${end}`, "u").test(text);
}

// The rows that a typed term stands for. The strictest reading that any row meets is taken.
function rowsMatching(term, rows, heads) {
  const [name, value] = term.split("=").map(plain);
  const column = heads.findIndex(head => [head.title, head.textContent].map(plain).includes(name));
  if (value && column >= 0) {
    return rows.filter(row => isSame(row.texts[column], value));
  }
  const phrase = value ? `${name} = ${value}` : term;
  const readings = [text => isSame(text, phrase), text => hasPhrase(text, phrase, true)];
  if (!value && Number.isNaN(numberIn(phrase))) {
    readings.push(text => hasPhrase(text, phrase, false));
  }
  for (const reading of readings) {
    const found = rows.filter(row => row.texts.some(reading));
    if (found.length) {
      return found;
    }
  }
  const words = term.split(" ");
  if (value || words.length === 1) {
    return [];
  }
  const each = words.map(word => new Set(rowsMatching(word, rows, heads)));
  return rows.filter(row => each.every(found => found.has(row)));
}

class ReadableTable {
  constructor(table) {
    this.table = table;
    this.heads = [...table.tHead.rows[0].cells];
    this.rows = [...table.tBodies[0].rows].map(element => {
      return { element, texts: [...element.cells].map(cell => plain(cell.textContent)) };
    });
    this.menus = new Map();
    this.search = make("input", { type: "search", size: 24, placeholder: "a name, or column = value" });
    this.count = make("output");
    this.unfold = make("button", { className: "unfold", hidden: true });
    this.heads.forEach((head, column) => this.makeSortable(head, column));
    if (this.rows.length >= FEWEST_ROWS_TO_CHOOSE_FROM) {
      this.addControls();
      this.update();
    }
  }

  makeSortable(head, column) {
    const button = make("button", {}, head.textContent);
    button.onclick = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      this.heads.forEach(other => other.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const text = row => row.texts[column];
      this.rows.sort((a, b) => !text(a) - !text(b) || sign * compareTexts(text(a), text(b)));
      this.table.tBodies[0].append(...this.rows.map(row => row.element));
      this.update();
    };
    head.replaceChildren(button);
  }

  addControls() {
    // The table may have become blocks, or rows again.
    addEventListener("resize", () => this.update());
    const controls = make("div", { className: "choose", oninput: () => this.update() });
    this.heads.forEach((head, column) => {
      const isMeasure = head.matches(".number:not(.key)");
      const values = [...new Set(this.rows.map(row => row.element.cells[column].textContent))].filter(Boolean);
      if (head.matches(".key, .deciding") && !isMeasure && values.length > 1) {
        const options = values.sort(compareTexts).map(value => new Option(value, value));
        this.menus.set(column, make("select", {}, new Option("all", ""), ...options));
        controls.append(make("label", {}, `${head.textContent} `, this.menus.get(column)));
      }
    });
    controls.append(make("label", {}, "find ", this.search), this.count);
    this.unfold.onclick = () => {
      this.table.classList.toggle("folded");
      this.update();
    };
    this.table.classList.add("folded");
    this.table.parentNode.before(controls);
    this.table.parentNode.after(this.unfold);
  }

  chosenRows() {
    const terms = plain(this.search.value).split(/;|, (?=[^,]*=)/).map(plain).filter(Boolean);
    const found = terms.map(term => new Set(rowsMatching(term, this.rows, this.heads)));
    const isChosen = row => [...this.menus].every(([column, menu]) => {
      return !menu.value || row.element.cells[column].textContent === menu.value;
    });
    return this.rows.filter(row => isChosen(row) && found.every(rows => rows.has(row)));
  }

  update() {
    const chosen = this.chosenRows();
    const rowsAtFirst = this.table.closest(".leads") ? FIRST_ROWS_OF_THE_ANSWER : FIRST_ROWS;
    const first = getComputedStyle(this.table).getPropertyValue("--stacked") ? FIRST_BLOCKS : rowsAtFirst;
    this.rows.forEach(row => { row.element.hidden = true; });
    chosen.forEach((row, place) => {
      row.element.hidden = false;
      row.element.classList.toggle("beyond", place >= first && !row.element.matches(".marked"));
    });
    const total = this.rows.length.toLocaleString("en");
    const matching = chosen.length.toLocaleString("en");
    const more = Number(this.table.dataset.more);
    if (chosen.length === this.rows.length) {
      this.count.value = `${total} rows`;
    } else if (chosen.length) {
      this.count.value = `${matching} of ${total} rows match`;
    } else {
      this.count.value = `No row matches, of ${total}`;
    }
    if (more) {
      this.count.value += ` (another ${more.toLocaleString("en")} are only in the data)`;
    }
    this.unfold.hidden = chosen.length <= first;
    this.unfold.textContent = this.table.matches(".folded") ? `Show all ${matching} rows` : `Show the first ${first}`;
  }
}

document.querySelectorAll("table").forEach(table => new ReadableTable(table));
document.querySelectorAll(".command").forEach(addCopyButton);
document.querySelectorAll("figure img").forEach(addPictureLink);
