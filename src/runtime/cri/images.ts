import type { Container } from '../../api/generated/core-v1.ts';
import type { Image, RegistryLogin } from '../runtime.ts';
import type { CriClient } from './client.ts';

export async function findImage(cri: CriClient, { image: name = '' }: Container): Promise<Image | undefined> {
  const { image } = await cri.call('ImageStatus', { image: { image: name } });
  return image && { name, id: image.id, bytes: Number(image.size ?? 0) };
}

export async function pullImage(
  cri: CriClient,
  container: Container,
  logins: readonly RegistryLogin[],
  signal: AbortSignal,
): Promise<Image> {
  let failure: unknown;
  for (const auth of logins.length > 0 ? logins : [undefined]) {
    try {
      await cri.call('PullImage', { image: { image: container.image }, auth }, signal);
      const image = await findImage(cri, container);
      if (image) return image;
    } catch (error) {
      failure = error;
    }
  }
  throw failure ?? new Error('the image was pulled, and is gone again');
}
