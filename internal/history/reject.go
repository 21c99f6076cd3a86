package history

import "time"

// Reject is a Kafka record that the collector set aside.
type Reject struct {
	Topic     string     `json:"topic"`
	Partition int32      `json:"partition"`
	Offset    int64      `json:"offset"`
	Time      time.Time  `json:"time"`
	Reason    string     `json:"reason"`
	Key       []byte     `json:"key"`
	Bytes     []byte     `json:"bytes" doc:"The record's value, in base64."`
	Text      string     `json:"text" column:"toValidUTF8(substring(bytes, 1, 1000))" doc:"The start of the value, for reading."`
	Headers   [][]string `json:"headers" doc:"Each is a name and a value."`
}
