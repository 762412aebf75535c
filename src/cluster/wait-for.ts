import { type KubeObject, keyOf, qualify, splitApiVersion } from '../api/object.ts';
import { hasReason } from '../api/status.ts';
import { formatDuration } from '../api/time.ts';
import { stringify } from '../base/json.ts';
import { messageOf, printable } from '../base/log.ts';
import type { Client } from '../client/client.ts';
import { type Condition, isConditionTrue } from '../rules/conditions.ts';
import type { Expectation, Target } from './cluster.ts';
import type { Explainer } from './explanation.ts';

const MAX_TEXT = 2000;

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

function describe(object: KubeObject | undefined): string[] {
  if (!object) return ['It does not exist.'];
  const { generation, deletionTimestamp, finalizers } = object.metadata;
  const { conditions, ...status } = statusOf(object) ?? {};
  return [
    ...(deletionTimestamp ? [`It is being deleted, and has the finalizers ${stringify(finalizers ?? [])}.`] : []),
    `Status${generation ? `, at generation ${generation}` : ''}: ${stringify(status)}`,
    ...(Array.isArray(conditions) ? conditions : []).map((each: Condition & { reason?: string; message?: string }) =>
      [`Condition ${each.type}=${each.status}`, each.reason, each.message].filter(Boolean).join(': '),
    ),
  ];
}

/** Resolves to the first state of the object that meets the expectation, or to undefined for `deleted`. */
export async function waitFor(
  client: Client,
  target: Target,
  expectation: Expectation<never>,
  timeoutMs: number,
  explainer: Explainer,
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

  const wanted = typeof expectation === 'string' ? `to be ${expectation}` : `to meet ${expectation}`;
  const report = (opening: string): string[] => [
    shortened(`${opening} for ${target.kind} ${keyOf(latest?.metadata ?? target)} ${wanted.replace(/\s+/g, ' ')}`),
    ...[...thrown, ...describe(latest)].map((line) => `  ${shortened(line)}`),
  ];
  const stillWaiting = (): string[] => report('Still waiting');
  explainer.waits.add(stillWaiting);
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
    explainer.waits.delete(stillWaiting);
  }
  const object = `${qualify(target.kind, splitApiVersion(target.apiVersion).group)}/${target.name}`;
  const explanation = await explainer.lines({ object, namespace: latest?.metadata.namespace });
  throw new Error([...report(`Timed out after ${formatDuration(timeoutMs)} waiting`), ...explanation].join('\n'));
}
