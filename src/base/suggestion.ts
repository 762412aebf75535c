const plain = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');

/** How many letters have to be added, dropped, changed or swapped. */
export function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let last: number[] = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? older[j - 2] : undefined;
      const changed = Number(last[j - 1]) + Number(a[i - 1] !== b[j - 1]);
      row.push(Math.min(changed, Number(last[j]) + 1, Number(row[j - 1]) + 1, (swapped ?? Infinity) + 1));
    }
    older = last;
    last = row;
  }
  return Number(last[b.length]);
}

/** The end of a message about an unknown name: the one that was probably meant, or else all of them. */
export function suggestion(given: string, known: readonly string[]): string {
  const typed = plain(given.slice(0, 100));
  const [best] = known
    .map((name) => ({ name, edits: editDistance(typed, plain(name)) }))
    .filter(({ edits }) => edits <= Math.min(3, Math.max(1, typed.length / 3)))
    .sort((a, b) => a.edits - b.edits);
  return best ? `did you mean ${best.name}?` : `there are ${known.join(', ')}`;
}
