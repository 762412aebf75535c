// The pods of generated workloads.

export const HOLD = 'example.com/hold';
export const COST = 'controller.kubernetes.io/pod-deletion-cost';

/** Ways in which a template can be, each as a merge patch of it that undoes all the others. */
const VARIANTS = {
  one: {},
  two: {},
  three: {},
  unready: { annotations: { 'coracle/ready-after': 'never' } },
  unplaceable: { spec: { nodeSelector: { 'kubernetes.io/hostname': 'nowhere' } } },
  pinned: { spec: { nodeSelector: { 'kubernetes.io/hostname': 'node-1' } } },
  refused: { spec: { priorityClassName: 'absent' } },
};

export const someVariant = ({ pick }, mayPin) =>
  pick('one', 'one', 'two', 'two', 'three', 'unready', 'unplaceable', mayPin ? 'pinned' : 'two', 'refused');

/**
 * Among pods that are equally well, upstream deletes one at random. So pods that can be told apart have different
 * deletion costs: `maker` numbers the workload.
 */
export function template(app, variant, maker, fields = {}) {
  const { annotations, spec } = VARIANTS[variant];
  const cost = String(10 * maker + Object.keys(VARIANTS).indexOf(variant));
  return {
    metadata: { labels: { app }, annotations: { [COST]: cost, ...annotations } },
    spec: {
      containers: [{ name: 'app', image: `app:${variant}`, ports: [{ name: 'web', containerPort: 8080 }] }],
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      ...spec,
      ...fields,
    },
  };
}

export function templatePatch(app, variant, maker) {
  const { metadata, spec } = template(app, variant, maker);
  return {
    metadata: { annotations: { 'coracle/ready-after': null, ...metadata.annotations } },
    spec: { nodeSelector: null, priorityClassName: null, ...spec },
  };
}

export const somePolicy = ({ pick }) => ({ propagationPolicy: pick(undefined, 'Background', 'Foreground', 'Orphan') });

/** From 5 to 30, and more often few. */
export const someLength = ({ next }) => 5 + Math.floor(26 * next() ** 2);
