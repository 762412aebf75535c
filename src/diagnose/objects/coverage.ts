// What a source is known to hold all of. Only that can show an object to be missing.
import { qualify } from '../../api/object.ts';
import type { Exit } from '../past-exits.ts';

export interface Coverage {
  /** When it was read, by the cluster's clock. */
  time: number;
  /** The lists that it has in full, as `scopeOf` names them. Absent if it has everything. */
  scopes?: ReadonlySet<string>;
  /** Services, as `namespace/name`, whose calls the cluster sends to a program outside it. */
  mappedServices?: readonly string[];
  /** How the pods of failed Jobs ended before they were deleted, by the Jobs' keys. */
  pastExits?: ReadonlyMap<string, Exit>;
}

/** Without a namespace it stands for the whole cluster. */
export const scopeOf = (group: string, kind: string, namespace = ''): string => `${qualify(kind, group)} ${namespace}`;

export const covers = ({ scopes }: Coverage, group: string, kind: string, namespace?: string): boolean =>
  !scopes || scopes.has(scopeOf(group, kind)) || scopes.has(scopeOf(group, kind, namespace));

/** The first line of a dump that lacks nothing. */
export const wholeDumpMark = (count: number, time: number): string =>
  `# All ${count} objects of a Coracle cluster, at ${new Date(time).toISOString()}\n`;

/** A dump that has been cut or filtered since it was marked has another count. */
export function coverageOfDump(head: Buffer, count: number): Coverage | undefined {
  const [, marked, at = ''] =
    /^\ufeff?# All (\d+) objects of a Coracle cluster, at (\S+)/.exec(head.toString('utf8', 0, 200)) ?? [];
  const time = Date.parse(at);
  return Number(marked) === count && time ? { time } : undefined;
}
