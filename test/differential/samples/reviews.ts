import { ID } from '../stage.ts';

const apiVersion = 'authorization.k8s.io/v1';
const requirements = [{ key: 'spec.nodeName', operator: 'In', values: ['a'] }];
const resourceAttributes = {
  verb: 'list',
  version: 'v1',
  resource: 'pods',
  fieldSelector: { requirements },
  labelSelector: { rawSelector: 'a=b' },
};
const node = { user: 'system:node:a', groups: ['system:nodes'], uid: '1', extra: { a: ['b'] } };
const nonResourceAttributes = { verb: 'get', path: '/healthz' };

export const samples = [
  { apiVersion, kind: 'SubjectAccessReview', spec: { ...node, resourceAttributes } },
  { apiVersion, kind: 'SubjectAccessReview', spec: { groups: ['system:unauthenticated'], nonResourceAttributes } },
  { apiVersion, kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } },
  {
    apiVersion,
    kind: 'LocalSubjectAccessReview',
    spec: { ...node, resourceAttributes: { ...resourceAttributes, namespace: ID } },
  },
  { apiVersion, kind: 'SelfSubjectRulesReview', spec: { namespace: ID } },
  { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview', status: { userInfo: { username: 'a' } } },
  { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', spec: { token: 'unknown', audiences: ['a'] } },
].map((sample) => ({ ...sample, metadata: {} }));
