import com.ning.compress.lzf.LZFInputStream;
import com.ning.compress.lzf.LZFOutputStream;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import net.jpountz.lz4.LZ4BlockInputStream;
import net.jpountz.lz4.LZ4BlockOutputStream;

/** SparkCodec write FILE TEXT, or read FILE: the streams of Spark's event logs, by FILE's suffix. */
public class SparkCodec {
  static final int SPARKS_LZ4_BLOCK = 32 << 10;

  public static void main(String[] args) throws IOException {
    boolean lzf = args[1].endsWith(".lzf");
    InputStream in;
    OutputStream out;
    if (args[0].equals("write")) {
      OutputStream file = new BufferedOutputStream(new FileOutputStream(args[1]));
      in = new FileInputStream(args[2]);
      out = lzf ? new LZFOutputStream(file) : new LZ4BlockOutputStream(file, SPARKS_LZ4_BLOCK);
    } else {
      InputStream file = new BufferedInputStream(new FileInputStream(args[1]), 1 << 20);
      boolean stopAfterFirstStream = false;
      in = lzf ? new LZFInputStream(file) : new LZ4BlockInputStream(file, stopAfterFirstStream);
      out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 20);
    }
    try (in; out) {
      in.transferTo(out);
    }
  }
}
