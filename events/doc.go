// Package events is Yarntrail's event contract: YARN's ids and exit statuses, the event
// types and their payloads, the CloudEvents binding for Kafka, and a producer.
//
// An event's source and id identify the fact it states. Sending a fact again, or in
// any order, changes no answer, so a producer may simply retry.
package events
