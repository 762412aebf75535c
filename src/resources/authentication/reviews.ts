import type { SelfSubjectReview, TokenReview, UserInfo } from '../../api/generated/authentication-v1.ts';
import type { User } from '../../api/object.ts';
import { badRequest } from '../../api/status.ts';
import { formatTime } from '../../api/time.ts';
import { defineReview } from '../review.ts';

const GROUP = 'authentication.k8s.io';
const ANONYMOUS: User = { name: 'system:anonymous', groups: ['system:unauthenticated'] };

const infoOf = ({ name, uid, groups, extra }: User): UserInfo => ({ username: name, uid, groups: [...groups], extra });

export const tokenReviews = defineReview<TokenReview>(GROUP, 'TokenReview', async (review, { tokens }) => {
  const { token, audiences = tokens.audiences } = review.spec;
  if (!token) throw badRequest('token is required for TokenReview in authentication');
  // It is read as a header would be, so a token from a file may keep its final newline.
  const [bearer] = token.trimEnd().split(' ', 1);
  const verdict = bearer ? await tokens.review(bearer, audiences) : { user: ANONYMOUS, audiences: [...audiences] };
  if ('error' in verdict) return { ...review, status: { user: {}, error: verdict.error } };
  return { ...review, status: { authenticated: true, user: infoOf(verdict.user), audiences: verdict.audiences } };
});

export const selfSubjectReviews = defineReview<SelfSubjectReview>(GROUP, 'SelfSubjectReview', (_, { user, now }) => ({
  metadata: { creationTimestamp: formatTime(now) },
  status: { userInfo: infoOf(user) },
}));
