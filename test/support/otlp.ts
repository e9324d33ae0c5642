const varint = (value: number): number[] =>
  value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)];

function field(number: number, ...parts: (Buffer | string)[]): Buffer {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([...varint((number << 3) | 2), ...varint(bytes.length)]), bytes]);
}

const pair = (number: number, [key, value]: [string, string]) =>
  field(number, field(1, key), field(2, field(1, value)));

/** An ExportTraceServiceRequest with one span, numbered as trace.proto has it. */
export function otlpRequest(trace: number, attributes: Record<string, string>): Buffer {
  const ids = [field(1, Buffer.alloc(16, trace)), field(2, Buffer.alloc(8, trace))];
  const span = field(2, ...ids, ...Object.entries(attributes).map((entry) => pair(9, entry)));
  return field(1, field(1, pair(1, ["service.name", "orders"])), field(2, span));
}

/** As the Collector's file exporter writes a message. */
export function framed(message: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(message.length);
  return Buffer.concat([length, message]);
}
