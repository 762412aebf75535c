// Reads the three metrics APIs. Values are in thousandths.
import type { CrossVersionObjectReference, MetricIdentifier } from '../../api/generated/autoscaling-v2.ts';
import { formatSelector } from '../../api/label-selector.ts';
import { METRICS_API, type PodMetrics } from '../../api/metrics.ts';
import { milliValue } from '../../api/quantity.ts';
import { hasReason, noSuchPath } from '../../api/status.ts';
import { parseDuration } from '../../api/time.ts';
import { messageOf } from '../../base/log.ts';
import type { ControllerContext } from '../../client/controller.ts';
import { findKind } from './target.ts';

export interface Reading {
  value: number;
  /** When the period that it covers began. */
  from: number;
}

/** By pod name. */
export type Readings = Map<string, Reading>;

interface MetricValue {
  describedObject: { name: string };
  value: string;
}

const CUSTOM = 'custom.metrics.k8s.io';

/** Puts `context` before the message of a failure. */
export async function explained<T>(context: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw new Error(`${context}: ${messageOf(error)}`);
  }
}

export class Metrics {
  readonly #context: ControllerContext;
  readonly #namespace: string;

  constructor(context: ControllerContext, namespace: string) {
    this.#context = context;
    this.#namespace = namespace;
  }

  async resource(name: string, labelSelector: string, container?: string): Promise<Readings> {
    const items = await explained('unable to fetch metrics from resource metrics API', this.#pods(labelSelector));
    if (items.length === 0) throw new Error('no metrics returned from resource metrics API');
    const readings: Readings = new Map();
    for (const { metadata, containers, timestamp, window } of items) {
      const wanted = containers.filter((each) => !container || each.name === container);
      if (container && wanted.length === 0) {
        const absent = `container ${container} not present in metrics for pod ${metadata.namespace}/${metadata.name}`;
        throw new Error(`failed to get container metrics: ${absent}`);
      }
      if (wanted.length === 0 || wanted.some(({ usage }) => usage[name] === undefined)) continue;
      const value = wanted.reduce((sum, { usage }) => sum + milliValue(usage[name]), 0);
      readings.set(metadata.name ?? '', { value, from: Date.parse(timestamp) - (parseDuration(window) ?? 0) });
    }
    return readings;
  }

  async ofPods(metric: MetricIdentifier, labelSelector: string): Promise<Readings> {
    const items = await this.#custom('pods/*', metric, labelSelector);
    return new Map(
      items.map(({ describedObject, value }) => [describedObject.name, { value: milliValue(value), from: 0 }]),
    );
  }

  async ofObject(metric: MetricIdentifier, object: CrossVersionObjectReference): Promise<number> {
    const { plural, group } = await findKind(this.#context.client, object);
    const isNamespace = plural === 'namespaces' && !group;
    const place = isNamespace
      ? 'metrics'
      : `${group ? `${plural}.${group}` : plural}/${encodeURIComponent(object.name)}`;
    return milliValue((await this.#custom(place, metric))[0]?.value);
  }

  async external({ name, selector }: MetricIdentifier): Promise<number> {
    const reading = this.#read<MetricValue>('external.metrics.k8s.io/v1beta1', encodeURIComponent(name.toLowerCase()), {
      labelSelector: selector ? formatSelector(selector) : undefined,
    });
    const items = await explained('unable to fetch metrics from external metrics API', reading);
    if (items.length === 0) throw new Error('no metrics returned from external metrics API');
    return items.reduce((sum, { value }) => sum + milliValue(value), 0);
  }

  /** The in-process client sees the built-in metrics API, but not one that is aggregated in its place. */
  async #pods(labelSelector: string): Promise<readonly PodMetrics[]> {
    try {
      const api = this.#context.client.resource(METRICS_API, 'PodMetrics');
      return (await api.list({ namespace: this.#namespace, labelSelector })).items as unknown as PodMetrics[];
    } catch (error) {
      if (!hasReason(error, 'NotFound')) throw error;
      return this.#read(METRICS_API, 'pods', { labelSelector });
    }
  }

  async #custom(place: string, { name, selector }: MetricIdentifier, labelSelector?: string): Promise<MetricValue[]> {
    const fetch = async (): Promise<MetricValue[]> => {
      const group = (await this.#context.read?.(`/apis/${CUSTOM}`).catch(() => undefined)) as
        | { preferredVersion: { groupVersion: string } }
        | undefined;
      if (!group) throw new Error(`no custom metrics API (${CUSTOM}) registered`);
      const query = { labelSelector, metricLabelSelector: selector ? formatSelector(selector) : undefined };
      return this.#read(group.preferredVersion.groupVersion, `${place}/${encodeURIComponent(name)}`, query);
    };
    const items = await explained('unable to fetch metrics from custom metrics API', fetch());
    if (items.length === 0) throw new Error('no metrics returned from custom metrics API');
    return items;
  }

  async #read<T>(apiVersion: string, rest: string, query: Record<string, string | undefined>): Promise<T[]> {
    try {
      if (!this.#context.read) throw noSuchPath();
      const path = `/apis/${apiVersion}/namespaces/${this.#namespace}/${rest}`;
      return ((await this.#context.read(path, query)) as { items?: T[] }).items ?? [];
    } catch (error) {
      if (!hasReason(error, 'NotFound')) throw error;
      throw new Error(`${noSuchPath().message} (get ${rest.split('/')[0]}.${apiVersion.split('/')[0]})`);
    }
  }
}
