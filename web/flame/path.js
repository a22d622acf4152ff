// The value of --zoom for a box. model/flame_path.h describes it.

const MOST_CHARACTERS = 600;
const PRIME = 16777619;

/** @param {string} name */
function digestOf(name) {
  let digest = 2166136261;
  for (const byte of new TextEncoder().encode(name)) digest = Math.imul(digest ^ byte, PRIME);
  return digest;
}

/**
 * Spells out as many of the last names as a URL has room for.
 * @param {string[]} names
 */
export function zoomPath(names) {
  const steps = names.map((name) => name.replace(/[\\;]/g, "\\$&"));
  let count = steps.length;
  for (let room = MOST_CHARACTERS; count && steps[count - 1].length < room; )
    room -= steps[--count].length + 1;
  if (!count) return steps.join(";");

  let digest = 0;
  for (const name of names.slice(0, count))
    digest = (Math.imul(digest, PRIME) + digestOf(name)) | 0;
  return [`\\${count}:${(digest >>> 0).toString(16)}`, ...steps.slice(count)].join(";");
}
