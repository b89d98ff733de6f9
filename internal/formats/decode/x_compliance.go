package decode

import (
	"cmp"
	"strings"

	"bellwether/internal/rawjson"
	"bellwether/pkg/step"
)

// xNotices lists the messages that X's streams send besides tweets, and what each does to an account.
// A deleted account is purged and hidden, but not erased, because its owner has 30 days to come back.
var xNotices = map[string][]step.Record{
	"user_delete":    {{Op: step.OpPurge}, {Op: step.OpHide, Reason: "deleted"}},
	"user_undelete":  {{Op: step.OpUnhide, Reason: "deleted"}},
	"user_suspend":   {{Op: step.OpHide, Reason: "suspended"}},
	"user_unsuspend": {{Op: step.OpUnhide, Reason: "suspended"}},
	"user_protect":   {{Op: step.OpHide, Reason: "protected"}},
	"user_unprotect": {{Op: step.OpUnhide, Reason: "protected"}},

	"delete": nil, "drop": nil, "undrop": nil, "tweet_edit": nil, "withheld": nil, "status_withheld": nil, "user_withheld": nil,
	"scrub_geo": nil, "user_profile_modification": nil, "public_tweet_notice": nil, "public_tweet_unviewable": nil,
	"limit": nil, "disconnect": nil, "warning": nil,
}

// splitNotice returns the kind and the body of a notice, or "". Version 2 wraps the same in "data".
func splitNotice(v rawjson.Value) (kind string, body rawjson.Value) {
	for key, member := range v.Members() {
		// A tweet has "withheld" too, beside its id.
		if _, known := xNotices[key]; known && member.Kind() == rawjson.Object && !v.Get("id").Exists() {
			return key, member
		}
	}
	return "", body
}

func isNotice(v rawjson.Value) bool {
	kind, _ := splitNotice(v)
	return kind != ""
}

func (d *Decoder) notice(v rawjson.Value) {
	kind, body := splitNotice(v)
	switch post := either(body, "status", "tweet"); {
	case kind == "delete" && post.Exists(): // otherwise it is of a like
		d.retract(cmp.Or(post.Get("author_id").Text(), firstText(post, "user_id_str", "user_id")), idV1(post))
		d.deletePost(idV1(post), firstText(body, "event_at", "timestamp_ms")) // the notice does not say whether it was a retweet or an original
	case xNotices[kind] == nil:
		d.fail(ErrNotReshare)
	}
	for _, r := range xNotices[kind] {
		d.emit(text{
			step.FieldOp: r.Op.String(), step.FieldReason: r.Reason,
			step.FieldAccount: cmp.Or(idV1(body.Get("user")), idV1(body)), step.FieldTargetTime: firstText(body, "event_at", "timestamp_ms"),
		}, nil)
	}
}

// Deletion is a row of the results of one of X's batch compliance jobs. It gives an id, and
// says neither whether that is a post or an account, nor whose the post is. So it is a
// refusal, except to a reader of whole files, which can look for the id among their steps.
type Deletion struct {
	ID         string
	AccountOps []step.Record // what to do if the id is an account's
}

func (d *Deletion) Error() string { return d.Unwrap().Error() }

func (d *Deletion) Unwrap() error {
	return step.Refuse(step.MissingField, "the compliance result for %s does not say whose post it is; "+
		"name the file of results and the files of posts in one command, such as `bellwether send`", step.Quote(d.ID))
}

func isJobResult(v rawjson.Value) bool {
	return v.Get("action").Text() == "delete" && v.Get("id").Exists() && v.Get("reason").Exists()
}

func (d *Decoder) jobResult(v rawjson.Value) {
	switch id := strings.Clone(v.Get("id").Text()); v.Get("reason").Text() {
	case "scrub_geo":
		d.fail(ErrNotReshare)
	case "deleted":
		d.fail(&Deletion{id, xNotices["user_delete"]})
	case "deactivated":
		d.fail(&Deletion{id, xNotices["user_delete"][1:]})
	case "protected":
		d.fail(&Deletion{id, xNotices["user_protect"]})
	default:
		d.fail(&Deletion{id, xNotices["user_suspend"]})
	}
}
