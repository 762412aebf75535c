import type { KubeObject } from '../../api/object.ts';
import { structShape } from '../../api/schema.ts';
import { normalize } from '../../codec/normalize.ts';

/** The fields that have one name in the core group and another in events.k8s.io. */
const RENAMED = [
  ['involvedObject', 'regarding'],
  ['message', 'note'],
  ['source', 'deprecatedSource'],
  ['firstTimestamp', 'deprecatedFirstTimestamp'],
  ['lastTimestamp', 'deprecatedLastTimestamp'],
  ['count', 'deprecatedCount'],
  ['reportingComponent', 'reportingController'],
] as const;

export function convertEvent<T extends KubeObject>(event: KubeObject, apiVersion: string): T {
  if (event.apiVersion === apiVersion) return event as T;
  const toCore = apiVersion === 'v1';
  const fields: Record<string, unknown> = { ...event, apiVersion };
  for (const [core, other] of RENAMED) fields[toCore ? core : other] = fields[toCore ? other : core];
  return normalize(structShape(toCore ? 'core.v1.Event' : 'events.v1.Event'), fields);
}

export const convertEvents = (events: readonly KubeObject[], apiVersion: string): KubeObject[] =>
  events.map((event) => convertEvent(event, apiVersion));
