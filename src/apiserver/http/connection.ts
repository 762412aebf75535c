// What the servers of both versions of HTTP share.
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { perObject } from '../../base/lazy.ts';
import type { Peer } from '../../registry/authenticator.ts';
import type { Exchange } from './exchange.ts';

export type Handle = (exchange: Exchange) => void;

export const MAX_HEADER_BYTES = 1024 * 1024;
/** Upstream's. */
export const HEADERS_TIMEOUT_MS = 32_000;

/** A client's broken connection is its own business: each stream learns of it by being closed. */
export const ignore = (): void => {};

export const peerOf = perObject((socket: Socket): Peer => {
  const secure = socket as TLSSocket;
  return {
    address: socket.remoteAddress ?? '',
    certificate: secure.getPeerX509Certificate(),
    verified: secure.authorized,
  };
});
