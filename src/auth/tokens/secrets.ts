import { createHash } from 'node:crypto';
import type { Secret } from '../../api/generated/core-v1.ts';
import { own } from '../../base/json.ts';

/** Secrets are compared by their digests, so that the time taken says nothing about them. */
export const digest = (secret: string): string => createHash('sha256').update(secret).digest('base64');

export const secretText = ({ data }: Secret, key: string): string =>
  Buffer.from(own(data, key) ?? '', 'base64').toString();
