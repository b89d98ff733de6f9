package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bellwether/config"
)

const (
	// slackBytes leaves room for the last lines within the 4,000 characters past which Slack splits a message.
	slackBytes = 3600
	// slackNamed is the most accounts that a line lists in one place, and slackRunes the length at which a name or a text is cut.
	slackNamed = 3
	slackRunes = 140
)

// slackMessage gives each alert a line, and counts those that do not fit. In a storm the entries come last, so that they hide nothing.
func slackMessage(m Message) map[string]any {
	alerts := m.Alerts
	if len(alerts) >= slackStorm {
		last := map[string]int{config.EventEntered: 1}
		alerts = slices.SortedStableFunc(slices.Values(alerts), func(a, b Alert) int { return last[a.Kind] - last[b.Kind] })
	}
	var text strings.Builder
	for i, a := range alerts {
		line := slackLine(a, m.Seeder)
		if i > 0 && text.Len()+len(line) > slackBytes {
			fmt.Fprintf(&text, "…and %d more.\n", len(alerts)-i)
			break
		}
		text.WriteString(line + "\n")
	}
	if m.Dropped > 0 {
		fmt.Fprintf(&text, "%d older alerts could not be delivered.", m.Dropped)
	}
	// Slack must not make a link of a handle that looks like an address.
	return map[string]any{"text": strings.TrimSpace(text.String()), "parse": "none", "unfurl_links": false, "unfurl_media": false}
}

func slackLine(a Alert, seeder string) string {
	switch a.Kind {
	case config.EventWatched:
		a.Kind = a.Why
		return "Watched " + literal(a.Watched) + ": " + slackLine(a, seeder)
	case config.EventEntered:
		return fmt.Sprintf("%s entered the seeds of %s at rank %d.%s", linked(a.Account), literal(a.View), a.Rank, link(a.PageURL, "details"))
	case config.EventPost:
		post := "The post " + literal(cmp.Or(a.Text, a.Post)) + link(a.PostURL, "open")
		if a.Account.ID != "" {
			post += " by " + linked(a.Account)
		}
		if len(a.Tags) > 0 {
			post += ", tagged " + literal("#"+strings.Join(a.Tags, " #")) + ","
		}
		return post + rise(a)
	case config.EventTag, whyRising:
		if a.Tag == "" {
			return linked(a.Account) + rise(a)
		}
		return "The tag " + literal("#"+a.Tag) + rise(a)
	case config.EventRing:
		return fmt.Sprintf("A ring of %d coordinated accounts has appeared in %s%s%s.%s",
			a.Size, literal(a.View), listed(": ", a.Members, a.Size), listed(". It boosts ", a.Boosts, len(a.Boosts)), link(a.PageURL, "details"))
	case config.EventStale:
		return fmt.Sprintf("The sets of the seeder on %s are stale: %s.", literal(seeder), literal(a.Reason))
	case kindCurrent:
		return fmt.Sprintf("The sets of the seeder on %s are current again.", literal(seeder))
	}
	return fmt.Sprintf("This is a test alert from Bellwether on %s.", literal(seeder))
}

// rise ends the sentence about something that is taking off.
func rise(a Alert) string {
	pace := fmt.Sprintf("%d accounts have reshared it, at %.1f times its usual pace", a.Audience, a.Growth)
	if a.New {
		pace = fmt.Sprintf("it is new, and %d accounts have reshared it", a.Audience)
	}
	if a.Expected >= 1 {
		pace += fmt.Sprintf(". It is expected to reach %.0f more", a.Expected)
	}
	carriers := slices.DeleteFunc(slices.Clone(a.Carriers), func(c Account) bool { return c.ID == a.Account.ID })
	return fmt.Sprintf(" is taking off in %s: %s%s.%s", literal(a.View), pace, listed(". It is carried by ", carriers, len(carriers)), link(a.PageURL, "details"))
}

// listed names the first few of some accounts after an opening, or is empty if there are none.
func listed(opening string, accounts []Account, total int) string {
	if len(accounts) == 0 {
		return ""
	}
	var names []string
	for _, a := range accounts[:min(len(accounts), slackNamed)] {
		names = append(names, linked(a))
	}
	if total > len(names) {
		return fmt.Sprintf("%s%s and %d more", opening, strings.Join(names, ", "), total-len(names))
	}
	return opening + strings.Join(names, ", ")
}

func linked(a Account) string { return literal(cmp.Or(a.Name, a.ID)) + link(a.URL, "profile") }

func link(url, label string) string {
	if url == "" {
		return ""
	}
	return " (<" + escape(url) + "|" + label + ">)"
}

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// literal makes users' text a code span on one line, in which nothing is a mention, a link or a style.
func literal(text string) string {
	runes := []rune(text)
	if len(runes) > slackRunes {
		runes = append(runes[:slackRunes], '…')
	}
	for i, r := range runes {
		if r == '`' {
			runes[i] = '\''
		} else if unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			runes[i] = ' '
		}
	}
	return "`" + escape(string(runes)) + "`"
}
