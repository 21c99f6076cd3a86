package events

import "errors"

// WaitReason is why an accepted application is not running yet.
type WaitReason string

// The reasons for a wait.
const (
	WaitQueueAMLimit   WaitReason = "queue_am_limit"
	WaitUserAMLimit    WaitReason = "user_am_limit"
	WaitMaxRunningApps WaitReason = "max_running_apps"
	WaitClusterEmpty   WaitReason = "cluster_empty"
	WaitQueueFull      WaitReason = "queue_full"
	WaitUserLimit      WaitReason = "user_limit"
	WaitNoNodeFits     WaitReason = "no_node_fits"
	WaitAMStarting     WaitReason = "am_starting"
	// WaitOther is for a text of YARN's that fits no other reason.
	WaitOther         WaitReason = "other"
	WaitNoReasonGiven WaitReason = "no_reason_given"
)

// Values lists every reason.
func (WaitReason) Values() []WaitReason {
	return []WaitReason{
		WaitQueueAMLimit, WaitUserAMLimit, WaitMaxRunningApps, WaitClusterEmpty, WaitQueueFull,
		WaitUserLimit, WaitNoNodeFits, WaitAMStarting, WaitOther, WaitNoReasonGiven,
	}
}

// Wait is why an attempt has no running AM, with the numbers that YARN's text gives.
type Wait struct {
	Reason WaitReason `json:"reason"`
	Text   string     `json:"text,omitzero" jsonschema:"YARN's own words"`

	AMRequestMB     *uint64 `json:"am_request_mb,omitzero"`
	AMRequestVcores *uint64 `json:"am_request_vcores,omitzero"`
	QueueAMLimitMB  *uint64 `json:"queue_am_limit_mb,omitzero"`
	QueueAMUsedMB   *uint64 `json:"queue_am_used_mb,omitzero"`
	UserAMLimitMB   *uint64 `json:"user_am_limit_mb,omitzero"`

	Partition            string   `json:"partition,omitzero" jsonschema:"the node label that the AM asks for"`
	PartitionMB          *uint64  `json:"partition_mb,omitzero"`
	QueueCapacityPercent *float64 `json:"queue_capacity_percent,omitzero" jsonschema:"of the partition, like the other percentages"`
	QueueUsedPercent     *float64 `json:"queue_used_percent,omitzero"`
	QueueMaxPercent      *float64 `json:"queue_max_percent,omitzero"`
	QueueMaxMB           *uint64  `json:"queue_max_mb,omitzero"`

	Node            string  `json:"node,omitzero" jsonschema:"the last node that the scheduler tried"`
	NodeAvailableMB *uint64 `json:"node_available_mb,omitzero"`
}

func (w Wait) validate(subject string) error {
	return errors.Join(checkSubject(subject, ParseAttemptID), checkEnum("reason", w.Reason))
}
