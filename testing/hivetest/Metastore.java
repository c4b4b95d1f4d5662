import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.security.sasl.Sasl;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.api.*;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;

/** Runs a metastore on the port given, and obeys commands until its input ends. */
public class Metastore {
  static BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

  public static void main(String[] args) throws Exception {
    int port = Integer.parseInt(args[0]);
    new Thread(() -> serve(args[0])).start();
    while (!listens(port)) {
      Thread.sleep(100);
    }
    TTransport socket = connect(port, args[1]);
    var client = new ThriftHiveMetastore.Client(new TBinaryProtocol(socket));
    client.get_all_databases();
    System.out.println("done");
    for (String command; (command = in.readLine()) != null; ) {
      try {
        if (command.equals("table")) {
          createTable(client);
        } else {
          addPartition(client);
        }
        System.out.println("done");
      } catch (Exception e) {
        System.out.println("failed " + e.toString().replace('\n', ' '));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  /** With a protection, the client logs in as the server has. */
  static TTransport connect(int port, String protection) throws Exception {
    TTransport socket = new TSocket("127.0.0.1", port);
    if (!protection.isEmpty()) {
      String qop = Map.of("authentication", "auth", "integrity", "auth-int", "privacy", "auth-conf").get(protection);
      socket = HadoopThriftAuthBridge.getBridge().createClient()
          .createClientTransport("hdfs/localhost@EXAMPLE.COM", "localhost", "KERBEROS", null, socket, Map.of(Sasl.QOP, qop));
    }
    socket.open();
    return socket;
  }

  static void serve(String port) {
    try {
      HiveMetaStore.main(new String[] {"-p", port});
    } catch (Throwable e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }

  static boolean listens(int port) {
    try (Socket socket = new Socket("127.0.0.1", port)) {
      return true;
    } catch (Exception e) {
      return false;
    }
  }

  /** Each argument is a line: a list of URL-encoded words. */
  static List<String> words() throws Exception {
    List<String> words = new ArrayList<>();
    for (String word : in.readLine().split(" ", -1)) {
      words.add(java.net.URLDecoder.decode(word, StandardCharsets.UTF_8));
    }
    return words.subList(1, words.size());
  }

  static Map<String, String> pairs() throws Exception {
    Map<String, String> pairs = new HashMap<>();
    for (var words = words().iterator(); words.hasNext(); ) {
      pairs.put(words.next(), words.next());
    }
    return pairs;
  }

  static List<FieldSchema> columns() throws Exception {
    List<FieldSchema> columns = new ArrayList<>();
    for (String column : words()) {
      columns.add(new FieldSchema(column.split(" ", 2)[0], column.split(" ", 2)[1], ""));
    }
    return columns;
  }

  static StorageDescriptor storage() throws Exception {
    List<String> words = words();
    StorageDescriptor storage = new StorageDescriptor();
    storage.setLocation(words.get(0).isEmpty() ? null : words.get(0));
    storage.setInputFormat(words.get(1));
    storage.setSerdeInfo(new SerDeInfo("", words.get(2), pairs()));
    return storage;
  }

  static void createTable(ThriftHiveMetastore.Client client) throws Exception {
    List<String> words = words();
    Table table = new Table();
    table.setDbName("default");
    table.setTableName(words.get(0));
    table.setTableType(words.get(1));
    table.setSd(storage());
    table.getSd().setCols(columns());
    table.setPartitionKeys(columns());
    table.setParameters(pairs());
    CreateTableRequest request = new CreateTableRequest(table);
    request.setProcessorIdentifier("hivetest");
    request.setProcessorCapabilities(List.of("HIVEMANAGEDINSERTWRITE", "HIVEFULLACIDWRITE"));
    client.create_table_req(request);
  }

  static void addPartition(ThriftHiveMetastore.Client client) throws Exception {
    List<String> words = words();
    Partition partition = new Partition();
    partition.setDbName("default");
    partition.setTableName(words.get(0));
    partition.setValues(words.subList(1, words.size()));
    partition.setSd(storage());
    partition.getSd().setCols(client.get_fields("default", words.get(0)));
    partition.setParameters(new HashMap<>());
    client.add_partition(partition);
  }
}
