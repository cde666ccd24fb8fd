import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.io.RCFile;
import org.apache.hadoop.hive.ql.io.RCFileOutputFormat;
import org.apache.hadoop.hive.serde2.columnar.BytesRefArrayWritable;
import org.apache.hadoop.hive.serde2.columnar.BytesRefWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.xerial.snappy.SnappyFramedOutputStream;

/** HadoopWriter INPUT TIMES OUTPUT: writes INPUT, TIMES over, in the format that OUTPUT's suffix names. */
public class HadoopWriter {
  static final Configuration conf = new Configuration();

  public static void main(String[] args) throws IOException {
    byte[] text = Files.readAllBytes(Paths.get(args[0]));
    int times = Integer.parseInt(args[1]);
    Path path = new Path("file", null, args[2]);
    // The raw file system writes no .crc file, so no reader has a second checksum to verify.
    FileSystem fs = FileSystem.getLocal(conf).getRawFileSystem();
    CompressionCodecFactory codecs = new CompressionCodecFactory(conf);
    CompressionCodec deflate = codecs.getCodecByName("default");

    if (args[2].endsWith(".seq")) {
      sequenceFile(text, times, fs, path, deflate, new LongWritable());
    } else if (args[2].endsWith(".hiveseq")) {
      sequenceFile(text, times, fs, path, deflate, new BytesWritable());
    } else if (args[2].endsWith(".rc")) {
      rcFile(text, times, fs, path, deflate);
    } else {
      OutputStream file = new BufferedOutputStream(new FileOutputStream(args[2]));
      try (OutputStream out =
          args[2].endsWith(".sz")
              ? new SnappyFramedOutputStream(file)
              : codecs.getCodec(path).createOutputStream(file)) {
        // A write a line, as TextOutputFormat does, gives blocks of the usual size.
        for (int i = 0; i < times; i++) {
          split(text, 0, text.length, '\n', (n, start, end) -> out.write(text, start, end + 1 - start));
        }
      }
    }
  }

  /** Values are lines. Keys are their numbers, or empty bytes as in a Hive table. */
  static void sequenceFile(byte[] text, int times, FileSystem fs, Path path, CompressionCodec codec, Writable key)
      throws IOException {
    Text value = new Text();
    try (var file = fs.create(path);
        var out =
            SequenceFile.createWriter(
                conf,
                SequenceFile.Writer.stream(file),
                SequenceFile.Writer.keyClass(key.getClass()),
                SequenceFile.Writer.valueClass(Text.class),
                SequenceFile.Writer.compression(SequenceFile.CompressionType.BLOCK, codec))) {
      for (int i = 0; i < times; i++) {
        split(text, 0, text.length, '\n', (n, start, end) -> {
          if (key instanceof LongWritable) {
            ((LongWritable) key).set(n);
          }
          value.set(text, start, end - start);
          out.append(key, value);
        });
      }
    }
  }

  /** Rows are lines, and tabs part their cells. */
  static void rcFile(byte[] text, int times, FileSystem fs, Path path, CompressionCodec codec)
      throws IOException {
    int columns = 1;
    for (int i = 0; text[i] != '\n'; i++) {
      columns += text[i] == '\t' ? 1 : 0;
    }
    RCFileOutputFormat.setColumnNumber(conf, columns);
    RCFile.Writer out = new RCFile.Writer(fs, conf, path, null, codec);
    BytesRefArrayWritable row = new BytesRefArrayWritable(columns);
    for (int i = 0; i < times; i++) {
      split(text, 0, text.length, '\n', (line, from, to) -> {
        split(text, from, to + 1, '\t', (n, start, end) -> row.set(n, new BytesRefWritable(text, start, end - start)));
        out.append(row);
      });
    }
    out.close();
  }

  interface Piece {
    void accept(int number, int start, int end) throws IOException;
  }

  /** Hands over each piece of text[from:to] that ends at the separator or at a newline. */
  static void split(byte[] text, int from, int to, char separator, Piece piece) throws IOException {
    for (int i = from, start = from, number = 0; i < to; i++) {
      if (text[i] == separator || text[i] == '\n') {
        piece.accept(number++, start, i);
        start = i + 1;
      }
    }
  }
}
