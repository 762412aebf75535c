import type { DeleteOptions } from '../api/generated/meta-v1.ts';
import type { Status } from '../api/object.ts';
import { notFound } from '../api/status.ts';
import type { Action } from '../registry/authorizer.ts';
import { create } from '../registry/create.ts';
import { deleteCollection, deleteObject } from '../registry/delete.ts';
import { bodyTypeOf } from '../registry/endpoint.ts';
import { find } from '../registry/get.ts';
import { list } from '../registry/list.ts';
import {
  checkDeleteOptions,
  checkListOptions,
  checkWatchOptions,
  checkWriteOptions,
  type WriteQuery,
} from '../registry/options.ts';
import type { ApiRequest } from '../registry/request.ts';
import type { Verb } from '../registry/resource.ts';
import { update } from '../registry/update.ts';
import { decodeBody, decodeDeleteOptions } from './decode-body.ts';
import { readBody } from './http/exchange.ts';
import { bodyFormat } from './negotiation.ts';
import { patchTypeOf, patchWithBody } from './patch-body.ts';
import { Presenter } from './presenter.ts';
import type { Reply } from './reply.ts';
import type { ApiServer } from './server.ts';
import { streamWatch } from './watch-stream.ts';

/** An HTTP request that has been routed to a resource. */
export interface Call {
  server: ApiServer;
  reply: Reply;
  action: Action;
  request(query?: WriteQuery): ApiRequest;
}

function begin(call: Call, query?: WriteQuery): [ApiRequest, Presenter] {
  const request = call.request(query);
  return [request, new Presenter(call.reply, request, call.server.clock)];
}

async function beginWrite(call: Call, operation: 'Create' | 'Update') {
  const { exchange, query } = call.reply;
  const format = bodyFormat(exchange.headers['content-type'], bodyTypeOf(call.request()).shape.unstructured);
  const bytes = await readBody(exchange);
  const options = query.forWrite();
  checkWriteOptions(operation, options);
  const [request, presenter] = begin(call, options);
  const body = decodeBody(bytes, format, bodyTypeOf(request), request);
  call.reply.trail?.request(body, true);
  return { request, presenter, body };
}

/** The URL's options count only when there is no body. */
async function deleteOptions({ exchange, query, trail }: Reply): Promise<DeleteOptions> {
  const body = await readBody(exchange);
  const options = body.length
    ? decodeDeleteOptions(body, bodyFormat(exchange.headers['content-type']))
    : query.forDelete();
  if (body.length) trail?.request({ kind: 'DeleteOptions', apiVersion: 'meta.k8s.io/__internal', ...options }, false);
  checkDeleteOptions(options);
  return options;
}

export const VERB_HANDLERS: Record<Verb, (call: Call) => Promise<void>> = {
  async get(call) {
    const [request, presenter] = begin(call);
    const object = await find(request, call.reply.query.text('resourceVersion'));
    if (!object) throw notFound(request.resource, request.name);
    presenter.object(200, object);
  },
  async list(call) {
    const [request, presenter] = begin(call);
    const query = call.reply.query.forList();
    checkListOptions(query);
    await presenter.list(await list(request, query));
  },
  async watch(call) {
    const [request, { representation, show }] = begin(call);
    const query = call.reply.query.forList();
    checkWatchOptions(query, request.release);
    await streamWatch(call.server, request, call.reply, { action: call.action, query, representation, show });
  },
  async create(call) {
    const { request, presenter, body } = await beginWrite(call, 'Create');
    const answer = await create(request, body);
    if (answer.kind === 'Status') presenter.object(201, { ...answer, code: (answer as Status).code || 201 } as Status);
    else presenter.object(201, answer);
  },
  async update(call) {
    const { request, presenter, body } = await beginWrite(call, 'Update');
    const { object, created } = await update(request, body);
    presenter.object(created ? 201 : 200, object);
  },
  async patch(call) {
    const { exchange, query } = call.reply;
    const type = patchTypeOf(exchange.headers['content-type'], call.request().resource);
    const body = await readBody(exchange);
    const options = query.forWrite();
    checkWriteOptions(type === 'apply' ? 'Apply' : 'Patch', options);
    const [request, presenter] = begin(call, options);
    const { object, created } = await patchWithBody(request, type, body, options.force ?? false, call.reply.trail);
    presenter.object(created ? 201 : 200, object);
  },
  async delete(call) {
    const options = await deleteOptions(call.reply);
    const [request, presenter] = begin(call, options);
    const { answer, gone } = await deleteObject(request, options);
    presenter.object(!gone && options.orphanDependents === false ? 202 : 200, answer);
  },
  async deletecollection(call) {
    const query = call.reply.query.forList();
    checkListOptions(query);
    const options = await deleteOptions(call.reply);
    const [request, presenter] = begin(call, options);
    await presenter.list(await deleteCollection(request, query, options));
  },
};
