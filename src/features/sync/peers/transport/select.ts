import { BankError, errorMessage } from "../../../../model/error.ts";
import type { PeerIdentity } from "../identity.ts";
import { httpsTransport } from "./https.ts";
import type {
  LinkHandler,
  PeerAddress,
  PeerLink,
  Transport,
  TransportListener,
  TransportName,
} from "./port.ts";
import { formatPeerAddress, WrongKeyError } from "./port.ts";

export interface TransportOptions {
  identity: PeerIdentity;
  /** Default: QUIC, then HTTPS. */
  transport?: TransportName;
  /** Told why QUIC is not in use. */
  warn(message: string): void;
}

/** A lost first packet is sent again after a second, so this allows one loss before UDP counts as blocked. */
const QUIC_TIMEOUT_MS = 1500;
const DIAL_TIMEOUT_MS = 10_000;

async function loadQuic(): Promise<Transport> {
  try {
    return (await import("./quic.ts")).quic;
  } catch (cause) {
    throw new BankError(
      "missing_dependency",
      "QUIC needs the optional binary of @chainsafe/libp2p-quic for this platform, which did not load. Install reasoningbank with its optional dependencies",
      { cause },
    );
  }
}

export async function dialPeer(
  options: TransportOptions,
  address: PeerAddress,
  key: string,
  stop?: AbortSignal,
): Promise<PeerLink> {
  const dialWith = async (transport: Transport, timeoutMs: number) => {
    const attempt = new AbortController();
    const giveUp = () => attempt.abort(new Error(`no answer in ${timeoutMs / 1000} s`));
    const timer = setTimeout(giveUp, timeoutMs);
    stop?.addEventListener("abort", giveUp);
    try {
      stop?.throwIfAborted();
      return await transport.dial(options.identity, address, key, attempt.signal);
    } catch (error) {
      throw attempt.signal.reason ?? error;
    } finally {
      clearTimeout(timer);
      stop?.removeEventListener("abort", giveUp);
    }
  };
  if (options.transport)
    return dialWith(options.transport === "quic" ? await loadQuic() : httpsTransport, DIAL_TIMEOUT_MS);
  try {
    return await dialWith(await loadQuic(), QUIC_TIMEOUT_MS);
  } catch (error) {
    if (error instanceof WrongKeyError) throw error;
    const link = await dialWith(httpsTransport, DIAL_TIMEOUT_MS);
    options.warn(`Using HTTPS to ${formatPeerAddress(address)}, since QUIC failed (${errorMessage(error)}).`);
    return link;
  }
}

/** Listens on one port number: UDP for QUIC, and TCP for HTTPS. */
export async function listenOnTransports(
  { identity, transport, warn }: TransportOptions,
  address: PeerAddress,
  handler: LinkHandler,
): Promise<TransportListener & { transports: TransportName[] }> {
  const listenError = (error: unknown) =>
    new BankError(
      "invalid_input",
      `Cannot listen on ${formatPeerAddress(address)} (${errorMessage(error)}). Name another address or port.`,
    );
  // TCP goes first even for QUIC alone, since it is what picks a free port.
  const tcp = await httpsTransport
    .listen(identity, address, handler)
    .catch((error) => Promise.reject(listenError(error)));
  if (transport === "https") return { ...tcp, transports: ["https"] };
  if (transport === "quic") await tcp.close();
  try {
    const udp = await (await loadQuic()).listen(identity, { ...address, port: tcp.port }, handler);
    if (transport === "quic") return { ...udp, transports: ["quic"] };
    const close = async () => void (await Promise.all([udp.close(), tcp.close()]));
    return { port: tcp.port, close, transports: ["quic", "https"] };
  } catch (error) {
    if (transport === "quic") throw error instanceof BankError ? error : listenError(error);
    warn(`Listening on HTTPS alone, since QUIC failed (${errorMessage(error)}).`);
    return { ...tcp, transports: ["https"] };
  }
}
