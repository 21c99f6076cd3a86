package telemetry

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const defaultExportTimeout = 10 * time.Second

// spanClient posts spans as OTLP. It stands in for otlptracehttp, which links all of gRPC
// and so costs every node's publisher 3 MB, whether it traces or not.
type spanClient struct {
	url    string
	header http.Header
	http   *http.Client
}

func newSpanClient() (*spanClient, error) {
	header, headerErr := spanHeader()
	timeout, timeoutErr := spanTimeout()
	config, tlsErr := spanTLS()
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}
	client := &spanClient{url: tracesSignal.url(), header: header, http: &http.Client{Transport: transport, Timeout: timeout}}
	return client, errors.Join(headerErr, timeoutErr, tlsErr)
}

func (*spanClient) Start(context.Context) error { return nil }

func (c *spanClient) Stop(context.Context) error {
	c.http.CloseIdleConnections()
	return nil
}

func (c *spanClient) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}) // the same bytes as an export request
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	return nil
}

func spanHeader() (http.Header, error) {
	header := http.Header{"Content-Type": {"application/x-protobuf"}}
	name, pairs := tracesSignal.setting("HEADERS")
	for pair := range strings.FieldsFuncSeq(pairs, func(r rune) bool { return r == ',' }) {
		key, escaped, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !found || err != nil {
			return nil, fmt.Errorf("%s must be a list such as key=value,other=two%%20words", name)
		}
		header.Set(strings.TrimSpace(key), value)
	}
	return header, nil
}

func spanTimeout() (time.Duration, error) {
	name, text := tracesSignal.setting("TIMEOUT")
	if text == "" {
		return defaultExportTimeout, nil
	}
	millis, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s must be a number of milliseconds", name)
	}
	return time.Duration(millis) * time.Millisecond, nil
}

func spanTLS() (*tls.Config, error) {
	config := &tls.Config{}
	if name, path := tracesSignal.setting("CERTIFICATE"); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s: %s holds no PEM certificate", name, path)
		}
	}
	if name, path := tracesSignal.setting("CLIENT_CERTIFICATE"); path != "" {
		keyName, keyPath := tracesSignal.setting("CLIENT_KEY")
		pair, err := tls.LoadX509KeyPair(path, keyPath)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", name, keyName, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
