import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.api.*;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/**
 * The metastore of Hive 2 or 3, whichever is on the class path. Their own servers cannot be kept to
 * loopback, and their Hive does not run on this Java, so its two tables are made by hand.
 *
 * <p>Arguments: a port, and an empty directory for the tables, whose files are left to the test.
 * Of the writes to the table "orders", 1 to 7 are committed, 8 is aborted and 9 is open. The table
 * "days" has the partitions day=1 and day=2.
 */
public class OldMetastore {
  static final String IO = "org.apache.hadoop.hive.ql.io.";

  public static void main(String[] args) throws Exception {
    HiveConf conf = new HiveConf();
    Method prepare = method(TxnDbUtil.class, "prepDb");
    prepare.invoke(null, prepare.getParameterCount() == 0 ? new Object[0] : new Object[] {conf});
    HiveMetaStore.HMSHandler hive = new HiveMetaStore.HMSHandler("old", conf);

    Table orders = table("orders", args[1], List.of(), Map.of("transactional", "true"));
    hive.create_table(orders);
    for (long id : hive.open_txns(new OpenTxnRequest(9, "hive", "localhost")).getTxn_ids()) {
      allocateWrite(hive, id);
      if (id == 8) {
        hive.abort_txn(new AbortTxnRequest(id));
      } else if (id < 8) {
        hive.commit_txn(new CommitTxnRequest(id));
      }
    }
    Table days = table("days", args[1], List.of(new FieldSchema("day", "int", "")), Map.of());
    hive.create_table(days);
    for (String day : List.of("1", "2")) {
      hive.append_partition("default", "days", List.of(day));
    }

    TServerSocket socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(new ThriftHiveMetastore.Processor<>(hive))).serve();
  }

  static Table table(String name, String dir, List<FieldSchema> keys, Map<String, String> properties) {
    List<FieldSchema> columns = List.of(new FieldSchema("id", "int", ""), new FieldSchema("name", "string", ""));
    StorageDescriptor storage =
        new StorageDescriptor(
            columns, "file:" + dir + "/" + name, IO + "orc.OrcInputFormat", IO + "orc.OrcOutputFormat", false, 1,
            new SerDeInfo(name, IO + "orc.OrcSerde", new HashMap<>()), List.of("id"), new ArrayList<>(), new HashMap<>());
    return new Table(name, "default", "hive", 0, 0, 0, storage, keys, new HashMap<>(properties), null, null, "MANAGED_TABLE");
  }

  /** In Hive 2 a write has its transaction's id, and there is no such call. */
  static void allocateWrite(Object hive, long transaction) throws Exception {
    Method allocate = method(hive.getClass(), "allocate_table_write_ids");
    if (allocate != null) {
      Object request = allocate.getParameterTypes()[0].getConstructor(String.class, String.class).newInstance("default", "orders");
      method(request.getClass(), "setTxnIds").invoke(request, new ArrayList<>(List.of(transaction)));
      allocate.invoke(hive, request);
    }
  }

  static Method method(Class<?> type, String name) {
    return List.of(type.getMethods()).stream().filter(m -> m.getName().equals(name)).findFirst().orElse(null);
  }
}
