// Making elements. Text only ever goes in as text nodes, so no stimulus can become markup.

export const find = (selector) => document.querySelector(selector);

export const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace an element's children. Those that are false or missing are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  return filled(element, {}, children);
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    // The content security policy refuses a style attribute, but not these properties.
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;

function filled(element, attributes, children) {
  setAttributes(element, attributes);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}
