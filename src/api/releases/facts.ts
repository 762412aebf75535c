import type { MessageRow } from '../schema-table.ts';

export type Gate = [stage: 'ALPHA' | 'BETA' | 'GA' | 'DEPRECATED', byDefault: boolean, isLocked: boolean];

/** By apiVersion and plural, the kind. */
export type Apis = Readonly<Record<string, Readonly<Record<string, string>>>>;

/** The format of `generated/releases/`, which `npm run generate` reads out of each release's kube-apiserver. */
export interface ReleaseFacts {
  gates: Readonly<Record<string, Gate>>;
  /** What it serves with every API and gate on. */
  apis: Apis;
  /** By `apiVersion kind`, the version that discovery says it is stored in, where that is another. */
  storedAs: Readonly<Record<string, string>>;
  /** The versions that its executable knows and the newest does not, or the other way round. */
  scheme: Readonly<Record<string, boolean>>;
  /** The rows of its schema that differ from the newest release's. */
  messages: Record<string, MessageRow>;
}
