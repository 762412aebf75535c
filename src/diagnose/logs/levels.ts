// A line's level, in the ways that loggers and commands say it.

/** Every line at error level has one of these, and few others do. */
export const ERROR_HINTS = String.raw`[EF]\d{4} \d|ERR|FATA|FTL|SEVERE|CRITICAL|rror|fatal|panic|Exception|"err\\?":|"level":[56]0| [EC] \| |\[(?:emerg|crit)|Unable to con`;

const KLOG_LEVEL = /([IWEF])\d{4} \d\d:\d\d:\d\d\.\d{6} /;
const LEVEL_FIELD = /(?:"(?:level|levelname|severity|log\.level)": ?"?|\blevel=)(\w+)/;
const LEVEL_WORD =
  /\b(?:TRACE|DEBUG?|DBG|INFO?|WARN(?:ING)?|WRN|ERR(?:OR?)?|FATAL?|FTL|D?PANIC|SEVERE|CRITICAL)\b|^[a-z]+(?=\t)|^[DINWEC](?= \| )|(?<=^\[)[a-z]+(?=\])/;
const GRAVE = /^(?:[cef]|err(?:or?)?|fatal?|ftl|d?panic|severe|crit(?:ical)?|emerg|[56]0)$/i;
const ROUTINE = /^(?:[di]|trace|debug?|dbg|info?|[123]0)$/i;
const COMPLAINT =
  /^(?:##\[error\]|(?:[Ee]rror|fatal)(?: from server(?: \(\w+\))?)?:|error (?:\w+ing|execution phase) |Unable to connect to |Exception in thread|[\w.]+(?:Error|Exception): )/;

/** Healthy control planes and kubelets log these as errors when they start. */
const HARMLESS =
  /watchlist request ended with an error, falling back|Found stale data, removed previous endpoints|namespaces \\?"kube-system\\?" not found|status check may not have completed yet|failed to get node info: node \S+ not found|no relationship found between node|invalid capacity 0 on image filesystem|unable to find data in memory cache|no PriorityClass with name system-node-critical|Kube-proxy configuration may be incomplete|Failed to start service controller.*no cloud provider/;

function levelOf(message: string): string | undefined {
  const head = message.slice(0, 120);
  return KLOG_LEVEL.exec(head)?.[1] ?? LEVEL_FIELD.exec(message)?.[1] ?? LEVEL_WORD.exec(head)?.[0];
}

/** `message` is without the prefixes of collectors. */
export function isError(message: string): boolean {
  const level = COMPLAINT.test(message) ? 'error' : levelOf(message);
  // In klog's JSON, an error is a line with no verbosity.
  const isGrave = level ? GRAVE.test(level) : /^\{"ts":.*"err":/.test(message) && !message.includes('"v":');
  return isGrave && !HARMLESS.test(message);
}

/** Its writer saw nothing wrong in it. */
export const isRoutine = (message: string): boolean => !COMPLAINT.test(message) && ROUTINE.test(levelOf(message) ?? '');
