import type { Manifest } from '../../cluster/manifest-objects.ts';
import type { OperatorWrite } from '../state.ts';

/** One thing that the user does, after which the operator should come to rest. */
export interface Phase {
  /** Such as `step1`. */
  name: string;
  /** Such as "applying small.yaml". */
  doing: string;
  /** Absent for the deletion. */
  apply?: readonly Manifest[];
}

/** A write is named by what it does and never by when, since an outside process is not deterministic. */
export interface WritePoint extends Pick<OperatorWrite, 'verb' | 'subresource'> {
  key: string;
  /** Among such writes in the phase, from 1. */
  nth: number;
}

/** What is done to the operator in one run. `phase` and `last` index the clean run's phases. */
export type Fault =
  | { type: 'kill' | 'lost-reply' | 'error' | 'conflict'; phase: number; write: WritePoint }
  | { type: 'down'; phase: number; last: number }
  | { type: 'lag'; phase: number; resource: string }
  /** After `phase`, it restarts onto the view from the end of `seen`, or from just after the deletion began. */
  | { type: 'stale'; phase: number; seen: number | 'deleting' };

export interface FaultPlan {
  id: string;
  type: Fault['type'];
  fault: Fault;
}

/** An edit, to be compared with an object that was made with the edited spec. */
export interface EditPlan {
  id: string;
  type: 'edit';
  /** What the edit is of: a field, or a step. */
  subject: string;
  /** Undefined if no value for the field is valid. */
  prepare(): Promise<EditSteps | undefined>;
}

export interface EditSteps {
  /** Such as `setting spec.replicas to 2`. */
  doing: string;
  from: readonly Manifest[];
  to: readonly Manifest[];
  /** Where the field's next edit goes from `to`. The run that makes the fresh object then serves that plan too. */
  next?: readonly Manifest[];
}

export type Plan = FaultPlan | EditPlan;

const ORDINALS = ['', 'second ', 'third '];

function writeText({ verb, subresource, key, nth }: WritePoint): string {
  const which = ORDINALS[nth - 1] ?? `${nth}th `;
  return `its ${which}${verb} of ${subresource && verb === 'update' ? `the ${subresource} of ` : ''}${key}`;
}

export function faultText(fault: Fault, phases: readonly Phase[]): string {
  const doing = (phase: number): string => phases[phase]?.doing ?? '';
  const after = `After ${doing(fault.phase)}`;
  switch (fault.type) {
    case 'kill':
      return `${after}, the operator was killed just after ${writeText(fault.write)}, and started again.`;
    case 'lost-reply':
      return `${after}, ${writeText(fault.write)} was carried out, but the operator was told that it had timed out.`;
    case 'error':
      return `${after}, ${writeText(fault.write)} was refused once, with 500.`;
    case 'conflict':
      return `${after}, someone else got in just before ${writeText(fault.write)}, which was refused with 409.`;
    case 'down': {
      const missed = phases.slice(fault.phase, fault.last + 1).map((each) => each.doing);
      return `The operator was down while ${missed.join(' and ')}, and was then started.`;
    }
    case 'lag':
      return `${after}, the operator's watch of ${fault.resource} fell behind its others, and then caught up.`;
    case 'stale': {
      const when = fault.seen === 'deleting' ? 'just after the deletion had begun' : `after ${doing(fault.seen)}`;
      return `${after}, the operator restarted, and its lists at resourceVersion=0 showed the cluster as it was ${when}, as a lagging server's do. Its watches then caught up.`;
    }
  }
}
