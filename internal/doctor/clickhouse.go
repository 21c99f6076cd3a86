package doctor

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/yarntrail/yarntrail/internal/store"
	"github.com/yarntrail/yarntrail/internal/store/migrate"
)

// Servers judges the hosts of ClickHouse. The advice is for errors of connecting.
func Servers(survey store.Survey, withAdvice func(error) error) (found Findings) {
	for _, host := range survey.Hosts {
		name := host.Address
		if host.Shard > 0 {
			name += fmt.Sprintf(" (shard %d)", host.Shard)
		}
		switch role, missing := judgeGrants(host.Grants, survey.Database, survey.Layout); {
		case errors.Is(host.Err, store.ErrTooOld):
			found.add(Problem, "upgrade it", "%s: %s", name, host.Err)
		case host.Version == "" && host.Shard > 0:
			found.add(Problem, "start it and create the users there or, if it is lost, replace it as docs/operators/scaling.md says", "%s: %s", name, firstLine(host.Err))
		case host.Version == "":
			found.add(Problem, "", "%s: %s", name, firstLine(withAdvice(host.Err)))
		case len(missing) > 0 && (host.Err == nil || host.Grants != nil):
			found.add(Problem, "GRANT "+strings.Join(missing, ", ")+" TO this user", "%s: this user lacks grants that %s needs", name, role)
		case host.Err != nil:
			found.add(Problem, "", "%s: %s", name, firstLine(host.Err))
		default:
			found.ok("%s is version %s, and this user has the grants of %s", name, host.Version, role)
			found = append(found, replica(name, host, survey)...)
		}
	}
	if survey.Layout.Cluster != "" && len(survey.Hosts) > 0 && survey.Hosts[0].Shard == 0 {
		found.add(Warning, "run this as the collector's user too", "the other hosts of cluster %s were not checked", survey.Layout.Cluster)
	}
	return append(found, majorities(survey.Hosts)...)
}

func majorities(hosts []store.HostSurvey) (found Findings) {
	down := map[uint32]int{}
	for _, host := range hosts {
		if host.Shard == 0 || host.Version != "" && host.ReadOnly == 0 {
			continue
		}
		if down[host.Shard]++; down[host.Shard] == (host.ShardReplicas+1)/2 {
			found.add(Problem, "bring its hosts back before the topic's retention runs out", "shard %d lacks a majority of its hosts, so nothing is being stored, and events wait in Kafka", host.Shard)
		}
	}
	return found
}

func replica(name string, host store.HostSurvey, survey store.Survey) (found Findings) {
	if skew := host.Clock.Abs(); skew > time.Second {
		found.add(Warning, "run NTP on both, since clocks tell which publishers are silent and which replicas lag", "%s: its clock is %s off this machine's", name, skew.Round(time.Second))
	}
	switch {
	case !survey.Layout.Replicated || !survey.Made:
	case host.Tables == 0:
		found.add(Problem, "restart a collector, which creates them", "%s has no tables", name)
	case host.ReadOnly > 0:
		found.add(Problem, "see whether Keeper runs, and what system.replicas says there", "%s: %s are read-only", name, counted(host.ReadOnly, "table"))
	case float64(host.Delay) >= migrate.BehindAfter.Seconds():
		found.add(Problem, "unless it is catching up, see system.replication_queue there", "%s is %d s behind, and answers no reads", name, host.Delay)
	case host.Shard > 0 && host.Registered > uint64(host.ShardReplicas):
		found.add(Problem, "run SYSTEM DROP REPLICA for the others, which count towards each insert's majority",
			"%s: Keeper lists %d replicas of its shard, and remote_servers %d", name, host.Registered, host.ShardReplicas)
	case host.ShardReplicas == 1:
		found.add(Warning, "add a replica", "%s has the only copy of its shard", name)
	}
	return found
}
