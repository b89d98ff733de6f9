package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// DefaultSessionTimeout is how long a group keeps a silent member's partitions for it.
const DefaultSessionTimeout = 20 * time.Second

// Group names a consumer group, and this process's place in it.
type Group struct {
	Name  string
	Topic string // whose partitions the members share
	// Dir keeps the member's identity. A process that restarts with the same
	// directory takes its place back at once, without a rebalance.
	Dir            string
	SessionTimeout time.Duration // zero for [DefaultSessionTimeout]
	Undivided      bool          // one member holds all the partitions, and the others stand by
}

// Assignment is what the group has given a member.
type Assignment struct {
	Generation int32   // rises with each rebalance
	Partitions []int32 // sorted
	// Err says why the member is out of the group, for now. It has no partitions then.
	Err error
}

// Expelled reports whether the group went on without the member, as opposed to being out of reach.
func (a Assignment) Expelled() bool {
	return errors.Is(a.Err, kerr.UnknownMemberID) || errors.Is(a.Err, kerr.IllegalGeneration) || errors.Is(a.Err, kerr.FencedInstanceID)
}

// Member is a static member of a cooperative group. It only holds partitions:
// reading them is left to a reader that starts from the caller's own offsets.
type Member struct {
	cluster  Cluster
	group    Group
	balancer kgo.GroupBalancer
	client   atomic.Pointer[kgo.Client]
	last     atomic.Pointer[Assignment] // the last that the group gave
}

// Member returns a member that has yet to join.
func (c Cluster) Member(group Group) *Member {
	group.SessionTimeout = cmp.Or(group.SessionTimeout, DefaultSessionTimeout)
	m := &Member{cluster: c, group: group}
	m.balancer = rememberingBalancer{kgo.CooperativeStickyBalancer(), &m.last}
	if group.Undivided {
		m.balancer = undividedBalancer{m.balancer}
	}
	return m
}

// Run keeps the member in the group until ctx ends, through any outage. It calls
// changed, which must not block, with each assignment in turn. The group then
// keeps the member's place for one session time-out.
func (m *Member) Run(ctx context.Context, changed func(Assignment)) error {
	return m.run(ctx, func(a Assignment) {
		if a.Err == nil {
			m.last.Store(&a)
		}
		changed(a)
	}, false)
}

func (m *Member) run(ctx context.Context, changed func(Assignment), leave bool) error {
	id, err := loadIdentity(m.group.Dir)
	for err == nil {
		err = m.runAs(ctx, id, changed, leave)
		if errors.Is(err, kerr.FencedInstanceID) {
			// Another process has this identity, as after a copy of the directory. Let it.
			id = clientID + "-" + rand.Text()
			err = saveIdentity(m.group.Dir, id)
		} else if err == nil {
			return nil
		}
	}
	return err
}

// runAs stays in the group under one identity, until ctx ends or another process takes that identity.
func (m *Member) runAs(ctx context.Context, id string, changed func(Assignment), leave bool) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	clientCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	tracker := &tracker{ctx: ctx, stop: stop, changed: changed, held: map[int32]bool{}}
	client, err := m.cluster.Client(
		kgo.WithContext(clientCtx),
		kgo.ConsumerGroup(m.group.Name), kgo.InstanceID(id), kgo.Balancers(m.balancer),
		kgo.ConsumeTopics(m.group.Topic), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(m.group.SessionTimeout), kgo.HeartbeatInterval(500*time.Millisecond),
		// The longer of the two, so that a dead member is dropped and not given partitions.
		kgo.RebalanceTimeout(2*m.group.SessionTimeout),
		kgo.MetadataMaxAge(2*time.Second), // how soon new partitions are assigned
		kgo.OnPartitionsAssigned(tracker.assigned), kgo.OnPartitionsRevoked(tracker.revoked), kgo.WithHooks(tracker),
		// With no offsets to start from, the client fetches nothing.
		kgo.AdjustFetchOffsetsFn(func(context.Context, map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			return nil, nil
		}),
	)
	if err != nil {
		return err
	}
	defer client.Close()
	m.client.Store(client)
	for ctx.Err() == nil {
		client.PollFetches(ctx) // discards the errors that tracker has already seen
	}
	if err := context.Cause(ctx); errors.Is(err, kerr.FencedInstanceID) {
		abort()
		return err
	}
	// A broker that is down must not hold up a stop.
	grace := time.AfterFunc(2*time.Second, abort)
	defer grace.Stop()
	if leave {
		_ = client.LeaveGroupContext(clientCtx) // a static member only stops its heartbeats
		request := kmsg.NewPtrLeaveGroupRequest()
		request.Group, request.Members = m.group.Name, []kmsg.LeaveGroupRequestMember{{InstanceID: &id}}
		_, _ = request.RequestWith(clientCtx, client) // failing that, the session times out
	}
	client.Close()
	return nil
}

// Mirror shows the offsets to lag tools, as the group's. No member reads them back.
// The note goes with them, for [Cluster.GroupNotes].
func (m *Member) Mirror(ctx context.Context, offsets map[int32]int64, note string) error {
	client := m.client.Load()
	if client == nil {
		return errors.New("not in the group yet")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	commit := map[int32]kgo.EpochOffset{}
	for p, offset := range offsets {
		commit[p] = kgo.EpochOffset{Epoch: -1, Offset: offset}
	}
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			for i := range topic.Partitions {
				topic.Partitions[i].Metadata = &note
			}
		}
		return nil
	})
	var failure error
	client.CommitOffsetsSync(ctx, map[string]map[int32]kgo.EpochOffset{m.group.Topic: commit},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
			failure = err
			if err != nil {
				return
			}
			for _, topic := range response.Topics {
				for _, p := range topic.Partitions {
					failure = cmp.Or(failure, kerr.ErrorForCode(p.ErrorCode))
				}
			}
		})
	return failure
}

// Alone reports whether the group has no other member.
func (m *Member) Alone(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	groups, err := kadm.NewClient(m.client.Load()).DescribeGroups(ctx, m.group.Name)
	if err == nil {
		err = groups.Error()
	}
	return len(groups[m.group.Name].Members) <= 1, err
}

// tracker turns the client's callbacks, which list the partitions gained and lost, into whole assignments.
type tracker struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	changed func(Assignment)

	mu   sync.Mutex
	held map[int32]bool
}

func (t *tracker) assigned(_ context.Context, client *kgo.Client, added map[string][]int32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, partitions := range added {
		for _, p := range partitions {
			t.held[p] = true
		}
	}
	if t.ctx.Err() == nil {
		_, generation := client.GroupMetadata()
		t.changed(Assignment{Generation: generation, Partitions: slices.Sorted(maps.Keys(t.held))})
	}
}

// revoked does not call changed: in a cooperative group, assigned follows at once.
func (t *tracker) revoked(_ context.Context, _ *kgo.Client, removed map[string][]int32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, partitions := range removed {
		for _, p := range partitions {
			delete(t.held, p)
		}
	}
}

// OnGroupManageError implements [kgo.HookGroupManageError].
func (t *tracker) OnGroupManageError(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.held)
	if t.ctx.Err() == nil {
		t.changed(Assignment{Err: err})
	}
	if errors.Is(err, kerr.FencedInstanceID) {
		t.stop(err)
	}
}
