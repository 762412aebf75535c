import { stringify } from '../../base/json.ts';
import type { Recovered, Write } from '../journal.ts';
import { atRevision } from '../store.ts';
import { readFrames } from './frames.ts';

export interface Replayed extends Recovered {
  /** How much of the file is whole frames. */
  intactBytes: number;
}

/** The state that a journal's bytes describe. Throws if they are damaged. */
export async function recover(chunks: AsyncIterable<Buffer>): Promise<Replayed> {
  const latest = new Map<string, Write & { revision: number }>();
  let unnumbered: { revision: number }[] = [];
  let revision = 0;
  const intactBytes = await readFrames(chunks, ({ ceiling, revisions, rows }) => {
    revision = Math.max(revision, ceiling);
    for (const [index, entry] of unnumbered.entries()) entry.revision = revisions[index] ?? 0;
    unnumbered = [];
    for (const [collection, key, known, expiresAt, object] of rows) {
      const entry = { collection, key, object, revision: known, expiresAt: expiresAt || undefined };
      if (!known) unnumbered.push(entry);
      if (object) latest.set(`${collection} ${key}`, entry);
      else latest.delete(`${collection} ${key}`);
    }
  });
  // Clients may have seen any revision up to the ceiling, so one that was not recorded is replaced by a new one.
  const objects = [...latest.values()].map(({ revision: known, object, ...write }) => ({
    ...write,
    size: stringify(object).length,
    object: object && atRevision(object, known || ++revision),
  }));
  return {
    intactBytes,
    revision: revision + 1,
    objects: objects.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)),
  };
}
