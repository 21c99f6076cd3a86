import java.io.File;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URL;
import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.http.HttpServer2;
import org.apache.hadoop.security.AuthenticationFilterInitializer;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authentication.client.AuthenticatedURL;
import org.apache.hadoop.security.authentication.client.KerberosAuthenticator;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.client.api.AHSClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** Hadoop's own two ends of SPNEGO. */
public class Peer {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.set("hadoop.security.authentication", "kerberos");
    conf.set("hadoop.security.group.mapping", "org.apache.hadoop.security.NullGroupsMapping");
    UserGroupInformation.setConfiguration(conf);
    if (args[0].equals("serve")) {
      serve(conf, args[1], args[2]);
    } else {
      UserGroupInformation.loginUserFromKeytabAndReturnUGI(args[1], args[2])
          .doAs((PrivilegedExceptionAction<Void>) () -> args[0].equals("get") ? get(new URL(args[3])) : report(args[3], args[4]));
    }
  }

  /** The daemons' web server and filter, before a folder of files. Its cookies last two seconds. */
  static void serve(Configuration conf, String principal, String keytab) throws Exception {
    conf.set("hadoop.http.filter.initializers", AuthenticationFilterInitializer.class.getName());
    conf.set("hadoop.http.authentication.type", "kerberos");
    conf.set("hadoop.http.authentication.kerberos.principal", principal);
    conf.set("hadoop.http.authentication.kerberos.keytab", keytab);
    conf.set("hadoop.http.authentication.token.validity", "2");
    conf.set("hadoop.http.authentication.signature.secret.file", new File("signature").getAbsolutePath());
    HttpServer2 server = new HttpServer2.Builder().setName("peer").setConf(conf).addEndpoint(URI.create("http://127.0.0.1:0")).build();
    server.start();
    System.out.println("port " + server.getConnectorAddress(0).getPort());
    server.join();
  }

  /** The client behind the yarn commands. */
  static Void report(String reader, String app) throws Exception {
    Configuration conf = new YarnConfiguration();
    conf.set("yarn.timeline-service.enabled", "true");
    conf.set("yarn.timeline-service.version", "2.0");
    conf.set("yarn.timeline-service.reader.webapp.address", reader);
    conf.set("yarn.timeline-service.http-authentication.type", "kerberos");
    AHSClient client = AHSClient.createAHSv2Client();
    client.init(conf);
    client.start();
    System.out.println("name " + client.getApplicationReport(ApplicationId.fromString(app)).getName());
    return null;
  }

  static Void get(URL url) throws Exception {
    AuthenticatedURL.Token token = new AuthenticatedURL.Token();
    HttpURLConnection connection = new AuthenticatedURL(new KerberosAuthenticator()).openConnection(url, token);
    System.out.println("status " + connection.getResponseCode() + ", token " + token.toString().replaceAll("&e=.*", ""));
    return null;
  }
}
