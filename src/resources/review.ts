import type { KubeObject } from '../api/object.ts';
import { type BuiltIn, defineResource, type RequestContext } from '../registry/resource.ts';

/** A kind that is posted as a question, and comes back with the answer in its status. */
export function defineReview<T extends KubeObject>(
  group: string,
  kind: string,
  answer: (review: T, context: RequestContext) => T | Promise<T>,
  namespaced = false,
): BuiltIn<T> {
  return defineResource<T>({
    group,
    version: 'v1',
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced,
    verbs: ['create'],
    computed: { create: async (review, context) => answer(review, context) },
    validate() {},
    validateUpdate() {},
  });
}
