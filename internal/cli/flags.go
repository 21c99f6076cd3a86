package cli

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/yarntrail/yarntrail/events"
)

// DefaultListen is where the HTTP API is served.
const DefaultListen = "127.0.0.1:8190"

var flagDefaults = kong.Vars{
	"topic":   events.DefaultTopic,
	"cluster": events.DefaultCluster,
	"listen":  DefaultListen,
}

// Brokers is a list of HOST:PORT.
type Brokers []string

// UnmarshalText reads a comma-separated list.
func (b *Brokers) UnmarshalText(text []byte) error {
	for broker := range strings.SplitSeq(string(text), ",") {
		var address Address
		if err := address.UnmarshalText([]byte(strings.TrimSpace(broker))); err != nil {
			return err
		}
		*b = append(*b, string(address))
	}
	return nil
}

// Address is HOST:PORT.
type Address string

// UnmarshalText refuses anything without a port number.
func (a *Address) UnmarshalText(text []byte) error {
	_, port, err := net.SplitHostPort(string(text))
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if strings.Contains(string(text), "@") { // not quoted, because it may hold a password
		return errors.New("expected HOST:PORT, with no user or password")
	}
	if err != nil {
		return fmt.Errorf("expected HOST:PORT but got %q", text)
	}
	*a = Address(text)
	return nil
}

// Topic is the name of a Kafka topic.
type Topic string

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

// UnmarshalText refuses what Kafka would.
func (t *Topic) UnmarshalText(text []byte) error {
	if !topicName.Match(text) {
		return fmt.Errorf("expected 1 to 249 letters, digits, dots, hyphens and underscores but got %q", text)
	}
	*t = Topic(text)
	return nil
}
