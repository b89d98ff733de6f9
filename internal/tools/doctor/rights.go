package doctor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/internal/retry"
	"bellwether/pkg/stream"
)

// right is an operation of Kafka's ACLs.
type right struct {
	name string
	code kmsg.ACLOperation
}

var (
	read            = right{"Read", kmsg.ACLOperationRead}
	write           = right{"Write", kmsg.ACLOperationWrite}
	create          = right{"Create", kmsg.ACLOperationCreate}
	describe        = right{"Describe", kmsg.ACLOperationDescribe}
	describeConfigs = right{"DescribeConfigs", kmsg.ACLOperationDescribeConfigs}
)

// rights is what a broker says that the user may do with a resource, one bit for each operation. Asking needs no right to list ACLs.
type rights int32

// unreported is the answer of a broker before Kafka 2.3.
const unreported rights = math.MinInt32

func (r rights) allow(needed right) bool { return r == unreported || r&(1<<needed.code) != 0 }

// checkRights reports whether a service has what it needs on a topic or a group. Without it, the consequence follows.
func (c *connection) checkRights(service, kind, name string, has rights, needs []right, level Level, consequence string) {
	lacks := slices.DeleteFunc(slices.Clone(needs), has.allow)
	switch {
	case has == unreported:
		c.report.fault(Warn, "rights", fmt.Sprintf("the brokers do not say whether %s has %s on the %s %s", service, listed(needs), kind, name), "")
	case len(lacks) == 0:
		c.report.ok("rights", "%s has %s on the %s %s", service, listed(needs), kind, name)
	default:
		c.report.fault(level, "rights", fmt.Sprintf("%s lacks %s on the %s %s, so %s", service, listed(lacks), kind, name, consequence), c.grant(kind, name, lacks))
	}
}

func listed(rights []right) string {
	var names []string
	for _, r := range rights {
		names = append(names, r.name)
	}
	return strings.Join(names, ", ")
}

func (c *connection) grant(kind, name string, lacks []right) string {
	if c.cluster.SASL.Mechanism == stream.AWSMSKIAM {
		return "allow that in the role's IAM policy"
	}
	return fmt.Sprintf("grant that, as with kafka-acls.sh --add --allow-principal User:NAME --operation %s --%s %s",
		strings.ReplaceAll(listed(lacks), ", ", " --operation "), kind, name)
}

// mayCreate asks the brokers to judge a creation without making it. The right may be on the cluster, which a topic's rights do not show.
func (c *connection) mayCreate(ctx context.Context, name string) bool {
	answer, err := c.admin.ValidateCreateTopics(ctx, -1, -1, nil, name)
	return err == nil && !errors.Is(answer.Error(), kerr.TopicAuthorizationFailed) && !errors.Is(answer.Error(), kerr.ClusterAuthorizationFailed)
}

func (c *connection) checkGroup(ctx context.Context, service, group string) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var has rights
	err := retry.Policy{Limit: checkTimeout / 3}.Do(ctx, func() error { // a new cluster takes a moment to choose a coordinator
		request := kmsg.DescribeGroupsRequest{Groups: []string{group}, IncludeAuthorizedOperations: true}
		answer, err := request.RequestWith(ctx, c.client)
		if err == nil && len(answer.Groups) > 0 {
			err = kerr.ErrorForCode(answer.Groups[0].ErrorCode)
			if err == nil {
				has = rights(answer.Groups[0].AuthorizedOperations)
			}
		}
		if kerr.IsRetriable(err) {
			return err
		}
		return retry.Permanent(err)
	})
	if err != nil && !errors.Is(err, kerr.GroupAuthorizationFailed) {
		c.report.fault(Warn, "rights", fmt.Sprintf("the brokers would not describe the group %s: %v", group, err), "")
		return
	}
	c.checkRights(service, "group", group, has, []right{read}, Fail, "it cannot join it")
}
