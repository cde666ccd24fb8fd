import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.derby.tools.ij;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.hive.ql.txn.compactor.Worker;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Hive's metastore on Derby, and Hive itself to write and read its tables, in one process.
 *
 * <p>Arguments: the script that makes Derby's tables, the metastore's port, and a port for
 * commands. hive-site.xml is on the class path. The commands are in {@link #obey}.
 */
public class Warehouse {
  static final Semaphore written = new Semaphore(0);

  public static void main(String[] args) throws Throwable {
    HiveConf conf = new HiveConf();
    try (var derby = DriverManager.getConnection(conf.get("javax.jdo.option.ConnectionURL"))) {
      ij.runScript(derby, new FileInputStream(args[0]), "UTF-8", new ByteArrayOutputStream(), "UTF-8");
    }
    if (UserGroupInformation.isSecurityEnabled()) {
      UserGroupInformation.loginUserFromKeytab(
          conf.get("hive.metastore.kerberos.principal").replace("_HOST", "localhost"),
          conf.get("hive.metastore.kerberos.keytab.file"));
    }
    obey("run", "show databases"); // makes the default database before two can race to
    listen(Integer.parseInt(args[2]));
    HiveMetaStore.startMetaStore(
        Integer.parseInt(args[1]), HadoopThriftAuthBridge.getBridge(), MetastoreConf.newMetastoreConf());
  }

  static void listen(int port) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
    server.createContext(
        "/",
        exchange -> {
          int status = 200;
          String reply;
          try {
            String script = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
            reply = obey(exchange.getRequestURI().getPath().substring(1), script);
          } catch (Throwable e) {
            e.printStackTrace();
            status = 500;
            reply = e.toString();
          }
          exchange.sendResponseHeaders(status, 0);
          exchange.getResponseBody().write(reply.getBytes(StandardCharsets.UTF_8));
          exchange.close();
        });
    server.start();
  }

  static String obey(String command, String script) throws Exception {
    switch (command) {
      case "run" -> {
        return run(script, "");
      }
      case "abort" -> { // writes its files, and is then rolled back
        try {
          run(script, Abort.class.getName());
        } catch (Exception e) {
          if (!written.tryAcquire()) {
            throw e;
          }
        }
      }
      case "leave-open" -> { // writes its files, and never commits
        Exception[] failure = {null};
        new Thread(
                () -> {
                  try {
                    run(script, Hang.class.getName());
                  } catch (Exception e) {
                    failure[0] = e;
                    written.release();
                  }
                })
            .start();
        written.acquire();
        if (failure[0] != null) {
          throw failure[0];
        }
      }
      case "compact" -> { // does the one compaction that the script asks for
        run(script, "");
        Worker worker = new Worker();
        worker.setConf(new HiveConf());
        worker.init(new AtomicBoolean(true));
        worker.run();
      }
      default -> throw new IllegalArgumentException(command);
    }
    return "";
  }

  /** Runs statements that each end with a semicolon and a newline, and returns their rows. */
  static String run(String script, String hook) throws Exception {
    HiveConf conf = new HiveConf();
    SessionState session = SessionState.start(conf);
    StringBuilder rows = new StringBuilder();
    try {
      for (String statement : script.strip().split(";\\s*(\n|$)")) {
        if (statement.startsWith("set ")) {
          String[] pair = statement.substring("set ".length()).split("=", 2);
          conf.set(pair[0], pair[1]);
          continue;
        }
        conf.set("hive.exec.post.hooks", statement.startsWith("use ") ? "" : hook);
        conf.unset("hive.query.id");
        try (IDriver driver = DriverFactory.newDriver(conf)) {
          driver.run(statement);
          for (List<String> some = new ArrayList<>(); driver.getResults(some); some.clear()) {
            some.forEach(row -> rows.append(row).append('\n'));
          }
        }
      }
    } finally {
      session.close();
    }
    return rows.toString();
  }

  /** Hive calls a hook after a statement has written its files, and before it commits. */
  public static class Abort implements ExecuteWithHookContext {
    @Override
    public void run(HookContext context) {
      written.release();
      throw new IllegalStateException("aborting, as asked");
    }
  }

  public static class Hang implements ExecuteWithHookContext {
    @Override
    public void run(HookContext context) throws InterruptedException {
      written.release();
      Thread.sleep(Long.MAX_VALUE);
    }
  }
}
