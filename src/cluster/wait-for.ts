import type { Event } from '../api/generated/core-v1.ts';
import { type KubeObject, keyOf } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import { formatDuration } from '../api/time.ts';
import { stringify } from '../base/json.ts';
import { messageOf, printable } from '../base/log.ts';
import type { Client, ObjectRef } from '../client/client.ts';
import { byOwner } from '../client/indexes.ts';
import { type Condition, isConditionTrue } from '../rules/conditions.ts';

const MAX_EVENTS = 10;
const MAX_TEXT = 2000;

/** Names an object of any kind. */
export interface Target<ApiVersion extends string = string, Kind extends string = string> extends ObjectRef {
  apiVersion: ApiVersion;
  kind: Kind;
  name: string;
}

/** The type of a condition that is to be True, `deleted`, or a test of the object. A test that throws has not been met. */
export type Expectation<T> = string | ((object: T) => unknown);

interface Status {
  observedGeneration?: number;
  conditions?: (Condition & { observedGeneration?: number })[];
}

const statusOf = (object?: KubeObject): Status | undefined => (object as { status?: Status } | undefined)?.status;

/** A condition counts only once its controller has seen the latest spec. */
function hasCondition(object: KubeObject, type: string): boolean {
  const { conditions, observedGeneration } = statusOf(object) ?? {};
  const observed = conditions?.find((each) => each.type === type)?.observedGeneration ?? observedGeneration;
  return isConditionTrue(conditions, type) && (observed ?? Infinity) >= (object.metadata.generation ?? 0);
}

const shortened = (text: string): string => printable(text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}...` : text);

/** The latest Events about the object, and the warnings about what it owns, where the cause usually is. */
async function eventsAround(client: Client, { metadata: { uid, namespace } }: KubeObject): Promise<Event[]> {
  const family = new Set([uid]);
  const kinds = [
    'apps/v1 Deployment',
    'apps/v1 StatefulSet',
    'apps/v1 DaemonSet',
    'apps/v1 ReplicaSet',
    'batch/v1 Job',
  ];
  for (const [apiVersion = '', kind = ''] of [...kinds, 'v1 Pod'].map((each) => each.split(' '))) {
    const { items } = await client.resource(apiVersion, kind).list({ namespace });
    for (const each of items) if (byOwner(each).some((owner) => family.has(owner))) family.add(each.metadata.uid);
  }
  const { items } = await client.resource('v1', 'Event').list({ namespace });
  const timeOf = (event: Event): number => Number(event.metadata.resourceVersion);
  return items
    .filter(({ involvedObject: about, type }) => about.uid === uid || (type === 'Warning' && family.has(about.uid)))
    .sort((a, b) => timeOf(a) - timeOf(b))
    .slice(-MAX_EVENTS);
}

async function describe(client: Client, object: KubeObject | undefined): Promise<string[]> {
  if (!object) return ['It does not exist.'];
  const { generation, deletionTimestamp, finalizers } = object.metadata;
  const { conditions, ...status } = statusOf(object) ?? {};
  const events = await eventsAround(client, object);
  return [
    ...(deletionTimestamp ? [`It is being deleted, and has the finalizers ${stringify(finalizers ?? [])}.`] : []),
    `Status${generation ? `, at generation ${generation}` : ''}: ${stringify(status)}`,
    ...(Array.isArray(conditions) ? conditions : []).map((each: Condition & { reason?: string; message?: string }) =>
      [`Condition ${each.type}=${each.status}`, each.reason, each.message].filter(Boolean).join(': '),
    ),
    ...events.map(
      ({ involvedObject: { kind, name }, reason, message }) => `Event on ${kind} ${name}: ${reason}: ${message}`,
    ),
  ];
}

/** Resolves to the first state of the object that meets the expectation, or to undefined for `deleted`. */
export async function waitFor(
  client: Client,
  target: Target,
  expectation: Expectation<never>,
  timeoutMs: number,
): Promise<KubeObject | undefined> {
  if (!target.name) throw new TypeError('waitFor needs the name of an object');
  if (typeof expectation !== 'function' && (typeof expectation !== 'string' || !expectation))
    throw new TypeError('waitFor needs the type of a condition, "deleted" or a function');
  const api = client.resource(target.apiVersion, target.kind);
  const fieldSelector = `metadata.name=${target.name.replace(/[\\,=]/g, '\\$&')}`;
  const selection = { namespace: target.namespace || 'default', fieldSelector };
  let latest: KubeObject | undefined;
  let thrown: string[] = [];
  async function isMet(object: KubeObject | undefined): Promise<boolean> {
    latest = object;
    thrown = [];
    if (!object || expectation === 'deleted') return !object && expectation === 'deleted';
    try {
      return typeof expectation === 'string'
        ? hasCondition(object, expectation)
        : !!(await expectation(object as never));
    } catch (error) {
      thrown = [`The test threw: ${messageOf(error)}`];
      return false;
    }
  }

  const expiry = new AbortController();
  const timer = setTimeout(() => expiry.abort(), Math.min(timeoutMs, 2 ** 31 - 1));
  try {
    do {
      const { items, metadata } = await api.list(selection);
      if (await isMet(items[0])) return latest;
      try {
        const changes = api.watch({ ...selection, resourceVersion: metadata.resourceVersion, signal: expiry.signal });
        for await (const { type, object } of changes)
          if (await isMet(type === 'DELETED' ? undefined : object)) return latest;
      } catch (error) {
        if (!hasReason(error, 'Expired')) throw error;
      }
    } while (!expiry.signal.aborted);
  } finally {
    clearTimeout(timer);
  }
  const wanted = typeof expectation === 'string' ? `to be ${expectation}` : `to meet ${expectation}`;
  const subject = `${target.kind} ${keyOf(latest?.metadata ?? target)}`;
  const lines = [`Timed out after ${formatDuration(timeoutMs)} waiting for ${subject} ${wanted.replace(/\s+/g, ' ')}`];
  throw new Error([...lines, ...thrown, ...(await describe(client, latest))].map(shortened).join('\n  '));
}
