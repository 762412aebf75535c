/** An entry of a transcript less the words of a refusal. Its code and reason stay, and each cause's reason and field. */
export function withoutWording(entry) {
  const { body, status } = entry?.answer ?? {};
  if (!(status >= 400) || body?.kind !== 'Status') return entry;
  const causes = body.details?.causes?.map(({ reason, field }) => `${reason} ${field}`);
  const details = body.details && { ...body.details, causes: causes && [...new Set(causes)].sort() };
  return { ...entry, answer: { ...entry.answer, body: { ...body, message: undefined, details } } };
}
