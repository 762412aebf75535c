const SHOWN = 3;

/** The first few items, as a table cell. */
export function abbreviate(items: readonly string[]): string {
  const shown = items.slice(0, SHOWN).join(',');
  return items.length > SHOWN ? `${shown} + ${items.length - SHOWN} more...` : shown;
}
