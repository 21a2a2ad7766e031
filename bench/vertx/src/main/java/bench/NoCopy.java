package bench;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.MessageCodec;

/** Passes a local body as it is. The built-in codecs copy it for each consumer. */
final class NoCopy<T> implements MessageCodec<T, T> {
  @Override
  public T transform(T body) {
    return body;
  }

  @Override
  public void encodeToWire(Buffer buffer, T body) {
    throw new UnsupportedOperationException();
  }

  @Override
  public T decodeFromWire(int position, Buffer buffer) {
    throw new UnsupportedOperationException();
  }

  @Override
  public String name() {
    return "no-copy";
  }

  @Override
  public byte systemCodecID() {
    return -1;
  }
}
