const base64 = (text) => Buffer.from(text).toString('base64');

const REQUEST = base64(`-----BEGIN CERTIFICATE REQUEST-----
MIHaMIGBAgEAMB8xDTALBgNVBAoMBHRlYW0xDjAMBgNVBAMMBWFsaWNlMFkwEwYH
KoZIzj0CAQYIKoZIzj0DAQcDQgAEepKKYQdJ+Ez980g4NBP3aE6FIPKjyRW0AD2e
bEsWaEX2cDpR5R5eU+H1oixdZ82e1qPo7XKz5PbBgp0PVNdKk6AAMAoGCCqGSM49
BAMCA0gAMEUCIQDdX2W2h8dd141M9rN7ubuxo6u2pkb24c8OW1Y+uoGXiQIgQZex
r24CA7e1IeTEItrmtoFInRHMkpAEVHRCnEOD4zI=
-----END CERTIFICATE REQUEST-----
`);

const CERTIFICATE = base64(`-----BEGIN CERTIFICATE-----
MIIBbjCCARWgAwIBAgIUNMFByrR7XljLxc3LnPohSHXHSLEwCgYIKoZIzj0EAwIw
DDEKMAgGA1UEAwwBYTAgFw0yNjEyMjUwNjI1NThaGA8yMTI2MTIwMTA2MjU1OFow
DDEKMAgGA1UEAwwBYTBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABHqSimEHSfhM
/fNIODQT92hOhSDyo8kVtAA9nmxLFmhF9nA6UeUeXlPh9aIsXWfNntaj6O1ys+T2
wYKdD1TXSpOjUzBRMB0GA1UdDgQWBBRiKMp+2rk/DiU1wV3EOzeZ2Pz4BzAfBgNV
HSMEGDAWgBRiKMp+2rk/DiU1wV3EOzeZ2Pz4BzAPBgNVHRMBAf8EBTADAQH/MAoG
CCqGSM49BAMCA0cAMEQCIBYaEDymgD511niN2oOhn09BzB2wd9667Zo8VOux+Rig
AiAvLGNBCtSktK5wjxiJ9P1JEdtOo9SXu1LEBCZogI4LkA==
-----END CERTIFICATE-----
`);

const TIME = '2020-01-01T00:00:00Z';

export const samples = [
  {
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'CertificateSigningRequest',
    metadata: { name: 'request' },
    spec: {
      request: REQUEST,
      signerName: 'example.com/signer',
      expirationSeconds: 3600,
      usages: ['client auth'],
      username: 'u',
      uid: 'u',
      groups: ['g'],
      extra: { a: ['b'] },
    },
    status: {
      certificate: CERTIFICATE,
      conditions: [
        { type: 'Approved', status: 'True', reason: 'r', message: 'm', lastUpdateTime: TIME, lastTransitionTime: TIME },
        { type: 'Failed', status: 'True' },
      ],
    },
  },
];
