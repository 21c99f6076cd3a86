package poll

import (
	"cmp"
	"sync"

	"github.com/yarntrail/yarntrail/events"
)

// Account is what a node has told of one container. Most answers only repeat the log, and sending those would double the events.
type Account struct {
	mu   sync.Mutex
	told events.Container
	// user is not worth an event of its own while another answer is awaited, because the RM tells it too.
	user    string
	awaited int
}

// Created takes the log's word on the creation, and reports whether it leaves something to ask.
func (a *Account) Created(logged events.Container) (incomplete bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.told.Node, a.told.User, a.told.MemoryMB, a.told.Vcores = logged.Node, logged.User, logged.MemoryMB, logged.Vcores
	return logged.Node == "" || logged.MemoryMB == nil || logged.Vcores == nil
}

// Ended takes the log's word on the end, after which REST and JMX each give one answer.
func (a *Account) Ended(logged events.Container) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.awaited = 2
	if !logged.ExitStatusInferred {
		a.told.ExitStatus = logged.ExitStatus
	}
	if !logged.OutcomeInferred {
		a.told.Outcome = logged.Outcome
	}
}

// News returns the part of an answer that is to be sent, and takes that as told.
func (a *Account) News(answer events.Container) events.Container {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.user, answer.User = cmp.Or(answer.User, a.user), ""
	keepNew(&answer.Node, &a.told.Node)
	keepNew(&answer.Outcome, &a.told.Outcome)
	keepNewNumber(&answer.MemoryMB, &a.told.MemoryMB)
	keepNewNumber(&answer.Vcores, &a.told.Vcores)
	keepNewNumber(&answer.ExitStatus, &a.told.ExitStatus)
	if answer != (events.Container{}) {
		answer.User = a.user
		keepNew(&answer.User, &a.told.User)
	}
	return answer
}

// Over is for each of the two questions about the end, answered or not. After the last it returns what was held back.
func (a *Account) Over() (left events.Container) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.awaited--; a.awaited == 0 {
		left.User = a.user
		keepNew(&left.User, &a.told.User)
	}
	return left
}

func keepNew[T comparable](answer, told *T) {
	var unknown T
	if *answer == *told {
		*answer = unknown
	}
	*told = cmp.Or(*answer, *told)
}

func keepNewNumber[T comparable](answer, told **T) {
	if *answer != nil && *told != nil && **answer == **told {
		*answer = nil
	}
	*told = cmp.Or(*answer, *told)
}
