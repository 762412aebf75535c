import { captured, firstMatch, podIn, type Signature } from './signature.ts';

const REASONS: [RegExp, why: string, advice: string][] = [
  [
    /toomanyrequests|429 Too Many|rate limit|QPS exceeded/i,
    'pulls were rate limited',
    'Log in to the registry with an imagePullSecret, or use a mirror.',
  ],
  [
    /x509: |HTTP response to HTTPS client/,
    "the registry's certificate is not trusted",
    "Give the container runtime the registry's CA, or list the registry as plain HTTP.",
  ],
  [
    /no such host|server misbehaving|lookup \S+/,
    "the registry's name did not resolve",
    "Check the image's name, and the node's DNS.",
  ],
  [
    /no match for platform|no matching manifest/,
    "it is not built for the node's platform",
    "Build it for the node's architecture.",
  ],
  [
    /access denied|unauthorized|authoriz\w+ failed|failed to authorize|40[13] (?:Unauthorized|Forbidden)|denied: |no basic auth/i,
    'the registry refused access, as it also does if there is no such repository',
    "Check the image's name, and give the pod an imagePullSecret that may read it.",
  ],
  [
    /not found|NotFound|manifest unknown/,
    'the registry has no such image or tag',
    'Correct the name or the tag, or push the image.',
  ],
  [
    /ErrImageNeverPull|pull policy of Never/,
    'it is not on the node, and its pull policy is Never',
    'Load it onto the node, or change imagePullPolicy.',
  ],
  [/InvalidImageName|invalid reference format/, 'its name is not valid', "Correct the image's name."],
  [
    /i\/o timeout|deadline exceeded|connection refused|no route to host|network is unreachable/,
    'the registry could not be reached',
    "Check the node's network and proxy settings.",
  ],
];

const IMAGE =
  /(?:[iI]mage(?: name| tag)? |image"?[=:]|reference |PullImage )"([-\w./:@]+)"|pull access denied for ([-\w./:]+)/;

export const IMAGES: Signature[] = [
  {
    kind: 'image-pull',
    severity: 'critical',
    words: [
      'ErrImagePull',
      'ImagePullBackOff',
      'ErrImageNeverPull',
      'InvalidImageName',
      'ailed to pull image',
      'failed to get sandbox image',
      'failed to pull and unpack image',
      'PullImage from image service failed',
      'Back-off pulling image',
    ],
    isInObjects: true,
    read(line) {
      // The runtime spells out the default registry and tag, and the kubelet does not.
      const image = captured(IMAGE, line)?.replace(/^docker\.io\/(?:library\/)?|:latest$/g, '');
      if (!image) return undefined;
      const [why, advice] = firstMatch(REASONS, line) ?? [];
      return {
        key: image,
        subject: podIn(line),
        seen: `The image ${image} could not be pulled${why ? `: ${why}` : ''}`,
        advice:
          advice ??
          "Check the image's name and tag, and the pod's imagePullSecrets. The pod's Events have the registry's answer.",
        isVague: !why,
      };
    },
  },
];
