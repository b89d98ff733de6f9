package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Offered asks the brokers for every task that some process of the group offers. It fails during an election.
func (e *Election) Offered(ctx context.Context) (tasks []string, _ error) {
	client := e.member.client.Load()
	if client == nil {
		return nil, errors.New("this process is not in the group")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	name := e.member.group.Name
	groups, err := kadm.NewClient(client).DescribeGroups(ctx, name)
	if err == nil {
		err = groups.Error()
	}
	if err != nil {
		return nil, fmt.Errorf("describing the group %s: %w", name, err)
	}
	// In any other state, the brokers leave out what the members sent.
	if state := groups[name].State; state != "Stable" {
		return nil, fmt.Errorf("the group %s is in the state %s", name, state)
	}
	for _, member := range groups[name].Members {
		var c candidacy
		if joined, ok := member.Join.AsConsumer(); ok && json.Unmarshal(joined.UserData, &c) == nil {
			tasks = append(tasks, c.Offered...)
		}
	}
	return tasks, nil
}
