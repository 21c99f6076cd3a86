package telemetry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
)

// signal is a kind of telemetry, as the OTEL_* variables spell it. The SDK reads most of those
// variables, but leaves it to the program to decide whether to export at all.
type signal string

const (
	metricsSignal signal = "METRICS"
	tracesSignal  signal = "TRACES"
)

// exported reports whether the environment names OTLP as the exporter, or gives it an endpoint.
func (s signal) exported() (bool, error) {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") {
		return false, nil
	}
	_, endpoint := s.setting("ENDPOINT")
	wanted := endpoint != ""
	name := "OTEL_" + string(s) + "_EXPORTER"
	if exporters := strings.ToLower(variable(name)); exporters != "" {
		wanted = false
		for exporter := range strings.SplitSeq(exporters, ",") {
			switch exporter = strings.TrimSpace(exporter); {
			case exporter == "otlp":
				wanted = true
			case exporter == "none", exporter == "prometheus" && s == metricsSignal:
			default:
				return false, fmt.Errorf("%s names %.40q, which is not supported: use otlp or none", name, exporter)
			}
		}
	}
	if !wanted {
		return false, nil
	}
	return true, s.checkTransport()
}

// checkTransport refuses what the SDK would replace with a default, and so send to the wrong place.
func (s signal) checkTransport() error {
	if name, protocol := s.setting("PROTOCOL"); protocol != "" && protocol != "http/protobuf" {
		return fmt.Errorf("%s is %.40q, but only http/protobuf is supported: use the receiver's HTTP port, usually 4318",
			name, protocol)
	}
	if name, endpoint := s.setting("ENDPOINT"); endpoint != "" {
		// The message leaves the value out, because it may hold a password.
		if u, err := url.Parse(endpoint); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
			return fmt.Errorf("%s must be a URL such as http://otel-collector:4318", name)
		}
	}
	return nil
}

// checkHeaders, like the two checks below, refuses a setting that the exporter would go on without.
func (s signal) checkHeaders() error {
	name, pairs := s.setting("HEADERS")
	for pair := range strings.FieldsFuncSeq(pairs, func(r rune) bool { return r == ',' }) {
		_, escaped, found := strings.Cut(pair, "=")
		if _, err := url.PathUnescape(escaped); !found || err != nil {
			return fmt.Errorf("%s must be a list such as key=value,other=two%%20words", name)
		}
	}
	return nil
}

func (s signal) checkTimeout() error {
	if name, text := s.setting("TIMEOUT"); text != "" {
		if _, err := strconv.ParseUint(text, 10, 32); err != nil {
			return fmt.Errorf("%s must be a number of milliseconds", name)
		}
	}
	return nil
}

func (s signal) checkCertificates() error {
	if name, path := s.setting("CERTIFICATE"); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if !x509.NewCertPool().AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s: %s holds no PEM certificate", name, path)
		}
	}
	if name, path := s.setting("CLIENT_CERTIFICATE"); path != "" {
		keyName, keyPath := s.setting("CLIENT_KEY")
		if _, err := tls.LoadX509KeyPair(path, keyPath); err != nil {
			return fmt.Errorf("%s and %s: %w", name, keyName, err)
		}
	}
	return nil
}

// url is the signal's own endpoint as it stands, or its standard path under the common one.
func (s signal) url() string {
	if own := variable("OTEL_EXPORTER_OTLP_" + string(s) + "_ENDPOINT"); own != "" {
		return own
	}
	base := cmp.Or(variable("OTEL_EXPORTER_OTLP_ENDPOINT"), "http://localhost:4318")
	return strings.TrimSuffix(base, "/") + "/v1/" + strings.ToLower(string(s))
}

// setting returns the signal's own OTLP variable if that is set, or else the common one.
func (s signal) setting(suffix string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_" + string(s) + "_" + suffix
	if variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + suffix
	}
	return name, variable(name)
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }
