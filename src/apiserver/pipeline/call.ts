import type { Status, User } from '../../api/object.ts';
import { StatusError, timeout } from '../../api/status.ts';
import type { Action } from '../../registry/authorizer.ts';
import type { Interception } from '../../registry/request.ts';
import type { Trail } from '../audit/trail.ts';
import type { Reply } from '../reply.ts';

export const REQUEST_TIMEOUT_MS = 60_000;
const LONG_RUNNING = ['attach', 'exec', 'log', 'portforward', 'proxy'];
/** These take as long as the cluster's work does. */
const LONG_RUNNING_PATH = /^\/coracle\/v1\/(clock|settle|snapshot)$/;

export const requestTimedOut = (): StatusError =>
  timeout('request did not complete within requested timeout - context deadline exceeded');

/** Who makes a request. */
export interface Caller {
  user: User;
  /** The field manager of writes that name none. */
  agent: string;
  warn(text: string): void;
}

/** One request on its way through the pipeline, whether it came over HTTP or from inside the process. */
export class ApiCall {
  /** As it is authorized: a list that selects one name has that name. */
  readonly action: Action;
  /** Absent for a call from inside the process. */
  readonly http: Reply | undefined;
  readonly agent: string;
  readonly warn: Caller['warn'];
  readonly isLongRunning: boolean;
  /** Over HTTP, nobody until the request is authenticated. */
  user: User;
  isApply = false;
  isDryRun = false;
  deadlineMs = REQUEST_TIMEOUT_MS;
  /** The revision of the change that woke the controller which calls. */
  cause: number | undefined;
  trail: Trail | undefined;
  interception: Interception | undefined;
  /** Given in place of a success. */
  substitute: StatusError | undefined;
  /** What the handler resolved to, which over HTTP is nothing. */
  answer: unknown;
  /** What a filter or the handler threw. */
  failure: { error: unknown } | undefined;
  readonly #ends: (() => void)[] = [];

  constructor(action: Action, { user, agent, warn }: Caller, http?: Reply) {
    this.action = action;
    this.user = user;
    this.agent = agent;
    this.warn = warn;
    this.http = http;
    this.isLongRunning =
      action.verb === 'watch' ||
      LONG_RUNNING.includes(action.subresource) ||
      (!action.plural && LONG_RUNNING_PATH.test(action.path));
  }

  get refusal(): Status | undefined {
    return this.failure?.error instanceof StatusError ? this.failure.error.status : undefined;
  }

  /** The status code of the outcome, once there is one. */
  get code(): number {
    if (this.http?.exchange.status) return this.http.exchange.status;
    if (this.failure) return this.refusal?.code ?? 500;
    if (this.http) return 0;
    const { verb } = this.action;
    return verb === 'create' ? 201 : verb === 'get' && this.answer === undefined ? 404 : 200;
  }

  /** The call is carried out, and its caller is told that it timed out. */
  loseReply(): void {
    this.substitute = requestTimedOut();
    if (this.http) this.http.substitute = this.substitute.status;
  }

  /** Calls back once the call has its outcome, whatever that is. The last to ask is the first to be called. */
  onEnd(callback: () => void): void {
    this.#ends.push(callback);
  }

  end(): void {
    for (let callback = this.#ends.pop(); callback; callback = this.#ends.pop()) callback();
  }
}

/** Upstream words a few refusals as plain text. */
export class PlainRefusal extends StatusError {}
