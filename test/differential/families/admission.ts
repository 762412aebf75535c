// Writes under random admission webhooks and policies.
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFINITIONS, established, version } from '../../compare/definitions.ts';
import { startWebhookServer } from '../../harness/webhook-server.ts';
import { playUnderAdmission } from '../admission/play.ts';
import { randomMutatingPolicy, randomPolicy, randomWebhook } from '../admission/rules.ts';
import { subjectOf } from '../custom/versions.ts';
import { builtInSubjects, drawSubjects } from '../generate/sample-subjects.ts';
import { randomSteps } from '../generate/steps.ts';
import { paced } from '../play/seconds.ts';
import { chosenRelease } from '../setting.ts';
import { ID } from '../stage.ts';

const KINDS = [
  'ConfigMap',
  'Deployment',
  'Pod',
  'HorizontalPodAutoscaler',
  'Event',
  'Namespace',
  'ServiceAccount',
  'Job',
];
const GROUP = 'admitted.example.com';
const part = { type: 'object', properties: { a: { type: 'string', default: 'x' }, n: { type: 'integer' } } };
const subresources = { status: {}, scale: { specReplicasPath: '.spec.n', statusReplicasPath: '.status.n' } };
const VERSIONS = ['v1', 'v2'].map((name) =>
  version(name, { spec: part, status: part }, { storage: name === 'v1', subresources }),
);

const things = VERSIONS.map((each) => ({
  ...subjectOf(each),
  apiVersion: `${GROUP}/${each.name}`,
  path: `/apis/${GROUP}/${each.name}/namespaces/${ID}/things`,
  resource: { group: GROUP, version: each.name, plural: 'things' },
}));
const groups = [things, things, ...(await builtInSubjects()).filter(([{ kind }]) => KINDS.includes(kind))];

const { gates, apis } = await chosenRelease();
const mutatingApi = gates.MutatingAdmissionPolicy
  ? Object.keys(apis).find((each) => apis[each].mutatingadmissionpolicies)
  : undefined;

let server;

export const family = {
  share: 12,
  concurrency: 10,
  async prepare() {
    server = await startWebhookServer();
  },
  finish: () => server.stop(),
  async install(api) {
    const spec = { group: GROUP, scope: 'Namespaced', names: { plural: 'things', kind: 'Thing' }, versions: VERSIONS };
    await api.quiet.post(DEFINITIONS, { metadata: { name: `things.${GROUP}` }, spec });
    await api.until(`${DEFINITIONS}/things.${GROUP}`, established);
    // Upstream's mutating policies look for new schemas every five seconds.
    if (mutatingApi) await sleep(7000);
  },
  generate(random) {
    const subjects = drawSubjects(random, groups);
    const resources = subjects.map(({ resource }) => resource);
    const several = (mutating) =>
      random.some('abc').map((_, index) => randomWebhook(random, resources, mutating, index));
    return {
      path: subjects[0].path,
      scope: subjects[0].labels && `run=${ID}`,
      mutating: several(true),
      validating: several(false),
      policy: random.chance(0.5) ? randomPolicy(random, resources) : undefined,
      steps: randomSteps(random, subjects),
      mutatingPolicy: mutatingApi && { api: mutatingApi, spec: randomMutatingPolicy(random, resources) },
    };
  },
  ...paced((sequence, api, tick) => playUnderAdmission(sequence, api, server, tick)),
};
