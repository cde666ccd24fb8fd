import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.crypto.key.KeyProvider;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Hadoop's minicluster on loopback: the name service "lake", with two NameNodes and two DataNodes.
 *
 * <p>Arguments: a directory, a port for commands and, to turn Kerberos on, a keytab. When the
 * cluster is up, DIRECTORY/conf holds what a client needs. The property "kms" names its key server.
 * The commands are in {@link #obey}.
 */
public class Cluster {
  static final String SERVICE = "lake";
  static final String PRINCIPAL = "hdfs/localhost@HCFS.TEST";

  final MiniDFSCluster cluster;
  final Deque<MiniDFSCluster.DataNodeProperties> stopped = new ArrayDeque<>();
  final Map<String, FSDataOutputStream> writers = new HashMap<>();
  int active = 0;

  public static void main(String[] args) throws Exception {
    File dir = new File(args[0]);
    Configuration client = new Configuration(false);
    Cluster self = new Cluster(dir, client, args.length > 2 ? args[2] : null);
    self.listen(Integer.parseInt(args[1]));

    File draft = new File(dir, "conf.draft");
    draft.mkdirs();
    try (OutputStream out = Files.newOutputStream(new File(draft, "core-site.xml").toPath())) {
      client.writeXml(out);
    }
    Files.move(draft.toPath(), new File(dir, "conf").toPath());
  }

  Cluster(File dir, Configuration client, String keytab) throws Exception {
    Configuration conf = new Configuration();
    conf.setLong("dfs.blocksize", 4 << 20); // so that small files cross blocks
    conf.setInt("dfs.heartbeat.interval", 1);
    conf.setInt("dfs.datanode.directoryscan.interval", -1);
    conf.setInt("dfs.datanode.scan.period.hours", -1);
    conf.setBoolean("dfs.namenode.edits.noeditlogchannelflush", true);
    conf.setBoolean("dfs.namenode.redundancy.considerLoad", false);
    conf.set("hadoop.security.key.provider.path", System.getProperty("kms"));
    if (keytab != null) {
      client.set("hadoop.security.authentication", "kerberos");
      client.set("dfs.namenode.kerberos.principal", PRINCIPAL);
      client.set("dfs.data.transfer.protection", "authentication");
      client.forEach(entry -> conf.set(entry.getKey(), entry.getValue()));
      conf.set("dfs.datanode.kerberos.principal", PRINCIPAL);
      conf.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost@HCFS.TEST");
      conf.set("dfs.namenode.keytab.file", keytab);
      conf.set("dfs.datanode.keytab.file", keytab);
      conf.setBoolean("dfs.block.access.token.enable", true);
      conf.setBoolean("ignore.secure.ports.for.testing", true); // instead of certificates for the web pages
      UserGroupInformation.setConfiguration(conf);
    }
    MiniDFSNNTopology topology =
        new MiniDFSNNTopology()
            .addNameservice(
                new MiniDFSNNTopology.NSConf(SERVICE)
                    .addNN(new MiniDFSNNTopology.NNConf("nn0"))
                    .addNN(new MiniDFSNNTopology.NNConf("nn1")));
    cluster = new MiniDFSCluster.Builder(conf, new File(dir, "data")).nnTopology(topology).numDataNodes(2).build();
    cluster.transitionToActive(active);
    cluster.waitActive();
    cluster.getFileSystem(active).setPermission(new Path("/"), new FsPermission((short) 0777));

    client.set("fs.defaultFS", "hdfs://" + SERVICE);
    client.set("dfs.replication", "2");
    client.set("dfs.nameservices", SERVICE);
    client.set("dfs.ha.namenodes." + SERVICE, "nn0,nn1");
    client.set(
        "dfs.client.failover.proxy.provider." + SERVICE,
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    for (int i = 0; i < 2; i++) {
      client.set("dfs.namenode.rpc-address." + SERVICE + ".nn" + i, "127.0.0.1:" + cluster.getNameNodePort(i));
    }
  }

  void listen(int port) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
    server.createContext(
        "/",
        exchange -> {
          int status = 200;
          String reply = "done";
          try {
            URI uri = exchange.getRequestURI();
            obey(uri.getPath().substring(1), uri.getQuery(), exchange.getRequestBody().readAllBytes());
          } catch (Exception e) {
            status = 500;
            reply = e.toString();
          }
          exchange.sendResponseHeaders(status, 0);
          exchange.getResponseBody().write(reply.getBytes(StandardCharsets.UTF_8));
          exchange.close();
        });
    server.start();
  }

  void obey(String command, String path, byte[] body) throws Exception {
    DistributedFileSystem fs = cluster.getFileSystem(active);
    switch (command) {
      case "stop-datanode" -> stopped.push(cluster.stopDataNode(0));
      case "start-datanodes" -> {
        while (!stopped.isEmpty()) {
          cluster.restartDataNode(stopped.pop(), true);
        }
        cluster.waitActive();
        cluster.triggerBlockReports();
      }
      case "fail-over" -> {
        cluster.transitionToStandby(active);
        active = 1 - active;
        cluster.transitionToActive(active);
      }
      case "write-erasure-coded" -> {
        String policy = "XOR-2-1-1024k"; // the only one that two DataNodes can hold
        fs.enableErasureCodingPolicy(policy);
        try (OutputStream out = fs.createFile(new Path(path)).recursive().ecPolicyName(policy).build()) {
          out.write("striped\n".repeat(400_000).getBytes(StandardCharsets.UTF_8));
        }
      }
      case "flush" -> { // creates the file or appends to it, and leaves it open
        if (!writers.containsKey(path)) {
          Path file = new Path(path);
          writers.put(path, fs.exists(file) ? fs.append(file) : fs.create(file));
        }
        writers.get(path).write(body);
        writers.get(path).hflush();
      }
      case "close" -> writers.remove(path).close();
      case "truncate-to-half" -> {
        Path file = new Path(path);
        fs.truncate(file, fs.getFileStatus(file).getLen() / 2);
        while (!fs.isFileClosed(file)) {
          Thread.sleep(50);
        }
      }
      case "zone-128", "zone-256" -> {
        String key = UUID.randomUUID().toString();
        int bits = Integer.parseInt(command.substring("zone-".length()));
        fs.getClient().getKeyProvider().createKey(key, new KeyProvider.Options(fs.getConf()).setBitLength(bits));
        fs.mkdirs(new Path(path));
        fs.setPermission(new Path(path), new FsPermission((short) 0777));
        fs.createEncryptionZone(new Path(path), key);
      }
      default -> throw new IllegalArgumentException(command);
    }
  }
}
