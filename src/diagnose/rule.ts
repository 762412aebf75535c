import type { Finding } from './finding.ts';

/** When one finding is taken as the cause of another. */
export interface Rule {
  effects: string[];
  /** If not every finding of those kinds is one. */
  isEffect?(finding: Finding): boolean;
  isCause(finding: Finding): boolean;
  /** The effect overlaps the cause, or begins within so many seconds after it. */
  seconds: number;
  /** Or it ends so many seconds before the cause begins. */
  leadSeconds?: number;
  sharesSubject?: boolean;
  /** What the two must share, if not a subject. */
  keysOf?(finding: Finding): string[];
  inference: string;
}
