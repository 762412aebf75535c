import { keyOf } from '../api/object.ts';
import type { Evidence } from './finding.ts';
import type { Dumped } from './input/objects.ts';
import type { Coverage } from './objects/coverage.ts';

/** An object, and where it was read. */
export interface SourcedObject<T = Dumped> {
  object: T;
  /** Absent if its source may be partial. */
  coverage?: Coverage;
  /** It was made from `kubectl describe`, so a field that it lacks may well be set. */
  isPrinted?: boolean;
  /** The evidence for something about it. `near` is text of the file, for finding the line. */
  cite(text: string, near?: string): Evidence;
}

export const subjectOf = ({ kind, metadata }: Pick<Dumped, 'kind' | 'metadata'>): string =>
  `${kind} ${keyOf(metadata)}`;
