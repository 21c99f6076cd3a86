// Producer adds an event of its own to an application's timeline.
//
//	go run ./examples/producer BROKER APPLICATION_ID
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"github.com/yarntrail/yarntrail/events"
)

type taskRun struct {
	Workflow string `json:"workflow"`
	Task     string `json:"task"`
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: producer BROKER APPLICATION_ID")
	}
	if err := send(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func send(broker, appID string) error {
	app, err := events.ParseAppID(appID)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()

	// The event's id follows from its subject and type, so running this twice adds one event.
	linked := events.New(events.NewSource(events.DefaultCluster, "workflows"), "com.example.task.linked.v1",
		app.String(), "", time.Now(), taskRun{Workflow: "nightly", Task: "load"})

	producer := events.NewProducer(events.ProducerConfig{Brokers: []string{broker}})
	return errors.Join(producer.Send(ctx, linked), producer.Close())
}
