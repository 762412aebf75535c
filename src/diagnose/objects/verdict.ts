// Gathers faults into findings: one for each fault, however many pods have it and whatever came of it.
import { keyOf } from '../../api/object.ts';
import { controllerOf } from '../../rules/ownership.ts';
import { type Finding, SEVERITIES, type Severity } from '../finding.ts';
import { splitHint } from '../hints.ts';
import { subjectOf } from '../sourced-object.ts';
import type { Inventory } from './inventory.ts';
import { createdAt, type Item } from './item.ts';
import { holderOf } from './workloads.ts';

const MAX_SEEN = 199;
const MAX_ADVICE = 500;
const MAX_QUOTE = 2000;
const MAX_EVIDENCE = 12;
/** Secrets are hidden in this much of a text before it is shortened, so that none is cut in two. */
const MAX_READ = 16 << 10;

export interface Fault {
  kind: string;
  /** A warning unless given. */
  severity?: Severity;
  /** The path in the top-most owner. */
  field?: string;
  /** The sentence after the object's name, without its full stop. */
  says: string;
  /** Begins the sentence in place of the object's name. */
  who?: string;
  advice: string;
  inferred?: string[];
  /** Faults of one workload, kind and key are one. It is the field unless given. */
  key?: string;
  since?: number;
  /** The cluster's own words. They are the evidence, and show whether another fault explains this one. */
  message?: string;
  /** Where those words are, if not in the object, and text of the file that is near them. */
  source?: Item;
  near?: string;
  /** Later faults of the workload are symptoms of this one if their kind or message has any of these. */
  explains?: string[];
  causedBy?: Finding;
}

const cut = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length - 3)}...` : text);

export class Verdict {
  readonly inventory: Inventory;
  readonly #redact: (text: string) => string;
  readonly #subjects = new Map<Finding, Set<string>>();
  readonly #byKey = new Map<string, Finding>();
  readonly #explainers = new Map<string, { finding: Finding; explains: string[] }[]>();
  readonly #troubles = new Map<string, Finding>();

  constructor(inventory: Inventory, redact: (text: string) => string) {
    this.inventory = inventory;
    this.#redact = (text) => redact(text.slice(0, MAX_READ).trim()).replace(/\s+/g, ' ');
  }

  get findings(): Finding[] {
    return [...this.#subjects].map(([finding, subjects]) => Object.assign(finding, { subjects: [...subjects] }));
  }

  /** Pods with one controller have their faults in common, even if the controller was not read. */
  #familyOf(holder: Item): string {
    const { object } = holder;
    const controller = object.kind === 'Pod' ? controllerOf(object) : undefined;
    if (!controller || controller.kind === 'Node') return subjectOf(object);
    return `${controller.kind} ${keyOf({ namespace: object.metadata.namespace, name: controller.name })}`;
  }

  /** The first finding that matters about the item or something that it owns. */
  troubleOf({ object }: Item): Finding | undefined {
    return this.#troubles.get(subjectOf(object));
  }

  /** Returns the finding that the fault became, or became a part of. */
  report(item: Item, fault: Fault): Finding {
    const holder = holderOf(this.inventory, item);
    const family = this.#familyOf(holder);
    const words = `${fault.kind} ${fault.message ?? ''}`;
    const explainers = this.#explainers.get(family) ?? [];
    const cause = explainers.find(({ explains }) => explains.some((each) => words.includes(each)))?.finding;
    const key = `${family} ${fault.kind} ${fault.key ?? fault.field}`;
    const known = this.#byKey.get(key);
    if (!known && cause) return this.absorb(cause, item, fault);

    const finding = known ?? this.#begin(holder, item, fault);
    this.#byKey.set(key, finding);
    if (!known && fault.explains) {
      explainers.push({ finding, explains: fault.explains });
      this.#explainers.set(family, explainers);
    }
    finding.start = Math.min(finding.start, fault.since || Infinity);
    finding.end = Math.max(finding.end, fault.since ?? 0);
    this.#raise(finding, fault);
    this.#note(finding, item, fault);
    return finding;
  }

  /** Makes a symptom a part of its cause's finding. A doubt stays a doubt, whatever waits for it. */
  absorb(cause: Finding, item: Item, symptom: Omit<Fault, 'advice'>): Finding {
    if (cause.severity !== 'info') {
      this.#raise(cause, symptom);
      // Programs look for a container that cannot start by this kind, whatever the reason.
      if (symptom.kind === 'start-error') cause.kind = symptom.kind;
    }
    this.#note(cause, item, symptom);
    this.#blame(cause, item);
    return cause;
  }

  /** As `absorb` if there is a cause, and otherwise as `report`. */
  reportUnder(cause: Finding | undefined, item: Item, fault: Fault): Finding {
    return cause ? this.absorb(cause, item, fault) : this.report(item, fault);
  }

  #begin(holder: Item, item: Item, fault: Fault): Finding {
    const { kind, field, says, advice, inferred = [], causedBy } = fault;
    const name = subjectOf(holder.object);
    const who = fault.who ?? (holder === item ? name : `A ${item.object.kind.replace('Pod', 'pod')} of ${name}`);
    const sentence = this.#redact(`${who} ${splitHint(says).text}`).replace(/\.$/, '');
    const places = field ? [field, field.replace(/^.*template\.spec\./, '')] : [];
    const seen = places.map((place) => `${sentence} (${place}).`).find(({ length }) => length <= MAX_SEEN);
    const time = fault.since || createdAt(item);
    const finding: Finding = {
      kind,
      severity: 'info',
      subjects: [],
      field,
      start: time,
      end: time,
      seen: seen ?? cut(`${sentence}.`, MAX_SEEN),
      inferred,
      advice: cut(this.#redact(advice), MAX_ADVICE),
      causedBy: causedBy ? [causedBy] : [],
      evidence: [],
    };
    this.#subjects.set(finding, new Set([name]));
    return finding;
  }

  #raise(finding: Finding, { severity = 'warning' }: Pick<Fault, 'severity'>): void {
    if (SEVERITIES.indexOf(severity) < SEVERITIES.indexOf(finding.severity)) finding.severity = severity;
  }

  #note(finding: Finding, item: Item, { field, says, message, source = item, near }: Omit<Fault, 'advice'>): void {
    const subject = subjectOf(item.object);
    this.#subjects
      .get(finding)
      ?.add(subjectOf(holderOf(this.inventory, item).object))
      .add(subject);
    if (finding.severity !== 'info') this.#blame(finding, item);
    // A kubelet's own words about a container have no hint, so that is in an Event beside them.
    const beside = message?.includes(' not found') ? this.inventory.events.latest(item, /^Simulated$/) : undefined;
    const hint = splitHint(message ?? '').hint ?? splitHint(beside?.message ?? '').hint;
    if (
      hint &&
      finding.advice.length <= MAX_ADVICE &&
      !finding.advice.includes('a simulate rule with') &&
      !finding.advice.includes(hint)
    )
      finding.advice += ` ${this.#redact(hint)}`;
    if (finding.evidence.length >= MAX_EVIDENCE) return;
    const text = cut(this.#redact(message || `${field ?? subject} ${says}`), MAX_QUOTE);
    finding.evidence.push(source.cite(text, near ?? message?.slice(0, 20) ?? /\w+(?=[^.]*$)/.exec(field ?? '')?.[0]));
  }

  #blame(finding: Finding, item: Item): void {
    for (const { object } of [item, ...this.inventory.ownersOf(item)])
      if (!this.#troubles.has(subjectOf(object))) this.#troubles.set(subjectOf(object), finding);
  }
}
