import { createHash } from 'node:crypto';
import { scrubber } from '../harness/scrub.ts';

const fingerprint = (value) =>
  createHash('sha256')
    .update(JSON.stringify(scrubber()(value)))
    .digest('hex')
    .slice(0, 12);

const summary = ({ metadata: { generation, labels, annotations }, ...rest }) => ({
  generation,
  labels,
  annotations,
  rest: fingerprint(rest),
});

/** A refusal in full, and otherwise `pick` of the object: by default a fingerprint, which keeps recordings small. */
export const digest = ({ status, warnings, body }, pick = summary) => ({
  status,
  warnings,
  answer: status < 300 ? pick(body) : body.message,
});

/** Compares the answer to a dry run of creating `object`. */
export async function attempt(api, label, plural, object, apiVersion = 'v1') {
  api.note(label, digest(await api.quiet.post(`${api.path(apiVersion, plural)}?dryRun=All`, object)));
}
