package voting

import (
	"cmp"
	"math"

	"bellwether/pkg/step"
)

// Post is what the records say of one post, besides its steps.
type Post struct {
	Name, Text string
	First      step.Time // the earliest time of a record about it
	// Author is the source that a post record gave, if Declared. Otherwise it is the source of the earliest
	// step, unless the name is a URI that has an author: the text must go when that account does.
	Author   string
	Declared bool

	Gone     bool // the author is erased, or was purged since First, so Author and Text are empty
	Nameless bool // and was known for certain, so Name is empty too
}

// PostOf returns what a step says of its post.
func PostOf(v *Vote) Post {
	p := Post{Name: v.Post, Text: v.Text, First: v.Time}
	if AuthorOf(v.Post) == "" {
		p.Author = v.Source
	}
	return p
}

// DeclaredPost returns what a post record of some time says.
func DeclaredPost(r *step.Record, at step.Time) Post {
	if r.Source == "" && AuthorOf(r.Cascade) == "" {
		at = math.MaxInt64 // it must not outrank the step that shows the author
	}
	return Post{Name: r.Cascade, Text: r.Text, First: at, Author: r.Source, Declared: r.Source != ""}
}

// With returns what p and q say together.
func (p Post) With(q Post) Post {
	if q.outranks(p) {
		p, q = q, p
	}
	p.Name = max(p.Name, q.Name)
	p.Text = max(p.Text, q.Text)
	p.First = min(p.First, q.First)
	return p.blanked()
}

// outranks reports whether p has the better word on the author.
func (p Post) outranks(q Post) bool {
	switch {
	case p.Nameless || q.Nameless:
		return p.Nameless
	case p.Declared != q.Declared:
		return p.Declared
	case p.Declared:
		return p.Author > q.Author
	}
	return cmp.Or(cmp.Compare(p.First, q.First), cmp.Compare(p.Author, q.Author)) < 0
}

func (p Post) blanked() Post {
	if p.Gone {
		p.Author, p.Text = "", ""
	}
	if p.Nameless {
		p.Name = ""
	}
	return p
}

// Change returns the post as a feed carries it. It takes the hash of the name, which may be gone.
func (p Post) Change(cascade uint64, until step.Time) Change {
	c := Change{Op: step.OpPost, Vote: Vote{Cascade: cascade, Post: p.Name, Text: p.Text, Time: until, Weight: 1}, First: p.First}
	if p.Declared {
		c.Source = p.Author
	} else {
		c.Target = p.Author
	}
	return c
}

// Redacted returns what is left of a post once the erasures and purges are applied.
func (s *Standings) Redacted(p Post) Post {
	authorGone := p.Author != "" && s.Of(p.Author).Deletes(p.First)
	p.Nameless = p.Nameless || authorGone && p.Declared || s.OfAuthor(p.Name).Deletes(p.First)
	p.Gone = p.Gone || p.Nameless || authorGone
	return p.blanked()
}
