package voting

import (
	"slices"
	"strings"
)

var (
	weiboHosts = []string{"weibo.com", "www.weibo.com", "weibo.cn", "m.weibo.cn"}
	weiboPages = []string{"status", "detail", "comment", "repost"} // these come before a post's id, and name nobody
)

// AuthorOf returns the account in the author's place of a post's URI, which may be an id or a handle.
// It is "" if the name is no URI of a known shape. No other part of a name is ever taken for an account.
func AuthorOf(post string) string {
	if !strings.Contains(post, "/") {
		return ""
	}
	scheme, rest, found := strings.Cut(post, "://")
	if !found {
		rest = post
	}
	host, path, _ := strings.Cut(rest, "/")
	if scheme == "at" {
		return host
	}
	first, path, _ := strings.Cut(path, "/")
	second, path, _ := strings.Cut(path, "/")
	third, path, _ := strings.Cut(path, "/")
	host = strings.ToLower(host)
	user, marked := strings.CutPrefix(first, "@")
	switch {
	case user == "" || second == "":
		return ""
	case first == "users" && third == "statuses": // Mastodon's URI
		return second + "@" + host
	case first == "ap" && second == "users" && strings.HasPrefix(path, "statuses/"): // the same, for an account that goes by a number
		return post[:strings.LastIndex(post, "/statuses/")]
	case marked && third == "" && !strings.Contains(user, "@"): // Mastodon's page
		return user + "@" + host
	case first == "profile" && third == "post": // Bluesky's page
		return second
	case host == "t.me" || host == "telegram.me":
		if first != "s" && first != "c" { // which begin a preview, and the link of a channel that goes by a number
			return user
		} else if third != "" {
			return second
		}
	case marked, // TikTok, Threads, and one Mastodon server's page of another's post
		first != "i" && third != "" && (second == "status" || second == "statuses" || second == "posts"), // X and Facebook
		third == "" && slices.Contains(weiboHosts, host) && !slices.Contains(weiboPages, first):
		return user
	}
	return ""
}
