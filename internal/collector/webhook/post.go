package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/yarntrail/yarntrail/events"
)

// ErrRefused means that the receiver takes no such message, though it may take others.
var ErrRefused = errors.New("the receiver refuses this message")

// A redirect could turn the POST into a GET, whose success would pass for a delivery.
var client = &http.Client{Timeout: 15 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Post delivers an outcome, signed as the Standard Webhooks specification says.
func (h *Hook) Post(ctx context.Context, e event.Event, outcome events.Explained) error {
	body, err := e.MarshalJSON()
	contentType := event.ApplicationCloudEventsJSON
	if h.Form == formChat {
		body, err = json.Marshal(chatMessage{Text: h.chatText(e.Subject(), outcome)})
		contentType = event.ApplicationJSON
	}
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL.Reveal(), bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err) // which leaves out the address
	}
	request.Header.Set("Content-Type", contentType)
	if h.signer != nil {
		id, now := fmt.Sprintf("msg_%.16x", sha256.Sum256([]byte(e.Source()+" "+e.ID()))), time.Now()
		signature, err := h.signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		request.Header.Set(standardwebhooks.HeaderWebhookID, id)
		request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w with status %d", ErrRefused, status)
	default:
		return fmt.Errorf("the receiver answered with status %d", status)
	}
}

type chatMessage struct {
	Text string `json:"text"`
}

// inert keeps users' text from mentioning anybody, or from making a link with a label, in Slack's markup and in Markdown.
var inert = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(", "]:", "]\u200b:", "\n", " ", "\r", " ")

func (h *Hook) chatText(app string, o events.Explained) string {
	if o.Verdict == "app_failed" {
		o.Result = "failed"
	}
	title := fmt.Sprintf("%.200s (%s, %s, %s): %s", cmp.Or(o.Name, app), cmp.Or(o.User, "unknown user"), cmp.Or(o.Queue, "unknown queue"), o.Cluster, o.Result)
	if o.Supersedes != "" {
		title = "Correction for " + title
	}
	link := app
	if h.UI != "" {
		link = strings.TrimRight(h.UI, "/") + "/apps/" + url.PathEscape(app) + "?cluster=" + url.QueryEscape(o.Cluster)
	}
	lines := []string{inert.Replace(title), inert.Replace(o.Summary), inert.Replace(o.Advice), link}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
