import { captured, firstMatch, ifPassing, type Signature } from './signature.ts';

export type CertificateProblem = 'expired' | 'not-yet-valid' | 'untrusted' | 'wrong-name';

/** As Go, Java, OpenSSL and Node.js say them. */
const PROBLEMS: [RegExp, CertificateProblem][] = [
  [/current time \S+ is before|CertificateNotYetValid|(?<!expired or )certificate is not yet valid/, 'not-yet-valid'],
  [
    /certificate has expired|CertificateExpired|tls: expired certificate|validity check failed|client certificate (?:in \S+ )?is expired/,
    'expired',
  ],
  [
    /certificate is (?:not )?valid for|any IP SANs|legacy Common Name|No subject alternative|[Hh]ostname mismatch|IP address mismatch|does not match certificate's altnames/,
    'wrong-name',
  ],
  [
    /signed by unknown authority|PKIX path|certificate verify failed|unable to verify the first certificate|unable to load root certificates/,
    'untrusted',
  ],
];

export const certificateProblemIn = (line: string): CertificateProblem | undefined => firstMatch(PROBLEMS, line)?.[0];

export const CERTIFICATE_WORDING: Record<CertificateProblem, string> = {
  expired: 'has expired',
  'not-yet-valid': 'is not valid yet',
  untrusted: 'is signed by an unknown authority',
  'wrong-name': 'is not valid for the name that was dialled',
};

export const CHECK_CLOCKS = 'A clock is wrong, here or where the certificate was made. Run NTP on every machine.';
const RENEW =
  'Renew it (kubeadm certs renew all, or k3s certificate rotate), restart what uses it, and copy the new kubeconfig.';

type Advice = Record<Exclude<CertificateProblem, 'not-yet-valid'>, string>;

const OWNERS: [RegExp, owner: string, Advice][] = [
  [
    /Unable to authenticate the request|client certificate/,
    'a client of the API server',
    {
      expired: RENEW,
      untrusted: 'The client has credentials of another cluster or an older CA. Give it new ones.',
      'wrong-name': RENEW,
    },
  ],
  [
    /:23(?:79|80)\b|etcd|rejected connection/,
    'etcd or its client',
    {
      expired: RENEW,
      untrusted: "See that --etcd-cafile and etcd's --trusted-ca-file name the CA that signed both sides.",
      'wrong-name': "Issue it again with the member's present address.",
    },
  ],
  [
    /:10250\b/,
    'a kubelet',
    {
      expired:
        "Turn on serverTLSBootstrap and approve the kubelet's request, or delete its kubelet.crt and restart it.",
      untrusted: 'A kubelet signs its own unless serverTLSBootstrap is on. Turn that on, and approve its request.',
      'wrong-name':
        "Turn on the kubelet's serverTLSBootstrap and approve its request. In a test cluster, give metrics-server --kubelet-insecure-tls.",
    },
  ],
  [
    /:6443\b|\/apis?[/?"]|\/version\b|to the server|cluster unreachable|[kK]ubernetesClient/,
    'the API server',
    {
      expired: RENEW,
      untrusted: "The kubeconfig has another cluster's CA, or a proxy is in between. Get the kubeconfig again.",
      'wrong-name': 'Dial a name that it has, or add this one (certSANs for kubeadm, --tls-san for k3s).',
    },
  ],
];

const ANY_ADVICE: Advice = {
  expired: 'Renew it, and restart what serves it.',
  untrusted: 'Give the client the CA that signed it.',
  'wrong-name': 'Dial a name that it has, or issue it again with this one.',
};

export const CERTIFICATES: Signature[] = [
  {
    kind: 'certificate',
    severity: 'critical',
    words: [
      'x509: cert',
      'x509: cannot validate',
      'unable to load root certificates',
      'tls: expired certificate',
      'PKIX path ',
      'CertificateExpired',
      'CertificateNotYetValid',
      'No subject alternative',
      'certificate verify failed',
      'unable to verify the first certificate',
      "does not match certificate's",
      'bootstrap client certificate',
    ],
    read(line) {
      const problem = certificateProblemIn(line);
      if (!problem) return undefined;
      const [owner, advice = ANY_ADVICE] = firstMatch(OWNERS, line) ?? [];
      const date = captured(/ is (?:after|before) (\d{4}-[-\d:T]+(?:Z|[-+][\d:]+))/, line);
      const name = captured(/, not ([-\w.:]+)|certificate for ([\w.:]+) because/, line);
      const whose = owner ?? captured(/https:\/\/([-\w.:]+)[/"]/, line) ?? 'a server';
      return {
        kind: `certificate-${problem}`,
        severity: owner ? 'critical' : 'warning',
        isMinor: problem === 'untrusted' ? ifPassing : undefined,
        seen: `The certificate of ${whose} ${CERTIFICATE_WORDING[problem]}`,
        item: date ? `${problem === 'expired' ? 'it ended' : 'it begins'} ${date}` : name,
        advice: problem === 'not-yet-valid' ? CHECK_CLOCKS : advice[problem],
      };
    },
  },
  {
    kind: 'certificate-rejected',
    severity: 'warning',
    words: ['remote error: tls: bad certificate', 'remote error: tls: unknown certificate'],
    isMinor: ifPassing,
    isOfProgram: true,
    read: () => ({
      seen: "The other side of a connection rejected this program's certificate",
      advice:
        "The other side's log says why. For a webhook, compare its configuration's caBundle with the CA of the certificate that it serves.",
    }),
  },
  {
    kind: 'certificate-missing',
    severity: 'warning',
    words: ['no serving certificate available for the kubelet'],
    isOfNode: true,
    isMinor: ifPassing,
    read: () => ({
      seen: 'A kubelet had no certificate to serve with, so logs, exec and metrics failed',
      advice: 'Approve its request: kubectl get csr shows it. With serverTLSBootstrap, nothing does so by default.',
    }),
  },
  {
    kind: 'certificate-missing',
    severity: 'critical',
    words: ['tls.crt: no such file'],
    read: () => ({
      seen: 'A server found no tls.crt to serve with',
      advice:
        'Mount the Secret that holds its certificate, or turn its webhooks off where it runs outside the cluster.',
    }),
  },
];
