// Requests to aggregated APIs for another protocol, such as those behind `exec` or a virtual machine's console.
import type { IncomingMessage } from 'node:http';
import { splice } from '../../streams/port-forward.ts';
import type { Upgrade } from '../../streams/upgrade.ts';
import { switchingProtocols } from '../http/forwarding.ts';
import type { Reply } from '../reply.ts';

/** Passes on a backend's 101, and then bytes both ways until either side closes. */
export function joinUpgraded(reply: Reply, upgrade: Upgrade, response: IncomingMessage): void {
  const { socket } = response;
  // The client may have been told of a timeout already.
  if (reply.exchange.status) return void socket.destroy();
  const near = upgrade.take();
  near.write(switchingProtocols(response));
  reply.exchange.whenOver(() => socket.destroy());
  const { trail } = reply;
  reply.trail = undefined;
  void splice(near, socket.setNoDelay()).then(() => {
    near.end();
    trail?.respond('ResponseComplete', 101);
  });
}
