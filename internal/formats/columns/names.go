package columns

import (
	"regexp"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/pkg/step"
)

// meaning is what a column's name says that it holds. It is matched against the [plain] name, less any final "id".
type meaning struct{ *regexp.Regexp }

func means(pattern string) meaning {
	return meaning{regexp.MustCompile(`^(` + pattern + `)(id|idstr)?$`)}
}

func (m meaning) fits(name string) bool { return m.MatchString(plain(name)) }

const (
	accountWords = `((user|author|account)(name|screenname|username|handle)?|screenname|handle|uid)`
	resharedWord = `(original|parent|retweeted|reposted|reshared)`
)

var (
	// These say only which end of an edge a column is.
	edgeSource = means(`source|src|from|(source|from)(user|account)`)
	edgeTarget = means(`target|dst|dest|destination|tgt|to|(target|to)(user|account)`)
	// These say what the account did.
	resharedAccount = means(`influencer|(fwd|forward|forwarded|retweeted|reposted|reshared)from|` + resharedWord + `(status|tweet|post)?` + accountWords)
	resharer        = means(`resharer|retweeter|reposter|sharer|(retweeted|reposted|reshared)by`)
	// This takes its meaning from the other column, as in "author,retweeter".
	author = means(`actor|node|` + accountWords)
	// In a table of posts, this is the account that wrote one.
	sender = means(`from(user)?(name|screenname)?`)
	// Some tools mean the original's author by this, and some the resharer.
	eitherAccount = means(`(retweet|repost|rt)` + accountWords)

	resharedPost = means(`cascade|root|` + resharedWord + `(post|tweet|status)`)
	anyPost      = means(`post|item|thread`) // in a table of posts, this may be the row's own
	postID       = means(`(tweet|status|post|message)?id`)
	originalID   = means(`(retweet|repost|reshare|` + resharedWord + `)(post|tweet|status)?id`)
	postText     = means(`(full|tweet|post|message)?text|body|(raw)?content|tweet|message`)
	originalText = means(resharedWord + `(status|tweet|post)?((full)?text|content)`)

	// A follow and its influence point opposite ways, so "from" and "to" are left out.
	followed = means(`source|src|followee|followed|following|follows|friend|leader`)
	follower = means(`target|dst|follower`)

	timeNames = means(`time|timestamp|ts|datetime|date|createdat|createdutc|eventtime|dsttime|totime|timeset|` +
		`(date)?unixtime(stamp)?|timestamputc|target(time|timestamp|ts|date|createdat)|(reshare|retweet|repost)time|(shared|reshared|retweeted|reposted)at`)
	sourceTimeNames = means(`srctime|fromtime|source(time|timestamp|ts|date|createdat)|(original|parent)(time|createdat)|retweetedstatuscreatedat`)
	tagNames        = means(`tags?|hashtag|(entities)?hashtags(text|tag|name)?|tags(text|tag|name)`)
	eventID         = means(`eventid`)
	weight          = means(`(edge)?weight`)
)

// named returns the column that has a field's own name, or "".
func (h *header) named(field step.Field) string {
	if column := h.column(field.String()); column >= 0 {
		return h.names[column]
	}
	return ""
}

// hasOwnNames reports whether the table has the three columns of a step under their own names.
func (h *header) hasOwnNames() bool {
	return h.named(step.FieldSource) != "" && h.named(step.FieldTarget) != "" && h.named(step.FieldTargetTime) != ""
}

// AllFound is what [Match] returns for names that are surely those of a table of records.
const AllFound = 3

// Match says how many of a step's two accounts and time can be found among some names, and
// whether they are a known export's. Cells, which may be nil, are a row under those names.
func Match(names []string, cells []Cell, follows bool, o config.Files) (found int, export bool) {
	h := &header{Table: Table{Follows: follows}, sample: []Row{{Cells: cells}}}
	h.setNames(names)
	if e, _ := h.export(o); e != nil {
		return AllFound, true
	}
	finds := func(field step.Field, meanings ...meaning) bool {
		if given := o.Columns[field]; given != "" && !follows {
			return !isInteger(given) && h.place(given) != nil
		}
		return h.named(field) != "" || slices.ContainsFunc(meanings, func(m meaning) bool { return slices.ContainsFunc(h.plain, m.MatchString) })
	}
	source := finds(step.FieldSource, edgeSource, resharedAccount, resharedPost, anyPost) || follows && finds(step.FieldSource, followed)
	target := finds(step.FieldTarget, edgeTarget, resharer) || follows && finds(step.FieldTarget, follower)
	if finds(step.FieldOp) && (target || finds(step.FieldAccount)) {
		return AllFound, false
	}
	either := (!source || !target) && slices.ContainsFunc(h.plain, author.MatchString)
	for _, is := range []bool{source, target, either, follows && (source || target) || !follows && finds(step.FieldTargetTime, timeNames)} {
		if is {
			found++
		}
	}
	return found, false
}

// IsData reports whether a row is one of values, as no header is: a cell of it is a number or a date.
func IsData(cells []Cell) bool {
	return slices.ContainsFunc(cells, func(c Cell) bool { return isInteger(c.Text) || isTime(c.Text) })
}

// flagWords matches a column's distinct values, in order. A single letter could be a name, so letters must come as a pair.
var flagWords = regexp.MustCompile(`(?i)^((,(true|false|yes|no))+|,f,t|,n,y)$`)

// holdsFlags reports whether a column holds only true and false. Whatever it is called, it names nothing.
func (h *header) holdsFlags(name string) bool {
	values := slices.Compact(slices.Sorted(slices.Values(h.values(name))))
	return flagWords.MatchString("," + strings.Join(values, ","))
}

// What X puts in a post's "source", and the short forms of it that could also be handles.
var (
	appNames      = regexp.MustCompile(`(?i)^(<a |twitter |x (for|web) |.* for (iphone|ipad|android|mac))`)
	shortAppNames = regexp.MustCompile(`(?i)^(twitter|tweetdeck|hootsuite|ifttt|web|iphone|ipad|android|ios)( app| client)?$`)
)

func endsInID(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(plain(name), "str"), "id")
}
