// Steps on objects that own each other.
import { clusterName, KINDS } from './kinds.ts';
import { HOLD, template } from './templates.ts';

const OWNER_KINDS = [
  'ConfigMap',
  'ConfigMap',
  'Secret',
  'Widget',
  'Widget',
  'Gadget',
  'ClusterRole',
  'Deployment',
  'Pod',
];

function contentOf(kind, name) {
  const pod = template(name, 'one', 0);
  if (kind === 'Pod') return { spec: pod.spec };
  return kind === 'Deployment'
    ? { spec: { selector: { matchLabels: { app: name } }, template: pod, progressDeadlineSeconds: 86_400 } }
    : {};
}

/** A reference as people get it wrong. */
function oddities({ pick }, { apiVersion, kind }) {
  const inVersion = (version) => ({ apiVersion: apiVersion.replace(/v1$/, version) });
  return pick(
    { kind: kind.toLowerCase() },
    { kind: kind.toUpperCase() },
    { kind: 'Unheard' },
    inVersion('v1beta1'),
    inVersion(pick('v1alpha1', 'v1beta2')),
    { uid: 'none' },
    { name: 'nobody', uid: 'none' },
  );
}

function referenceTo(random, { kind, name }, isBlocking, isOdd) {
  return {
    apiVersion: KINDS[kind].apiVersion,
    kind,
    name,
    uid: `${kind} ${name}`,
    blockOwnerDeletion: isBlocking || random.pick(true, false, undefined),
    ...(isOdd && oddities(random, { ...KINDS[kind], kind })),
  };
}

/**
 * Upstream may let an owner go from the foreground before or after it looks at a dependent that does not block it. The
 * end is the same only if that owner is then gone, and the dependent owns nothing. So a sequence has one of these shapes:
 *   blocking    every reference blocks
 *   background  nothing is deleted in the foreground
 *   star        there is one owner, which nothing holds
 */
const SHAPES = ['blocking', 'blocking', 'background', 'star'];

export function ownerSteps(random) {
  const { pick, chance } = random;
  const shape = pick(...SHAPES);
  const subjects = [...'abcdef'].slice(0, pick(3, 4, 6)).map((letter, index) => {
    const kind = shape === 'star' && index === 0 ? pick('ConfigMap', 'Widget', 'Gadget') : pick(...OWNER_KINDS);
    return { kind, name: KINDS[kind].namespaced ? letter : clusterName(letter) };
  });
  const made = new Set();
  const deleted = new Set();
  /** Upstream goes back to an odd reference at growing intervals, so when it would notice an edit is unknown. */
  const retried = new Set();
  const policies = [undefined, 'Background', 'Orphan', ...(shape === 'background' ? [] : ['Foreground', 'Foreground'])];

  /** Owners come earlier in the list. Where a cycle is broken depends on which member upstream looks at first. */
  function ownersFor(subject) {
    const earlier = subjects.slice(0, Math.min(subjects.indexOf(subject), shape === 'star' ? 1 : Infinity));
    const isLawful = ({ kind }) => KINDS[subject.kind].namespaced || !KINDS[kind].namespaced;
    const candidates = earlier.filter((each) => made.has(each) && (isLawful(each) || chance(0.2)));
    const chosen = chance(0.6) ? candidates.slice(-1) : random.some(candidates).slice(0, 2);
    // A Deployment has dependents of its own.
    const isBlocking = shape === 'blocking' || (shape === 'star' && subject.kind === 'Deployment');
    return chosen.map((owner) => {
      const isOdd = isLawful(owner) && chance(0.15);
      if (isOdd) retried.add(subject);
      return referenceTo(random, owner, isBlocking, isOdd);
    });
  }

  function finalizersFor(subject) {
    if (shape === 'star' && subject === subjects[0]) return null;
    return pick(
      null,
      null,
      null,
      [HOLD],
      [HOLD],
      [shape === 'blocking' ? pick('orphan', 'foregroundDeletion') : 'orphan'],
    );
  }

  return () => {
    const subject = (chance(0.7) && subjects.find((each) => !made.has(each))) || pick(...subjects);
    const { kind, name } = subject;
    if (!made.has(subject) || deleted.delete(subject)) {
      const { spec } = contentOf(kind, name);
      // What runs pods would race with the collector, if it came with an owner that had gone.
      const metadata = { name, finalizers: finalizersFor(subject), ownerReferences: spec ? [] : ownersFor(subject) };
      made.add(subject);
      return { kind, create: { metadata, spec } };
    }
    const roll = random.next();
    if (roll < 0.3 && !retried.has(subject))
      return { kind, name, patch: { metadata: { ownerReferences: ownersFor(subject) } } };
    if (roll < 0.5) return { kind, name, patch: { metadata: { finalizers: finalizersFor(subject) } } };
    if (chance(0.6)) deleted.add(subject);
    return { kind, name, delete: { propagationPolicy: pick(...policies) } };
  };
}
