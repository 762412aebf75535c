// What a simulated container does, as its pod's annotations and the cluster's rules say.

import type { Container, Pod } from '../../api/generated/core-v1.ts';
import { parseLabelQuery } from '../../api/label-query.ts';
import { meetsRequirement } from '../../api/label-selector.ts';
import { nanosOf } from '../../api/quantity.ts';
import { parseDuration } from '../../api/time.ts';
import { listAt } from '../../base/fields.ts';
import { isObject, own } from '../../base/json.ts';
import { messageOf } from '../../base/log.ts';
import { suggestion } from '../../base/suggestion.ts';
import { helmHooksOf } from '../../rules/helm-hooks.ts';
import { matchesImage } from '../../rules/image-name.ts';
import { controllerOf } from '../../rules/ownership.ts';
import { isSidecar } from '../../rules/pod-requests.ts';
import { type CreatedObject, readCreatedObject, readTlsSecret, type TlsSecret } from './creations.ts';

/** What simulated containers are to do. The outcomes are those of the `coracle/` annotations, which take precedence. */
export interface SimulationRule {
  /** Only containers with this image. `*` stands for any text, and no tag for any tag. */
  image?: string;
  /** Only pods that this label selector matches, such as `app=web`. */
  selector?: string;
  /** A duration such as `100ms`, or `never`. */
  exitAfter?: string;
  /** From 0 to 255. */
  exitCode?: number;
  /** Why the container ends or never starts, such as `OOMKilled` or `ErrImagePull`. */
  reason?: string;
  /** A duration, or `never`. */
  readyAfter?: string;
  /** What `kubectl logs` shows. */
  log?: string;
  /** The usage that the metrics API reports, such as `250m`. */
  cpu?: string | number;
  /** Such as `64Mi`. */
  memory?: string | number;
  /** Objects to create, unless they exist, when such a pod is placed on a node. */
  create?: readonly CreatedObject[];
  /** As `create`, for Secrets with a new certificate. */
  tlsSecrets?: readonly TlsSecret[];
}

export interface Outcome {
  /** Milliseconds, or Infinity. */
  exitAfter: number;
  exitCode: number;
  reason?: string;
  readyAfter: number;
  log: string;
  /** Billionths of a core. */
  cpu: number;
  /** Bytes. */
  memory: number;
}

export const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'ErrImageNeverPull', 'InvalidImageName'];
export const START_FAILURES = ['CreateContainerConfigError', 'CreateContainerError', 'RunContainerError'];
/** The reasons for which a container ends, with the exit code that each implies. */
const ENDINGS: Record<string, number> = {
  Completed: 0,
  Error: 1,
  CrashLoopBackOff: 1,
  OOMKilled: 137,
  StartError: 128,
};
const REASONS = [...Object.keys(ENDINGS), ...PULL_FAILURES, ...START_FAILURES];

const PREFIX = 'coracle/';
const SHORT_RUN_MS = 1000;
const IDLE_USAGE = { cpu: 1e6, memory: 2 ** 20 };

function refuse(expected: string): never {
  throw new Error(`must be ${expected}`);
}

function duration(text: string): number {
  const ms = text === 'never' ? Infinity : (parseDuration(text) ?? -1);
  return ms >= 0 ? ms : refuse('a duration such as 100ms, or never');
}

function nanos(text: string): number {
  try {
    const amount = Number(nanosOf(text));
    if (amount >= 0 && amount < 1e27) return amount;
  } catch {
    // Refused below, in words that name what is wanted.
  }
  return refuse('a quantity such as 250m or 64Mi');
}

const READERS: { [Field in keyof Outcome]-?: (text: string) => Outcome[Field] } = {
  exitAfter: duration,
  exitCode: (text) => (/^\d{1,3}$/.test(text) && Number(text) < 256 ? Number(text) : refuse('a number from 0 to 255')),
  reason: (text) => (REASONS.includes(text) ? text : refuse(`one of ${REASONS.join(', ')}`)),
  readyAfter: duration,
  log: (text) => text,
  cpu: nanos,
  memory: (text) => Math.ceil(nanos(text) / 1e9),
};

export const ANNOTATIONS = new Map(
  Object.keys(READERS).map((field) => [field.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`), field]),
);

function read(field: string, value: unknown, label: string): Partial<Outcome> {
  try {
    const text = typeof value === 'string' || typeof value === 'number' ? String(value) : refuse('text or a number');
    return { [field]: READERS[field as keyof Outcome](text) };
  } catch (error) {
    throw new TypeError(`${label} ${messageOf(error)}`);
  }
}

/** A rule that has been checked. */
export interface Rule {
  image?: string;
  selects(pod: Pod): boolean;
  sets: Partial<Outcome>;
  create: CreatedObject[];
  tlsSecrets: TlsSecret[];
  /** Names it in messages. */
  description: string;
}

function describe(image: string | undefined, selector: string): string {
  const terms = [...(image === undefined ? [] : [`image "${image}"`]), ...(selector ? [`selector "${selector}"`] : [])];
  return `the simulate rule for ${terms.join(' and ') || 'all pods'}`;
}

/** Supposing that the rule selects the container's pod. */
export const coversContainer = ({ image }: Rule, container: Container): boolean =>
  image === undefined || matchesImage(image, container.image ?? '');

/** Throws a TypeError that names the first fault. */
export function readRules(rules: unknown): Rule[] {
  if (!Array.isArray(rules) || !rules.every(isObject)) throw new TypeError('simulate must be a list of rules');
  return rules.map(({ image, selector = '', create = [], tlsSecrets = [], ...fields }, index) => {
    const at = `simulate[${index}]`;
    if ((image !== undefined && typeof image !== 'string') || typeof selector !== 'string')
      throw new TypeError(`the image and selector of ${at} must be text`);
    const sets: Partial<Outcome> = {};
    for (const [field, value] of Object.entries(fields)) {
      if (!Object.hasOwn(READERS, field))
        throw new TypeError(
          `${at} has no field ${field}; ${suggestion(field, ['image', 'selector', ...Object.keys(READERS), 'create', 'tlsSecrets'])}`,
        );
      if (value !== undefined) Object.assign(sets, read(field, value, `${at}.${field}`));
    }
    const creations = {
      create: listAt(create, `${at}.create`, readCreatedObject),
      tlsSecrets: listAt(tlsSecrets, `${at}.tlsSecrets`, readTlsSecret),
    };
    try {
      const terms = parseLabelQuery(selector);
      return {
        image,
        sets,
        ...creations,
        description: describe(image, selector),
        selects: (pod) => terms.every((term) => meetsRequirement(term, pod.metadata.labels)),
      };
    } catch (error) {
      throw new TypeError(`${at}.selector is not a label selector: ${messageOf(error)}`);
    }
  });
}

/** What the annotations say of the whole pod, and of one container. Throws for any that is malformed. */
function annotated({ metadata, spec }: Pod, container: string): [Partial<Outcome>, Partial<Outcome>] {
  const whole = {};
  const one = {};
  for (const key in metadata.annotations) {
    if (!key.startsWith(PREFIX)) continue;
    const [name = '', target, ...rest] = key.slice(PREFIX.length).split('.');
    const field = ANNOTATIONS.get(name);
    if (!field || rest.length)
      throw new Error(`annotation ${key} is unknown; after ${PREFIX} may come ${[...ANNOTATIONS.keys()].join(', ')}`);
    const containers = [spec.initContainers, spec.containers, spec.ephemeralContainers];
    if (target !== undefined && !containers.some((list) => list?.some((each) => each.name === target)))
      throw new Error(`annotation ${key} names a container that the pod does not have`);
    const value = read(field, metadata.annotations[key], `annotation ${key}`);
    if (target === undefined || target === container) Object.assign(target ? one : whole, value);
  }
  return [whole, one];
}

/** Whether a container that fails after so long is gone before a probe could have found it ready. */
function failsUnprobed({ startupProbe, readinessProbe }: Container, exitAfter: number): boolean {
  return [startupProbe, readinessProbe].some(
    (probe) => probe && exitAfter <= Math.max(SHORT_RUN_MS, (probe.initialDelaySeconds ?? 0) * 1000),
  );
}

/** Whether a Job or Helm waits for the pod to end. */
export const isAwaited = (pod: Pod): boolean =>
  controllerOf(pod)?.kind === 'Job' || (pod.spec.restartPolicy !== 'Always' && helmHooksOf(pod).length > 0);

/** What is said of a whole pod holds for its main containers, which share its usage between them. */
export function outcomeOf(pod: Pod, container: Container, rules: readonly Rule[]): Outcome {
  const mains = pod.spec.containers ?? [];
  const position = mains.findIndex(({ name }) => name === container.name);
  const part = (total: number): number => Math.floor((total + position) / mains.length);
  const given: Partial<Outcome> = {};
  const forPod = (sets: Partial<Outcome>): void => {
    if (position < 0) return;
    Object.assign(given, sets);
    for (const field of ['cpu', 'memory'] as const) if (sets[field]) given[field] = part(sets[field]);
  };

  forPod(IDLE_USAGE);
  for (const { image, selects, sets } of rules) {
    if (!selects(pod)) continue;
    if (image === undefined) forPod(sets);
    else if (matchesImage(image, container.image ?? '')) Object.assign(given, sets);
  }
  const [whole, one] = annotated(pod, container.name);
  forPod(whole);
  Object.assign(given, one);

  const exitCode = given.exitCode ?? own(ENDINGS, given.reason ?? '');
  const isInit = !isSidecar(container) && pod.spec.initContainers?.some(({ name }) => name === container.name);
  const finishes = exitCode !== undefined || (position >= 0 && isAwaited(pod));
  const exitAfter = isInit || given.reason === 'StartError' ? 0 : finishes ? SHORT_RUN_MS : Infinity;
  const readyAfter = exitCode && failsUnprobed(container, given.exitAfter ?? exitAfter) ? Infinity : 0;
  return { exitAfter, readyAfter, log: '', cpu: 0, memory: 0, ...given, exitCode: exitCode ?? 0 };
}
