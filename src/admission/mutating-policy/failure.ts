/** Why a mutation could not be made, which a policy's `failurePolicy` may excuse. */
export class MutationFailure extends Error {}
