"use strict";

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

document.querySelectorAll(".command").forEach(addCopyButton);
document.querySelectorAll("figure img").forEach(addPictureLink);
