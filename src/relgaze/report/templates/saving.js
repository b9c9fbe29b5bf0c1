// Takes things off a page: a scanpath as a file, or the whole in print.
"use strict";

const SAVED_WIDTH_PX = 1000, PNG_SCALE = 2.5;
const LOOKS = [
  "fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width", "stroke-linejoin", "opacity",
  "font-family", "font-size", "text-anchor",
];

// A file has no style sheet, and editors lack some of the browser's features, so all is spelled out.
function standalone(drawing) {
  const copy = drawing.cloneNode(true), box = drawing.viewBox.baseVal;
  const copies = copy.querySelectorAll("*"), unitsPerPx = box.width / SAVED_WIDTH_PX;
  drawing.querySelectorAll("*").forEach((shape, at) => {
    const style = getComputedStyle(shape), own = copies[at];
    if (style.display === "none" || (shape.matches("rect") && style.fill === "rgba(0, 0, 0, 0)" && style.stroke === "none")) return own.remove();
    if (shape.matches("g")) return;
    for (const name of LOOKS) own.setAttribute(name, style.getPropertyValue(name));
    if (style.fill === "rgba(0, 0, 0, 0)") own.setAttribute("fill", "none");
    if (style.vectorEffect !== "none") own.setAttribute("stroke-width", parseFloat(style.strokeWidth) * unitsPerPx);
    if (shape.matches("text")) own.setAttribute("dy", ".35em");
  });
  const paper = document.createElementNS(copy.namespaceURI, "rect");
  for (const name of ["x", "y", "width", "height"]) paper.setAttribute(name, box[name]);
  paper.setAttribute("fill", "#fff");
  copy.prepend(paper);
  copy.setAttribute("width", SAVED_WIDTH_PX);
  copy.setAttribute("height", Math.ceil(box.height / unitsPerPx));
  // XML has no way to write these characters.
  const text = new XMLSerializer().serializeToString(copy).replace(/[\0-\b\v\f\x0e-\x1f]/g, "");
  return `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
}

async function asPng(url) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const size = { width: PNG_SCALE * image.width, height: PNG_SCALE * image.height };
  const canvas = Object.assign(document.createElement("canvas"), size);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL();
}

addEventListener("click", async ({ target }) => {
  const kind = target.dataset?.save;
  if (!kind) return;
  const figure = target.closest("figure"), url = standalone(figure.querySelector("svg"));
  const href = kind === "png" ? await asPng(url) : url;
  Object.assign(document.createElement("a"), { href, download: `${figure.dataset.name}.${kind}` }).click();
});
addEventListener("beforeprint", () => document.querySelectorAll("details:not(.long)").forEach((each) => { each.open = true; }));
for (const each of document.querySelectorAll(".scripted")) each.hidden = false;
