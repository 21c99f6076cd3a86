package release

import (
	"fmt"
	"testing"

	"github.com/yarntrail/yarntrail/test/rig"
)

// shardConfig has the grants that the first release asked for. An upgrade must do with them.
const shardConfig = `<users><writer><password>pw</password><profile>default</profile><grants>
		<query>GRANT ALL ON %[1]s.*, ALL ON %[1]s_local.*, TABLE ENGINE ON *</query>
		<query>GRANT SELECT ON system.clusters</query><query>GRANT READ, WRITE ON REMOTE</query></grants></writer></users>
	<remote_servers><pair><secret>shared</secret>
		<shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>
		<shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard></pair></remote_servers>`

// startShards returns one database as seen from each host of the cluster "pair".
func startShards(t *testing.T, name string) (hosts []Database) {
	ports := []int{rig.FreePort(t), rig.FreePort(t)}
	for _, port := range ports {
		server := rig.StartClickHouseAt(t, port, fmt.Sprintf(shardConfig, name, ports[0], ports[1]))
		hosts = append(hosts, Database{Server: server.Server, Database: rig.Database{Name: name, DSN: fmt.Sprintf("clickhouse://writer:pw@127.0.0.1:%d/%s", port, name)}})
	}
	return hosts
}
