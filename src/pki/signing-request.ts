import type { SigningRequest } from './pkcs10.ts';

export type { SigningRequest };

/** Reads the `spec.request` of a CertificateSigningRequest. Few clusters see one, so the parser is loaded only now. */
export async function parseSigningRequest(base64: string | null | undefined): Promise<SigningRequest> {
  const { parsePkcs10 } = await import('./pkcs10.ts');
  return parsePkcs10(Buffer.from(base64 ?? '', 'base64').toString());
}
