// What a run leaves behind it, as plain data.
import type { KubeObject } from '../api/object.ts';
import type { HistoryEntry } from '../history/entry.ts';

/** `COLLECTION KEY`, as the store has it. */
export type Place = string;

/** The cluster at one moment, as far as it is not as it began. */
export interface State {
  /** Undefined for what has been deleted. */
  touched: ReadonlyMap<Place, KubeObject | undefined>;
  /** What the operator or a step has written so far, as it last was. Only these are compared. */
  written: ReadonlyMap<Place, KubeObject>;
  /** Those whose status the operator has written. */
  reported: ReadonlySet<Place>;
  revision: number;
}

/** A request of the operator's that changed something. */
export interface OperatorWrite {
  phase: number;
  place: Place;
  verb: 'create' | 'update' | 'delete';
  subresource: string;
  /** A PUT, which names the version that it replaces. */
  isPut: boolean;
  object: KubeObject;
}

export interface Mishap {
  type: 'exit' | 'hot-loop';
  phase: number;
  /** Such as "exited with code 1". */
  what: string;
  object?: KubeObject;
}

/** What happened in one phase, besides writes. */
export interface PhaseRecord {
  /** Absent if the operator was down, or did not come to rest. */
  state?: State;
  /** The operator's writes that the cluster refused as invalid or forbidden. */
  refusals: string[];
  /** The writes that its role did not allow, each as a verb and a resource. */
  deniedWrites: string[];
  /** The reasons of the operator's warning Events. */
  warnings: string[];
  /** The id of the history's last entry before it. */
  after: number;
}

export interface Run {
  phases: PhaseRecord[];
  writes: OperatorWrite[];
  mishap?: Mishap;
  /** Why the plan could not be carried out. */
  notApplicable?: string;
  /** The longest that the operator took to answer a change with one of its own. */
  reactionMs: number;
  /** The longest between two changes, whoever made them. */
  gapMs: number;
  /** Whether it has listed anything at `resourceVersion=0`, which a server may answer from an old cache. */
  acceptsStale: boolean;
  /** The resources that it has watched, such as `deployments.apps`. */
  watched: ReadonlySet<string>;
  /** Only if they were asked for. */
  history: HistoryEntry[];
  log: string[];
  /** Hides the values of the run's Secrets. */
  hide(value: unknown): unknown;
}
