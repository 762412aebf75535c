/** A warning about a field, less what it says of it. */
const subjectOf = (warning) => /^299 - "((?:spec|status|template)\.\S+): /.exec(warning)?.[1] ?? warning;

/**
 * An entry of a transcript less the words of a refusal or a warning. A refusal's code and reason stay, and each cause's
 * reason and field. A warning's field stays.
 */
export function withoutWording(entry) {
  const { body, status, warnings } = entry?.answer ?? {};
  const answer = warnings ? { ...entry.answer, warnings: warnings.map(subjectOf).sort() } : entry?.answer;
  if (!(status >= 400) || body?.kind !== 'Status') return warnings ? { ...entry, answer } : entry;
  const causes = body.details?.causes?.map(({ reason, field }) => `${reason} ${field}`);
  const details = body.details && { ...body.details, causes: causes && [...new Set(causes)].sort() };
  return { ...entry, answer: { ...answer, body: { ...body, message: undefined, details } } };
}
