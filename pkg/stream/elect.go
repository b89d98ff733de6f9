package stream

import (
	"context"
	"slices"
)

// Elect takes part in an election until ctx ends. Of the processes that name the
// same group, the one that holds the topic's first partition leads; the topic
// must exist before anyone can. One directory serves any number of groups.
//
// changed, which must not block, hears each time that this process joins, or starts
// or stops leading, and each error that keeps it out of the group. A leader that
// stops cleanly hands over at once, and one that dies after the session time-out.
// One that was paused learns of its successor up to a second after it wakes, so
// what a leader writes must be safe to write twice.
func (c Cluster) Elect(ctx context.Context, group Group, changed func(leading bool, err error)) error {
	leading, seated := false, false
	return c.Member(group).run(ctx, func(a Assignment) {
		if now := slices.Contains(a.Partitions, 0); now != leading || a.Err != nil || !seated {
			leading, seated = now, a.Err == nil
			changed(leading, a.Err)
		}
	}, true)
}
