// Where a simulation cannot do what a real cluster would, Coracle's error or Event ends by naming the option that helps.

const HINT = / \(((?:no pod really serves this Service|if a simulated pod is to )[^()]{0,800})\)/;

/** The hint of a webhook's call that reached no server, as it stands in the message. No server can have put a secret in it. */
export const unservedHintIn = (message: string): string =>
  /^Internal error occurred: failed calling webhook "[-\w.]+": failed to call webhook: Post "[^"]*": dial tcp /.test(
    message,
  )
    ? (HINT.exec(message)?.[0] ?? '')
    : '';

/** The hint is a sentence of its own, which must be shown whole however the text is shortened. */
export function splitHint(message: string): { text: string; hint?: string } {
  const [whole, hint] = HINT.exec(message) ?? [];
  if (!whole || !hint) return { text: message };
  return { text: message.replace(whole, ''), hint: `${hint.charAt(0).toUpperCase()}${hint.slice(1)}.` };
}
