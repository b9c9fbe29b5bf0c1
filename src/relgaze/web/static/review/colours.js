// Okabe and Ito's colours, as in report/figures.py.

const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"];
const RELEVANCE = new Map([["I", "#b9c0ca"], ["R", "#e69f00"], ["C", "#0072b2"]]);

export const lineColour = (line) => (line === null ? "#566070" : COLOURS.at((line - 1) % COLOURS.length));

export const classColour = (name, classes) =>
  classes.every((each) => RELEVANCE.has(each))
    ? RELEVANCE.get(name)
    : COLOURS[classes.indexOf(name) % COLOURS.length];
