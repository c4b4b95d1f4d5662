package org.apache.flink.util;

import gradbeam.ResidentBeam;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;

/**
 * Takes the place of Flink's class of this name in the job server, where it packs the parts of a job. This one
 * wraps each in a {@link ResidentBeam}, since Flink 2's JobManager reads the operators ahead of the settings.
 */
public class SerializedValue<T> implements Serializable {
  // The cluster reads these two as its own class's.
  private static final long serialVersionUID = -3564011643393683761L;
  private final byte[] serializedData;

  public SerializedValue(T value) throws IOException {
    this(InstantiationUtil.serializeObject(new ResidentBeam(value)));
  }

  protected SerializedValue(byte[] bytes) {
    serializedData = bytes;
  }

  public static <T> SerializedValue<T> fromBytes(byte[] bytes) {
    return new SerializedValue<>(bytes);
  }

  public byte[] getByteArray() {
    return serializedData;
  }

  public T deserializeValue(ClassLoader loader) throws IOException, ClassNotFoundException {
    return InstantiationUtil.deserializeObject(serializedData, loader);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof SerializedValue && Arrays.equals(serializedData, ((SerializedValue<?>) other).serializedData);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(serializedData);
  }
}
