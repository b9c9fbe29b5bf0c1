// Finding trials by what is typed, such as "sim02 2".

const isDigit = (character) => /\d/.test(character ?? "");

/** The entries in which each word is found, each in a place of its own. */
export function matching(entries, typed) {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const having = (isFirstWhole) => entries.filter((entry) => holds(textOf(entry), words, isFirstWhole));
  const found = having(true);
  // A participant's name may still be half typed.
  return found.length ? found : having(false);
}

const textOf = ({ participant, trial, task, status }) => `${participant} · trial ${trial} ${task} ${status}`.toLowerCase();

/** A number must be whole, so that 2 finds neither 12 nor sim02. */
function holds(text, [word, ...others], isWhole = true) {
  if (!word) return true;
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    const [before, after] = [text.slice(0, at), text.slice(at + word.length)];
    const cutsNumber = (isDigit(word[0]) && isDigit(before.at(-1))) || (isDigit(word.at(-1)) && isDigit(after[0]));
    if (!(isWhole && cutsNumber) && holds(`${before} ${after}`, others)) return true;
  }
  return false;
}
