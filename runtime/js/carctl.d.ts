// What a carctl script can use. `carctl types` writes this file. All times are in milliseconds.
// biome-ignore-all lint/suspicious/noExplicitAny: a body has whatever shape its script expects

declare module "carctl" {
  /** The deployment's name. */
  export const name: string;
  /** Numbers the deployment's instances from 0. */
  export const instance: number;
  /** The deployment's config, or an empty object. */
  export const config: Record<string, any>;
  /** The runtime's monotonic clock. On a car, it is the clock of every `tick`. */
  export function now(): number;

  /** What becomes of a request, or of any other promise from this module, that fails. */
  export interface Failure extends Error {
    failureType: "TIMEOUT" | "NO_HANDLERS" | "RECIPIENT_FAILURE" | "ERROR";
    /** The code that the recipient gave, or -1. */
    failureCode: number;
  }

  export type Headers = Record<string, string | string[]>;

  export interface Message<T = any> {
    address: string;
    /** This consumer's own copy. Bytes are a Uint8Array. */
    body: T;
    /** Several values of one name are joined by ", ". */
    headers: Record<string, string>;
    /** The name of the verticle, connection or node that sent it. */
    sender: string;
    /** Answers a request. The first answer wins, and a message that is no request ignores it. */
    reply(body?: unknown, options?: { headers?: Headers }): void;
    /** Answers a request with a failure. */
    fail(code: number, text: string): void;
  }

  export interface SendOptions {
    headers?: Headers;
    /** Keeps the message from other nodes. */
    localOnly?: boolean;
  }

  export interface ConsumerOptions {
    /** Holds this many messages, and refuses more. */
    mailbox?: number;
    /** Holds the newest this many messages, and drops older ones. */
    keepLatest?: number;
    /** Hears no other node. */
    localOnly?: boolean;
  }

  export const bus: {
    /** A handler that throws, or whose promise is rejected, fails its request. */
    consumer<T = any>(
      address: string,
      handler: (message: Message<T>) => unknown,
      options?: ConsumerOptions,
    ): { unregister(): void };
    /** Goes to every consumer. Gives false if a mailbox was full. */
    publish(address: string, body?: unknown, options?: SendOptions): boolean;
    /** Goes to one consumer, each in turn. Gives false if there is none, or its mailbox is full. */
    send(address: string, body?: unknown, options?: SendOptions): boolean;
    /** Goes to one consumer, and waits for its reply: for 30 s, or the timeout. */
    request<R = any>(
      address: string,
      body?: unknown,
      options?: SendOptions & { timeout?: number },
    ): Promise<Message<R>>;
  };

  /** Starts another script, named relative to this one. It is undeployed when this one is. */
  export function deploy(
    file: string,
    options?: { name?: string; config?: object; instances?: number },
  ): Promise<{ name: string; undeploy(): Promise<void> }>;

  export interface SharedMap<V = any> {
    get(key: string): Promise<V | undefined>;
    put(key: string, value: V): Promise<void>;
    putIfAbsent(key: string, value: V): Promise<boolean>;
    /** Sets the value only if the key has one, and gives that. */
    replace(key: string, value: V): Promise<V | undefined>;
    remove(key: string): Promise<V | undefined>;
    compareAndSwap(key: string, expected: V, value: V): Promise<boolean>;
    compareAndRemove(key: string, expected: V): Promise<boolean>;
    keys(): Promise<string[]>;
    entries(): Promise<Record<string, V>>;
    size(): Promise<number>;
    clear(): Promise<void>;
  }

  export interface SharedSet<T = any> {
    add(member: T): Promise<boolean>;
    remove(member: T): Promise<boolean>;
    contains(member: T): Promise<boolean>;
    members(): Promise<T[]>;
    size(): Promise<number>;
    clear(): Promise<void>;
  }

  export interface Counter {
    get(): Promise<number>;
    /** Gives the value after adding. */
    add(delta: number): Promise<number>;
    compareAndSwap(expected: number, value: number): Promise<boolean>;
  }

  export interface Lock {
    /** Higher for each later holder. */
    token: number;
    held(): boolean;
    unlock(): void;
    /** Is told if a cluster-wide lock is lost with the link to the hub. */
    onLost(handler: (why: Failure) => unknown): void;
  }

  export interface SharedData {
    /** With a ttl, each write through this view expires after that long. */
    map<V = any>(name: string, options?: { ttl?: number }): SharedMap<V>;
    set<T = any>(name: string, options?: { ttl?: number }): SharedSet<T>;
    counter(name: string): Counter;
    /** Waits for the lock: for 10 s, or as long as given. */
    lock(name: string, options?: { wait?: number }): Promise<Lock>;
  }

  /** The data of this process, and of the whole cluster. */
  export const shared: { local: SharedData; cluster: SharedData };

  export interface HttpMessage {
    /** Names are in lower case. */
    headers: Record<string, string>;
    text(): string;
    json(): any;
    bytes(): Uint8Array;
  }

  export interface HttpRequest extends HttpMessage {
    method: string;
    path: string;
    /** The route's wildcards, such as name in "GET /hello/{name}". */
    params: Record<string, string>;
    query: Record<string, string>;
  }

  export interface HttpResponse extends HttpMessage {
    status: number;
    /** The status is from 200 to 299. */
    ok: boolean;
  }

  /** Returns, or promises, the answer: text, bytes, a value for JSON, an http.response, or nothing for 204. */
  export type HttpHandler = (request: HttpRequest) => unknown;

  const folder: unique symbol;
  export interface Files {
    [folder]: true;
  }

  export const http: {
    /** A port alone listens on loopback. Routes are patterns such as "GET /hello/{name}". */
    listen(
      address: number | string,
      routes: HttpHandler | Record<string, HttpHandler | Files>,
    ): { address: string; port: number; close(): Promise<void> };
    /** An answer with a status and headers. */
    response(status: number, body?: unknown, headers?: Headers): object;
    /** A route's handler that serves a folder, named relative to the script. */
    files(folder: string): Files;
    /** With a body, the method is POST unless given. No status is a failure. */
    fetch(
      url: string,
      options?: { method?: string; headers?: Headers; body?: unknown; timeout?: number },
    ): Promise<HttpResponse>;
  };
}

declare const console: Record<"debug" | "log" | "info" | "warn" | "error", (...values: unknown[]) => void>;
declare const __filename: string;
declare const __dirname: string;
declare function setTimeout<A extends unknown[]>(f: (...args: A) => unknown, delay?: number, ...args: A): number;
declare function setInterval<A extends unknown[]>(f: (...args: A) => unknown, period?: number, ...args: A): number;
declare function clearTimeout(id: number | undefined): void;
declare function clearInterval(id: number | undefined): void;
