import { groupBy } from '../../../base/group-by.ts';
import { decoded } from '../records.ts';
import { SHORTEST_WORD } from '../word-search.ts';
import { ACCESS } from './access.ts';
import { APIS } from './apis.ts';
import { CERTIFICATES } from './certificates.ts';
import { COMMANDS } from './commands.ts';
import { DATASTORE } from './datastore.ts';
import { DISKS } from './disks.ts';
import { IMAGES } from './images.ts';
import { LIMITS } from './limits.ts';
import { MEMBERSHIP } from './membership.ts';
import { NETWORK } from './network.ts';
import { NODES } from './nodes.ts';
import { OPERATORS } from './operators.ts';
import { PODS } from './pods.ts';
import { PROGRAMS } from './programs.ts';
import type { Sign } from './signature.ts';
import { WRITES } from './writes.ts';

/** Errors are wrapped in each other, so a line may match several. The first cause counts, so the deepest lead. */
const SIGNATURES = [
  LIMITS,
  DISKS,
  DATASTORE,
  IMAGES,
  ACCESS,
  CERTIFICATES,
  NETWORK,
  APIS,
  OPERATORS,
  PODS,
  PROGRAMS,
  NODES,
  MEMBERSHIP,
  WRITES,
  COMMANDS,
].flat();

const ENTRIES = SIGNATURES.flatMap(({ words, read, ...traits }, rank) =>
  words.map((word) => ({ word, rank, read, traits })),
);
const BY_WORD = groupBy(ENTRIES, ({ word }) => word);

export const SIGNATURE_WORDS = [...BY_WORD.keys()].filter((word) => word.length >= SHORTEST_WORD);
/** These are too short to search a whole log for, so they must have one of the hints of an error in them. */
const SHORT_WORDS = [...BY_WORD.keys()].filter((word) => word.length < SHORTEST_WORD);

/** At most a cause and a symptom. `message` is in Latin-1, and `words` are those that were found in it. */
export function signsOf(message: string, words: readonly string[]): Sign[] {
  const entries = [...new Set(words), ...SHORT_WORDS.filter((word) => message.includes(word))].flatMap(
    (word) => BY_WORD.get(word) ?? [],
  );
  if (entries.length === 0) return [];
  const line = decoded(message).replace(/\\{1,15}"/g, '"');
  const signs: Sign[] = [];
  for (const { read, traits } of entries.sort((a, b) => a.rank - b.rank)) {
    const wording = signs.every(({ isSymptom }) => isSymptom !== traits.isSymptom) && read(line);
    if (wording) signs.push({ ...traits, ...wording });
  }
  return signs;
}
