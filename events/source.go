package events

import (
	"fmt"
	"net/url"
	"strings"
)

// DefaultCluster names the cluster where a site has only one.
const DefaultCluster = "default"

const (
	sourcePrefix         = "/clusters/"
	maxClusterNameLength = 64
)

// Source is a CloudEvents source under /clusters/<name>/.
type Source string

// NewSource returns the source for a producer other than Yarntrail's publishers.
// The producer names "rm" and "nm/…" are theirs.
func NewSource(cluster, producer string) Source {
	return Source(sourcePrefix + cluster + "/" + producer)
}

// RMSource returns the source that all ResourceManagers of a cluster share.
func RMSource(cluster string) Source { return NewSource(cluster, "rm") }

// NMSource returns the source of the NodeManager on a host. The host is empty if unknown.
func NMSource(cluster, host string) Source {
	if host == "" {
		return NewSource(cluster, "nm")
	}
	return NewSource(cluster, "nm/"+url.PathEscape(host))
}

// Cluster returns the name of the source's cluster.
func (s Source) Cluster() (string, error) {
	rest, underClusters := strings.CutPrefix(string(s), sourcePrefix)
	name, producer, _ := strings.Cut(rest, "/")
	if !underClusters || producer == "" {
		return "", fmt.Errorf("source %.100q is not of the form /clusters/<name>/<producer>", string(s))
	}
	return name, CheckClusterName(name)
}

// CheckClusterName accepts 1 to 64 ASCII letters, digits, dots, hyphens and underscores.
func CheckClusterName(name string) error {
	forbidden := func(r rune) bool {
		letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		digit := '0' <= r && r <= '9'
		return !letter && !digit && r != '.' && r != '-' && r != '_'
	}
	if name == "" || len(name) > maxClusterNameLength || strings.ContainsFunc(name, forbidden) {
		return fmt.Errorf("cluster name %.100q must be 1 to %d letters, digits, dots, hyphens or underscores",
			name, maxClusterNameLength)
	}
	return nil
}
