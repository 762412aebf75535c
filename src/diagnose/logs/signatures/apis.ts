// APIs that are missing, down or busy.
import { parseDuration } from '../../../api/time.ts';
import { isRoutine } from '../levels.ts';
import { captured, ifPassing, type Signature, says } from './signature.ts';

const INSTALL =
  'Install its CustomResourceDefinition first, and wait until that is Established. Check that it serves this version.';
const BUILT_IN =
  /^(?:v1$|(?:apps|batch|policy|extensions|autoscaling|(?:networking|rbac\.authorization|apiextensions|admissionregistration|storage|flowcontrol\.apiserver|certificates|discovery|scheduling)\.k8s\.io)\/)/;

function missing(what: string, version = ''): ReturnType<Signature['read']> {
  return BUILT_IN.test(version)
    ? {
        kind: 'api-removed',
        seen: `The cluster does not serve ${what} in ${version}`,
        advice: 'Use the version that kubectl api-resources shows for it.',
      }
    : {
        key: version.split('/')[0],
        seen: 'The cluster has no CRD for what was asked for',
        item: `${what}${version && ` in ${version}`}`,
        advice: INSTALL,
      };
}

function readMissing(line: string): ReturnType<Signature['read']> {
  const [, kind, version] = /no matches for kind "(\w+)" in (?:versions? \[?|group )"([-\w./]+)"/.exec(line) ?? [];
  if (kind) return missing(kind, version);
  const [, groupVersion, resource] = /no matches for ([-\w.]+\/\w*), (?:Resource|Kind)=(\w*)/.exec(line) ?? [];
  if (groupVersion) return missing(resource || 'any kind', groupVersion.replace(/\/$/, ''));
  const group = captured(
    /failed to find API group "([-\w.]+)"|server APIs: ([-\w.]+\/\w+): the server could not find/,
    line,
  );
  if (group) return group.includes('metrics.k8s.io') ? undefined : missing('any kind', group);
  const type = captured(
    /have a resource type "([-\w.]+)"|to list (?:\*\w+\.)?([A-Z]\w+): the server could not find/,
    line,
  );
  // The garbage collector and quotas watch a CRD for a while after it has been deleted.
  if (type) return type === 'PartialObjectMetadata' ? undefined : missing(type);
  const asked = captured(/requested resource \((?:get|post) (\w+\.[-\w.]+)\)/, line);
  return asked && !asked.includes('metrics.k8s.io') ? missing(asked) : undefined;
}

export const APIS: Signature[] = [
  {
    kind: 'missing-crd',
    severity: 'critical',
    words: [
      'no matches for ',
      'could not find the requested resource',
      "doesn't have a resource type",
      'failed to find API group',
    ],
    read(line) {
      const wording = readMissing(line);
      // Operators ask for the kinds of optional integrations, and go on without them.
      return wording && isRoutine(line) ? { ...wording, severity: 'info', isVague: true } : wording;
    },
  },
  {
    kind: 'api-unavailable',
    severity: 'warning',
    words: [
      'failing or missing response from',
      'complete list of server APIs',
      'stale GroupVersion discovery',
      'to discover some groups',
      "couldn't get resource list for",
      'loading OpenAPI spec for',
      'currently unable to handle the request',
    ],
    isMinor: ifPassing,
    read(line) {
      const [, version, group] = /\b(v\d\w*)\.([-\w.]+)"? failed with/.exec(line) ?? [];
      const name =
        group ??
        captured(
          /(?:server APIs: |discovery: |resource list for |map\[)([-\w.]+)\/v\d|handle the request \(get \w+\.([-\w.]+)/,
          line,
        );
      // Then it was the API server itself that did not answer.
      if (!name || (!version && /dial tcp/.test(line))) return undefined;
      return {
        seen: `The aggregated API ${name} was not available`,
        advice:
          'Find its Service with kubectl get apiservices, and repair its pods or delete the APIService. Until then discovery fails, and no namespace can be deleted.',
      };
    },
  },
  {
    kind: 'client-throttling',
    severity: 'warning',
    words: ['client-side throttling', 'Throttling request took', 'client rate limiter Wait returned an error'],
    // Discovery alone makes a client wait for a second or two.
    isMinor: ({ lines, longestMs }) => longestMs > 0 && longestMs < 5000 && lines < 20,
    isOfProgram: true,
    read(line) {
      const ms = parseDuration(captured(/(?:Waited for |request took |delay"?[=:] ?")([\d.hmsµ]+)/, line) ?? '');
      // A request whose time had run out anyway fails in the limiter too.
      if (!ms && !line.includes('would exceed context deadline')) return undefined;
      return {
        ms,
        seen: "Requests were held back by the client's own rate limit (client-side throttling)",
        advice: "Raise the client's QPS and burst, or read from a cache. The API server is not what is slow.",
      };
    },
  },
  {
    kind: 'apiserver-throttling',
    severity: 'warning',
    words: [
      'has received too many requests',
      'Too many requests, please try again',
      '(TooManyRequests)',
      '" resp=429',
      'due to server-side throttling',
      'Got a Retry-After',
    ],
    isMinor: ({ lines, hasPassed }) => hasPassed && lines < 10,
    read: says(
      'The API server turned requests away with 429 (API Priority and Fairness)',
      'Find the busy client in apiserver_flowcontrol_rejected_requests_total. Slow it down, or give this one a FlowSchema with a larger share.',
      // A budget refuses an eviction with 429 too, and so does a watch cache that is being filled.
      /^(?!.*(?:disruption budget|\/eviction|re\)initializing))/,
    ),
  },
  {
    kind: 'object-too-large',
    severity: 'warning',
    words: ['etcdserver: request is too large', 'Request entity too large', 'annotations: Too long'],
    read: (line) =>
      line.includes('annotations: Too long')
        ? {
            seen: "An object's annotations were over 256 KiB",
            advice: 'Use kubectl apply --server-side, which keeps no copy of the object in an annotation.',
          }
        : {
            seen: 'An object was too large to store',
            advice: 'Keep it under 1.5 MiB, by splitting it or by keeping its data elsewhere.',
          },
  },
  {
    kind: 'cache-sync-timeout',
    severity: 'critical',
    words: ['timed out waiting for cache', 'Informer to sync'],
    isOfProgram: true,
    read: says(
      'A controller gave up waiting for its caches to fill',
      'A list kept failing. Look earlier in its log for a missing CRD, a refusal by RBAC or a conversion webhook.',
      /timed out waiting for cache|Timeout: failed waiting for/,
    ),
  },
];
