package fold

import (
	"github.com/yarntrail/yarntrail/events"
	"github.com/yarntrail/yarntrail/internal/history"
)

// Gap returns the record of a reported loss.
func Gap(e history.MergedInput) history.Gap {
	said := payloadOf[events.Gap](e.Data)
	return history.Gap{
		Cluster: e.Cluster, Source: e.Source, Subject: e.Subject, FoundAt: e.Time, EventID: e.ID,
		Kind: said.Kind, Since: known(instant(said.Since)), Until: known(instant(said.Until)), Events: said.Events, Detail: known(said.Detail),
	}
}
